package modeltest

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/tamis-mcp/tamis/internal/convo"
)

// Turn is one answer of the model: its reasoning, then its text, then its calls.
type Turn struct {
	Reasoning string // signed or encrypted, where the dialect can, as "sealed:" and this text
	Text      string
	Calls     []ToolCall
	// Usage defaults to 10 tokens in and 5 out.
	Usage convo.Usage
	// Truncated ends the turn at the limit on output tokens.
	Truncated bool

	// Error fails the turn with this message: with Status if that is set, and
	// else inside a reply of status 200, after any content that is streamed.
	Error  string
	Status int
	// Cut ends the reply before its proper ending, with no error.
	Cut bool
	// Raw is sent as the body: as JSON if it looks like it, and else as events.
	Raw    string
	Header http.Header
	// Wait holds the answer back until it is closed or the client leaves.
	Wait <-chan struct{}
}

// ToolCall is a model's use of a tool.
type ToolCall struct {
	// ID defaults, in a script, to call_N_M for call M in the answer to request N.
	ID string
	// Name, in a script, is given to [Request.Offered], and is sent as it is if
	// no such tool was offered.
	Name      string
	Arguments string
}

// Say returns a turn of text.
func Say(text string) Turn { return Turn{Text: text} }

// Call returns a turn that calls one tool.
func Call(name, arguments string) Turn { return Turn{}.And(name, arguments) }

// And returns the turn with one more call.
func (t Turn) And(name, arguments string) Turn {
	t.Calls = append(slices.Clip(t.Calls), ToolCall{Name: name, Arguments: arguments})
	return t
}

// Fail returns a turn that is refused with an HTTP status. The gateway tries
// again after a 429 or a 5xx, and so takes the script's next turn.
func Fail(status int, message string) Turn { return Turn{Status: status, Error: message} }

// FailMidway returns a turn that streams some text and then an error.
func FailMidway(text, message string) Turn { return Turn{Text: text, Error: message} }

// resolve fills in the defaults.
func (t Turn) resolve(r *Request) Turn {
	t.Calls = slices.Clone(t.Calls)
	for i := range t.Calls {
		call := &t.Calls[i]
		if call.ID == "" {
			call.ID = fmt.Sprintf("call_%d_%d", r.Number, i+1)
		}
		if tool := r.Offered(call.Name); tool != nil {
			call.Name = tool.Name
		}
	}
	if t.Usage == (convo.Usage{}) {
		t.Usage = convo.Usage{Input: 10, Output: 5}
	}
	return t
}

func (t Turn) seal() string { return "sealed:" + t.Reasoning }
