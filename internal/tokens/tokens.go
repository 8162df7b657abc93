// Package tokens counts text as OpenAI's o200k tokenizer does. For the models of
// other makers the counts are estimates.
package tokens

import (
	"hash/maphash"
	"iter"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// o200k takes time and some 11 MiB to load, which a gateway that never counts must not pay.
var o200k = sync.OnceValue(codec.NewO200kBase)

// counted remembers fragments of definitions by their hash. Schemas repeat
// themselves, and a report counts each tool alone and in several lists.
var counted = sync.OnceValue(func() *lru.Cache[uint64, int] {
	cache, _ := lru.New[uint64, int](1 << 16) // it fails only for a size below 1
	return cache
})

var seed = maphash.MakeSeed()

// OfTool returns the tokens of a tool's whole definition, as compact JSON.
func OfTool(tool *catalog.Tool) int { return ofJSON(plain(tool)) }

// OfTools returns the tokens of the definitions as one JSON array, or 0 for
// none. It is near their sum but not equal: tokens span the commas.
func OfTools(tools []*catalog.Tool) int {
	if len(tools) == 0 {
		return 0
	}
	definitions := make([]jsontext.Value, len(tools))
	for i, tool := range tools {
		definitions[i] = plain(tool)
	}
	return ofJSON(rawjson.Array(definitions))
}

// plain spells a definition as JSON.stringify would, so that its cost does not
// depend on whether its server escapes accents or writes 1 as 1.0.
func plain(tool *catalog.Tool) jsontext.Value {
	definition, err := jsontext.AppendFormat(nil, tool.Raw, rawjson.Lenient, jsontext.CanonicalizeRawFloats(true))
	if err != nil {
		return tool.Raw
	}
	return definition
}

// ofJSON returns the tokens of compact JSON. What looks like a special token counts as the plain text that it is.
func ofJSON(data []byte) (total int) {
	for fragment := range fragments(data) {
		hash := maphash.Bytes(seed, fragment)
		n, ok := counted().Get(hash)
		if !ok {
			n, _ = o200k().Count(string(fragment)) // it fails only in a strict mode or on a time limit, and neither is set
			counted().Add(hash, n)
		}
		total += n
	}
	return total
}

// fragments cuts data between `{"` or `,"` and a letter, which is about once a
// member. The tokenizer always cuts there too, so the counts add up exactly.
func fragments(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		start := 0
		for i := 2; i < len(data); i++ {
			if lower := data[i] | 0x20; data[i-1] == '"' && (data[i-2] == '{' || data[i-2] == ',') && 'a' <= lower && lower <= 'z' {
				if !yield(data[start:i]) {
					return
				}
				start = i
			}
		}
		yield(data[start:])
	}
}
