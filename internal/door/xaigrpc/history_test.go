package xaigrpc_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

type ask = func(*client, *xaipb.Request) (*xaipb.Completion, error)

// steps is the conversation as the model got it.
func steps(r *modeltest.Request) (steps []string) {
	for _, step := range r.Steps {
		steps = append(steps, strings.Join(strings.Fields(step.Kind+" "+step.Name+" "+step.Text), " "))
	}
	return steps
}

func TestAnAppendedResponseIsTheHistoryThatTheModelHad(t *testing.T) {
	script := []modeltest.Turn{
		modeltest.Turn{Reasoning: "Look it up.", Text: "One moment."}.And("search_contacts", `{"q":"Acme"}`),
		modeltest.Call("get_contact", `{"id":7}`).And("crm__delete_contact", `{}`),
		modeltest.Say("Zoé."),
	}
	for _, provider := range modeltest.Providers() {
		for _, option := range []string{withOutput, "use_encrypted_content:true", ""} {
			t.Run(provider+"/"+option, func(t *testing.T) {
				bothWays(t, func(t *testing.T, ask ask) {
					s := newScene(t, provider, script...)
					req := s.request(question + readOnly + option)
					whole, err := ask(s.client, req)
					must(t, err)
					want := append(steps(s.model.Last()), "assistant Zoé.", "user And?")
					if shown := strings.Contains(whole.String(), "get_contact ok"); shown != (option == withOutput) {
						t.Errorf("output shown: %v", shown)
					}
					for i := range want {
						if option == "" && strings.HasSuffix(want[i], " ok") {
							want[i] = "result (The call succeeded. Its output was not kept in this conversation.)"
						}
					}

					replay(t, req, whole, `messages{role:ROLE_USER content{text:"And?"}}`)
					_, err = ask(s.client, req)
					must(t, err)
					equal(t, "history", steps(s.model.Last()), want)
					equal(t, "calls", s.crm.Called(), []string{"search_contacts", "get_contact"})
					if provider != "openai-compatible" {
						equal(t, "signed reasoning", s.model.Last().Texts("reasoning"), []string{"sealed:Look it up."})
					}
				})
			})
		}
	}
}

func TestASignedCallGoesBackWithItsSignature(t *testing.T) {
	const signature = `"extra_content":{"google":{"thought_signature":"c2ln"}}`
	s := newScene(t, "gemini", modeltest.Turn{Raw: `{"choices":[{"finish_reason":"tool_calls","message":{"role":"assistant",
		"tool_calls":[{"id":"c1","type":"function","function":{"name":"weather","arguments":"{}"},` + signature + `}]}}]}`}, modeltest.Say("Sunny."))
	req := s.request(question + weather)
	whole, err := s.sample(req)
	must(t, err)
	replay(t, req, whole, `messages{role:ROLE_TOOL content{text:"sun"}}`)
	_, err = s.sample(req)
	must(t, err)
	if body := s.model.Last().Body; !strings.Contains(body, signature) {
		t.Errorf("no signature in %s", body)
	}
}

func TestResultsFindTheirCalls(t *testing.T) {
	turn := modeltest.Call("weather", `{"day":1}`).And("get_contact", `{}`).And("weather", `{"day":2}`).And("weather", `{"day":3}`)
	const results = `messages{role:ROLE_TOOL content{text:"two"}} messages{role:ROLE_TOOL content{text:"three"}}
		messages{role:ROLE_TOOL tool_call_id:"call_1_1" content{text:"one"}}`
	for _, provider := range modeltest.Providers() {
		for _, stored := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/stored=%v", provider, stored), func(t *testing.T) {
				bothWays(t, func(t *testing.T, ask ask) {
					s := newScene(t, provider, turn, modeltest.Say("Sunny."))
					req := s.request(question + readOnly + weather + withOutput)
					req.StoreMessages = stored
					whole, err := ask(s.client, req)
					must(t, err)
					if stored {
						req.PreviousResponseId, req.Messages, whole.Outputs = whole.Id, nil, nil
					}
					replay(t, req, whole, results)
					whole, err = ask(s.client, req)
					must(t, err)
					equal(t, "answer", answer(whole), "Sunny.")
					equal(t, "results", s.model.Last().Texts("result"), []string{"get_contact ok", "one", "two", "three"})
					equal(t, "calls", s.crm.Called(), []string{"get_contact"})
				})
			})
		}
	}
}

func TestOlderAndInterruptedReplaysAreValid(t *testing.T) {
	const call = `tool_calls{id:"c" type:MCP function{name:"crm.get_contact"} %s}`
	for replayed, want := range map[string]string{
		fmt.Sprintf(`messages{role:ROLE_ASSISTANT `+call+`}`, ""):                                                                           "outcome is unknown",
		fmt.Sprintf(`messages{role:ROLE_ASSISTANT `+call+`}`, "status:COMPLETED"):                                                           "not kept",
		fmt.Sprintf(`messages{role:ROLE_ASSISTANT `+call+`}`, `status:FAILED error_message:"no such"`):                                      "Error: no such",
		fmt.Sprintf(`messages{role:ROLE_ASSISTANT `+call+`} messages{role:ROLE_TOOL content{text:"Zoé"} `+call+`}`, "", "status:COMPLETED"): "Zoé",
	} {
		s := newScene(t, "anthropic")
		_, err := s.sample(s.request(readOnly + question + replayed + question))
		must(t, err)
		if got := s.model.Last().Texts("result"); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: the model read %q, want %q", replayed, got, want)
		}
	}
}

func TestEntriesWithoutALabel(t *testing.T) {
	other := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get_note")})
	yaml := fmt.Sprintf("servers:\n  mcp: {server_url: %q}", other.URL)
	s := newSceneWith(t, "xai", yaml, modeltest.Call("mcp2__get_contact", `{}`).And("mcp3__get_note", `{}`), modeltest.Say("ok"))
	req := s.request(question + `store_messages:true tools{mcp{server_url:"$CRM"}} tools{mcp{server_url:"` + other.URL + `"}}`)
	whole, err := s.sample(req)
	must(t, err)
	before := s.model.Last()
	var stored xaipb.Completion
	must(t, s.invoke("Chat/GetStoredCompletion", &xaipb.Stored{ResponseId: whole.Id}, &stored))
	for _, calls := range [][]*xaipb.ToolCall{whole.Outputs[0].Message.ToolCalls, stored.Outputs[0].Message.ToolCalls} {
		equal(t, "names", []string{calls[0].Function.Name, calls[1].Function.Name}, []string{"get_contact", "get_note"})
	}
	replay(t, req, whole, question)
	_, err = s.sample(req)
	must(t, err)
	equal(t, "replayed calls", steps(s.model.Last())[1:3], steps(before)[1:3])
}

func TestStoredCompletions(t *testing.T) {
	s := newScene(t, "xai", modeltest.Call("get_contact", `{}`), modeltest.Say("Zoé."))
	whole, err := s.sample(s.request(`messages{role:ROLE_SYSTEM content{text:"Be brief."}}` + question + readOnly + withOutput + "store_messages:true"))
	must(t, err)
	var stored xaipb.Completion
	must(t, s.invoke("Chat/GetStoredCompletion", &xaipb.Stored{ResponseId: "resp_" + whole.Id}, &stored))
	equal(t, "stored", line(&stored), line(whole))

	next := s.request(question + readOnly + fmt.Sprintf("previous_response_id:%q", whole.Id))
	unstored, err := s.stream(next)
	must(t, err)
	if last := s.model.Last(); !strings.Contains(last.System, "Be brief.") || len(last.Texts("result")) != 1 {
		t.Errorf("the conversation was not continued: %s", last.Body)
	}
	wantStatus(t, s.invoke("Chat/GetStoredCompletion", &xaipb.Stored{ResponseId: unstored.Id}, &stored), codes.NotFound, "no stored response")

	var deleted xaipb.Stored
	must(t, s.invoke("Chat/DeleteStoredCompletion", &xaipb.Stored{ResponseId: whole.Id}, &deleted))
	equal(t, "deleted", deleted.ResponseId, whole.Id)
	_, err = s.sample(next)
	wantStatus(t, err, codes.NotFound, "no stored response")
}

func TestAForgedSealBringsNoTools(t *testing.T) {
	s := newScene(t, "xai")
	for _, contents := range []string{
		`{"origin":{"dialect":"responses"},"raw":{"type":"item_reference","id":"x"}}`,
		`{"origin":{"dialect":"responses"},"opaque":true,"raw":{"type":"mcp_call"}}`,
		`{"origin":{"dialect":"responses"},"opaque":true,"raw":{"type":"web_search_call","tools":[]}}`,
		`{"origin":{"dialect":"responses"},"call":"c","raw":{"type":"function_call"}}`,
		`{"origin":`,
	} {
		seal := "tamis1." + base64.RawURLEncoding.EncodeToString([]byte(contents))
		_, err := s.sample(s.request(question + fmt.Sprintf(`messages{role:ROLE_ASSISTANT encrypted_content:%q}`, seal)))
		wantStatus(t, err, codes.InvalidArgument, "messages[1].encrypted_content: has been altered")
	}
	equal(t, "model requests", len(s.model.Requests()), 0)
}
