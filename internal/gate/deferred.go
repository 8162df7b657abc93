package gate

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/search"
)

const (
	// OwnLabel is the server to which the gateway's two tools are attributed.
	OwnLabel = "tamis"

	searchName = "search_tools"
	callName   = "call_tool"

	defaultHits = 5
	keptIndexes = 64

	searchDefinition = `{"name":%q,"description":%s,"inputSchema":{"type":"object","properties":{` +
		`"query":{"type":"string","description":"What you want to do, in a few words."},` +
		`"limit":{"type":"integer","minimum":1,"maximum":20}},"required":["query"]},"annotations":{"readOnlyHint":true}}`
	// Told any less firmly, small models skip the search and guess a name.
	callDefinition = `{"name":%q,"description":"Use only after %s, to run a tool that it returned.","inputSchema":{"type":"object","properties":{` +
		`"name":{"type":"string","description":"A name that the search returned. Never guess it."},"arguments":{"type":["object","string"],"additionalProperties":true}},"required":["name"]}}`
)

// deferral stands in for the tools of deferred servers: one tool finds them and
// another calls them. Definitions then arrive as results, at the end of the
// conversation, so what precedes stays the same and prompt caches hit.
type deferral struct {
	search, call *Tool
	servers      []*Server
	tools        []*Tool
}

// newDeferral names the two tools so that no name in taken is theirs.
func newDeferral(servers []*Server, taken func(name string) bool) *deferral {
	d := &deferral{servers: servers}
	var labels []string
	for _, s := range servers {
		d.tools, labels = append(d.tools, s.Tools...), append(labels, s.Label)
	}
	prefix := ""
	for taken(prefix+searchName) || taken(prefix+callName) {
		prefix += OwnLabel + "_"
	}
	own := policy.Everything(ownTools(prefix, labels))
	gateway := &Server{Label: OwnLabel}
	d.search = newTool(prefix+searchName, gateway, own.Lookup(prefix+searchName))
	d.call = newTool(prefix+callName, gateway, own.Lookup(prefix+callName))
	return d
}

// StandIns returns the tools that a model sees in place of a deferred server's.
func StandIns(label string) []*catalog.Tool { return ownTools("", []string{label}).Tools }

func ownTools(prefix string, labels []string) *catalog.Catalog {
	about := fmt.Sprintf("Call this first, to find the tools of %s. Returns the definitions of the best matches, to use with %s.", strings.Join(labels, ", "), prefix+callName)
	return catalog.New([]jsontext.Value{
		fmt.Appendf(nil, searchDefinition, prefix+searchName, rawjson.Quote(about)),
		fmt.Appendf(nil, callDefinition, prefix+callName, prefix+searchName),
	}, "")
}

// Unwrap returns the call that a use of call_tool stands for. Any other call, and
// one that is malformed, comes back as it is.
func (v *View) Unwrap(name string, arguments jsontext.Value) (string, jsontext.Value) {
	if d := v.table.deferral; d == nil || name != d.call.Name {
		return name, arguments
	}
	members, err := rawjson.ParseObject(arguments)
	// Arguments written beside the name, not under their key, must not be dropped.
	if err != nil || members.Text("name") == "" || len(members.Without("name", "arguments")) > 0 {
		return name, arguments
	}
	if members.Text("name") == name { // unwrapped twice, it would be shown as one call and run as another
		return name, arguments
	}
	inner := members.Get("arguments")
	if inner.Kind() == '"' { // as some providers spell an object whose keys they do not know
		inner = jsontext.Value(rawjson.Unquote(inner))
	}
	return members.Text("name"), inner
}

// Wrap is the inverse of [View.Unwrap]: it spells a call as one to a tool that is offered.
func (v *View) Wrap(name string, arguments jsontext.Value) (string, jsontext.Value) {
	d := v.table.deferral
	if t := v.Lookup(name); d == nil || t != nil && !t.Server.deferred() {
		return name, arguments
	}
	if !arguments.IsValid() {
		arguments = rawjson.Quote(string(arguments))
	}
	return d.call.Name, rawjson.Object{{Name: "name", Value: rawjson.Quote(name)}, {Name: "arguments", Value: arguments}}.Encode()
}

// callOwn answers a call to one of the gateway's own tools, which no server hears of.
func (v *View) callOwn(ctx context.Context, t *Tool, c Call) (Result, error) {
	if t == v.table.deferral.call { // Unwrap could not read it
		return Result{}, &RefusedError{Tool: c.Name, Reason: `write it as {"name":"TOOL","arguments":{…}}`}
	}
	arguments, d := t.tool.Decide(v.caller, c.Arguments)
	if d.Outcome != policy.Allow {
		return Result{}, &RefusedError{Tool: c.Name, Reason: d.Reason}
	}
	asked := struct {
		Query string  `json:"query"`
		Limit float64 `json:"limit"`
	}{Limit: defaultHits}
	if err := json.Unmarshal(arguments, &asked); err != nil {
		return Result{}, &RefusedError{Tool: c.Name, Reason: err.Error()}
	}
	var found []string
	for _, t := range v.search(ctx, asked.Query, int(asked.Limit)) {
		found = append(found, string(rawjson.Object{
			{Name: "name", Value: rawjson.Quote(t.Name)},
			{Name: "description", Value: rawjson.Quote(t.Description)},
			{Name: "inputSchema", Value: t.InputSchema},
		}.Encode()))
	}
	if found == nil {
		found = []string{"No tool matches. Try other words; the servers may not do this."}
	}
	return ownResult(fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, rawjson.Quote(strings.Join(found, "\n")))), nil
}

// search ranks the visible deferred tools, less any that has been revoked since they were listed.
func (v *View) search(ctx context.Context, query string, limit int) []*Tool {
	d := v.table.deferral
	var found []*Tool
	for _, hit := range v.gate.rules.Load().index(d).Search(ctx, query, limit) {
		t := d.tools[hit.Index]
		if grant, _, _ := v.current(ctx, t.Server); grant != nil && grant.Lookup(t.tool.Name) != nil {
			found = append(found, t)
		}
	}
	return found
}

// indexed holds on to its servers' offers, whose addresses are its key.
type indexed struct {
	*search.Index
	servers []*Server
}

// index returns the index of these servers' tools, which every view of the same offers shares.
func (r *rules) index(d *deferral) *search.Index {
	var key strings.Builder
	for _, s := range d.servers {
		fmt.Fprintf(&key, "%p %q ", s.offer, s.Label)
	}
	if kept, ok := r.indexes.Get(key.String()); ok {
		return kept.Index
	}
	documents := make([]search.Document, len(d.tools))
	for i, t := range d.tools {
		documents[i] = search.Document{Label: t.Server.Label, ServerDescription: t.Server.offer.grant.Description, Tool: t.tool.Tool}
	}
	index := search.NewIndex(documents, r.Embedder)
	r.indexes.Add(key.String(), indexed{index, d.servers})
	return index
}
