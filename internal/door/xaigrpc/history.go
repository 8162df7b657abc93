package xaigrpc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc/xaipb"
)

// withheld stands in for an output that the client was not given, and so cannot send back.
const withheld = "(The call succeeded. Its output was not kept in this conversation.)"

// history turns messages into items, undoing what a [transcript] did.
type history struct {
	*request
	index int // of the message in hand

	serverCalls map[string]int  // by call id, the latest item that awaits its TOOL message
	owed        []string        // the ids of the caller's calls that have yet to be paired
	answered    map[string]bool // those of them that a result has named
	nameless    []namelessResult
	recalled    bool // the previous response has been read
}

// namelessResult is a tool_result without an id.
type namelessResult struct {
	call  *convo.Call
	index int
}

var roles = map[xaipb.Role]convo.Role{
	xaipb.Role_ROLE_USER: convo.User, xaipb.Role_ROLE_SYSTEM: convo.System, xaipb.Role_ROLE_DEVELOPER: convo.Developer,
}

func (r *request) readMessages() {
	h := history{request: r, serverCalls: map[string]int{}, answered: map[string]bool{}}
	for i, m := range r.in.Messages {
		if h.index = i; m.Name != "" {
			r.drop("the name of a message", "providers have no place for it")
		}
		switch role := roles[m.Role]; {
		case m.Role == xaipb.Role_ROLE_ASSISTANT:
			h.pairResults()
			h.readTurn(m)
		case m.Role == xaipb.Role_ROLE_TOOL || m.Role == xaipb.Role_ROLE_FUNCTION:
			h.readResult(m)
		case role == "":
			r.refuse(h.at("role"), "must be user, assistant, system, developer or tool")
		case m.EncryptedContent != "":
			r.refuse(h.at("encrypted_content"), "holds a history that xAI compacted, which only xAI can read; send the messages themselves")
		case len(m.ToolCalls) > 0:
			r.refuse(h.at("tool_calls"), "belongs in an assistant message")
		default:
			r.Items = append(r.Items, convo.Item{Kind: convo.Message, Role: role, Parts: h.readContent(m)})
		}
		if r.err != nil {
			return
		}
	}
	h.pairResults()
}

func (h *history) at(field string) string { return fmt.Sprintf("messages[%d].%s", h.index, field) }

// readTurn reads what the model thought, said and called in one turn.
func (h *history) readTurn(m *xaipb.Message) {
	first := len(h.Items)
	signatures := h.openSeals(m.EncryptedContent)
	if m.ReasoningContent != "" && !slices.ContainsFunc(h.Items[first:], func(it convo.Item) bool { return it.Kind == convo.Reasoning }) {
		h.Items = append(h.Items, convo.Item{Kind: convo.Reasoning, Parts: []convo.Part{{Kind: convo.Text, Text: m.ReasoningContent}}})
	}
	if parts := h.readContent(m); len(parts) > 0 {
		h.Items = append(h.Items, convo.Item{Kind: convo.Message, Role: convo.Assistant, Parts: parts})
	}
	for i, c := range m.ToolCalls {
		it := signatures[c.Id]
		it.Turn = h.index + 1 // which keeps the calls of two turns apart
		it.Call = &convo.Call{
			ID:   cmp.Or(c.Id, fmt.Sprintf("call_%d_%d", h.index, i)),
			Name: c.Function.GetName(), Arguments: cmp.Or(c.Function.GetArguments(), "{}"),
		}
		switch c.Type {
		case xaipb.ToolCall_UNSET, xaipb.ToolCall_CLIENT_SIDE:
			it.Kind, h.owed = convo.FunctionCall, append(h.owed, it.Call.ID)
		case xaipb.ToolCall_MCP:
			it.Kind, h.serverCalls[it.Call.ID] = convo.ServerCall, len(h.Items)
			it.Call.Server, it.Call.Name = h.split(it.Call.Name)
			settle(&it, c, nil)
		default: // a provider's own step, which its seal has restored
			continue
		}
		h.Items = append(h.Items, it)
	}
}

// openSeals restores reasoning and hosted steps, and returns the signatures of calls by id.
func (h *history) openSeals(content string) map[string]convo.Item {
	signatures := map[string]convo.Item{}
	for word := range strings.FieldsSeq(content) {
		if !door.IsSeal(word) {
			h.drop("encrypted_content", "it was not written by this gateway")
			continue
		}
		switch it, err := door.OpenSeal(word); {
		case err != nil:
			h.refuse(h.at("encrypted_content"), "%v", err)
		case it.Call != nil:
			signatures[it.Call.ID] = it
		default:
			h.Items = append(h.Items, it)
		}
	}
	return signatures
}

// settle gives a replayed MCP call its outcome. output is nil if the client never had it.
func settle(it *convo.Item, c *xaipb.ToolCall, output *string) {
	it.Call.Status, it.Call.Error, it.Parts = convo.Completed, "", nil
	switch {
	case c.GetStatus() == xaipb.ToolCall_FAILED:
		it.Call.Status, it.Call.Error = convo.Failed, cmp.Or(c.ErrorMessage, "the call failed")
	case output == nil && c.GetStatus() == xaipb.ToolCall_COMPLETED:
		it.Parts = []convo.Part{{Kind: convo.Text, Text: withheld}}
	case output == nil:
		it.Call.Status, it.Call.Error = convo.Failed, "the call did not finish, and its outcome is unknown"
	case *output != "":
		it.Parts = []convo.Part{{Kind: convo.Text, Text: *output}}
	}
}

// readResult reads a TOOL message: the gateway's own, replayed, or the caller's answer to a function.
func (h *history) readResult(m *xaipb.Message) {
	var echoed *xaipb.ToolCall
	if len(m.ToolCalls) > 0 {
		echoed = m.ToolCalls[0]
	}
	id, parts := cmp.Or(m.ToolCallId, echoed.GetId()), h.readContent(m)
	if i, ok := h.serverCalls[id]; ok {
		delete(h.serverCalls, id)
		h.readOutcome(&h.Items[i], echoed, m.EncryptedContent, convo.Item{Parts: parts}.Text())
		return
	}
	if kind := echoed.GetType(); kind != xaipb.ToolCall_UNSET && kind != xaipb.ToolCall_CLIENT_SIDE && kind != xaipb.ToolCall_MCP {
		h.drop("the output of a hosted tool", "only its provider can read it back")
		return
	}
	call := &convo.Call{ID: id, Status: convo.Completed}
	if h.answered[id] = true; id == "" {
		h.nameless = append(h.nameless, namelessResult{call, h.index})
	}
	h.Items = append(h.Items, convo.Item{Kind: convo.FunctionResult, Call: call, Parts: parts})
}

func (h *history) readOutcome(it *convo.Item, echoed *xaipb.ToolCall, encrypted, content string) {
	r, err := decodeReceipt(encrypted)
	if err != nil {
		h.refuse(h.at("encrypted_content"), "%v", err)
	}
	if content != "" {
		r.Output = &content
	}
	it.Call.Server = cmp.Or(r.Server, it.Call.Server)
	if echoed != nil || r.Output != nil {
		settle(it, echoed, r.Output)
	}
}

// pairResults gives each result without an id the first call that no other answers.
func (h *history) pairResults() {
	if len(h.nameless) > 0 && len(h.owed) == 0 && h.Previous != "" && !h.recalled {
		h.recallCalls()
	}
	unanswered := slices.DeleteFunc(h.owed, func(id string) bool { return h.answered[id] })
	for i, result := range h.nameless {
		if i < len(unanswered) {
			result.call.ID = unanswered[i]
			continue
		}
		h.refuse(fmt.Sprintf("messages[%d]", result.index), "this tool result answers no call; append the response before it, "+
			"and answer only calls of type client_side_tool")
	}
	h.owed, h.nameless, h.answered = nil, nil, map[string]bool{}
}

// recallCalls finds the calls that the previous response left to the caller.
func (h *history) recallCalls() {
	previous, err := h.stored(h.Previous)
	if err != nil {
		h.err = cmp.Or(h.err, err)
		return
	}
	for _, it := range previous.Output {
		if it.Kind == convo.FunctionCall {
			h.owed = append(h.owed, it.Call.ID)
		}
	}
	h.recalled = true
}
