package config

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Schema returns the JSON Schema of tamis.yaml, for editors. It is built from
// the tables that [Parse] reads with, but leaves out the rules that span keys.
func Schema() []byte {
	d := newDecoder("", nil)
	out := rawjson.Of(d.object(d.topKeys).schema().
		with("$schema", "http://json-schema.org/draft-07/schema#").
		with("title", "tamis.yaml").
		with("patternProperties", schema{"^" + anchorPrefix: schema{"description": "Ignored; a place for YAML anchors."}}))
	_ = out.Indent(jsontext.WithIndent("  ")) // out is valid
	return append(out, '\n')
}

type schema map[string]any

func (s schema) with(keyword string, value any) schema {
	s[keyword] = value
	return s
}

func typed(types ...string) func() schema {
	return func() schema {
		if len(types) == 1 {
			return schema{"type": types[0]}
		}
		return schema{"type": types}
	}
}

func objectSchema(keys []key, required []string) schema {
	properties := schema{}
	for _, k := range keys {
		for name := range strings.FieldsSeq(k.names) {
			properties[name] = k.form.schema().with("description", k.doc)
		}
	}
	s := schema{"type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		s["required"] = required
	}
	return s
}
