package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tamis-mcp/tamis/internal/dialect/provider"
)

// rewriter is one rewrite. Nodes are shared, so each step changes only a clone.
type rewriter struct {
	rules   provider.SchemaRules
	closing bool // for Close
	notes   []Note
}

func (r *rewriter) note(path string, lossy bool, message string) {
	r.notes = append(r.notes, Note{Path: path, Message: message, Lossy: lossy})
}

// repair removes what is not valid JSON Schema, which any provider may refuse.
func (r *rewriter) repair(n *node, path string) *node {
	if !n.isSchema() {
		r.note(path, true, "replaced by {}: it is not a schema")
		return object()
	}
	if n.isBoolean() {
		return n
	}
	n = n.clone()
	for _, bound := range [][2]string{{"minimum", "exclusiveMinimum"}, {"maximum", "exclusiveMaximum"}} {
		if n.get(bound[1]).is('t') && n.has(bound[0]) {
			r.note(path, false, bound[1]+" rewritten from its draft 4 form")
			n.set(bound[1], n.take(bound[0]))
		}
	}
	n.members = slices.DeleteFunc(n.members, func(m member) bool {
		broken := !isWellFormed(m) || m.name == "$dynamicRef" || m.name == "$recursiveRef"
		if broken {
			r.note(path, true, m.name+" removed: its value is empty or cannot be used")
		}
		return broken
	})
	for _, keyword := range []string{"required", "type"} {
		if list := n.get(keyword).elements(); len(distinct(list)) < len(list) {
			r.note(path, false, "repeats removed from "+keyword)
			n.set(keyword, array(distinct(list)...))
		}
	}
	mapChildren(n, func(child *node, _, step string) *node { return r.repair(child, path+step) })
	return n
}

// adapt applies the rules to n, which stands under the keyword parent, and to
// every schema inside it.
func (r *rewriter) adapt(n *node, parent, path string) *node {
	if n.isBoolean() {
		if !r.rules.NoBooleanSchemas || parent == "additionalProperties" || parent == "unevaluatedProperties" {
			return n
		}
		r.note(path, n.is('f'), "a boolean schema became {}")
		if n.is('t') {
			return object()
		}
		return object(member{"description", str("Must be left out.")})
	}
	n = r.equivalents(n.clone(), path)
	r.tuples(n, path)
	r.typeArrays(n, path)
	r.restate(n, path, r.refuses)
	if r.rules.DeclaredRequired {
		r.undeclared(n, path)
	}
	if r.rules.ArraysNeedItems && hasType(n, "array") && !n.has("items") {
		r.note(path, false, "items added")
		n.set("items", object())
	}
	switch isObject := hasType(n, "object"); {
	case isObject && r.closing:
		n.set("additionalProperties", boolean(false))
	case isObject && r.rules.ClosedObjects && isFreeForm(n) && path != "":
		r.note(path, false, "additionalProperties set to true, which is its usual default")
		n.set("additionalProperties", boolean(true))
	}
	mapChildren(n, func(child *node, keyword, step string) *node { return r.adapt(child, keyword, path+step) })
	return n
}

// isFreeForm reports whether an object is of no use unless it is open. One that
// lists its properties is better off closed.
func isFreeForm(n *node) bool {
	return !n.has("additionalProperties") && len(n.get("properties").fields()) == 0 && len(branches(n)) == 0 && !n.has("$ref")
}

func (r *rewriter) drops(keyword string) bool {
	return slices.ContainsFunc(r.rules.DropKeywords, func(dropped string) bool {
		prefix, isGlob := strings.CutSuffix(dropped, "*")
		return dropped == keyword || isGlob && strings.HasPrefix(keyword, prefix)
	})
}

// equivalents says with other keywords what dropped ones said.
func (r *rewriter) equivalents(n *node, path string) *node {
	for n.has("allOf") && r.drops("allOf") {
		r.note(path, false, "allOf merged")
		parts := n.take("allOf").items
		n = merge(append(slices.Clip(parts), n)...)
	}
	if n.has("oneOf") && r.drops("oneOf") && !n.has("anyOf") {
		r.note(path, false, "oneOf became anyOf")
		n.members[n.index("oneOf")].name = "anyOf"
	}
	if n.get("const").is('"') && r.drops("const") {
		r.note(path, false, "const became enum")
		n.set("type", str("string"))
		n.set("enum", array(n.take("const")))
	}
	return n
}

func (r *rewriter) tuples(n *node, path string) {
	if n.get("items").is('[') && r.rules.NoTupleItems {
		r.note(path, false, "a list of items became prefixItems")
		n.set("prefixItems", n.take("items"))
		if rest := n.take("additionalItems"); rest.is('{') {
			n.set("items", rest)
		} else if rest.is('f') && !n.has("maxItems") {
			n.set("maxItems", &node{kind: '0', scalar: strconv.AppendInt(nil, int64(len(n.get("prefixItems").items)), 10)})
		}
	}
	if !n.has("prefixItems") {
		return
	}
	if r.drops("prefixItems") { // the order is restated
		kinds := n.get("prefixItems").items
		if n.get("items").is('{') {
			kinds = append(slices.Clip(kinds), n.get("items"))
		}
		n.set("items", either(kinds))
	} else if n.get("items").is('f') && r.rules.NoBooleanSchemas {
		r.note(path, true, "items: false removed")
		n.take("items")
	}
}

// typeArrays turns ["string","null"] into a nullable string, and other lists into anyOf.
func (r *rewriter) typeArrays(n *node, path string) {
	if !r.rules.NoTypeArrays || !n.get("type").is('[') {
		return
	}
	r.note(path, false, "a list of types was rewritten")
	all := n.get("type").items
	types := slices.DeleteFunc(slices.Clone(all), func(t *node) bool { return t.text() == "null" })
	switch {
	case len(types) == 0:
		n.set("type", all[0])
		return
	case len(types) == 1:
		n.set("type", types[0])
	case n.has("anyOf"):
		n.take("type")
	default:
		n.take("type")
		for i, t := range types {
			types[i] = object(member{"type", t})
			for _, keyword := range map[string][]string{"array": {"items"}, "object": {"properties", "required"}}[t.text()] {
				if n.has(keyword) {
					types[i].set(keyword, n.take(keyword))
				}
			}
		}
		n.set("anyOf", array(types...))
	}
	if len(types) < len(all) {
		n.set("nullable", boolean(true))
	}
}

// undeclared restates the names that are required but are not among the properties.
func (r *rewriter) undeclared(n *node, path string) {
	declared := make(map[string]bool)
	for _, p := range n.get("properties").fields() {
		declared[p.name] = true
	}
	all := n.get("required").elements()
	kept := slices.DeleteFunc(slices.Clone(all), func(name *node) bool { return !declared[name.text()] })
	if len(kept) < len(all) {
		r.restate(n, path, func(m member) bool { return m.name == "required" })
		if len(kept) > 0 {
			n.set("required", array(kept...))
		}
	}
}

// refuses reports whether the provider refuses or ignores a keyword.
func (r *rewriter) refuses(m member) bool {
	switch {
	case r.drops(m.name):
		return true
	case isLimit(m.name):
		limit, _ := strconv.ParseFloat(string(m.value.scalar), 64) // out of range gives +Inf
		return r.rules.DropLimits || r.rules.MaxLimit > 0 && limit > float64(r.rules.MaxLimit)
	case m.name == "enum":
		return slices.ContainsFunc(m.value.items, func(v *node) bool {
			return r.rules.DropSlashEnums && strings.Contains(v.text(), "/") || r.rules.StringEnums && !v.is('"')
		})
	case m.name == "pattern" && r.rules.Patterns == "simple":
		return !isSimple(m.value.text())
	}
	return false
}

// restate moves the chosen keywords into the description.
func (r *rewriter) restate(n *node, path string, chosen func(member) bool) {
	var words []string
	n.members = slices.DeleteFunc(n.members, func(m member) bool {
		switch {
		case !chosen(m):
			return false
		case tellsNothing(m):
			r.note(path, false, m.name+" removed")
		default:
			r.note(path, true, m.name+" moved into the description")
			value := m.value.String()
			if m.name == "pattern" { // quoting would double its backslashes
				value = m.value.text()
			}
			words = append(words, m.name+": "+value)
		}
		return true
	})
	if len(words) > 0 && !r.drops("description") {
		describe(n, "("+strings.Join(words, "; ")+")")
	}
}

func describe(n *node, more string) {
	if more != "" {
		n.set("description", str(strings.TrimSpace(n.get("description").text()+" "+more)))
	}
}
