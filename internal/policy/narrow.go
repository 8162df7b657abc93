package policy

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// fixedArguments says what [narrowSchema] does with an argument that has a set value.
type fixedArguments bool

const (
	hideFixed fixedArguments = true
	showFixed fixedArguments = false
)

// maxInlined bounds the references that one rewrite copies in, cycles included.
const maxInlined = 100

// narrowSchema returns schema as the rules leave it. The result is for reading:
// calls are checked against the published schema and each limit separately, so a
// flaw here cannot open anything.
func narrowSchema(schema jsontext.Value, rules []ArgumentRule, fixed fixedArguments) jsontext.Value {
	n := narrower{root: rawjson.Split(schema), rules: rules, fixed: fixed}
	return withoutUnusedDefinitions(n.arguments(n.root)).Encode()
}

type narrower struct {
	root    rawjson.Object
	rules   []ArgumentRule
	fixed   fixedArguments
	inlined int
}

// arguments applies the rules to a schema of the whole argument object.
func (n *narrower) arguments(schema rawjson.Object) rawjson.Object {
	schema = n.branches(n.inline(schema), n.arguments)
	for _, rule := range n.rules {
		properties := schema.Object("properties")
		published := properties.Get(rule.Name)
		switch {
		case rule.Limit == nil && n.fixed == hideFixed:
			schema = withoutRequired(schema, rule.Name)
			if published != nil {
				schema = schema.With("properties", properties.Without(rule.Name).Encode())
			}
		case published == nil:
		case rule.Limit != nil:
			schema = n.limitProperty(schema, rule.Name, rule.Limit.Keywords)
		case rule.Value != nil:
			schema = n.limitProperty(schema, rule.Name, rawjson.Object{{Name: "enum", Value: rawjson.Array([]jsontext.Value{rule.Value})}}.Encode())
		}
	}
	return schema
}

func (n *narrower) branches(schema rawjson.Object, f func(rawjson.Object) rawjson.Object) rawjson.Object {
	for _, combinator := range combinators {
		if list := schema.Get(combinator); list != nil {
			schema = schema.With(combinator, keywords[combinator].mapSubschemas(list, func(branch jsontext.Value) jsontext.Value {
				return f(rawjson.Split(branch)).Encode()
			}))
		}
	}
	return schema
}

// inline replaces a reference by its target, so that the target can be narrowed
// here without changing its other uses.
func (n *narrower) inline(schema rawjson.Object) rawjson.Object {
	target := resolve(n.root, schema.Text("$ref"))
	if target == nil || n.inlined >= maxInlined {
		return schema
	}
	n.inlined++
	for _, sibling := range schema.Without("$ref") {
		target = target.With(sibling.Name, sibling.Value)
	}
	return n.inline(target)
}

func (n *narrower) limitProperty(schema rawjson.Object, name string, limit jsontext.Value) rawjson.Object {
	properties := schema.Object("properties")
	if limit.Kind() == 'f' {
		return withoutRequired(schema, name).With("properties", properties.Without(name).Encode())
	}
	property := n.merge(rawjson.Split(properties.Get(name)), rawjson.Split(limit))
	if constrains(limit) {
		schema, property = withRequired(schema, name), property.Without("default")
	}
	return schema.With("properties", properties.With(name, property.Encode()).Encode())
}

// merge returns a schema that says what published and limit say together.
func (n *narrower) merge(published, limit rawjson.Object) rawjson.Object {
	schema := n.inline(published)
	if only := soleBranch(schema); only != nil && constrains(limit.Encode()) && !strings.Contains(string(limit.Get("type")), "null") {
		return n.merge(only, limit)
	}
	if constant := limit.Get("const"); constant != nil {
		limit = limit.Without("const").With("enum", rawjson.Array([]jsontext.Value{constant}))
	}
	for _, m := range limit {
		old := schema.Get(m.Name)
		switch {
		case m.Name == "properties":
			for _, property := range rawjson.Split(m.Value) {
				schema = n.limitProperty(schema, property.Name, property.Value)
			}
		case m.Name == "items" && m.Value.Kind() == '{':
			schema = schema.With("items", n.merge(rawjson.Split(old), rawjson.Split(m.Value)).Encode())
		case m.Name == "required":
			schema = withRequired(schema, stringList(m.Value)...)
		case old == nil || keywords[m.Name].describes || m.Name == "type" || m.Value.Kind() == 'f':
			schema = schema.With(m.Name, m.Value)
		case m.Name == "enum":
			schema = schema.With("enum", intersect(m.Value, old))
		case isBound(m.Name):
			schema = schema.With(m.Name, tighter(m.Name, old, m.Value))
		default:
			both := append(rawjson.Elements(schema.Get("allOf")), rawjson.Object{m}.Encode())
			schema = schema.With("allOf", rawjson.Array(both))
		}
	}
	return schema
}

// soleBranch unwraps "X or null", which is how Python servers spell an optional
// X: a limited argument is no longer optional. It returns nil for any other schema.
func soleBranch(schema rawjson.Object) rawjson.Object {
	branches := slices.DeleteFunc(rawjson.Elements(schema.Get("anyOf")), func(branch jsontext.Value) bool {
		return rawjson.Split(branch).Text("type") == "null"
	})
	if len(branches) != 1 {
		return nil
	}
	only := rawjson.Split(branches[0])
	for _, sibling := range schema.Without("anyOf") {
		only = only.With(sibling.Name, sibling.Value)
	}
	return only
}

func isBound(keyword string) bool {
	return strings.HasPrefix(keyword, "min") || strings.HasPrefix(keyword, "max") || strings.HasPrefix(keyword, "exclusiveM")
}

func tighter(bound string, published, limit jsontext.Value) jsontext.Value {
	a, err := strconv.ParseFloat(string(published), 64)
	b, _ := strconv.ParseFloat(string(limit), 64) // NewLimit has checked it
	if err == nil && a < b == strings.Contains(strings.ToLower(bound), "max") {
		return published
	}
	return limit
}

func intersect(a, b jsontext.Value) jsontext.Value {
	inB := map[string]bool{}
	for _, v := range rawjson.Elements(b) {
		inB[rawjson.Digest(v)] = true
	}
	return rawjson.Array(slices.DeleteFunc(rawjson.Elements(a), func(v jsontext.Value) bool { return !inB[rawjson.Digest(v)] }))
}

func withRequired(schema rawjson.Object, names ...string) rawjson.Object {
	required := stringList(schema.Get("required"))
	for _, name := range names {
		if !slices.Contains(required, name) {
			required = append(required, name)
			schema = schema.With("required", rawjson.Of(required))
		}
	}
	return schema
}

func withoutRequired(schema rawjson.Object, name string) rawjson.Object {
	required := stringList(schema.Get("required"))
	if i := slices.Index(required, name); i >= 0 {
		return schema.With("required", rawjson.Of(slices.Delete(required, i, i+1)))
	}
	return schema
}

func stringList(list jsontext.Value) []string {
	var texts []string
	for _, v := range rawjson.Elements(list) {
		texts = append(texts, rawjson.Unquote(v))
	}
	return texts
}

// withoutUnusedDefinitions drops what inlining left behind, where the model
// would still read the values that a limit took away.
func withoutUnusedDefinitions(schema rawjson.Object) rawjson.Object {
	for _, section := range []string{"$defs", "definitions"} {
		definitions := schema.Object(section)
		for _, definition := range definitions {
			rest := schema.With(section, definitions.Without(definition.Name).Encode())
			ref := "#" + string(jsontext.Pointer("").AppendToken(section).AppendToken(definition.Name))
			if encoded := string(rest.Encode()); !strings.Contains(encoded, ref+`"`) && !strings.Contains(encoded, ref+"/") {
				return withoutUnusedDefinitions(rest)
			}
		}
		if definitions != nil && len(definitions) == 0 {
			schema = schema.Without(section)
		}
	}
	return schema
}
