package responses_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

var asking = entry(`"require_approval":"always"`)

// eager makes its calls until it has had results.
func eager(t testing.TB, calls modeltest.Turn) *modeltest.Server {
	return modeltest.NewFunc(t, func(r *modeltest.Request) modeltest.Turn {
		if len(r.Texts("result")) > 0 {
			return modeltest.Say("done")
		}
		return calls
	})
}

func answer(request doc, approve bool) string {
	return fmt.Sprintf(`{"type":"mcp_approval_response","approval_request_id":%q,"approve":%v,"reason":"wrong site"}`, request.text("id"), approve)
}

// pending returns a rig in which one call waits, the response that asks, and the request that approves.
func pending(t *testing.T, prefix, yaml string) (r *rig, first doc, approval string) {
	t.Helper()
	r = newRig(t, prefix, yaml, eager(t, modeltest.Call("delete_contact", `{"id":1}`)))
	first = r.ask("%s", asking)
	return r, first, fmt.Sprintf(`"previous_response_id":%q, "input":[%s],%s`, first.text("id"), answer(first.items("mcp_approval_request")[0], true), asking)
}

func TestSeveralApprovalsAreAnsweredOneByOne(t *testing.T) {
	eachFlavour(t, func(t *testing.T, prefix string) {
		for _, stored := range []bool{true, false} {
			r := newRig(t, prefix, "", eager(t, modeltest.Call("delete_contact", `{"id":1}`).And("delete_contact", `{"id":2}`).And("delete_contact", `{"id":3}`)))
			first := r.ask(`"stream":true,"store":%v, "input":[%s],%s`, stored, question, asking)
			requests := first.items("mcp_approval_request")
			equal(t, "asked", column(requests, "arguments"), `{"id":1} {"id":2} {"id":3}`)
			equal(t, "calls before approval", len(r.server.Calls()), 0)

			input := answer(requests[0], true) + "," + answer(requests[1], false) + "," + answer(requests[2], true)
			previous := first.at("id").json()
			if !stored {
				input, previous = question+","+first.output()+","+input, "null"
			}
			second := r.ask(`"stream":true,"previous_response_id":%s, "input":[%s],%s`, previous, input, asking)
			equal(t, "approved", column(second.items("mcp_call"), "approval_request_id"), requests[0].text("id")+" "+requests[2].text("id"))
			told := r.model.Last()
			equal(t, "history", told.Kinds(), "user call call call result result result")
			contains(t, told.Texts("result")[1], "wrong site")

			// The whole exchange can be replayed, and runs nothing again.
			r.ask(`"previous_response_id":%s, "input":[%s,%s,%s],%s`, previous, input, second.output(), question, asking)
			equal(t, "results, replayed", r.model.Last().Texts("result"), told.Texts("result"))
			var ran []string
			for _, call := range r.server.Calls() {
				ran = append(ran, call.Arguments)
			}
			slices.Sort(ran)
			equal(t, "calls", ran, []string{`{"id":1}`, `{"id":3}`})
		}
	})
}

func TestAnApprovalRunsOnceHoweverOftenItIsAnswered(t *testing.T) {
	r, _, approval := pending(t, openai, "")
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() { r.post(approval) })
	}
	wg.Wait()
	contains(t, refused(t, r.post(approval), http.StatusBadRequest, "input"), "already been answered")
	equal(t, "calls", len(r.server.Calls()), 1)
}

func TestARefusalCannotBeTurnedIntoAnApproval(t *testing.T) {
	r, _, approval := pending(t, openai, "")
	r.ask("%s", strings.Replace(approval, `"approve":true`, `"approve":false`, 1))
	refused(t, r.post(approval), http.StatusBadRequest, "input")
	equal(t, "calls", len(r.server.Calls()), 0)
}

func TestAnApprovalSurvivesARestart(t *testing.T) {
	r, _, approval := pending(t, xai, "")
	r.restart()
	equal(t, "status", column(r.ask("%s", approval).items("mcp_call"), "status"), "completed")
	r.restart()
	refused(t, r.post(approval), http.StatusBadRequest, "input")
	equal(t, "calls", len(r.server.Calls()), 1)
}

func TestAnExpiredOrUnknownApprovalIsRefused(t *testing.T) {
	r, _, approval := pending(t, openai, "limits: {approval_ttl: 1us}")
	contains(t, refused(t, r.post(approval), http.StatusBadRequest, "input"), "expired")
	contains(t, refused(t, r.post(strings.Replace(approval, "mcpr_", "mcpr_x", 1)), http.StatusBadRequest, "input"), "no approval request")
	equal(t, "calls", len(r.server.Calls()), 0)
}

func TestAnApprovalCoversOnlyWhatWasShown(t *testing.T) {
	r, first, approval := pending(t, openai, "")
	request := first.items("mcp_approval_request")[0]
	for _, tampered := range []string{strings.Replace(request.json(), `:1}`, `:2}`, 1), strings.Replace(request.json(), "delete_contact", "book_room", 1)} {
		for _, tools := range []string{asking, `"tools":[` + crm + `]`} {
			r.post(fmt.Sprintf(`"input":[%s,%s,%s],%s`, question, tampered, answer(request, true), tools))
		}
	}
	equal(t, "calls", len(r.server.Calls()), 0)
	r.ask("%s", approval)
	equal(t, "calls once it is approved as shown", r.server.Called(), []string{"delete_contact"})
}

func TestWhichCallsWaitForApproval(t *testing.T) {
	const operator = "    require_approval: [delete_contact]"
	for _, c := range []struct{ prefix, yaml, setting, asked, ran string }{
		{xai, "", `null`, "", "delete_contact get_contact"},
		{openai, "", `null`, "get_contact delete_contact", ""},
		{openai, "", `"never"`, "", "delete_contact get_contact"},
		{xai, "", `"always"`, "get_contact delete_contact", ""},
		{xai, "", `{"never":{"tool_names":["get_contact"]}}`, "delete_contact", "get_contact"},
		{openai, "", `{"never":{"read_only":true},"always":{"tool_names":[]}}`, "delete_contact", "get_contact"},
		{openai, "", `{"never":{"tool_names":[]}}`, "get_contact delete_contact", ""},
		{xai, "", `{"always":{"tool_names":["delete_contact"]}}`, "get_contact delete_contact", ""},
		{xai, "", `{"always":{"tool_names":["delete_contact"]},"never":{"tool_names":["*"]}}`, "delete_contact", "get_contact"},
		// A request cannot waive the operator's approval. Where it cannot ask, the call fails.
		{openai, operator, `"never"`, "delete_contact", "get_contact"},
		{xai, operator, `{"never":{"tool_names":["*"]}}`, "delete_contact", "get_contact"},
		{xai, operator, `"never"`, "", "get_contact"},
		{xai, operator, `null`, "", "get_contact"},
	} {
		r := newRig(t, c.prefix, c.yaml, eager(t, modeltest.Call("get_contact", "{}").And("delete_contact", "{}")))
		response := r.ask(`"stream":true,%s`, entry(`"require_approval":`+c.setting))
		equal(t, fmt.Sprint("asked: ", c), column(response.items("mcp_approval_request"), "name"), c.asked)
		equal(t, fmt.Sprint("ran: ", c), strings.Join(slices.Sorted(slices.Values(r.server.Called())), " "), c.ran)
		if c.yaml == operator && c.asked == "" {
			contains(t, response.items("mcp_call")[1].text("error"), "approval")
		}
	}
}

func TestOneEntryThatAsksLeavesTheOthersToTheOperator(t *testing.T) {
	other := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("ping")})
	r := newRig(t, xai, fmt.Sprintf("    require_approval: [delete_contact]\n  other: {server_url: %q}", other.URL),
		eager(t, modeltest.Call("get_contact", "{}").And("delete_contact", "{}").And("ping", "{}")))
	response := r.ask(`"tools":[{"type":"mcp","server_label":"crm"},{"type":"mcp","server_label":"other","require_approval":"always"}]`)
	equal(t, "asked", column(response.items("mcp_approval_request"), "name"), "delete_contact ping")
	equal(t, "ran", append(r.server.Called(), other.Called()...), []string{"get_contact"})
}
