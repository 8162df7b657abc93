package responses

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// request is a body on its way to becoming a [loop.Request].
type request struct {
	loop.Request
	flavour  *flavour
	stored   func(id string) (*convo.Item, error) // nil if there is no such item
	referred map[string]bool
	warnings []string
	tools    []jsontext.Value // as a response may repeat them
}

func decodeRequest(body []byte, f *flavour, stored func(id string) (*convo.Item, error)) (*request, error) {
	root, err := parseBody(body)
	if err != nil {
		return nil, err
	}
	r := &request{flavour: f, stored: stored, referred: map[string]bool{}}
	r.Store, r.List, r.CanAsk, r.InheritInstructions = true, f.listsTools, f.asksUnlessWaived, f.inheritInstructions

	root.only(fieldNames()...).get("model").word()
	var echo rawjson.Object
	for i := range fields {
		field := &fields[i]
		v := root.get(field.name)
		if root.failed() || field.ignores(v) {
			continue
		}
		if field.name != "input" {
			v.raw = v.raw.Clone() // a schema that aliased the body would keep all of it in memory
		}
		r.readField(field, v)
		if field.name == "tools" {
			v.raw = rawjson.Array(r.tools)
		}
		if field.unset != "" && field.fate != door.Dropped {
			echo = append(echo, rawjson.Member{Name: field.name, Value: v.raw})
		}
	}
	if len(r.Items) == 0 && r.Previous == "" && r.Instructions == "" {
		root.get("input").refuse("is required; send a string, or an array of items")
	}
	r.Echo = echo.Encode()
	return r, *root.err
}

func (r *request) readField(f *field, v value) {
	if f.read != nil {
		f.read(r, v)
	}
	switch f.fate {
	case door.Translated:
	case door.Passed:
		r.Extra = append(r.Extra, rawjson.Member{Name: f.name, Value: v.raw})
	case door.Dropped:
		r.drop(v, f.note)
	case door.Refused:
		v.refuse("is not supported: %s", f.note)
	}
}

// drop warns of a setting that has no effect, if it is there.
func (r *request) drop(v value, why string) {
	if !v.absent() {
		r.warnings = append(r.warnings, v.path()+": was left out; "+why)
	}
}

func (r *request) readText(v value) {
	o := v.object().only("format", "verbosity")
	r.Verbosity = o.get("verbosity").text()
	format := o.get("format").object().only("type", "name", "description", "schema", "strict")
	if format.absent() {
		return
	}
	switch format.get("type").required().oneOf("text", "json_object", "json_schema") {
	case "json_object":
		r.Format = &convo.Format{}
	case "json_schema":
		r.Format = &convo.Format{
			Name:        cmp.Or(format.get("name").text(), "response"),
			Description: format.get("description").text(),
			Schema:      format.get("schema").required().schema(),
			Strict:      format.get("strict").flag(),
		}
	}
}

func (r *request) readReasoning(v value) {
	o := v.object().only("effort", "summary", "generate_summary", "context", "mode")
	r.ReasoningEffort = o.get("effort").text()
	r.ReasoningSummary = cmp.Or(o.get("summary").text(), o.get("generate_summary").text())
	r.drop(o.get("context"), "the provider's default applies")
	r.drop(o.get("mode"), "the provider's default applies")
}

func (r *request) readStop(v value) {
	if v.raw.Kind() == '"' {
		r.Stop = []string{v.text()}
	} else {
		r.Stop = v.texts()
	}
}

func (r *request) readInclude(v value) {
	var others []jsontext.Value
	for element := range v.elements() {
		switch name := element.word(); {
		case name == "message.output_text.logprobs":
			r.drop(element, door.NoLogprobs)
		case !slices.Contains([]string{"reasoning.encrypted_content", "mcp_call_output"}, name):
			others = append(others, element.raw)
		}
	}
	if others != nil {
		r.Extra = append(r.Extra, rawjson.Member{Name: "include", Value: rawjson.Array(others)})
	}
}
