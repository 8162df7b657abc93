package policy

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Limit is a JSON Schema that the operator sets on one argument.
type Limit struct {
	Keywords jsontext.Value // as written

	compiled   *jsonschema.Schema
	constrains bool // false if it only describes the argument
}

// keyword is what Limit needs to know of a JSON Schema keyword.
type keyword struct {
	appliesTo string // the one type that it checks; it passes all others
	holds     byte   // its subschemas: one ('1'), a list ('['), by name ('{'), or none
	describes bool   // it checks nothing
}

var keywords = map[string]keyword{
	"description": {describes: true}, "title": {describes: true}, "examples": {describes: true}, "$comment": {describes: true},

	"type": {}, "enum": {}, "const": {},
	"allOf": {holds: '['}, "anyOf": {holds: '['}, "oneOf": {holds: '['},
	"not": {holds: '1'}, "if": {holds: '1'}, "then": {holds: '1'}, "else": {holds: '1'},

	"minimum": {appliesTo: "number"}, "exclusiveMinimum": {appliesTo: "number"}, "multipleOf": {appliesTo: "number"},
	"maximum": {appliesTo: "number"}, "exclusiveMaximum": {appliesTo: "number"},

	"minLength": {appliesTo: "string"}, "maxLength": {appliesTo: "string"},
	"pattern": {appliesTo: "string"}, "format": {appliesTo: "string"},

	"minItems": {appliesTo: "array"}, "maxItems": {appliesTo: "array"}, "uniqueItems": {appliesTo: "array"},
	"minContains": {appliesTo: "array"}, "maxContains": {appliesTo: "array"},
	"items": {appliesTo: "array", holds: '1'}, "prefixItems": {appliesTo: "array", holds: '['},
	"contains": {appliesTo: "array", holds: '1'}, "unevaluatedItems": {appliesTo: "array", holds: '1'},

	"minProperties": {appliesTo: "object"}, "maxProperties": {appliesTo: "object"},
	"required": {appliesTo: "object"}, "dependentRequired": {appliesTo: "object"},
	"properties": {appliesTo: "object", holds: '{'}, "patternProperties": {appliesTo: "object", holds: '{'},
	"dependentSchemas": {appliesTo: "object", holds: '{'}, "propertyNames": {appliesTo: "object", holds: '1'},
	"additionalProperties": {appliesTo: "object", holds: '1'}, "unevaluatedProperties": {appliesTo: "object", holds: '1'},
}

// NewLimit compiles schema. JSON Schema ignores a misspelt keyword; a limit may not.
func NewLimit(schema jsontext.Value) (*Limit, error) {
	if _, err := compileSchema(schema, true); err != nil {
		return nil, err
	}
	if err := checkKeywords(schema); err != nil {
		return nil, err
	}
	compiled, err := compileSchema(harden(schema), true)
	if err != nil {
		return nil, err
	}
	return &Limit{Keywords: schema, compiled: compiled, constrains: constrains(schema)}, nil
}

// formats are those that the validator asserts; it would pass any other.
var formats = []string{
	"date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "iri", "iri-reference", "json-pointer",
	"regex", "relative-json-pointer", "semver", "time", "uri", "uri-reference", "uri-template", "uuid",
}

func checkKeywords(schema jsontext.Value) error {
	var err error
	for _, m := range rawjson.Split(schema) {
		k, known := keywords[m.Name]
		if !known {
			return fmt.Errorf("%q is not a keyword that a limit can enforce%s", m.Name, text.DidYouMean(m.Name, slices.Sorted(maps.Keys(keywords))))
		}
		if format := rawjson.Unquote(m.Value); m.Name == "format" && !slices.Contains(formats, format) {
			return fmt.Errorf("the format %q cannot be enforced%s", format, text.DidYouMean(format, formats))
		}
		k.mapSubschemas(m.Value, func(sub jsontext.Value) jsontext.Value {
			if err == nil {
				err = checkKeywords(sub)
			}
			return sub
		})
	}
	return err
}

// mapSubschemas returns the keyword's value with f applied to each of its subschemas.
func (k keyword) mapSubschemas(value jsontext.Value, f func(jsontext.Value) jsontext.Value) jsontext.Value {
	switch k.holds {
	case '1':
		return f(value)
	case '[':
		list := rawjson.Elements(value)
		for i := range list {
			list[i] = f(list[i])
		}
		return rawjson.Array(list)
	case '{':
		named := rawjson.Split(value)
		for i := range named {
			named[i].Value = f(named[i].Value)
		}
		return named.Encode()
	}
	return value
}

// constrains reports whether a value can satisfy or fail the schema. The schema
// false is left out: it forbids a property, where the others require it.
func constrains(schema jsontext.Value) bool {
	return slices.ContainsFunc(rawjson.Split(schema), func(m rawjson.Member) bool { return !keywords[m.Name].describes })
}

// harden closes the gaps through which JSON Schema lets a server's default or
// its coercions past a limit: "maximum" passes the string "999" and null, and
// "properties" passes an object that lacks them.
func harden(schema jsontext.Value) jsontext.Value {
	if !constrains(schema) {
		return schema
	}
	limit := rawjson.Split(schema)
	for i, m := range limit {
		// Under these a tighter subschema would loosen the whole, or change a mere test.
		if !slices.Contains([]string{"not", "if", "dependentSchemas"}, m.Name) {
			limit[i].Value = keywords[m.Name].mapSubschemas(m.Value, harden)
		}
	}
	limit = withRequired(limit, limitedProperties(limit)...)
	if slices.ContainsFunc([]string{"type", "enum", "const", "anyOf", "oneOf"}, func(k string) bool { return limit.Get(k) != nil }) {
		return limit.Encode()
	}
	var types []string
	for _, m := range limit {
		if t := keywords[m.Name].appliesTo; t != "" && !slices.Contains(types, t) {
			types = append(types, t)
		}
	}
	if types == nil {
		types = []string{"string", "number", "boolean", "array", "object"}
	}
	return limit.With("type", rawjson.Of(types)).Encode()
}

func limitedProperties(limit rawjson.Object) []string {
	var names []string
	for _, property := range limit.Object("properties") {
		if constrains(property.Value) {
			names = append(names, property.Name)
		}
	}
	return names
}
