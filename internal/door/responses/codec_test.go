package responses

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
)

const pastTurn = `{"role":"user","content":[{"type":"input_text","text":"Qui est notre contact chez Acme, et depuis quand ?"}]},
{"type":"mcp_call","id":"mcp_%d","status":"completed","server_label":"crm","name":"search_contacts","arguments":"{\"query\":\"Acme\"}",
 "output":"{\"content\":[{\"type\":\"text\",\"text\":\"Ada Lovelace, directrice des achats, ada@acme.example, depuis mars 2024\"}]}"},
{"type":"message","id":"msg_%[1]d","status":"completed","role":"assistant",
 "content":[{"type":"output_text","text":"Notre contact chez Acme est Ada Lovelace, directrice des achats, depuis mars 2024.","annotations":[]}]},`

func conversation(turns int) []byte {
	var history strings.Builder
	for i := range turns {
		fmt.Fprintf(&history, pastTurn, i)
	}
	return []byte(`{"model":"grok","input":[` + history.String() + `{"role":"user","content":"Et chez Globex ?"}],
		"tools":[{"type":"mcp","server_url":"https://crm.example.com/mcp","server_label":"crm","authorization":"token",
		"server_description":"CRM en lecture seule. Recherche et consultation de contacts et d'entreprises.",
		"allowed_tools":["search_contacts","get_contact","search_companies","get_company"]}]}`)
}

func nothingStored(string) (*convo.Item, error) { return nil, nil }

func FuzzDecodeRequest(f *testing.F) {
	f.Add(conversation(1))
	f.Add([]byte(`{"model":"m","input":"hi","tool_choice":{"type":"allowed_tools","tools":[{"type":"web_search"}]},"include":["a"],"stop":"x",
		"tools":[{"type":"web_search"},{"type":"function","name":"f"},{"type":"mcp","server_label":"s","allowed_tool_names":{"read_only":true},
		"headers":{"A":"b"},"require_approval":{"never":{"tool_names":["a"]}}}],"text":{"format":{"type":"json_schema","schema":{}}}}`))
	f.Add([]byte(`{"model":"m","input":[{"type":"reasoning","summary":[{"text":"a"}],"encrypted_content":"x"},{"type":"x_search_call","id":"1"},
		{"type":"mcp_list_tools","server_label":"s","tools":[{"name":"a"}]},{"type":"mcp_call","error":{"code":1,"content":[]}},
		{"type":"mcp_approval_request","id":"a"},{"type":"mcp_approval_response","approval_request_id":"a","approve":false},
		{"type":"function_call","call_id":"c","name":"f"},{"type":"function_call_output","call_id":"c","output":[{"type":"input_image","image_url":"data:"}]}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, flavour := range flavours {
			req, err := decodeRequest(body, &flavour, nothingStored)
			if err != nil {
				if fault.From(err).Kind != fault.Invalid {
					t.Fatalf("not the caller's fault: %v", err)
				}
				continue
			}
			if !jsontext.Value(body).IsValid() {
				t.Fatal("invalid JSON was accepted")
			}
			for _, wanted := range req.Servers {
				if s := wanted.Scope; s != nil && !s.Allowed.IsAll() && len(s.Allowed.Patterns) == 0 {
					t.Fatal("an empty list was accepted")
				}
			}
			// Whatever was accepted can be shown, on one line.
			shown := flavour.wholeResponse(&convo.Response{Echo: req.Echo, Output: req.Items, Stop: convo.StopDone})
			if !jsontext.Value(shown).IsValid() || strings.ContainsAny(string(shown), "\r\n") {
				t.Fatalf("shown as %s", shown)
			}
		}
	})
}

func TestAnEntryHasAScopeOnlyIfItSaysSomething(t *testing.T) {
	for members, want := range map[string]bool{
		`"require_approval":"never","allowed_tools":null,"defer_loading":false`: false,
		`"defer_loading":true`: true, `"server_description":"d"`: true, `"require_approval":"always"`: true,
	} {
		req, err := decodeRequest([]byte(`{"model":"m","input":"hi","tools":[{"type":"mcp",`+members+`}]}`), &flavours[0], nothingStored)
		if err != nil {
			t.Fatal(err)
		}
		if scope := req.Servers[0].Scope; (scope != nil) != want || want && scope.Deferred != strings.Contains(members, "defer") {
			t.Errorf("%s gives the scope %+v", members, scope)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	for _, turns := range []int{0, 200, 2000} {
		b.Run(fmt.Sprint("history=", turns), func(b *testing.B) {
			body := conversation(turns)
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				if _, err := decodeRequest(body, &flavours[0], nothingStored); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

type discard struct{}

func (discard) Header() http.Header         { return http.Header{} }
func (discard) Write(p []byte) (int, error) { return io.Discard.Write(p) }
func (discard) WriteHeader(int)             {}

// BenchmarkEncode writes a response of one call and its answer.
func BenchmarkEncode(b *testing.B) {
	req, err := decodeRequest(conversation(1), &flavours[0], nothingStored)
	if err != nil {
		b.Fatal(err)
	}
	call, answer := &req.Items[1], &req.Items[2]
	response := &convo.Response{Echo: req.Echo, Output: req.Items[1:3], Stop: convo.StopDone}
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			flavours[0].wholeResponse(response)
		}
	})
	b.Run("streamed", func(b *testing.B) {
		for b.Loop() {
			s := &stream{flavour: &flavours[0], source: &eventSource{w: discard{}, r: new(http.Request)}}
			for _, event := range []convo.Event{
				{Kind: convo.Started, Response: &convo.Response{Echo: req.Echo}},
				{Kind: convo.ItemAdded, Item: call}, {Kind: convo.ItemDone, Item: call},
				{Kind: convo.ItemAdded, Item: answer}, {Kind: convo.TextDelta, Delta: answer.Text()}, {Kind: convo.ItemDone, Item: answer},
				{Kind: convo.Finished, Response: response},
			} {
				s.relay(event)
			}
		}
	})
}
