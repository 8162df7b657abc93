package mcp

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

const methodListen = "subscriptions/listen"

// respond answers a request that has been read.
func (d *Door) respond(ctx context.Context, r *request) mcpwire.Message {
	result, err := d.dispatch(ctx, r)
	if err != nil {
		return mcpwire.Message{ID: r.id, Error: d.wireError(err, r.modern)}
	}
	return mcpwire.Message{ID: r.id, Result: result}
}

// dispatch lists every method that the door knows. No other reaches a server.
func (d *Door) dispatch(ctx context.Context, r *request) (jsontext.Value, error) {
	switch r.method {
	case "tools/call":
		return d.callTool(ctx, r)
	case "prompts/get":
		return d.relay(ctx, r, "name", r.view.GetPrompt)
	case "resources/read":
		return d.relay(ctx, r, "uri", r.view.ReadResource)
	case "tools/list":
		return d.listTools(ctx, r)
	case "prompts/list":
		return d.list(ctx, r, "prompts", r.view.Prompts)
	case "resources/list":
		return d.list(ctx, r, "resources", r.view.Resources)
	case "resources/templates/list":
		return d.list(ctx, r, "resourceTemplates", r.view.Templates)
	case "completion/complete":
		return d.complete(ctx, r)
	}
	if r.modern {
		switch r.method {
		case "server/discover":
			return d.discover(ctx, r), nil
		case methodListen:
			return d.listen(ctx, r)
		}
	} else {
		switch r.method {
		case "initialize":
			return d.initialize(ctx, r), nil
		case "ping":
			return nil, nil
		case "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
			return nil, r.changeSession(ctx)
		}
	}
	return nil, mcpwire.Errorf(mcpwire.CodeMethodNotFound, "unknown method %q", text.Prefix(r.method, maxQuoted))
}

func (r *request) changeSession(ctx context.Context) error {
	if r.session == nil {
		return mcpwire.Errorf(mcpwire.CodeInvalidRequest, "%s needs a session; send initialize, then the %s that it returns", r.method, mcpwire.HeaderSessionID)
	}
	if r.method == "logging/setLevel" {
		level := r.params.Text("level")
		if err := checkLogLevel(level); err != nil {
			return err
		}
		r.session.setLogLevel(level)
		return nil
	}
	uri, err := r.text("uri")
	if err != nil {
		return err
	}
	if r.method == "resources/unsubscribe" {
		r.session.subscriptions.remove(uri)
		return nil
	}
	return fromServer(r.session.subscriptions.add(ctx, r.view, uri))
}

// listing is a mount's tools/list result in each era.
type listing struct {
	tools          jsontext.Value
	legacy, modern jsontext.Value
}

func (d *Door) listTools(ctx context.Context, r *request) (jsontext.Value, error) {
	if err := r.checkCursor(); err != nil {
		return nil, err
	}
	if err := r.view.Load(ctx); err != nil {
		return nil, err
	}
	tools := r.view.Listing()
	kept, _ := d.listings.Load(r.seat())
	l, _ := kept.(*listing)
	// The gate hands out the same bytes for as long as the tools are unchanged.
	if l == nil || &l.tools[0] != &tools[0] {
		result := rawjson.Object{{Name: "tools", Value: tools}}
		l = &listing{tools, result.Encode(), d.modernResult(private(result))}
		d.listings.Store(r.seat(), l)
	}
	if r.modern {
		return l.modern, nil
	}
	return l.legacy, nil
}

func (d *Door) list(ctx context.Context, r *request, member string, list func(context.Context) (jsontext.Value, error)) (jsontext.Value, error) {
	if err := r.checkCursor(); err != nil {
		return nil, err
	}
	entries, err := list(ctx)
	if err != nil {
		return nil, fromServer(err)
	}
	result := rawjson.Object{{Name: member, Value: entries}}
	if r.modern {
		return d.modernResult(private(result)), nil
	}
	return result.Encode(), nil
}

// checkCursor lets an empty cursor by, since some clients send one for the first page.
func (r *request) checkCursor() error {
	if cursor := r.params.Get("cursor"); !rawjson.Absent(cursor) && string(cursor) != `""` {
		return invalidParams("unknown cursor; a list has one page here, so send none")
	}
	return nil
}

func (d *Door) complete(ctx context.Context, r *request) (jsontext.Value, error) {
	ref, argument := r.params.Object("ref"), r.params.Object("argument")
	c := gate.Completion{Argument: argument.Text("name"), Value: argument.Text("value")}
	switch ref.Text("type") {
	case "ref/prompt":
		c.Prompt = ref.Text("name")
	case "ref/resource":
		c.Template = ref.Text("uri")
	}
	if c.Prompt == "" && c.Template == "" || c.Argument == "" {
		return nil, invalidParams(`%s needs a "ref" to a prompt or a resource template, and an "argument" with a name`, r.method)
	}
	if settled := r.params.Object("context").Get("arguments"); settled != nil && json.Unmarshal(settled, &c.Context) != nil {
		return nil, invalidParams(`the "arguments" of "context" must be an object of strings`)
	}
	result, err := r.view.Complete(ctx, c)
	if err != nil {
		return nil, fromServer(err)
	}
	return d.adapt(r, gate.Result{Raw: result, Members: rawjson.Split(result)}), nil
}
