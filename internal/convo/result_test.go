package convo

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func outcome(result string) Item {
	return Item{Kind: ServerCall, Call: &Call{Result: jsontext.Value(result)}}
}

func TestAResultOfEndlessBlocksIsCut(t *testing.T) {
	parts := outcome(`{"content":[` + strings.Repeat("{},", 2*maxBlocks) + `{}]}`).Outcome()
	if len(parts) != maxBlocks+1 || !strings.Contains(parts[maxBlocks].Text, "not shown") {
		t.Errorf("got %d parts", len(parts))
	}
}

func FuzzAnyResultIsTextAndImages(f *testing.F) {
	f.Add(`{"content":[{"type":"text","text":"a"},{"type":"image","mimeType":"image/png","data":"iVBORw0KGgo="}]}`)
	f.Add(`{"content":[{"type":"resource","resource":{"uri":"u","blob":"AA=="}},{"type":"resource_link"}],"structuredContent":[1]}`)
	f.Fuzz(func(t *testing.T, result string) {
		item := outcome(result)
		for _, part := range item.Outcome() {
			if part.Kind != Text && !strings.HasPrefix(part.URL, "data:") {
				t.Fatalf("a part that a provider would fetch: %+v", part)
			}
		}
		if text := item.OutcomeText(); text != strings.ToValidUTF8(text, "") {
			t.Fatalf("invalid UTF-8 in %q", text)
		}
	})
}

func TestOutcomeLosesNoDataAndRepeatsNone(t *testing.T) {
	const image = `{"type":"image","mimeType":"image/png","data":"iVBORw0KGgo="}`
	rows := `{"rows":[` + strings.Repeat(`{"id":7310582946120937473},`, 9) + `{}]}`
	text := func(s string) string { return fmt.Sprintf(`{"content":[{"type":"text","text":%q}]`, s) }
	for name, c := range map[string]struct{ result, want string }{
		"nothing":            {`{"content":null,"isError":false,"_meta":{}}`, ""},
		"only structured":    {`{"content":[],"structuredContent":{"a":1}}`, `{"a":1}`},
		"repeated as text":   {text(rows) + `,"structuredContent":` + rows + `}`, rows},
		"text in a wrapper":  {text("5") + `,"structuredContent":{"result":5}}`, "5"},
		"a summary":          {text("Found 10.") + `,"structuredContent":` + rows + `}`, "Found 10.\n" + rows},
		"content of no list": {`{"content":"Room 4","resultType":"complete"}`, `{"content":"Room 4"}`},
		"another member":     {`{"toolResult":{"a":1}}`, `{"toolResult":{"a":1}}`},
		"media in both": {
			`{"content":[` + image + `],"structuredContent":{"content":[` + image + `],"width":1}}`,
			"[image/png, about 9 bytes, not shown]\n" + `{"content":[{"type":"image","mimeType":"image/png","data":"(not shown)"}],"width":1}`,
		},
	} {
		if got := outcome(c.result).OutcomeText(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
