package responses

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/policy"
)

var serverFields = []string{
	"type", "server_label", "server_url", "server_description", "allowed_tools", "allowed_tool_names",
	"authorization", "headers", "extra_headers", "require_approval", "defer_loading", "allowed_callers",
}

// readServer reads an mcp entry, and returns what a response may repeat of it.
// No slip in an entry opens anything: what is not understood is refused.
func (r *request) readServer(entry object) jsontext.Value {
	for _, name := range []string{"connector_id", "tunnel_id"} {
		if v := entry.get(name); !v.absent() {
			v.refuse("names a server that only the provider can reach; give a server_url")
		}
	}
	if v := entry.get("command"); !v.absent() {
		v.refuse("a request cannot start a program; add the server to tamis.yaml and name it by server_label")
	}
	entry.only(serverFields...)
	checkCallers(entry.get("allowed_callers"))

	wanted := gate.Wanted{
		Field:         entry.path(),
		Label:         entry.get("server_label").text(),
		URL:           entry.get("server_url").text(),
		Authorization: entry.get("authorization").text(),
	}
	wanted.Headers, _ = either(entry, "headers", "extra_headers", readHeaders, maps.Equal)
	allowed, written := either(entry, "allowed_tools", "allowed_tool_names", readAllowed, allowance.equal)
	scope := &policy.Scope{
		Description: entry.get("server_description").text(),
		Allowed:     listOf(allowed.names),
		ReadOnly:    allowed.readOnly,
		Approval:    r.readApproval(entry.get("require_approval")),
		Deferred:    entry.get("defer_loading").isTrue(),
	}
	asks := scope.Approval.Otherwise
	if asks || scope.Restricted() || scope.Description != "" || scope.Deferred {
		wanted.Scope = scope
	}
	// A client that asks for approvals can answer them, those that the operator
	// requires of its other servers included.
	r.CanAsk = r.CanAsk || asks
	r.Servers = append(r.Servers, wanted)

	unset := `"never"`
	if r.flavour.asksUnlessWaived {
		unset = `"always"`
	}
	echo := buffer(`{"type":"mcp","server_label":`).text(wanted.Label).raw(`,"server_url":`).textOrNull(door.RedactURL(wanted.URL)).
		raw(`,"server_description":`).textOrNull(scope.Description).raw(`,"allowed_tools":`).jsonOr(written.raw, `null`).
		raw(`,"require_approval":`).jsonOr(entry.get("require_approval").raw, unset).raw(`,"headers":null`)
	if scope.Deferred {
		echo = echo.raw(`,"defer_loading":true`)
	}
	return jsontext.Value(echo.raw(`}`))
}

// either reads a setting that has two spellings, and returns the one that was used.
func either[T any](entry object, name, alias string, read func(value) T, equal func(a, b T) bool) (T, value) {
	first, second := entry.get(name), entry.get(alias)
	if first.absent() {
		return read(second), second
	}
	setting := read(first)
	if !second.absent() && !equal(setting, read(second)) {
		second.refuse("disagrees with %s; they are one setting, so keep one", name)
	}
	return setting, first
}

func readHeaders(v value) map[string]string {
	if v.absent() {
		return nil
	}
	o := v.object()
	headers := make(map[string]string, len(o.members))
	for _, m := range o.members {
		if header := o.at(m); !header.absent() {
			headers[m.Name] = header.text()
		}
	}
	return headers
}

// allowance is an allowed_tools setting. The zero value is that of an entry with none.
type allowance struct {
	names    []string // sorted
	readOnly bool
}

func (a allowance) equal(b allowance) bool {
	return a.readOnly == b.readOnly && slices.Equal(a.names, b.names)
}

// listOf reads no names as no list, so an empty one must be dealt with first.
func listOf(names []string) policy.List {
	if names == nil {
		return policy.All()
	}
	return policy.Only(names...)
}

func readAllowed(v value) (a allowance) {
	list := v
	if v.raw.Kind() == '{' {
		filter := v.object().only("tool_names", "read_only")
		list, a.readOnly = filter.get("tool_names"), filter.get("read_only").isTrue()
		if list.absent() && !a.readOnly {
			v.refuse(`this filter restricts nothing; give "tool_names" or "read_only":true, or leave %s out to allow every tool`, v.name)
		}
	}
	if !list.is('[', `an array of tool names, such as ["search"]`) {
		return a
	}
	if a.names = list.texts(); a.names == nil {
		list.refuse("an empty list means every tool to some APIs and none to others; for every tool leave %s out, and for none remove the mcp entry", list.name)
	}
	slices.Sort(a.names)
	a.names = slices.Compact(a.names)
	return a
}

func (r *request) readApproval(v value) policy.Approval {
	switch {
	case v.absent():
		return policy.Approval{Otherwise: r.flavour.asksUnlessWaived}
	case v.raw.Kind() == '"':
		return policy.Approval{Otherwise: v.oneOf("always", "never") == "always"}
	case !v.is('{', `"always", "never", or an object such as {"never":{"tool_names":["search"]}}`):
		return policy.Approval{}
	}
	o := v.object().only("always", "never")
	return policy.Approval{Always: readFilter(o.get("always")), Never: readFilter(o.get("never")), Otherwise: true}
}

// readFilter reads one half of require_approval. Here an empty list selects none.
func readFilter(v value) *policy.Filter {
	if v.absent() {
		return nil
	}
	o := v.object().only("tool_names", "read_only")
	filter := &policy.Filter{Names: policy.All(), ReadOnly: o.get("read_only").flag()}
	if names := o.get("tool_names"); !names.absent() {
		filter.Names = policy.Only(names.texts()...)
	} else if filter.ReadOnly == nil {
		v.refuse(`needs "tool_names" or "read_only"; for every tool, set require_approval to %q`, v.name)
	}
	return filter
}
