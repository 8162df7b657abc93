package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Prompts returns the open prompts of a mounted view, named as its tools are, as
// the array of a prompts/list result.
func (v *View) Prompts(ctx context.Context) (jsontext.Value, error) {
	return v.list(ctx, promptShelf())
}

// GetPrompt relays prompts/get. A hidden prompt is answered as an unknown one is.
func (v *View) GetPrompt(ctx context.Context, c Call) (Result, error) {
	prompt, err := v.findPrompt(ctx, c.Name)
	if err != nil {
		return Result{}, err
	}
	params := rawjson.Object{{Name: "name", Value: rawjson.Quote(prompt.key)}}
	if !rawjson.Absent(c.Arguments) {
		params = params.With("arguments", c.Arguments)
	}
	return prompt.server.relayRound(ctx, "prompts/get", params, c)
}

// findPrompt looks a name up in the lists, since a server's own complaint about
// an unknown prompt could give the hidden ones away.
func (v *View) findPrompt(ctx context.Context, name string) (entry, error) {
	servers := v.open(ctx, promptShelf())
	if naming := v.table.naming; naming != ownNames {
		servers = slices.DeleteFunc(servers, func(s *Server) bool {
			return !strings.HasPrefix(name, text.Prefix(naming.clean(s.Label), minLabelBytes))
		})
	} else if len(servers) == 1 && servers[0].relayGrant().Prompts.IsAll() {
		return entry{server: servers[0], key: name}, nil
	}
	prompts, err := gather(ctx, servers, promptShelf())
	v.namePrompts(prompts)
	if i := slices.IndexFunc(prompts, func(e entry) bool { return e.members.Text("name") == name }); i >= 0 {
		return prompts[i], nil
	}
	if err != nil {
		return entry{}, err
	}
	return entry{}, mcpwire.Errorf(mcpwire.CodeInvalidParams, "unknown prompt %q", text.Prefix(name, 200))
}

// namePrompts gives each prompt the name by which the view calls it.
func (v *View) namePrompts(prompts []entry) {
	naming, wants := v.table.naming, make(map[string]int, len(prompts))
	for _, p := range prompts {
		wants[naming.spell(p.server.Label, p.key, 0)]++
	}
	for i, p := range prompts {
		name := naming.spell(p.server.Label, p.key, 0)
		if wants[name] > 1 {
			name = naming.spell(p.server.Label, p.key, 1)
		}
		prompts[i].members = p.members.With("name", rawjson.Quote(name))
	}
}

// Completion asks for the values that an argument of a prompt, or a variable of
// a resource template, could take.
type Completion struct {
	Prompt, Template string // one of the two
	Argument, Value  string
	Context          map[string]string // the arguments already settled
}

// Complete relays completion/complete, for an open prompt or template.
func (v *View) Complete(ctx context.Context, c Completion) (jsontext.Value, error) {
	var (
		server *Server
		ref    map[string]string
	)
	if c.Template == "" {
		prompt, err := v.findPrompt(ctx, c.Prompt)
		if err != nil {
			return nil, err
		}
		server, ref = prompt.server, map[string]string{"type": "ref/prompt", "name": prompt.key}
	} else {
		var err error
		if server, err = route(ctx, c.Template, v.open(ctx, resourceShelf())); err != nil {
			return nil, err
		}
		if !server.relayGrant().Resources.IsAll() && c.escapes() {
			return jsontext.Value(`{"completion":{"values":[]}}`), nil
		}
		ref = map[string]string{"type": "ref/resource", "uri": c.Template}
	}
	params := rawjson.Object{
		{Name: "ref", Value: rawjson.Of(ref)},
		{Name: "argument", Value: rawjson.Of(map[string]string{"name": c.Argument, "value": c.Value})},
	}
	if len(c.Context) > 0 {
		params = params.With("context", rawjson.Of(map[string]any{"arguments": c.Context}))
	}
	result, err := server.relay(ctx, "completion/complete", params, nil)
	return result.Raw, err
}

// escapes reports whether a value could make a server complete a path outside the template.
func (c Completion) escapes() bool {
	escapes := func(value string) bool { return climbs("parent/" + value) }
	for _, value := range c.Context {
		if escapes(value) {
			return true
		}
	}
	return escapes(c.Value)
}
