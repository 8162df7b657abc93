package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tamis-mcp/tamis/internal/backend"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate"
)

// minOutputTokens is the smallest budget that every provider accepts for a turn.
const minOutputTokens = 16

// errModelTimeout tells the gateway's deadline for a turn from the caller's own.
var errModelTimeout = errors.New("limits.model_timeout has passed")

// run is one request on its way through the loop.
type run struct {
	*Loop
	req     *Request
	limits  config.Limits
	backend *backend.Backend
	view    *gate.View
	own     []string // the caller's functions, sorted
	history []convo.Item
	answers []answered

	// turn is what every turn sends. Only its items change, and only at their
	// end, so that providers' prompt caches hit.
	turn   convo.Request
	forced []convo.Function

	response *convo.Response
	calls    int // to servers, so far
	emit     func(convo.Event)
}

func (r *run) execute(ctx context.Context) {
	started := *r.response
	r.emit(convo.Event{Kind: convo.Started, Response: &started})
	if r.req.List {
		r.listTools()
	}
	err := r.actOnAnswers(ctx)
	for n := 1; err == nil && r.response.Stop == ""; n++ {
		r.response.Stop, err = r.takeTurn(ctx, n)
	}
	r.response.Completed = time.Now()
	if err != nil {
		r.fail(ctx, err)
	}
	if r.req.Store && (err == nil || r.response.CalledServers()) {
		// What a call returned cannot be had again, so it is kept even if the caller has left.
		unsaved := r.storeError(r.Store.SaveResponse(context.WithoutCancel(ctx), r.req.Caller.Owner(), r.response))
		if r.response.Stored = unsaved == nil; unsaved != nil && err == nil {
			r.fail(ctx, unsaved)
		}
	}
	r.emit(convo.Event{Kind: convo.Finished, Response: r.response})
}

func (r *run) fail(ctx context.Context, err error) {
	if !errors.Is(ctx.Err(), context.Canceled) {
		r.Logger.Warn("response failed", "model", r.req.Model, "error", err)
	} else if _, explained := errors.AsType[*fault.Error](err); !explained {
		err = &fault.Error{Message: "the response was cancelled before it was complete", Cause: err}
	}
	r.response.Stop, r.response.Err = convo.StopFailed, err
}

// takeTurn asks the model once and acts on its calls. It returns "" to go on.
func (r *run) takeTurn(ctx context.Context, n int) (convo.Stop, error) {
	turn := r.nextTurn(n)
	first := len(r.response.Output)
	calls, stop, err := r.askModel(ctx, turn, n)
	if err != nil {
		return "", err
	}
	if turn.Choice.Mode == convo.None {
		calls = nil // some providers ignore tool_choice
	}
	ours, theirs := r.divide(calls)
	ours = r.callServers(ctx, ours)
	for _, call := range theirs {
		r.add(call)
	}

	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case len(theirs) > 0 || slices.ContainsFunc(ours, func(it convo.Item) bool { return it.Call.Status == convo.Asked }):
		return convo.StopCalls, nil
	case len(calls) == 0 && stop == convo.StopCalls:
		return convo.StopDone, nil
	case len(calls) == 0:
		return stop, nil
	case r.req.MaxOutputTokens > 0 && r.req.MaxOutputTokens-r.response.Usage.Output < minOutputTokens:
		return convo.StopMaxTokens, nil
	}
	r.turn.Items, err = r.appendForModel(r.turn.Items, r.response.Output[first:])
	return "", err
}

// nextTurn returns the request for turn n, counting from 1.
func (r *run) nextTurn(n int) *convo.Request {
	turn := r.turn
	if turn.MaxOutputTokens > 0 {
		turn.MaxOutputTokens -= r.response.Usage.Output
	}
	outOfTurns := n > r.limits.MaxTurns || r.req.MaxTurns > 0 && n > r.req.MaxTurns
	switch {
	case outOfTurns || r.req.MaxCalls > 0 && r.calls >= r.req.MaxCalls:
		turn.Choice = convo.Choice{Mode: convo.None}
	case turn.Choice.Mode == convo.None:
	case n > 1 || len(r.answers) > 0:
		turn.Choice = convo.Choice{} // a model that must always call could never answer
	case len(r.forced) == 1 && slices.ContainsFunc(turn.Functions, func(f convo.Function) bool { return f.Name == r.forced[0].Name }):
		turn.Choice = convo.Choice{Mode: convo.Required, Function: r.forced[0].Name}
	case len(r.forced) > 0:
		turn.Choice, turn.Functions, turn.Hosted = convo.Choice{Mode: convo.Required}, r.forced, nil
	}
	return &turn
}

// askModel relays one turn as it streams, and holds back its calls until it has ended well.
func (r *run) askModel(ctx context.Context, turn *convo.Request, n int) (calls []convo.Item, stop convo.Stop, err error) {
	if err := ctx.Err(); err != nil {
		return nil, "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.limits.ModelTimeout, errModelTimeout)
	defer cancel()

	var usage convo.Usage
	record := r.Telemetry.StartTurn(ctx, r.req.Caller.Profile, r.backend.Provider, r.backend.Entry)
	defer func() { record(usage, cmp.Or(stop, convo.StopFailed)) }()

	var open *convo.Item // announced, and not yet done
	for event, err := range r.backend.Turn(ctx, turn) {
		if err != nil && errors.Is(context.Cause(ctx), errModelTimeout) {
			return nil, "", fault.New(fault.ModelFailed, "the model did not finish its turn in time; limits.model_timeout is %s", r.limits.ModelTimeout)
		}
		if err != nil {
			return nil, "", err
		}
		switch event.Kind {
		case convo.TextDelta, convo.ReasoningDelta:
			if open == nil {
				open = &convo.Item{Kind: convo.Reasoning, ID: newID(), Turn: n}
				if event.Kind == convo.TextDelta {
					open.Kind, open.Role = convo.Message, convo.Assistant
				}
				r.emit(convo.Event{Kind: convo.ItemAdded, Item: open})
			}
			r.emit(convo.Event{Kind: event.Kind, Delta: event.Delta, Item: open})
		case convo.ItemDone:
			item := *event.Item
			item.ID, item.Turn = newID(), n
			switch {
			case item.Kind == convo.FunctionCall:
				calls = append(calls, item)
			case open != nil:
				item.ID, open = open.ID, nil
				r.done(item)
			default:
				r.add(item)
			}
		default:
			usage, stop = event.Usage, event.Stop
			r.response.Usage.Add(usage)
		}
	}
	if stop == "" {
		return nil, "", fault.New(fault.ModelFailed, "the model's reply ended early")
	}
	return calls, stop, nil
}

// add announces and finishes an item that arrived whole.
func (r *run) add(item convo.Item) {
	r.emit(convo.Event{Kind: convo.ItemAdded, Item: &item})
	if text := item.Text(); text != "" && item.Kind == convo.Message {
		r.emit(convo.Event{Kind: convo.TextDelta, Delta: text, Item: &item})
	} else if text != "" && item.Kind == convo.Reasoning {
		r.emit(convo.Event{Kind: convo.ReasoningDelta, Delta: text, Item: &item})
	}
	r.done(item)
}

func (r *run) done(item convo.Item) {
	r.response.Output = append(r.response.Output, item)
	r.emit(convo.Event{Kind: convo.ItemDone, Item: &item})
}

func (r *run) listTools() {
	listed := map[string]bool{}
	for _, it := range r.history {
		if it.Kind == convo.ToolListing {
			listed[it.Listing.Server] = true
		}
	}
	for _, s := range r.view.Servers() {
		if listed[s.Label] {
			continue
		}
		listing := &convo.Listing{Server: s.Label}
		for _, t := range s.Tools {
			listing.Tools = append(listing.Tools, t.Definition().Raw)
		}
		r.add(convo.Item{Kind: convo.ToolListing, ID: newID(), Listing: listing})
	}
}
