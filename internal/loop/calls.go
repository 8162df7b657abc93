package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
)

const (
	maxParallelCalls = 16
	maxCallsPerTurn  = 256
)

// divide tells a turn's calls to servers from those that the caller must run.
// A name that is neither goes to the gate, which refuses and records it.
func (r *run) divide(calls []convo.Item) (ours, theirs []convo.Item) {
	for _, it := range calls {
		call := *it.Call
		name, arguments := r.view.Unwrap(call.Name, jsontext.Value(call.Arguments))
		if _, own := slices.BinarySearch(r.own, name); !own {
			call.Name, call.Arguments = name, string(arguments)
		}
		if arguments := strings.TrimSpace(call.Arguments); arguments == "" || arguments == "null" {
			call.Arguments = "{}"
		}
		it.Call = &call
		if _, own := slices.BinarySearch(r.own, call.Name); own && r.offers(call.Name) {
			theirs = append(theirs, it)
			continue
		}
		if r.req.MaxCalls > 0 && r.calls >= r.req.MaxCalls {
			continue
		}
		r.calls++
		it.Kind, call.Function, call.Status = convo.ServerCall, call.Name, convo.Running
		call.Server, call.Name = r.view.Identify(call.Function)
		switch {
		case len(ours) >= maxCallsPerTurn:
			call.Status, call.Error = convo.Failed, fmt.Sprintf("the call was not made: a turn may make %d calls", maxCallsPerTurn)
		case r.view.Lookup(call.Function) != nil && !r.offers(call.Function):
			call.Status, call.Error = convo.Failed, "the call was not made: tool_choice leaves this tool out"
		}
		ours = append(ours, it)
	}
	return ours, theirs
}

func (r *run) offers(name string) bool {
	return r.req.Among == nil || slices.ContainsFunc(r.turn.Functions, func(f convo.Function) bool { return f.Name == name })
}

// callServers runs calls together, and finishes them in the model's order.
func (r *run) callServers(ctx context.Context, calls []convo.Item) []convo.Item {
	// A call that may turn into a question is announced only once that is known.
	announced := make([]bool, len(calls))
	for i, it := range calls {
		if announced[i] = !r.mayAsk(it) && (i == 0 || announced[i-1]); announced[i] {
			r.emit(convo.Event{Kind: convo.ItemAdded, Item: &it})
		}
	}
	outcomes := r.start(ctx, calls)
	finished := make([]convo.Item, len(calls))
	for i := range calls {
		finished[i] = outcomes[i]()
		if finished[i].Call.Status == convo.Completed {
			r.response.Usage.ServerCalls++
		}
		if announced[i] {
			r.done(finished[i])
		} else {
			r.add(finished[i])
		}
	}
	return finished
}

func (r *run) mayAsk(it convo.Item) bool {
	t := r.view.Lookup(r.gateCall(it).Name)
	return r.req.CanAsk && it.Call.Approval == "" && t != nil && t.NeedsApproval()
}

// start begins the calls, and returns for each a function that waits for its outcome.
func (r *run) start(ctx context.Context, calls []convo.Item) []func() convo.Item {
	outcomes := make([]func() convo.Item, len(calls))
	oneByOne := len(calls) == 1 || r.req.Confirm != nil || r.req.ParallelCalls != nil && !*r.req.ParallelCalls
	slots := make(chan struct{}, maxParallelCalls)
	for i, it := range calls {
		outcomes[i] = sync.OnceValue(func() convo.Item {
			slots <- struct{}{}
			defer func() { <-slots }()
			return r.callServer(ctx, it)
		})
		if !oneByOne && it.Call.Status == convo.Running {
			go outcomes[i]()
		}
	}
	return outcomes
}

func (r *run) gateCall(it convo.Item) gate.Call {
	name := it.Call.Function
	if name == "" || it.Call.Approval != "" {
		name = r.view.Spell(it.Call.Server, it.Call.Name)
	}
	return gate.Call{
		Name: name, Arguments: jsontext.Value(it.Call.Arguments),
		CanAsk: r.req.CanAsk, Confirm: r.req.Confirm, Approval: it.Call.Approval, ApprovalPrefix: r.response.ID,
	}
}

// callServer returns the item with its outcome. A failure is an outcome: the
// model is told, and the loop goes on.
func (r *run) callServer(ctx context.Context, it convo.Item) convo.Item {
	if it.Call.Status != convo.Running {
		return it
	}
	result, err := r.view.Call(ctx, r.gateCall(it))
	call := *it.Call
	it.Call = &call
	if ask, ok := errors.AsType[*gate.AskError](err); ok {
		call.Status, call.Approval = convo.Asked, ask.Approval
		return it
	}
	call.Status, call.Result = convo.Failed, result.Raw
	switch answered, ok := err.(*mcpwire.Error); { //nolint:errorlint // the server's own answer, not a failure that wraps one
	case ok:
		call.Error, call.Code = answered.Message, answered.Code
	case err != nil:
		call.Error = err.Error()
	case result.IsError:
		call.Error = cmp.Or(it.OutcomeText(), "the tool reported an error")
	default:
		call.Status = convo.Completed
	}
	return it
}
