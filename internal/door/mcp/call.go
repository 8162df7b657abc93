package mcp

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// operation is a tool call, a prompt or a read: a request through the gate that
// may need the client's help before it can finish.
type operation func(context.Context, gate.Call) (gate.Result, error)

func (d *Door) callTool(ctx context.Context, r *request) (jsontext.Value, error) {
	if r.modern && r.header != nil {
		if err := r.checkParamHeaders(ctx); err != nil {
			return nil, err
		}
	}
	result, err := d.relay(ctx, r, "name", r.view.Call)
	if refused, ok := errors.AsType[*gate.RefusedError](err); ok && !refused.Unknown {
		return d.adapt(r, toolError(refused.Error())), nil
	}
	return result, err
}

// checkParamHeaders holds the Mcp-Param-* headers against the arguments, by the
// schema that the client is shown. A tool that it cannot see has none.
func (r *request) checkParamHeaders(ctx context.Context) error {
	check := func() (listed bool, err *mcpwire.Error) {
		tool := r.view.Lookup(r.params.Text("name"))
		if tool == nil {
			return false, nil
		}
		headers, _ := mcpwire.ParseParamHeaders(tool.InputSchema) // no client mirrors a faulty annotation
		return true, headers.Check(r.header, r.params.Get("arguments"))
	}
	if listed, err := check(); listed && err == nil {
		return nil
	}
	if err := r.view.Load(ctx); err != nil { // the view may be behind the client
		return err
	}
	if _, err := check(); err != nil {
		return err
	}
	return nil
}

// relay runs an operation on what the given member of params names.
func (d *Door) relay(ctx context.Context, r *request, member string, do operation) (jsontext.Value, error) {
	name, err := r.text(member)
	if err != nil {
		return nil, err
	}
	call := gate.Call{Name: name, Arguments: r.params.Get("arguments"), CanAsk: r.can.has(elicitForm), Peer: r.peer()}
	if !rawjson.Absent(call.Arguments) && call.Arguments.Kind() != '{' {
		return nil, invalidParams(`"arguments" must be an object`)
	}
	run := d.runLegacy
	if r.modern {
		run = d.runModern
	}
	result, err := run(ctx, r, do, call)
	// Servers pass on as their own the refusal of a question, as if they did not know the method.
	if e, ok := errors.AsType[*mcpwire.Error](err); ok && e.Code == mcpwire.CodeMethodNotFound {
		return nil, failure("the server failed: %v; it may have had a question that this client cannot answer", e)
	}
	return result, fromServer(err)
}
