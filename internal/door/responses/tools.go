package responses

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// toolEntries bounds a list of tools, whose entries are looked up in each other.
func toolEntries(v value) iter.Seq[value] {
	return func(yield func(value) bool) {
		for element := range v.elements() {
			if element.index == door.MaxTools {
				v.refuse("has more than %d entries", door.MaxTools)
			}
			if v.failed() || !yield(element) {
				return
			}
		}
	}
}

func (r *request) readTools(v value) {
	for element := range toolEntries(v) {
		entry := element.required().object()
		var echo jsontext.Value
		switch kind := entry.get("type").word(); kind {
		case "mcp":
			echo = r.readServer(entry)
		case "function":
			echo = r.readFunction(entry)
		case "tool_search": // defer_loading has said it all
			entry.get("execution").oneOf("server")
			echo = jsontext.Value(`{"type":"tool_search"}`)
		case "namespace":
			entry.get("type").refuse("namespaces are not supported; list their functions and mcp entries directly under tools")
		case "custom", "apply_patch", "shell", "local_shell", "computer", "computer_use_preview":
			entry.get("type").refuse("%q is not supported; declare a tool that you run yourself as a function", kind)
		default:
			echo = r.readHosted(kind, entry)
		}
		r.tools = append(r.tools, echo)
	}
}

func (r *request) readFunction(entry object) jsontext.Value {
	if nested := entry.get("function"); !nested.absent() {
		nested.refuse(`belongs to Chat Completions; put name, description and parameters beside "type"`)
	}
	entry.only("type", "name", "description", "parameters", "strict", "allowed_callers", "defer_loading", "output_schema", "async")
	f := convo.Function{
		Name:        entry.get("name").word(),
		Description: entry.get("description").text(),
		Parameters:  entry.get("parameters").schema(),
		Strict:      entry.get("strict").flag(),
	}
	r.Functions = append(r.Functions, f)
	checkCallers(entry.get("allowed_callers"))
	r.drop(entry.get("output_schema"), "the model is not shown it")
	if deferred := entry.get("defer_loading"); deferred.isTrue() {
		r.drop(deferred, "only MCP tools are deferred")
	}
	if async := entry.get("async"); async.isTrue() {
		async.refuse("is not supported: every call needs its output before the next turn")
	}
	return jsontext.Value(buffer(`{"type":"function","name":`).text(f.Name).raw(`,"description":`).textOrNull(f.Description).
		raw(`,"parameters":`).jsonOr(f.Parameters, `null`).raw(`,"strict":`).jsonOr(entry.get("strict").raw, `null`).raw(`}`))
}

func checkCallers(v value) {
	if !v.absent() && !slices.Contains(v.texts(), "direct") {
		v.refuse(`must include "direct": here only the model calls tools`)
	}
}

// readHosted takes a tool that the provider runs. Its backend refuses the types
// that the operator has not listed.
func (r *request) readHosted(kind string, entry object) jsontext.Value {
	if strings.EqualFold(strings.TrimSpace(kind), "mcp") {
		entry.get("type").refuse(`must be written "mcp"`)
	} else if door.BringsTools(entry.raw) {
		entry.refuse(`holds an MCP server or other tools, which the provider would call unchecked; give each its own entry, a server's with "type":"mcp"`)
	}
	r.Hosted = append(r.Hosted, convo.Hosted{Type: kind, Raw: entry.raw})
	// Nested settings, such as a container's, can hold credentials.
	return slices.DeleteFunc(entry.members, func(m rawjson.Member) bool { return bytes.ContainsRune(m.Value, '{') }).Encode()
}

func (r *request) readChoice(v value) {
	if v.raw.Kind() != '{' {
		r.Choice.Mode = mode(v.oneOf("auto", "none", "required"))
		return
	}
	choice := v.object()
	if choice.get("type").text() != "allowed_tools" {
		r.Choice.Mode = convo.Required
		if ref, hosted := r.readRef(choice); hosted == "" {
			r.Force = &ref
		} else {
			r.keepTo(nil, []string{hosted})
		}
		return
	}
	r.Choice.Mode = mode(choice.only("type", "mode", "tools").get("mode").oneOf("auto", "required"))
	var refs []loop.Ref
	var hostedTypes []string
	for element := range toolEntries(choice.get("tools")) {
		if ref, hosted := r.readRef(element.object()); hosted == "" {
			refs = append(refs, ref)
		} else {
			hostedTypes = append(hostedTypes, hosted)
		}
	}
	if len(refs)+len(hostedTypes) == 0 {
		choice.get("tools").refuse(`must name a tool; for no calls, set tool_choice to "none"`)
	}
	r.keepTo(refs, hostedTypes)
}

func mode(word string) convo.Mode {
	if word == "auto" {
		return convo.Auto
	}
	return convo.Mode(word)
}

// readRef reads the name of a function or an MCP tool, or else the type of a hosted one.
func (r *request) readRef(o object) (ref loop.Ref, hosted string) {
	switch kind := o.get("type").word(); kind {
	case "function":
		if nested := o.only("type", "name", "function").get("function"); !nested.absent() {
			o = nested.object().only("name") // as xAI's guide writes it
		}
		return loop.Ref{Name: o.get("name").word()}, ""
	case "mcp":
		o.only("type", "server_label", "name")
		return loop.Ref{Server: o.get("server_label").word(), Name: o.get("name").text()}, ""
	default:
		if !slices.ContainsFunc(r.Hosted, func(h convo.Hosted) bool { return h.Type == kind }) {
			o.get("type").refuse(`must be "function", "mcp", "allowed_tools" or the type of a hosted tool of this request`)
		}
		return loop.Ref{}, kind
	}
}

// keepTo leaves the model only these tools.
func (r *request) keepTo(refs []loop.Ref, hostedTypes []string) {
	r.Among = append([]loop.Ref{}, refs...) // nil would mean all
	r.Hosted = slices.DeleteFunc(r.Hosted, func(h convo.Hosted) bool { return !slices.Contains(hostedTypes, h.Type) })
}
