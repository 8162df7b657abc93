package convo

import (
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
