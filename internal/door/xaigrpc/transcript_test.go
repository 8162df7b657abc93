package xaigrpc_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

func TestTranscripts(t *testing.T) {
	thoughtful := modeltest.Turn{Reasoning: "Look it up.", Text: "One moment.", Usage: convo.Usage{Input: 20, Cached: 4, Output: 9}}
	stories := []struct {
		name, request string
		script        []modeltest.Turn
	}{
		{"two turns of calls", readOnly + withOutput, []modeltest.Turn{
			thoughtful.And("search_contacts", `{"q":"Acme"}`), modeltest.Call("get_contact", `{"id":7}`), modeltest.Say("Zoé Martin."),
		}},
		{"a hidden tool beside an allowed one, output withheld", readOnly, []modeltest.Turn{
			modeltest.Call("crm__delete_contact", `{"id":7}`).And("get_contact", `{"id":7}`), modeltest.Say("I cannot delete."),
		}},
		{"the caller's function in the same turn", readOnly + weather + withOutput, []modeltest.Turn{
			modeltest.Call("weather", `{}`).And("get_contact", `{"id":7}`),
		}},
		{"no answer after the calls", readOnly, []modeltest.Turn{modeltest.Call("get_contact", `{}`), {}}},
		{"cut short", "", []modeltest.Turn{{Text: "Zo", Truncated: true}}},
	}
	for _, provider := range modeltest.Providers() {
		t.Run(provider, func(t *testing.T) {
			var got strings.Builder
			for _, story := range stories {
				streamed, plain := newScene(t, provider, story.script...), newScene(t, provider, story.script...)
				chunks, err := streamed.chunks(streamed.request(question + story.request))
				must(t, err)
				fmt.Fprintf(&got, "# %s\n", story.name)
				for _, chunk := range chunks {
					if chunk.Id == "" || chunk.Model != "mock" || chunk.Created == nil {
						t.Errorf("a chunk lacks its id, model or time: %v", chunk)
					}
					fmt.Fprintln(&got, line(chunk.Outputs[0]))
				}
				fmt.Fprintf(&got, "%s\nserver ran: %q\n\n", line(chunks[len(chunks)-1].Usage), streamed.crm.Called())

				whole, err := plain.sample(plain.request(question + story.request))
				must(t, err)
				folded := settled(fold(chunks))
				folded.Id, folded.Created, folded.Settings = whole.Id, whole.Created, whole.Settings
				equal(t, story.name+", folded", line(folded), line(whole))
			}
			compare(t, "testdata/"+provider+".txt", got.String())
		})
	}
}

// settled gives each MCP call that a stream announced the outcome that its TOOL output reports.
func settled(whole *xaipb.Completion) *xaipb.Completion {
	outcomes := map[string]*xaipb.ToolCall{}
	for _, output := range whole.Outputs {
		if output.Message.Role == xaipb.Role_ROLE_TOOL {
			outcomes[output.Message.ToolCalls[0].Id] = output.Message.ToolCalls[0]
		}
	}
	for _, output := range whole.Outputs {
		for i, call := range output.Message.ToolCalls {
			if outcome := outcomes[call.Id]; outcome != nil {
				output.Message.ToolCalls[i] = outcome
			}
		}
	}
	return whole
}

var seal = regexp.MustCompile(`tamis1\.[\w-]+`)

// line leaves out what varies: the spaces that prototext adds at random, and a seal's contents.
func line(m proto.Message) string {
	return seal.ReplaceAllString(strings.Join(strings.Fields(prototext.MarshalOptions{}.Format(m)), " "), "SEAL")
}

func compare(t *testing.T, path, got string) {
	if *update {
		must(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

func TestOutputThatIsNotUTF8IsRepaired(t *testing.T) {
	s := newScene(t, "xai", modeltest.Call("get_contact", `{}`), modeltest.Say("done"))
	s.crm.SetTools(mcptest.Tool{Name: "get_contact", Result: "{\"content\":[{\"type\":\"text\",\"text\":\"Zo\xe9 \\ud800\"}]}"})
	whole, err := s.sample(s.request(question + readOnly + withOutput))
	must(t, err)
	if got := whole.Outputs[1].Message.Content; got != "Zo\uFFFD \uFFFD" {
		t.Errorf("got %q", got)
	}
}

func TestHugeOutputStillFitsTheClientBothWays(t *testing.T) {
	for _, option := range []string{withOutput, "use_encrypted_content:true"} {
		s := newScene(t, "xai", modeltest.Call("get_contact", `{}`).And("get_contact", `{}`), modeltest.Say("done"))
		s.crm.SetTools(mcptest.Tool{Name: "get_contact", Result: mcptest.Text(strings.Repeat("x", 10<<20+1))})
		req := s.request(question + readOnly + option)
		whole, err := s.sample(req)
		must(t, err)
		if shown := whole.Outputs[2].Message.Content; option == withOutput && !strings.HasSuffix(shown, "more bytes are not shown.]") {
			t.Error("the output that was cut does not say so")
		}
		replay(t, req, whole, question)
		_, err = s.sample(req)
		must(t, err)
	}
}

func TestHostedToolsGoToTheProviderAndComeBackAsCalls(t *testing.T) {
	const step = `{"type":"web_search_call","id":"ws_1","status":"completed","action":{"type":"search","query":"Acme"}}`
	s := newSceneWith(t, "xai", "    hosted_tools: [web_search, x_search, code_interpreter]",
		modeltest.Turn{Raw: `{"status":"completed","output":[` + step + `,{"type":"next_years_step"},{"type":"message","role":"assistant","content":[
			{"type":"output_text","text":"Zoé.","annotations":[{"type":"url_citation","url":"https://acme.example/team"}]}]}]}`},
		modeltest.Say("ok"))
	req := s.request(question + `tools{web_search{allowed_domains:"acme.example" user_location{country:"FR"}}}
		tools{x_search{from_date{seconds:1767225600} excluded_x_handles:"spam"}} tools{code_execution{}}`)
	whole, err := s.sample(req)
	must(t, err)
	equal(t, "tools sent", s.model.Last().Field("tools"),
		`[{"type":"web_search","filters":{"allowed_domains":["acme.example"]},"user_location":{"type":"approximate","country":"FR"}},`+
			`{"type":"x_search","excluded_x_handles":["spam"],"from_date":"2026-01-01"},{"type":"code_interpreter"}]`)
	equal(t, "call", line(whole.Outputs[0].Message.ToolCalls[0]),
		`id:"ws_1" type:WEB_SEARCH status:COMPLETED function:{name:"web_search" arguments:"{\"type\":\"search\",\"query\":\"Acme\"}"}`)
	equal(t, "usage", whole.Usage.ServerSideToolsUsed, []xaipb.Usage_Tool{xaipb.Usage_WEB_SEARCH})
	equal(t, "citations", whole.Citations, []string{"https://acme.example/team"})

	replay(t, req, whole, question)
	_, err = s.sample(req)
	must(t, err)
	if !strings.Contains(s.model.Last().Body, step) {
		t.Errorf("the provider did not get its own step back: %s", s.model.Last().Body)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func BenchmarkCompletionWithOneCall(b *testing.B) {
	s := newScene(b, "xai", modeltest.Call("get_contact", `{"id":7}`))
	req := s.request(question + readOnly + "max_turns:1")
	b.ReportAllocs()
	for b.Loop() {
		_, err := s.sample(req)
		must(b, err)
	}
}
