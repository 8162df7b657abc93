package gate

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/audit"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Call is one use of a tool.
type Call struct {
	Name      string         // as the view spells it
	Arguments jsontext.Value // empty or null for none

	// CanAsk says that the caller can put the call to a person. A call that needs
	// approval then returns an [*AskError]; without CanAsk it is refused.
	CanAsk bool
	// ApprovalPrefix begins the id of an approval that is asked for. It has at most 40 letters and digits.
	ApprovalPrefix string
	// Approval is the id from an AskError, once the person has agreed.
	Approval string
	// Confirm, if set, asks the person at once, in place of that exchange.
	Confirm func(context.Context, *AskError) bool

	// Peer is the MCP client behind the call, if there is one. Only then can the
	// result be input_required, which the two raw members below answer.
	Peer           *mcpwire.Peer
	InputResponses jsontext.Value
	RequestState   jsontext.Value
}

// Result is a server's answer to a call.
type Result struct {
	Raw           jsontext.Value // untouched
	Members       rawjson.Object // those of Raw; a door sends either, so change neither alone
	IsError       bool
	InputRequired bool
	// Approval lets an approved call that is InputRequired go on, once, with the
	// requestState in Raw.
	Approval string
}

// RefusedError says that the gate stopped a call. Its text is for the model.
type RefusedError struct {
	Tool string
	// Unknown is set alike for a tool that is hidden and one that does not exist.
	Unknown bool
	Reason  string

	hint string // for an unknown tool
}

func (e *RefusedError) Error() string {
	if e.Unknown {
		return fmt.Sprintf("unknown tool %q%s", text.Prefix(e.Tool, 200), e.hint)
	}
	return "the call was not made: " + e.Reason
}

// target is a call as the current policy resolves it.
type target struct {
	audit.Call
	configured  bool
	source      *source
	tool        *policy.Tool // nil if the caller cannot see one
	traceParent string       // of the gate's own span
}

// Call is the only function that sends tools/call to a server. Its errors are
// [*RefusedError] and [*AskError] if the gate held the call, [*mcpwire.Error] if
// the server answered with one, and otherwise [*fault.Error].
func (v *View) Call(ctx context.Context, c Call) (_ Result, err error) {
	defer v.gate.contain(&err)
	v.loadFor(ctx, c.Name)
	if name, arguments := v.Unwrap(c.Name, c.Arguments); name != c.Name {
		c.Name, c.Arguments = name, arguments
		v.loadFor(ctx, name)
	}
	if own := v.Lookup(c.Name); own != nil && own.isOwn() {
		return v.callOwn(ctx, own, c)
	}
	t, err := v.decide(ctx, c)
	if err != nil {
		return Result{}, err
	}
	// An approval is spent even if this request no longer asks for one, or it could be replayed.
	if t.Decision.Outcome == policy.Ask || t.Decision.Outcome == policy.Allow && c.Approval != "" {
		if err := v.gate.settle(ctx, &t, c); err != nil {
			return Result{}, err
		}
	}
	entry, err := v.gate.Audit.Before(t.Call)
	if err != nil {
		v.gate.Logger.Error("a call is refused because the audit log cannot be written", "error", err)
		return Result{}, &fault.Error{Message: "the call was not made: it cannot be recorded in the audit log", Cause: err}
	}
	span := v.gate.Telemetry.StartCall(ctx, t.measured(c))
	switch t.Decision.Outcome {
	case policy.Allow:
		t.traceParent = span.TraceParent
		result, err := v.gate.send(ctx, &t, c)
		span.End(string(v.gate.recordOutcome(entry, &t, result, err)))
		return result, err
	case policy.Ask:
		span.End("")
		return v.ask(ctx, c, &AskError{Approval: t.Approval, Server: t.Server, Tool: t.Tool, Arguments: t.Arguments})
	default:
		span.End("")
		v.gate.Logger.Info("call refused", "server_label", t.Server, "tool", text.Prefix(t.Tool, 200), "rule", t.Decision.Rule)
		if t.tool == nil {
			return Result{}, &RefusedError{Tool: c.Name, Unknown: true, hint: v.table.hint(c.Name)}
		}
		return Result{}, &RefusedError{Tool: c.Name, Reason: t.Decision.Reason}
	}
}

// loadFor refreshes a mounted view, unless the name is already known to be one
// server's: that call need not wait for the others.
func (v *View) loadFor(ctx context.Context, name string) {
	if t := v.Lookup(name); v.mount != nil && (t == nil || v.table.deferral != nil && t == v.table.deferral.search) {
		_ = v.load(ctx, name) // each server keeps its own error
	}
}

// decide applies the policy and the catalogue of this moment, not those that the
// view was listed under, so that a revocation reaches running loops.
func (v *View) decide(ctx context.Context, c Call) (target, error) {
	t := target{Call: audit.Call{Caller: v.caller, Tool: c.Name, Arguments: c.Arguments}}
	t.Decision.Rule = policy.RuleUnknownTool

	var server *Server
	listed := v.Lookup(c.Name)
	if listed != nil && listed.isOwn() {
		return t, nil
	}
	if listed != nil {
		server, t.Tool = listed.Server, listed.tool.Name
	} else if server, _ = v.table.guess(c.Name); server != nil && server.Err != nil {
		return t, server.Err
	} else if server, t.Tool = v.table.hidden(c.Name); server == nil {
		return t, nil
	}
	t.Server, t.configured = server.Label, server.source.config != nil
	if t.configured {
		t.Server = server.source.config.Label
	}
	if listed == nil {
		if _, why := server.offer.grant.Explain(t.Tool); why.Outcome == policy.Deny {
			t.Decision = why
		}
		return t, nil
	}

	grant, src, err := v.current(ctx, server)
	if grant == nil {
		return t, err
	}
	if t.tool = grant.Lookup(t.Tool); t.tool == nil {
		_, t.Decision = grant.Explain(t.Tool)
		return t, nil
	}
	t.source = src
	t.Arguments, t.Decision = t.tool.Decide(v.caller, c.Arguments)
	return t, nil
}

// current returns the server's grant as of now. It is nil, with no error, if a
// reload has taken the server from the caller.
func (v *View) current(ctx context.Context, s *Server) (*policy.Grant, *source, error) {
	src := s.source
	if rules := v.gate.rules.Load(); rules != src.rules {
		var err error
		// A server that has left the config must not come back, without its limits, as a mere URL.
		if src, err = rules.resolve(v.caller, s.wanted); err != nil || s.source.config != nil && src.config == nil {
			return nil, nil, nil
		}
	}
	offer, err := src.offer(ctx, nil)
	if err == nil && s.wanted.Scope != nil {
		if offer == s.offer.base {
			return s.offer.grant, src, nil
		}
		offer, err = src.offer(ctx, s.wanted.Scope)
	}
	if err != nil {
		return nil, nil, serverFailed(s.Label, "the call was not made: ", err)
	}
	return offer.grant, src, nil
}
