package xaigrpc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	// maxOutputBytes bounds the MCP output of one response, so that even in base64
	// it fits the 20 MiB that the SDK receives, and sends back after an append.
	maxOutputBytes = 12 << 20
	maxErrorBytes  = 8 << 10
)

// transcript lays a response out as xAI does: one ASSISTANT output for each turn
// of the model, followed by one TOOL output for each of its MCP calls.
type transcript struct {
	echo
	pieces  []*xaipb.OutputChunk // of the event in hand
	outputs int32                // begun so far
	turn    *turn                // the latest; nil before the first
	sent    int                  // bytes of the open item's text
	room    int                  // for MCP output
}

// turn is an ASSISTANT output.
type turn struct {
	number int
	index  int32
	finish xaipb.Finish // on every piece once it is set, since the SDK keeps only the last
}

func newTranscript(e echo) *transcript { return &transcript{echo: e, room: maxOutputBytes} }

// relay returns the pieces that an event adds, which are valid until the next call.
func (t *transcript) relay(event convo.Event) []*xaipb.OutputChunk {
	t.pieces = t.pieces[:0]
	switch it := event.Item; {
	case event.Kind == convo.Finished:
		t.end(event.Response.Stop)
	case it == nil || it.Kind == convo.ToolListing:
	case event.Kind == convo.ItemAdded:
		t.begin(it)
	case event.Kind == convo.ItemDone:
		t.finish(it)
	default:
		t.write(it, event.Delta)
	}
	return t.pieces
}

func (t *transcript) begin(it *convo.Item) {
	if t.sent = 0; t.turn == nil || t.turn.number != it.Turn {
		t.nextTurn(it.Turn)
	}
	if it.Call != nil { // whole, since the SDK appends calls and never merges them
		t.say(&xaipb.Said{ToolCalls: []*xaipb.ToolCall{t.call(it)}})
	}
}

func (t *transcript) nextTurn(number int) {
	t.turn = &turn{number: number, index: t.outputs}
	t.outputs++
}

func (t *transcript) say(said *xaipb.Said) {
	said.Role = xaipb.Role_ROLE_ASSISTANT
	t.pieces = append(t.pieces, &xaipb.OutputChunk{Index: t.turn.index, Delta: said, FinishReason: t.turn.finish})
}

func (t *transcript) write(it *convo.Item, words string) {
	switch t.sent += len(words); {
	case words == "":
	case it.Kind == convo.Reasoning:
		t.say(&xaipb.Said{ReasoningContent: valid(words)})
	default:
		t.say(&xaipb.Said{Content: valid(words)})
	}
}

func (t *transcript) finish(it *convo.Item) {
	switch it.Kind {
	case convo.Message, convo.Reasoning:
		words := it.Text()
		t.write(it, words[min(t.sent, len(words)):])
		t.write(it, it.Refusal())
	case convo.Opaque:
		if call, _ := hostedCall(it); call != nil {
			t.say(&xaipb.Said{ToolCalls: []*xaipb.ToolCall{call}})
		}
	default:
	}
	if isSigned(it) { // the SDK joins an output's pieces, so a space ends each seal
		t.say(&xaipb.Said{EncryptedContent: string(append(door.AppendSeal(nil, it), ' '))})
	}
	if it.Kind != convo.ServerCall {
		return
	}
	if t.turn.finish == xaipb.Finish_FINISH_UNSET {
		t.turn.finish = xaipb.Finish_FINISH_TOOL_CALLS
		t.say(&xaipb.Said{})
	}
	t.pieces = append(t.pieces, &xaipb.OutputChunk{Index: t.outputs, Delta: t.outcome(it)})
	t.outputs++
}

// isSigned reports whether the provider may need the item's own bytes back. Of
// calls, only those of Chat Completions carry a signature.
func isSigned(it *convo.Item) bool {
	switch {
	case it.Raw == nil:
		return false
	case it.Kind == convo.Opaque:
		return door.IsHostedRecord(rawjson.Split(it.Raw).Text("type"), it.Raw)
	case it.Call != nil:
		return it.Origin.Dialect == convo.Chat
	}
	return it.Kind == convo.Reasoning
}

var finishes = map[convo.Stop]xaipb.Finish{
	convo.StopDone: xaipb.Finish_FINISH_STOP, convo.StopCalls: xaipb.Finish_FINISH_TOOL_CALLS, convo.StopMaxTokens: xaipb.Finish_FINISH_MAX_LEN,
}

// end adds exactly one piece. The SDK reads the answer from the last ASSISTANT
// output, so one that said nothing after its calls still gets its own.
func (t *transcript) end(stop convo.Stop) {
	if t.turn == nil || t.turn.finish != xaipb.Finish_FINISH_UNSET && stop != convo.StopCalls {
		t.nextTurn(0)
	}
	t.turn.finish = finishes[stop]
	t.say(&xaipb.Said{})
}

var statuses = map[convo.Status]xaipb.ToolCall_Status{
	convo.Completed: xaipb.ToolCall_COMPLETED, convo.Failed: xaipb.ToolCall_FAILED, convo.Asked: xaipb.ToolCall_INCOMPLETE,
}

func (t *transcript) call(it *convo.Item) *xaipb.ToolCall {
	c := it.Call
	call := &xaipb.ToolCall{Id: valid(cmp.Or(c.ID, "call_"+it.ID)), Type: xaipb.ToolCall_CLIENT_SIDE, Status: xaipb.ToolCall_COMPLETED}
	name := c.Name
	if it.Kind == convo.ServerCall {
		call.Type, call.Status, call.ErrorMessage = xaipb.ToolCall_MCP, statuses[c.Status], cut(c.Error, maxErrorBytes)
		if c.Server != "" && !slices.Contains(t.unlabelled, c.Server) {
			name = c.Server + "." + name
		}
	}
	call.Function = &xaipb.ToolCall_Function{Name: valid(name), Arguments: valid(c.Arguments)}
	return call
}

// outcome returns a TOOL output. It is there even when its content is withheld,
// since in a stream nothing else says how the call ended.
func (t *transcript) outcome(it *convo.Item) *xaipb.Said {
	said := &xaipb.Said{Role: xaipb.Role_ROLE_TOOL, ToolCalls: []*xaipb.ToolCall{t.call(it)}}
	var r receipt
	if slices.Index(t.unlabelled, it.Call.Server) > 0 { // the first goes without saying
		r.Server = it.Call.Server
	}
	shown := slices.Contains(t.settings.GetInclude(), xaipb.Include_INCLUDE_MCP_CALL_OUTPUT)
	if shown || t.settings.GetUseEncryptedContent() {
		output := cut(cmp.Or(it.OutcomeText(), it.Call.Error), t.room)
		if t.room = max(t.room-len(output), 0); shown && output != "" {
			said.Content = output
		} else {
			r.Output = &output
		}
	}
	said.EncryptedContent = r.encode()
	return said
}

func cut(s string, limit int) string {
	s = valid(s)
	if kept := text.Prefix(s, limit); len(kept) < len(s) {
		return fmt.Sprintf("%s\n[Truncated: %d more bytes are not shown.]", kept, len(s)-len(kept))
	}
	return s
}
