package policy

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// combinators are the keywords whose subschemas describe the same value as their parent.
var combinators = []string{"allOf", "anyOf", "oneOf"}

// shape is every subschema that may describe one value, with references and
// unions followed. It answers which keys a server declares there.
type shape []subschema

type subschema struct {
	keywords   rawjson.Object
	properties rawjson.Object
	root       rawjson.Object // what references are resolved against
}

func shapeOf(schema jsontext.Value) shape {
	root := rawjson.Split(schema)
	return shape(nil).including(root, root, map[string]bool{})
}

func (s shape) including(keywords, root rawjson.Object, followed map[string]bool) shape {
	s = append(s, subschema{keywords, keywords.Object("properties"), root})
	if ref := keywords.Text("$ref"); ref != "" && !followed[ref] {
		followed[ref] = true
		s = s.including(resolve(root, ref), root, followed)
	}
	for _, combinator := range combinators {
		for _, branch := range rawjson.Elements(keywords.Get(combinator)) {
			s = s.including(rawjson.Split(branch), root, followed)
		}
	}
	return s
}

// property returns the shape of the named property, or nil if none is declared.
func (s shape) property(name string) shape {
	return s.child(func(sub subschema) jsontext.Value { return sub.properties.Get(name) })
}

// items returns the shape of an array's elements, or nil.
func (s shape) items() shape {
	return s.child(func(sub subschema) jsontext.Value { return sub.keywords.Get("items") })
}

func (s shape) child(pick func(subschema) jsontext.Value) shape {
	var child shape
	followed := map[string]bool{}
	for _, sub := range s {
		if schema := pick(sub); schema != nil {
			child = child.including(rawjson.Split(schema), sub.root, followed)
		}
	}
	return child
}

// declares reports whether the named property is declared.
func (s shape) declares(name string) bool {
	return slices.ContainsFunc(s, func(sub subschema) bool { return sub.properties.Get(name) != nil })
}

// names returns the declared properties.
func (s shape) names() []string {
	var names []string
	for _, sub := range s {
		names = append(names, sub.properties.Names()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// resolve follows a reference within the document; any other gives nil.
func resolve(root rawjson.Object, ref string) rawjson.Object {
	pointer, local := strings.CutPrefix(ref, "#")
	if !local {
		return nil
	}
	target := root
	for token := range jsontext.Pointer(pointer).Tokens() {
		target = target.Object(token)
	}
	return target
}
