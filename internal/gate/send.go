package gate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate/internal/upstream"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// maxRounds bounds how often a server may hand back state and ask to be called again.
const maxRounds = 10

// send relays the bytes that were just checked, in a fresh envelope.
func (g *Gate) send(ctx context.Context, t *target, c Call) (Result, error) {
	if g.Rehearse != nil {
		return ownResult(g.Rehearse(t.Server, t.Tool, t.Arguments)), nil
	}
	if t.source.upstream == nil {
		return Result{}, serverFailed(t.Server, "the call was not made: ", errors.New("it has only a saved catalog; give it a server_url or a command"))
	}
	if err := t.tool.SchemaError(); err != nil {
		t.source.reportSchema(t.Tool, err)
	}
	limits := t.source.rules.Config.Limits
	defer t.source.calls.Add(-1)
	if t.source.calls.Add(1) > int64(limits.MaxServerCalls) {
		return Result{}, serverFailed(t.Server, "the call was not made: ", fmt.Errorf("it is busy with %d calls (limits.max_server_calls)", limits.MaxServerCalls))
	}
	ctx, cancel := t.source.withTimeout(ctx)
	defer cancel()

	for range maxRounds {
		answer, err := t.source.upstream.Do(ctx, upstream.Request{
			Method: "tools/call", Params: callParams(t, c), Schema: t.tool.Published.InputSchema, Peer: c.Peer,
		})
		if err != nil {
			return Result{}, sendError(t.Server, explainTimeout(ctx, err))
		}
		result := readResult(answer)
		if !result.InputRequired {
			return result, nil
		}
		members := result.Members
		c.InputResponses, c.RequestState = nil, members.Get("requestState")
		asks := len(members.Object("inputRequests")) > 0
		if !asks && rawjson.Absent(c.RequestState) { // the next round would be the same call again
			return Result{}, sendError(t.Server, fmt.Errorf("it asked for input without saying what; %w", upstream.ErrOutcomeUnknown))
		}
		if c.Peer != nil {
			if t.Approval != "" {
				result.Approval, err = g.issue(ctx, t, c)
			}
			return result, err
		}
		if asks {
			return Result{}, serverFailed(t.Server, "", errors.New("the tool needs input from a person, which only an MCP client can ask for"))
		}
	}
	return Result{}, serverFailed(t.Server, "", fmt.Errorf("the tool had not finished after %d rounds", maxRounds))
}

func callParams(t *target, c Call) rawjson.Object {
	params := rawjson.Object{{Name: "name", Value: rawjson.Quote(t.Tool)}, {Name: "arguments", Value: t.Arguments}}
	params = c.withAnswers(params)
	if t.traceParent != "" {
		params = params.With("_meta", rawjson.Object{{Name: "traceparent", Value: rawjson.Quote(t.traceParent)}}.Encode())
	}
	return params
}

// withAnswers adds to params what the call says to an earlier input_required.
func (c Call) withAnswers(params rawjson.Object) rawjson.Object {
	if c.InputResponses != nil {
		params = params.With("inputResponses", c.InputResponses)
	}
	if c.RequestState != nil {
		params = params.With("requestState", c.RequestState)
	}
	return params
}

// overdue is the cause of a request that its server did not answer in time.
type overdue struct {
	setting string
	limit   time.Duration
}

func (o overdue) Error() string { return fmt.Sprintf("no answer within %s (%s)", o.limit, o.setting) }

// withTimeout bounds one request to the server.
func (s *source) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	cause := overdue{"limits.call_timeout", s.rules.Config.Limits.CallTimeout}
	if s.config != nil && s.config.Timeout != 0 {
		cause = overdue{"the server's timeout", s.config.Timeout}
	}
	return context.WithTimeoutCause(ctx, cause.limit, cause)
}

// explainTimeout names the setting, if that of [source.withTimeout] is what ended a request.
func explainTimeout(ctx context.Context, err error) error {
	if cause, ok := errors.AsType[overdue](context.Cause(ctx)); ok && errorCode(err) == 0 {
		return fmt.Errorf("%w: %w", cause, err)
	}
	return err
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

func readResult(r upstream.Result) Result {
	return Result{
		Raw: r.Raw, Members: r.Members,
		IsError: rawjson.IsTrue(r.Members.Get("isError")), InputRequired: r.Members.Text("resultType") == "input_required",
	}
}

// ownResult is one that the gate has written or changed.
func ownResult(raw jsontext.Value) Result {
	return readResult(upstream.Result{Raw: raw, Members: rawjson.Split(raw)})
}
