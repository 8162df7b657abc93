package chat

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/dialect"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// thought is the members in which providers put reasoning. It is the Raw of a
// Reasoning item, and nothing else in a Raw is replayed.
type thought struct {
	Content   string           `json:"reasoning_content"`
	Reasoning string           `json:"reasoning"`
	Details   []jsontext.Value `json:"reasoning_details"`
}

func (t thought) write(w *dialect.Writer) {
	w.String("reasoning_content", t.Content)
	w.String("reasoning", t.Reasoning)
	if len(t.Details) > 0 {
		w.Raw("reasoning_details", rawjson.Array(t.Details))
	}
}

// joinDetails puts together the blocks of reasoning_details that a stream split:
// a signature holds only for the whole text.
func joinDetails(fragments []jsontext.Value) []jsontext.Value {
	var blocks []jsontext.Value
	for len(fragments) > 0 {
		block := rawjson.Split(fragments[0]) // anything else stays as it is
		member, _ := strings.CutPrefix(block.Text("type"), "reasoning.")
		text, n := []byte(block.Text(member)), 1
		for ; n < len(fragments) && (member == "text" || member == "summary") && block.Text("signature") == ""; n++ {
			next := rawjson.Split(fragments[n])
			if next.Text("type") != block.Text("type") || !bytes.Equal(next.Get("index"), block.Get("index")) {
				break
			}
			text = append(text, next.Text(member)...)
			if next.Text("signature") != "" {
				block = block.With("signature", next.Get("signature"))
			}
		}
		if n == 1 {
			blocks = append(blocks, fragments[0])
		} else {
			blocks = append(blocks, block.With(member, rawjson.Quote(string(text))).Encode())
		}
		fragments = fragments[n:]
	}
	return blocks
}
