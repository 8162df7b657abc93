package schema

import (
	"slices"
	"strconv"
	"strings"
)

// shape is what a keyword's value holds. Going by it, and never by a name alone,
// spares the properties and the sample values that merely look like keywords.
type shape int

const (
	data      shape = iota // no schema
	oneSchema              // or, for items, a list of them
	schemaList
	schemaMap
)

func shapeOf(keyword string) shape {
	switch keyword {
	case "items", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
		"unevaluatedProperties", "propertyNames", "not", "if", "then", "else", "contentSchema":
		return oneSchema
	case "allOf", "anyOf", "oneOf", "prefixItems":
		return schemaList
	case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
		return schemaMap
	}
	return data
}

// mapChildren replaces each schema directly inside n by what f makes of it. The
// step is its path from n, as a JSON Pointer.
func mapChildren(n *node, f func(child *node, keyword, step string) *node) {
	for i, m := range n.members {
		switch shape := shapeOf(m.name); {
		case shape == data:
		case shape == schemaMap:
			children := m.value.clone()
			for j, c := range children.members {
				if m.name != "dependencies" || !c.value.is('[') {
					children.members[j].value = f(c.value, m.name, "/"+m.name+"/"+escape(c.name))
				}
			}
			n.members[i].value = children
		case m.value.is('['):
			children := array(slices.Clone(m.value.items)...)
			for j, c := range children.items {
				children.items[j] = f(c, m.name, "/"+m.name+"/"+strconv.Itoa(j))
			}
			n.members[i].value = children
		default:
			n.members[i].value = f(m.value, m.name, "/"+m.name)
		}
	}
}

func escape(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1")
}

// isLimit reports whether a keyword bounds a length or a count.
func isLimit(keyword string) bool {
	switch keyword {
	case "minLength", "maxLength", "minItems", "maxItems", "minContains", "maxContains", "minProperties", "maxProperties":
		return true
	}
	return false
}

// tellsNothing reports whether a keyword is not worth restating to a model.
func tellsNothing(m member) bool {
	switch m.name {
	case "additionalProperties", "unevaluatedProperties", "additionalItems":
		return m.value.isBoolean() || len(m.value.members) == 0
	case "title":
		return true
	case "default":
		return m.value.is('n')
	}
	return strings.HasPrefix(m.name, "$") || strings.HasPrefix(m.name, "x-")
}

func isType(n *node) bool {
	return slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, n.text())
}

// isWellFormed reports whether a keyword has a value of the kind that JSON Schema gives it.
func isWellFormed(m member) bool {
	v := m.value
	switch m.name {
	case "type":
		return isType(v) || len(v.items) > 0 && !slices.ContainsFunc(v.items, func(t *node) bool { return !isType(t) })
	case "required":
		return v.is('[') && !slices.ContainsFunc(v.items, func(name *node) bool { return !name.is('"') })
	case "enum":
		return len(v.items) > 0
	case "examples":
		return v.is('[')
	case "items":
		return v.isSchema() || len(v.items) > 0
	case "description", "title", "pattern", "format", "$ref":
		return v.is('"')
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return v.is('0')
	case "uniqueItems":
		return v.isBoolean()
	}
	switch shapeOf(m.name) {
	case oneSchema:
		return v.isSchema()
	case schemaList:
		return len(v.items) > 0
	case schemaMap:
		return v.is('{')
	default:
		return !isLimit(m.name) || v.is('0') && v.scalar[0] != '-'
	}
}

// hasType reports whether n declares the type, alone or among others.
func hasType(n *node, name string) bool {
	t := n.get("type")
	return t.text() == name || slices.ContainsFunc(t.elements(), func(t *node) bool { return t.text() == name })
}
