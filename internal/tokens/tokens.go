// Package tokens counts text as OpenAI's o200k tokenizer does. For the models of
// other makers the counts are estimates.
package tokens

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/tamis-mcp/tamis/internal/catalog"
)

// o200k takes some 11 MiB and 40 ms to load, which a gateway that never counts must not pay.
var o200k = sync.OnceValue(codec.NewO200kBase)

// Count returns the number of tokens in text. What looks like a special token
// counts as the plain text that it is.
func Count(text string) int {
	n, _ := o200k().Count(text) // it fails only in a strict mode or on a time limit, and neither is set
	return n
}

// OfTool returns the tokens of a tool's whole definition, as compact JSON.
func OfTool(tool *catalog.Tool) int { return Count(string(tool.Raw)) }

// OfTools returns the tokens of the tools as a JSON array.
func OfTools(tools []*catalog.Tool) int {
	var total, next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := next.Add(1); i <= int64(len(tools)); i = next.Add(1) {
				total.Add(int64(OfTool(tools[i-1])))
			}
		})
	}
	workers.Wait()
	return int(total.Load())
}
