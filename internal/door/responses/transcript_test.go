package responses_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// errand reasons and calls two tools, of which one fails; then makes a turn that
// mixes the caller's function with a server's tool; then answers.
func errand(t testing.TB) *modeltest.Server {
	return modeltest.NewFunc(t, func(r *modeltest.Request) (turn modeltest.Turn) {
		results := len(r.Texts("result"))
		switch results {
		case 0:
			turn = modeltest.Turn{Reasoning: "Look her up.", Text: "One moment."}.And("get_contact", `{"id":7310582946120937473}`).And("book_room", `{}`)
		case 2:
			turn = modeltest.Call("weather", `{"city":"Cork"}`).And("get_contact", `{"id":8}`)
			turn.Usage = convo.Usage{Input: 150, Cached: 90, Output: 15, CostTicks: 4000}
		default:
			turn = modeltest.Say("Ada, in the rain.")
		}
		for i := range turn.Calls {
			turn.Calls[i].ID = fmt.Sprint("call_", results+i)
		}
		return turn
	})
}

const (
	errandTools = `"tools":[{"type":"mcp","server_label":"crm","server_description":"Contacts and rooms.",
		"allowed_tools":["get_contact","book_room"],"require_approval":"never"},` + weather + `]`
	question = `{"role":"user","content":"Who is coming?"}`
	forecast = `{"type":"function_call_output","call_id":"call_2","output":"rain"}`
)

func eachBackend(t *testing.T, test func(t *testing.T, r *rig, provider string)) {
	t.Helper()
	eachFlavour(t, func(t *testing.T, prefix string) {
		for _, provider := range modeltest.Providers() {
			t.Run(provider, func(t *testing.T) { test(t, newRig(t, prefix, "", errand(t)), provider) })
		}
	})
}

func TestTranscripts(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig, provider string) {
		reply := r.post(fmt.Sprintf(`"model":%q, "input":[%s], "stream":true,%s`, provider, question, errandTools))
		next := r.post(fmt.Sprintf(`"model":%q, "input":[%s], "previous_response_id":%q,%s`, provider, forecast, r.read(reply).text("id"), errandTools))
		got := normalised(fmt.Sprintf("-- the stream --\n%s-- the next response --\n%s\n\n-- what the model last got --\n", reply.Body, next.Body))
		for _, step := range r.model.Last().Steps {
			got += strings.Join(strings.Fields(step.Kind+" "+step.CallID+" "+step.Name+" "+step.Text), " ") + "\n"
		}

		path := filepath.Join("testdata", strings.ReplaceAll(strings.TrimPrefix(t.Name(), "TestTranscripts/"), "/", "-on-")+".txt")
		if *update {
			os.WriteFile(path, []byte(got), 0o644)
		}
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, path, got, string(want))
	})
}

func TestStreamedPlainAndStoredResponsesAreTheSame(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig, provider string) {
		plain := r.ask(`"model":%q,%s`, provider, errandTools)
		streamed := r.ask(`"model":%q, "stream":true,%s`, provider, errandTools)
		equal(t, "streamed", normalised(streamed.json()), normalised(plain.json()))
		equal(t, "stored", r.read(r.get("/responses/"+streamed.text("id"))).json(), streamed.json())
	})
}

func TestAMixedTurnRunsOurCallsAndReturnsTheirs(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig, provider string) {
		response := r.ask(`"model":%q, "stream":true,%s`, provider, errandTools)
		equal(t, "ours", column(response.items("mcp_call"), "status"), "completed failed completed")
		equal(t, "theirs", column(response.items("function_call"), "name"), "weather")
		equal(t, "calls sent", len(r.server.Calls()), 3)
		equal(t, "tokens", response.at("usage.total_tokens").json(), "180")
		contains(t, r.server.Calls()[0].Arguments+r.server.Calls()[1].Arguments, "7310582946120937473")
	})
}

func TestEveryWayOfContinuingTellsTheModelTheSame(t *testing.T) {
	eachBackend(t, func(t *testing.T, r *rig, provider string) {
		first := r.ask(`"model":%q, "input":[%s], "stream":true,%s`, provider, question, errandTools)
		var references string
		for _, it := range first.at("output").list() {
			references += fmt.Sprintf(`{"type":"item_reference","id":%q},{"id":%[1]q},`, it.text("id"))
		}
		for way, members := range map[string]string{
			"stored":     fmt.Sprintf(`"previous_response_id":%q, "input":[%s]`, first.text("id"), forecast),
			"replayed":   fmt.Sprintf(`"store":false, "input":[%s,%s,%s]`, question, first.output(), forecast),
			"references": fmt.Sprintf(`"input":[%s,%s%s]`, question, references, forecast),
		} {
			next := r.ask(`"model":%q, %s,%s`, provider, members, errandTools)
			equal(t, way, column(next.items("message"), "content.0.text"), "Ada, in the rain.")
			equal(t, way+": listed again", len(next.items("mcp_list_tools")), 0)
			got := r.model.Last()
			equal(t, way, got.Texts("user"), []string{"Who is coming?"})
			equal(t, way, got.Texts("assistant"), []string{"One moment."})
			equal(t, way, got.Texts("result"), []string{"Ada", "Error: Room 4 is taken", "Ada", "rain"})
			equal(t, way, got.Texts("reasoning"), r.model.Requests()[1].Texts("reasoning"))
			equal(t, way, len(got.Texts("reasoning")), 1)
		}
		equal(t, "calls sent", len(r.server.Calls()), 3)
	})
}

func TestAReplayIsSentToTheModelAsTheSameBytesEachTime(t *testing.T) {
	r := newRig(t, xai, "", errand(t))
	first := r.ask(errandTools)
	var bodies [2]string
	for i := range bodies {
		r.ask(`"input":[%s,%s,%s],%s`, question, first.output(), forecast, errandTools)
		bodies[i] = r.model.Last().Body
	}
	equal(t, "the second replay", bodies[1], bodies[0])
}

func TestSignedReasoningReachesOnlyItsOwnProvider(t *testing.T) {
	r := newRig(t, xai, "", modeltest.New(t, modeltest.Turn{Reasoning: "Hm.", Text: "Yes."}))
	providers := []string{"xai", "openai", "anthropic"}
	for _, author := range providers {
		first := r.ask(`"model":%q, "store":false`, author)
		for _, reader := range providers {
			r.ask(`"model":%q, "input":[%s,%s,%[2]s]`, reader, question, first.output())
			equal(t, author+" to "+reader, strings.Contains(r.model.Last().Body, "sealed:Hm."), author == reader)
			equal(t, "our envelope is sent on", strings.Contains(r.model.Last().Body, "tamis1."), false)
		}
	}
	for reader, want := range map[string]bool{"openai": true, "anthropic": false} {
		r.ask(`"model":%q, "input":[{"type":"reasoning","id":"","summary":[],"encrypted_content":"gAAAA"},{"role":"assistant","content":"Yes."},%s]`, reader, question)
		equal(t, "foreign reasoning to "+reader, strings.Contains(r.model.Last().Body, "gAAAA"), want)
	}
}

func TestSignedCallsKeepTheirSignatureThroughAReplay(t *testing.T) {
	call := func(id, name string) string {
		return fmt.Sprintf(`{"id":%q,"type":"function","function":{"name":%q,"arguments":"{}"},"extra_content":{"google":{"thought_signature":"signed:%[1]s"}}}`, id, name)
	}
	raw := `{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[` + call("call_1", "crm__get_contact") + "," + call("call_2", "weather") + `]}}]}`
	r := newRig(t, xai, "", modeltest.New(t, modeltest.Turn{Raw: raw}, modeltest.Say("ok")))
	first := r.ask(`"model":"gemini","store":false,%s`, errandTools)
	for reader, want := range map[string]int{"gemini": 2, "openai-compatible": 0, "xai": 0} {
		r.ask(`"model":%q, "input":[%s,%s,%s],%s`, reader, question, first.output(), forecast, errandTools)
		equal(t, "signatures sent to "+reader, strings.Count(r.model.Last().Body, "signed:call_"), want)
	}
}

func TestEachFlavourShowsOutcomesItsOwnWay(t *testing.T) {
	want := map[string][]string{
		xai: {
			fmt.Sprintf("%q null", contact),
			`"{\"isError\":true,\"content\":[{\"type\":\"text\",\"text\":\"Room 4 is taken\"}]}" "[book_room] Room 4 is taken"`,
			`"" "[broken] no such room"`,
		},
		openai: {
			`"Ada" null`,
			`null {"content":[{"text":"Room 4 is taken","type":"text"}],"type":"mcp_tool_execution_error"}`,
			`null {"code":-32602,"message":"no such room","type":"mcp_protocol_error"}`,
		},
	}
	eachFlavour(t, func(t *testing.T, prefix string) {
		r := newRig(t, prefix, "", modeltest.New(t, modeltest.Call("get_contact", "").And("book_room", "").And("broken", ""), modeltest.Say("ok")))
		r.server.Configure(func(o *mcptest.Options) {
			o.Tools = append(o.Tools, mcptest.Tool{Name: "broken", Handler: func(*mcptest.Call) (string, error) {
				return "", &mcpwire.Error{Code: -32602, Message: "no such room"}
			}})
		})
		response := r.ask(`"tools":[%s]`, crm)
		var got []string
		for _, call := range response.items("mcp_call") {
			got = append(got, call.at("output").json()+" "+call.at("error").json())
		}
		equal(t, "output and error", got, want[prefix])
		equal(t, "listings", len(response.items("mcp_list_tools")) == 1, prefix == openai)

		told := r.model.Last().Texts("result")
		r.ask(`"input":[%s,%s,%[1]s]`, question, response.output())
		equal(t, "replayed", r.model.Last().Texts("result"), told)
	})
}

func TestHostedCallsCitationsAndPhasesComeBackAndGoInAgain(t *testing.T) {
	raw := `{"status":"completed","output":[
		{"type":"web_search_call","id":"ws_1","status":"completed",
		 "action":{"type":"search","query":"tides"}},
		{"type":"tool_search_output","id":"ts_1","tools":[]},
		{"type":"message","role":"assistant","phase":"final_answer","content":[{"type":"output_text","text":"Marée: "},
		 {"type":"output_text","text":"6:10","annotations":[{"type":"url_citation","url":"https://example.test","start_index":0,"end_index":4}]},
		 {"type":"refusal","refusal":"No more."}]}]}`
	eachFlavour(t, func(t *testing.T, prefix string) {
		r := newRig(t, prefix, "", modeltest.New(t, modeltest.Turn{Raw: raw}))
		response := r.ask(`"tools":[{"type":"web_search"}]`)
		equal(t, "types", column(response.at("output").list(), "type"), "web_search_call message")
		equal(t, "content", response.at("output.1.content").json(), `[{"annotations":[{"end_index":11,"start_index":7,"type":"url_citation",`+
			`"url":"https://example.test"}],"logprobs":[],"text":"Marée: 6:10","type":"output_text"},{"refusal":"No more.","type":"refusal"}]`)

		reply := r.post(`"tools":[{"type":"web_search"}],"stream":true`)
		equal(t, "streamed", normalised(r.read(reply).json()), normalised(response.json()))
		contains(t, reply.Body, "output_text.annotation.added")
		equal(t, "refusal events", strings.Contains(reply.Body, "response.refusal.done"), prefix == openai)

		r.ask(`"input":[%s,%s,%[1]s],"tools":[{"type":"web_search"}]`, question, response.output())
		equal(t, "replayed", r.model.Last().Kinds(), "user web_search_call assistant user")
		contains(t, r.model.Last().Body, `"phase":"final_answer"`)
	})
}

// BenchmarkRequest is two model turns and one call, stored. The client, the model
// and the server share its process, so a profile is needed to tell the gateway's part.
func BenchmarkRequest(b *testing.B) {
	for _, stream := range []bool{false, true} {
		b.Run(fmt.Sprint("stream=", stream), func(b *testing.B) {
			r := newRig(b, xai, "", eager(b, modeltest.Call("get_contact", `{"id":7}`)))
			for b.Loop() {
				if reply := r.post(fmt.Sprintf(`"stream":%v,%s`, stream, errandTools)); !strings.Contains(reply.Body, `"mcp_calls":1`) {
					b.Fatal(reply.Body)
				}
			}
		})
	}
}
