package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/audit"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate/internal/upstream"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// maxRounds bounds how often a server may hand back state and ask to be called again.
const maxRounds = 10

// Call is one use of a tool.
type Call struct {
	Name      string         // as the view spells it
	Arguments jsontext.Value // empty or null for none

	// CanAsk says that the caller can put the call to a person. A call that needs
	// approval then returns an [*AskError]; without CanAsk it is refused.
	CanAsk bool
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
}

func (e *RefusedError) Error() string {
	if e.Unknown {
		return fmt.Sprintf("unknown tool %q", text.Prefix(e.Tool, 200))
	}
	return "the call was not made: " + e.Reason
}

// target is a call as the current policy resolves it.
type target struct {
	audit.Call
	source *source
	tool   *policy.Tool // nil if the caller cannot see one
}

// Call is the only function that sends tools/call to a server. Its errors are
// [*RefusedError] and [*AskError] if the gate held the call, [*mcpwire.Error] if
// the server answered with one, and otherwise [*fault.Error].
func (v *View) Call(ctx context.Context, c Call) (Result, error) {
	v.loadFor(ctx, c.Name)
	if name, arguments := v.Unwrap(c.Name, c.Arguments); name != c.Name {
		c.Name, c.Arguments = name, arguments
		v.loadFor(ctx, name)
	}
	if own := v.Lookup(c.Name); own != nil && own.Server.source == nil {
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
	switch t.Decision.Outcome {
	case policy.Allow:
		result, err := v.gate.send(ctx, &t, c)
		v.gate.recordOutcome(entry, &t, result, err)
		return result, err
	case policy.Ask:
		return v.ask(ctx, c, &AskError{Approval: t.Approval, Server: t.Server, Tool: t.Tool, Arguments: t.Arguments})
	default:
		v.gate.Logger.Info("call refused", "server_label", t.Server, "tool", text.Prefix(t.Tool, 200), "rule", t.Decision.Rule)
		if t.tool == nil {
			return Result{}, &RefusedError{Tool: c.Name, Unknown: true}
		}
		return Result{}, &RefusedError{Tool: c.Name, Reason: t.Decision.Reason}
	}
}

// loadFor refreshes a mounted view, unless the name is already known to be one
// server's: that call need not wait for the others.
func (v *View) loadFor(ctx context.Context, name string) {
	if t := v.Lookup(name); v.mount != nil && (t == nil || v.table.deferral != nil && t == v.table.deferral.search) {
		_ = v.Load(ctx) // each server keeps its own error
	}
}

// decide applies the policy and the catalogue of this moment, not those that the
// view was listed under, so that a revocation reaches running loops.
func (v *View) decide(ctx context.Context, c Call) (target, error) {
	t := target{Call: audit.Call{Caller: v.caller, Tool: c.Name, Arguments: c.Arguments}}
	t.Decision.Rule = policy.RuleUnknownTool

	var server *Server
	listed := v.Lookup(c.Name)
	if listed != nil && listed.Server.source == nil { // one of the gateway's own
		return t, nil
	}
	if listed != nil {
		server, t.Tool = listed.Server, listed.tool.Name
	} else if server, _ = v.table.guess(c.Name); server != nil && server.Err != nil {
		return t, server.Err
	} else if server, t.Tool = v.table.hidden(c.Name); server == nil {
		return t, nil
	}
	t.Server = server.Label
	if server.source.config != nil {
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

// send relays the bytes that were just checked, in a fresh envelope.
func (g *Gate) send(ctx context.Context, t *target, c Call) (Result, error) {
	if g.Rehearse != nil {
		return readResult(g.Rehearse(t.Server, t.Tool, t.Arguments)), nil
	}
	if t.source.upstream == nil {
		return Result{}, serverFailed(t.Server, "the call was not made: ", errors.New("it has only a saved catalog; give it a server_url or a command"))
	}
	if err := t.tool.SchemaError(); err != nil {
		t.source.reportSchema(t.Tool, err)
	}
	timeout := t.source.rules.Config.Limits.CallTimeout
	if t.source.config != nil {
		timeout = cmp.Or(t.source.config.Timeout, timeout)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	for range maxRounds {
		raw, err := t.source.upstream.Do(ctx, upstream.Request{
			Method: "tools/call", Params: callParams(t, c), Schema: t.tool.Published.InputSchema, Peer: c.Peer,
		})
		if err != nil {
			return Result{}, sendError(t.Server, err)
		}
		result := readResult(raw)
		if !result.InputRequired {
			return result, nil
		}
		members := rawjson.Split(raw)
		c.InputResponses, c.RequestState = nil, members.Get("requestState")
		if c.Peer != nil {
			if t.Approval != "" {
				result.Approval, err = g.issue(ctx, t, c.RequestState)
			}
			return result, err
		}
		if len(members.Object("inputRequests")) > 0 {
			return Result{}, serverFailed(t.Server, "", errors.New("the tool needs input from a person, which only an MCP client can ask for"))
		}
	}
	return Result{}, serverFailed(t.Server, "", fmt.Errorf("the tool had not finished after %d rounds", maxRounds))
}

func callParams(t *target, c Call) rawjson.Object {
	params := rawjson.Object{{Name: "name", Value: rawjson.Quote(t.Tool)}, {Name: "arguments", Value: t.Arguments}}
	if c.InputResponses != nil {
		params = params.With("inputResponses", c.InputResponses)
	}
	if c.RequestState != nil {
		params = params.With("requestState", c.RequestState)
	}
	return params
}

func sendError(label string, err error) error {
	if errors.Is(err, upstream.ErrOutcomeUnknown) {
		return serverFailed(label, "the outcome is unknown, and the call was not repeated: ", err)
	}
	if answered, ok := errors.AsType[*mcpwire.Error](err); ok {
		return answered
	}
	return serverFailed(label, "the call failed: ", err)
}

func serverFailed(label, lead string, cause error) *fault.Error {
	return &fault.Error{Kind: fault.ServerFailed, Server: label, Message: fmt.Sprintf("%sserver %q: %v", lead, label, cause), Cause: cause}
}

func readResult(raw jsontext.Value) Result {
	members := rawjson.Split(raw)
	return Result{Raw: raw, IsError: rawjson.IsTrue(members.Get("isError")), InputRequired: members.Text("resultType") == "input_required"}
}

func (g *Gate) recordOutcome(entry audit.Entry, t *target, result Result, err error) {
	outcome := audit.Outcome{Status: audit.OK, ResultBytes: len(result.Raw)}
	switch {
	case errors.Is(err, upstream.ErrOutcomeUnknown):
		outcome.Status = audit.Unknown
	case err != nil:
		outcome.Status = audit.Failed
	case result.IsError:
		outcome.Status = audit.ToolError
	}
	if outcome.Status != audit.OK {
		// A server's own words may echo its credentials, so only ours are logged.
		log := g.Logger.With("server_label", t.Server, "tool", t.Tool, "outcome", outcome.Status)
		if e, ok := errors.AsType[*fault.Error](err); ok {
			log = log.With("error", e.Cause)
		}
		log.Warn("call failed")
	}
	if err := g.Audit.After(entry, outcome); err != nil {
		g.Logger.Error("the outcome of a call cannot be written to the audit log", "error", err)
	}
}
