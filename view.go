package tamis

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/gate"
)

// ErrRefused is wrapped by the error of a call that the gate stopped: a tool that
// is unknown or hidden, or arguments that break its schema or the config's rules.
// The error's text is written for the model, and names no hidden tool.
var ErrRefused = errors.New("refused")

// View is the scoped tools of some servers, for an agent that runs its own loop.
// Its tools are those of the moment it was made; each call is checked afresh.
type View struct {
	// Approve is asked about each call that the config holds for approval.
	// Without it, such calls are refused. Set it before the first call.
	Approve func(context.Context, Call) bool

	view *gate.View
}

// Tool is a function to offer a model.
type Tool struct {
	Name        string // LABEL__tool, in a form that every provider accepts
	Description string
	InputSchema json.RawMessage
	Server      string
}

// Result is what a tool returned.
type Result struct {
	Text    string          // with a short note in place of any binary content
	IsError bool            // the tool ran, and reports a failure
	Raw     json.RawMessage // the MCP result, untouched
}

// View lists the servers; given none, all those of the config.
func (g *Gateway) View(ctx context.Context, servers ...MCP) (*View, error) {
	wanted, err := g.wanted(servers)
	if err != nil {
		return nil, err
	}
	view, err := g.core.Gate.View(ctx, g.caller, wanted, nil)
	if err != nil {
		return nil, err
	}
	return &View{view: view}, nil
}

// Instructions returns the servers' descriptions, to add to the system prompt.
func (v *View) Instructions() string { return v.view.Prompt() }

// Tools returns the visible tools, in a stable order.
func (v *View) Tools() []Tool {
	tools := make([]Tool, len(v.view.Tools()))
	for i, t := range v.view.Tools() {
		tools[i] = Tool{t.Name, t.Description, bytes.Clone(t.InputSchema), t.Server.Label}
	}
	return tools
}

// Call checks a call to one of [View.Tools], and sends it at most once. It is safe for concurrent use.
func (v *View) Call(ctx context.Context, name string, arguments json.RawMessage) (Result, error) {
	result, err := v.view.Call(ctx, gate.Call{Name: name, Arguments: []byte(arguments), Confirm: confirmation(v.Approve)})
	if _, refused := errors.AsType[*gate.RefusedError](err); refused {
		return Result{}, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if err != nil {
		return Result{}, err
	}
	outcome := convo.Item{Call: &convo.Call{Result: result.Raw}}
	return Result{Text: outcome.OutcomeText(), IsError: result.IsError, Raw: []byte(result.Raw)}, nil
}
