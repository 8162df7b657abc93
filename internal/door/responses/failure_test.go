package responses_test

import (
	"bufio"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestAFailureInMidStreamClosesOpenItemsAndEndsOnce(t *testing.T) {
	eachFlavour(t, func(t *testing.T, prefix string) {
		for _, provider := range modeltest.Providers() {
			r := newRig(t, prefix, "", modeltest.New(t, modeltest.Call("get_contact", "{}"), modeltest.FailMidway("Ada is", "the engine stalled")))
			response := r.ask(`"model":%q, "stream":true,"tools":[%s]`, provider, crm)
			equal(t, "status", response.text("status"), "failed")
			contains(t, response.text("error.message"), "the engine stalled")
			equal(t, "the tokens of the turn that ended", response.at("usage.total_tokens").json(), "15")
			equal(t, "text", column(response.items("message"), "content.0.text"), "Ada is")
			if provider == "openai-compatible" { // in the other dialects, the script ends its message first
				equal(t, "the message", column(response.items("message"), "status"), "incomplete")
			}
			stored := r.read(r.get("/responses/" + response.text("id")))
			equal(t, "the stored error", stored.at("error").json(), response.at("error").json())
			equal(t, "the stored call", joined(stored.items("mcp_call")), joined(response.items("mcp_call")))
		}
	})
}

func TestAnErrorBringsWhatCallsReturnedAndCanBeContinued(t *testing.T) {
	r := newRig(t, xai, "", modeltest.New(t, modeltest.Call("get_contact", "{}"), modeltest.Fail(http.StatusBadRequest, "no"), modeltest.Say("Ada.")))
	reply := r.post(`"tools":[` + crm + `]`)
	refused(t, reply, http.StatusBadRequest, "")
	failed := parse(t, reply.Body).at("response")
	equal(t, "the result", column(failed.items("mcp_call"), "output"), contact)

	r.ask(`"previous_response_id":%q, "input":[],"tools":[%s]`, failed.text("id"), crm)
	equal(t, "history", r.model.Last().Kinds(), "user call result")
	equal(t, "calls", len(r.server.Calls()), 1)
}

func TestAFailureBeforeAnyCallIsNotStored(t *testing.T) {
	r := newRig(t, xai, "", modeltest.New(t, modeltest.FailMidway("Ada is", "the engine stalled")))
	refused(t, r.get("/responses/"+r.ask(`"stream":true`).text("id")), http.StatusNotFound, "")
}

func TestAnApprovalSentAgainAfterAFailureNamesTheResponseToContinue(t *testing.T) {
	eachFlavour(t, func(t *testing.T, prefix string) {
		r := newRig(t, prefix, "", modeltest.New(t,
			modeltest.Call("get_contact", "{}"), modeltest.Call("delete_contact", "{}"), modeltest.Fail(http.StatusBadRequest, "no"), modeltest.Say("Done.")))
		tools := `"tools":[{"type":"mcp","server_label":"crm","require_approval":{"never":{"tool_names":["delete_contact"]}}}]`
		first := r.ask("%s", tools)
		send := func(approve bool) gatewaytest.Reply {
			return r.post(fmt.Sprintf(`"previous_response_id":%q, "input":[%s],%s`, first.text("id"), answer(first.items("mcp_approval_request")[0], approve), tools))
		}
		failed := parse(t, send(true).Body).text("response.id")
		r.restart()
		for _, approve := range []bool{true, false} {
			contains(t, refused(t, send(approve), http.StatusBadRequest, "input"), fmt.Sprintf("previous_response_id to %q", failed))
		}

		r.ask(`"previous_response_id":%q, "input":[],%s`, failed, tools)
		equal(t, "history", r.model.Last().Kinds(), "user call result call result")
		refused(t, send(true), http.StatusBadRequest, "input")
		equal(t, "calls", len(r.server.Calls()), 2)
	})
}

func TestAContinuedFailureLeavesOutTheTurnThatFailed(t *testing.T) {
	r := newRig(t, xai, "", modeltest.New(t,
		modeltest.Call("get_contact", "{}"), modeltest.FailMidway("Ada is", "the engine stalled"), modeltest.Say("Ada."), modeltest.Say("Yes.")))
	failed := r.ask(`"stream":true,"tools":[%s]`, crm)
	next := r.ask(`"previous_response_id":%q, "input":[],"tools":[%s]`, failed.text("id"), crm)
	equal(t, "history", r.model.Last().Kinds(), "user call result")
	r.ask(`"previous_response_id":%q,"tools":[%s]`, next.text("id"), crm)
	equal(t, "what the model has said", r.model.Last().Texts("assistant"), []string{"Ada."})
}

func TestAContinuedFailureKeepsFunctionCallsOnlyIfTheyAreAnswered(t *testing.T) {
	tools := crm + `,{"type":"function","name":"weather"}`
	ok := modeltest.Say("Ada.")
	r := newRig(t, xai, "", modeltest.New(t, modeltest.Call("get_contact", "{}").And("weather", "{}"), ok, ok, ok))
	started := make(chan struct{})
	r.server.SetTools(mcptest.Tool{Name: "get_contact", Handler: func(c *mcptest.Call) (string, error) {
		close(started)
		return mcptest.Hang(c)
	}})
	id := r.leaveAt("response.mcp_call.in_progress", tools, func() { <-started })
	r.restart()

	r.ask(`"previous_response_id":%q, "input":[],"tools":[%s]`, id, tools)
	equal(t, "unanswered", r.model.Last().Kinds(), "user call result")

	call := r.read(r.get("/responses/" + id)).items("function_call")[0].text("call_id")
	next := r.ask(`"previous_response_id":%q, "input":[{"type":"function_call_output","call_id":%q,"output":"rain"}],"tools":[%s]`, id, call, tools)
	r.ask(`"previous_response_id":%q,"tools":[%s]`, next.text("id"), tools)
	equal(t, "answered", r.model.Last().Kinds(), "user call call result result assistant user")
}

func TestAResultIsKeptWhenTheClientLeavesAfterItsCall(t *testing.T) {
	r := newRig(t, xai, "", modeltest.New(t, modeltest.Call("get_contact", "{}"), modeltest.Turn{Wait: make(chan struct{})}))
	id := r.leaveAt("response.mcp_call.completed", crm, func() {})
	r.restart()
	stored := r.read(r.get("/responses/" + id))
	contains(t, stored.text("error.message"), "cancelled")
	equal(t, "the result", column(stored.items("mcp_call"), "output"), contact)
}

func TestNothingRunsForAResponseThatCouldNotBeStored(t *testing.T) {
	r := newRig(t, xai, "", eager(t, modeltest.Call("delete_contact", "{}")))
	if err := os.Mkdir(filepath.Join(r.StateDir, "tamis.db"), 0o700); err != nil {
		t.Fatal(err)
	}
	contains(t, refused(t, r.post(`"tools":[`+crm+`]`), http.StatusInternalServerError, ""), "store")
	equal(t, "model requests", len(r.model.Requests()), 0)
	equal(t, "without the store", r.ask(`"store":false,"tools":[%s]`, crm).text("status"), "completed")
}

// leaveAt streams a request up to an event, hangs up once ready returns, and returns the response's id.
func (r *rig) leaveAt(event, tools string, ready func()) (id string) {
	r.t.Helper()
	res, err := http.Post(r.URL+"/v1/responses", "application/json", strings.NewReader(`{"model":"xai","input":"hi","stream":true,"tools":[`+tools+`]}`))
	if err != nil {
		r.t.Fatal(err)
	}
	defer res.Body.Close()
	for lines := bufio.NewScanner(res.Body); lines.Text() != "event: "+event; id = cmp.Or(id, ids.FindString(lines.Text())) {
		if !lines.Scan() {
			r.t.Fatal("the stream ended before", event)
		}
	}
	ready()
	return id
}

func TestATruncatedAnswerIsIncomplete(t *testing.T) {
	r := newRig(t, openai, "", modeltest.New(t, modeltest.Turn{Text: "Ada", Truncated: true}))
	for _, stream := range []bool{false, true} {
		response := r.ask(`"stream":%v,"max_output_tokens":16`, stream)
		equal(t, "ending", response.text("status")+" "+response.text("incomplete_details.reason"), "incomplete max_output_tokens")
	}
}

func TestSDKsAreToldNotToRetryOnceAToolHasRun(t *testing.T) {
	limited := modeltest.Turn{Status: http.StatusTooManyRequests, Error: "slow down", Header: http.Header{"Retry-After": {"600"}}}
	for want, script := range map[string][]modeltest.Turn{"": {limited}, "false": {modeltest.Call("delete_contact", "{}"), limited}} {
		reply := newRig(t, xai, "", modeltest.New(t, script...)).post(`"tools":[` + crm + `]`)
		refused(t, reply, http.StatusTooManyRequests, "")
		equal(t, "x-should-retry", reply.Header.Get("X-Should-Retry"), want)
		equal(t, "Retry-After", reply.Header.Get("Retry-After"), "600")
	}
}

func TestAServerThatCannotBeListedIsA424(t *testing.T) {
	eachFlavour(t, func(t *testing.T, prefix string) {
		r := newRig(t, prefix, "", modeltest.New(t))
		r.server.Configure(func(o *mcptest.Options) {
			o.Methods = map[string]mcptest.Handler{"tools/list": mcptest.Status(http.StatusForbidden)}
		})
		message := refused(t, r.post(`"stream":true,"tools":[`+crm+`]`), http.StatusFailedDependency, "tools[0].server_url")
		equal(t, "OpenAI's prefix", strings.HasPrefix(message, "Error retrieving tool list from MCP server: 'crm'"), prefix == openai)
		equal(t, "model requests", len(r.model.Requests()), 0)
	})
}

func TestACallIsStreamedWhileItRunsAndCancelledWhenTheClientLeaves(t *testing.T) {
	r := newRig(t, xai, "", modeltest.New(t, modeltest.Call("slow", "{}")))
	started, cancelled := make(chan struct{}), make(chan struct{})
	r.server.SetTools(mcptest.Tool{Name: "slow", Handler: func(c *mcptest.Call) (string, error) {
		close(started)
		defer close(cancelled)
		return mcptest.Hang(c)
	}})
	r.leaveAt("response.mcp_call.in_progress", crm, func() { <-started })
	<-cancelled
	r.Stop()
	equal(t, "model requests", len(r.model.Requests()), 1)
}

func TestUnknownPathsAndMethodsGetTheErrorShape(t *testing.T) {
	eachFlavour(t, func(t *testing.T, prefix string) {
		r := newRig(t, prefix, "", modeltest.New(t))
		contains(t, refused(t, r.Post(prefix+"/chat/completions", "{}"), http.StatusNotFound, ""), prefix+"/responses")
		for path, allowed := range map[string]string{"/responses": "POST", "/responses/resp_1": "DELETE, GET", "/models": "GET"} {
			reply := r.Do(http.MethodPut, prefix+path, "{}")
			refused(t, reply, http.StatusMethodNotAllowed, "")
			equal(t, "Allow", reply.Header.Get("Allow"), allowed)
		}
	})
}

func TestOnlyABrowserMustCallItsBodyJSON(t *testing.T) {
	r := newRig(t, xai, "", modeltest.New(t))
	r.read(r.post("", "Content-Type", "application/x-www-form-urlencoded"))
	r.read(r.post("", "Content-Type", "application/json; charset=utf-8", "Origin", r.URL))
	refused(t, r.post("", "Content-Type", "text/plain", "Origin", r.URL), http.StatusUnsupportedMediaType, "")
	refused(t, r.post("", "Origin", "https://elsewhere.example"), http.StatusForbidden, "")
}
