// Package loop is the one tool loop: ask the model, run what it calls through
// the gate, and ask again. It never knows which door or which provider is in use.
package loop

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/backend"
	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/store"
	"github.com/tamis-mcp/tamis/internal/telemetry"
)

// Loop runs requests. It is safe for concurrent use.
type Loop struct {
	Gate      *gate.Gate
	Router    func() *backend.Router // that of the config in force
	Store     *store.Store
	Logger    *slog.Logger
	Telemetry *telemetry.Telemetry
}

// Request is what a door asks of the loop.
type Request struct {
	Caller policy.Caller
	// Request holds the caller's own input and functions. Of Choice, set only Mode.
	convo.Request
	Servers []gate.Wanted

	// Force makes the first turn call this tool, or some tool of this server.
	Force *Ref
	// Among, if not nil, keeps every turn to these tools.
	Among []Ref
	// MaxTurns bounds the turns that call servers, and MaxCalls the calls. At
	// either limit the model is asked for its answer. 0 sets no limit of its own.
	MaxTurns, MaxCalls int

	Previous            string // the stored response to continue
	InheritInstructions bool   // reuse its instructions if the request has none
	Store               bool
	Echo                jsontext.Value // see [convo.Response]

	// List begins the output with a ToolListing for each server that the history has not listed.
	List bool
	// CanAsk lets a response end with Asked calls. Confirm, if set, asks at once
	// instead. With neither, a call that needs approval fails.
	CanAsk  bool
	Confirm func(context.Context, *gate.AskError) bool
}

// Ref names a caller's function (Server is ""), one tool of a server, or all of them (Name is "").
type Ref struct{ Server, Name string }

// Run checks the request and lists its servers. If it returns no error, nothing
// has run yet: ranging over the events, once, does the work. They always end
// with Finished, which carries any later failure.
func (l *Loop) Run(ctx context.Context, req *Request) (iter.Seq[convo.Event], error) {
	r := &run{Loop: l, req: req, limits: l.Gate.Config().Limits}
	r.response = &convo.Response{
		ID: newResponseID(), Previous: req.Previous, Model: req.Model, Created: time.Now(),
		Instructions: req.Instructions, Input: identified(req.Items), Echo: req.Echo,
	}
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	return func(yield func(convo.Event) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		listening := true
		r.emit = func(e convo.Event) {
			if listening = listening && yield(e); !listening {
				cancel()
			}
		}
		r.execute(ctx)
	}, nil
}

// Respond runs a request to its end. A response that failed is returned with its error.
func (l *Loop) Respond(ctx context.Context, req *Request) (*convo.Response, error) {
	events, err := l.Run(ctx, req)
	if err != nil {
		return nil, err
	}
	var response *convo.Response
	for event := range events {
		response = event.Response
	}
	return response, response.Err
}

// Models returns the names of the models that the caller may use.
func (l *Loop) Models(ctx context.Context, caller policy.Caller) []string {
	names := slices.Clone(l.Router().Models(ctx))
	return slices.DeleteFunc(names, func(name string) bool { return !l.Gate.AllowsModel(caller, name) })
}

// HasModel reports whether the caller could use this name, listed or matched by a glob.
func (l *Loop) HasModel(caller policy.Caller, name string) bool {
	_, err := l.Router().For(name)
	return err == nil && l.Gate.AllowsModel(caller, name)
}

// Stored returns one of the caller's stored responses.
func (l *Loop) Stored(ctx context.Context, caller policy.Caller, id string) (*convo.Response, error) {
	response, err := l.Store.Response(ctx, caller.Owner(), id)
	return response, l.storeError(err)
}

// Conversation returns a stored response, last, and those that it continues.
func (l *Loop) Conversation(ctx context.Context, caller policy.Caller, id string) ([]*convo.Response, error) {
	chain, err := l.Store.Conversation(ctx, caller.Owner(), id)
	return chain, l.storeError(err)
}

// Delete removes one of the caller's stored responses.
func (l *Loop) Delete(ctx context.Context, caller policy.Caller, id string) error {
	return l.storeError(l.Store.DeleteResponse(ctx, caller.Owner(), id))
}

func (l *Loop) storeError(err error) error {
	if _, explained := errors.AsType[*fault.Error](err); explained || err == nil {
		return err
	}
	if errors.Is(err, store.ErrNotFound) {
		return fault.New(fault.NotFound, "no stored response has this id; it may have expired, been deleted, or not been stored")
	}
	l.Logger.Error("the store failed", "error", err)
	return &fault.Error{Message: "the gateway's store cannot be used; its log has the cause", Cause: err}
}
