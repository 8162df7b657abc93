package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/text"
)

// prepare finds every fault that can be found before a model or a tool runs.
func (r *run) prepare(ctx context.Context) (err error) {
	req := r.req
	if !r.Gate.AllowsModel(req.Caller, req.Model) {
		refusal := fault.New(fault.Forbidden, "profile %q may not use the model %q", req.Caller.Profile, text.Prefix(req.Model, 200))
		refusal.Field = "model"
		return refusal
	}
	if r.backend, err = r.Router().For(req.Model); err != nil {
		if unknown := fault.From(err); unknown.Kind == fault.NotFound && !req.Caller.Operator { // it names every profile's models
			return &fault.Error{Kind: unknown.Kind, Field: unknown.Field, Message: fmt.Sprintf(
				"model: no model %q; /v1/models lists those that you may use", text.Line(req.Model, 100))}
		}
		return err
	}
	if r.own, err = functionNames(req.Functions); err != nil {
		return err
	}
	if err := r.recall(ctx); err != nil {
		return err
	}
	if r.view, err = r.Gate.View(ctx, req.Caller, req.Servers, r.own); err != nil {
		return err
	}
	if r.answers, err = r.newAnswers(ctx); err != nil {
		return err
	}

	r.noteLostOutcomes(ctx)
	r.turn = req.Request
	r.turn.Instructions = r.response.Instructions
	if err := r.rewriteHistory(); err != nil {
		return err
	}
	if err := r.offerTools(); err != nil {
		return err
	}
	r.response.Findings = r.view.Findings()
	if r.response.Warnings, err = r.backend.Vet(r.nextTurn(1)); err != nil || !req.Store {
		return err
	}
	return r.storeError(r.Store.Writable(ctx))
}

func functionNames(functions []convo.Function) ([]string, error) {
	names := make([]string, len(functions))
	for i, f := range functions {
		names[i] = f.Name
	}
	slices.Sort(names)
	for i := 1; i < len(names); i++ {
		if names[i] == names[i-1] {
			return nil, fault.Field("tools", "two functions are named %q; give each its own name", names[i])
		}
	}
	return names, nil
}

// recall puts the stored conversation before the request's own input.
func (r *run) recall(ctx context.Context) error {
	if r.req.Previous != "" {
		chain, err := r.Conversation(ctx, r.req.Caller, r.req.Previous)
		if err != nil {
			located := *fault.From(err)
			located.Field = "previous_response_id"
			return &located
		}
		for i, earlier := range chain {
			next := r.response
			if i+1 < len(chain) {
				next = chain[i+1]
			}
			r.history = append(append(r.history, earlier.Input...), continued(earlier, next.Input)...)
		}
		if r.req.InheritInstructions {
			r.response.Instructions = cmp.Or(r.response.Instructions, chain[len(chain)-1].Instructions)
		}
	}
	r.history = append(r.history, r.response.Input...)
	return nil
}

// continued returns the output from which the next input goes on. What follows the last server
// call of a failed response is unfinished, and counts only if that input answers a call in it.
func continued(earlier *convo.Response, next []convo.Item) []convo.Item {
	if earlier.Stop != convo.StopFailed {
		return earlier.Output
	}
	given := map[string]bool{}
	for _, it := range next {
		if it.Kind == convo.FunctionResult {
			given[it.Call.ID] = true
		}
	}
	for i, it := range slices.Backward(earlier.Output) {
		if it.Kind == convo.FunctionCall && given[it.Call.ID] {
			break
		}
		if it.Kind == convo.ServerCall {
			return earlier.Output[:i+1]
		}
	}
	return earlier.Output
}

// offerTools sets the functions of every turn, and those of a forced first turn.
func (r *run) offerTools() (err error) {
	tools := r.view.Tools()
	r.turn.Functions = slices.Grow(slices.Clone(r.req.Functions), len(tools))
	for _, t := range tools {
		r.turn.Functions = append(r.turn.Functions, function(t))
	}
	if r.req.Among != nil {
		if r.turn.Functions, err = r.referredTo(r.req.Among); err != nil {
			return err
		}
	}
	if r.req.Force != nil {
		if r.forced, err = r.referredTo([]Ref{*r.req.Force}); err != nil {
			return err
		}
	}
	if r.req.Choice.Mode == convo.Required && len(r.turn.Functions)+len(r.turn.Hosted) == 0 {
		return fault.Field("tool_choice", `"required" needs a tool, and the request leaves none`)
	}
	return nil
}

func function(t *gate.Tool) convo.Function {
	return convo.Function{Name: t.Name, Description: t.Description, Parameters: t.InputSchema, FromServer: true}
}

// referredTo returns the functions that a tool_choice names.
func (r *run) referredTo(refs []Ref) ([]convo.Function, error) {
	var functions []convo.Function
	seen := map[string]bool{}
	for _, ref := range refs {
		named := r.named(ref)
		if len(named) == 0 {
			return nil, fault.Field("tool_choice", "names no tool of this request; give a function's name, or the label of a server and one of its allowed tools")
		}
		for _, f := range named {
			if !seen[f.Name] {
				seen[f.Name] = true
				functions = append(functions, f)
			}
		}
	}
	return functions, nil
}

func (r *run) named(ref Ref) []convo.Function {
	if i := slices.IndexFunc(r.req.Functions, func(f convo.Function) bool { return f.Name == ref.Name }); i >= 0 && ref.Server == "" {
		return r.req.Functions[i : i+1]
	}
	var functions []convo.Function
	for _, s := range r.view.Servers() {
		for _, t := range s.Tools {
			if s.Label == ref.Server && (ref.Name == "" || ref.Name == t.Definition().Name) {
				functions = append(functions, function(t))
			}
		}
	}
	return functions
}
