package check

import (
	"bytes"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// passage is one string of a definition. It is valid until the next is read.
type passage struct {
	text    string
	decoder *jsontext.Decoder
}

// passages yields every string of a definition, the keys too: a model reads them all.
func passages(tool *catalog.Tool) iter.Seq[passage] {
	return func(yield func(passage) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(tool.Raw), rawjson.Lenient)
		for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
			if token.Kind() == '"' && !yield(passage{token.String(), decoder}) {
				return
			}
		}
	}
}

// place says where the passage stands, as in "description" or "inputSchema/properties/id/title".
func (p passage) place() string { return string(p.decoder.StackPointer())[1:] }
