package tamis

import (
	"context"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/loop"
)

// Request is a question for a model.
type Request struct {
	Model        string
	Input        string
	Instructions string
	// Servers are those that the model may use. If empty, it gets all those of the config.
	Servers []MCP
	// MaxTurns bounds the turns that call tools; 0 leaves the config's limit.
	MaxTurns int

	// OnText, if set, receives the model's text as it is written.
	OnText func(delta string)
	// Approve is asked about each call that the config holds for approval.
	// Without it, such calls are refused.
	Approve func(context.Context, Call) bool
}

// Answer is what a model replied, and the calls that it made on the way.
type Answer struct {
	Text  string
	Calls []Call
	// Incomplete is set if a token limit or a content filter cut the text short.
	Incomplete                bool
	InputTokens, OutputTokens int // over all turns
}

// Call is a model's use of a tool.
type Call struct {
	Server, Tool string
	Arguments    string // JSON
	Output       string // the result's text
	Error        string // empty unless the call failed or was refused
}

// Ask runs the tool loop until the model answers. If it fails once tools have
// run, the Answer is returned with the error, and holds those calls.
func (g *Gateway) Ask(ctx context.Context, req Request) (*Answer, error) {
	servers, err := g.wanted(req.Servers)
	if err != nil {
		return nil, err
	}
	run := &loop.Request{Caller: g.caller, Servers: servers, MaxTurns: req.MaxTurns}
	run.Model, run.Instructions, run.Stream = req.Model, req.Instructions, req.OnText != nil
	run.Items = []convo.Item{convo.Say(convo.User, req.Input)}
	run.Confirm = confirmation(req.Approve)
	events, err := g.core.Loop.Run(ctx, run)
	if err != nil {
		return nil, err
	}
	var response *convo.Response
	for e := range events {
		if response = e.Response; e.Kind == convo.TextDelta && req.OnText != nil {
			req.OnText(e.Delta)
		}
	}
	answer := &Answer{
		Text: response.Answer(), Incomplete: response.Stop != convo.StopDone,
		InputTokens: response.Usage.Input, OutputTokens: response.Usage.Output,
	}
	for _, it := range response.Output {
		if it.Kind == convo.ServerCall {
			answer.Calls = append(answer.Calls, Call{it.Call.Server, it.Call.Name, it.Call.Arguments, it.OutcomeText(), it.Call.Error})
		}
	}
	return answer, response.Err
}

func confirmation(approve func(context.Context, Call) bool) func(context.Context, *gate.AskError) bool {
	if approve == nil {
		return nil
	}
	return func(ctx context.Context, ask *gate.AskError) bool {
		return approve(ctx, Call{Server: ask.Server, Tool: ask.Tool, Arguments: string(ask.Arguments)})
	}
}
