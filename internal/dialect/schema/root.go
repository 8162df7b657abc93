package schema

import (
	"slices"
	"strings"
)

// root makes n what every provider wants at the top: an object with properties.
func (r *rewriter) root(n *node) *node {
	n = n.clone()
	if len(branches(n)) > 0 && !r.keepsUnion(n) {
		r.note("", n.has("anyOf") || n.has("oneOf"), "the branches at the root were merged into one object")
		n = flatten(n)
	}
	if r.rules.RootUnions != "any" {
		r.restate(n, "", func(m member) bool { return m.name == "enum" || m.name == "const" || m.name == "not" })
	}
	if n.get("type").text() != "object" {
		r.note("", false, `type set to "object"`)
		n.take("type")
		n.members = slices.Insert(n.members, 0, member{"type", str("object")})
	}
	// Where objects are closed by default, properties beside a union would shut out the branches' own.
	if !n.has("properties") && (len(branches(n)) == 0 || !r.rules.ClosedObjects) {
		r.note("", false, "empty properties added")
		n.set("properties", object())
	}
	if r.rules.PlainNames {
		r.oddNames(n)
	}
	return n
}

func branches(n *node) []*node {
	return slices.Concat(n.get("allOf").elements(), n.get("anyOf").elements(), n.get("oneOf").elements())
}

func (r *rewriter) keepsUnion(n *node) bool {
	switch r.rules.RootUnions {
	case "any":
		return true
	case "objects":
		return !n.has("allOf") && !n.has("properties") &&
			!slices.ContainsFunc(branches(n), func(b *node) bool { return b.get("type").text() != "object" })
	}
	return false
}

// flatten returns n with the properties of its branches in place of them.
func flatten(n *node) *node {
	n = n.clone()
	var parts []*node
	for _, branch := range n.take("allOf").elements() {
		parts = append(parts, flatten(branch))
	}
	n = merge(append(parts, n)...)
	for _, keyword := range []string{"anyOf", "oneOf"} {
		var forms []*node
		for _, branch := range n.take(keyword).elements() {
			if branch.is('{') && (!branch.has("type") || hasType(branch, "object")) {
				forms = append(forms, flatten(branch))
			}
		}
		if len(forms) > 0 {
			n = merge(unite(forms), n)
			describe(n, describeForms(forms))
		}
	}
	return n
}

// unite returns an object that admits each of forms.
func unite(forms []*node) *node {
	var lists []*node
	requiredBy := make(map[string]int)
	for _, form := range forms {
		lists = append(lists, form.get("properties"))
		for _, name := range distinct(form.get("required").elements()) {
			requiredBy[name.text()]++
		}
	}
	properties := join(lists, func(_ string, versions []*node) *node { return either(versions) })
	out := object(member{"type", str("object")}, member{"properties", properties})
	required := slices.DeleteFunc(slices.Clone(distinct(forms[0].get("required").elements())), func(name *node) bool {
		return requiredBy[name.text()] < len(forms)
	})
	if len(required) > 0 {
		out.set("required", array(required...))
	}
	return out
}

// describeForms says which arguments go together, which uniting forgets.
func describeForms(forms []*node) string {
	if len(forms) < 2 {
		return ""
	}
	var texts []string
	for _, form := range forms {
		var names []string
		required := make(map[string]bool)
		for _, name := range form.get("required").elements() {
			required[name.text()] = true
		}
		for _, p := range form.get("properties").fields() {
			name := p.name
			if values := p.value.get("enum").elements(); len(values) == 1 {
				name += "=" + values[0].String()
			} else if p.value.has("const") {
				name += "=" + p.value.get("const").String()
			}
			if !required[p.name] {
				name += "?"
			}
			delete(required, p.name)
			names = append(names, name)
		}
		for _, name := range form.get("required").elements() {
			if required[name.text()] {
				names = append(names, name.text())
			}
		}
		texts = append(texts, "{"+strings.Join(names, ", ")+"}")
	}
	return "Give one of: " + strings.Join(texts, " or ") + "."
}

// oddNames moves the arguments whose names the provider refuses into the
// description. Renaming them would change what the server receives.
func (r *rewriter) oddNames(n *node) {
	plain, odd := object(), object()
	for _, p := range n.get("properties").fields() {
		if isPlainName(p.name) {
			plain.members = append(plain.members, p)
		} else {
			odd.members = append(odd.members, p)
			r.note("/properties/"+escape(p.name), true, "moved into the description: the provider refuses its name")
		}
	}
	if len(odd.members) > 0 {
		n.set("properties", plain)
		n.take("additionalProperties")
		describe(n, "Also takes these properties: "+odd.String())
	}
}

func isPlainName(name string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	return name != "" && len(name) <= 64 && strings.Trim(name, plain) == ""
}
