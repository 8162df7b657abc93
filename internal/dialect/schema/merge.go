package schema

import "slices"

// merge returns a schema for what meets all of schemas. Where several set a
// keyword other than properties and required, the last one's stands.
func merge(schemas ...*node) *node {
	return join(schemas, func(keyword string, values []*node) *node {
		switch keyword {
		case "properties":
			return join(values, func(_ string, versions []*node) *node { return merge(versions...) })
		case "required":
			var names []*node
			for _, list := range values {
				names = append(names, list.items...)
			}
			return array(distinct(names)...)
		}
		return values[len(values)-1]
	})
}

// join returns the members of several objects, in order. A name that occurs
// more than once gets what combine makes of its values.
func join(objects []*node, combine func(name string, values []*node) *node) *node {
	out, values := object(), make(map[string][]*node)
	for _, o := range objects {
		for _, m := range o.fields() {
			if values[m.name] == nil {
				out.members = append(out.members, m)
			}
			values[m.name] = append(values[m.name], m.value)
		}
	}
	for i, m := range out.members {
		if all := values[m.name]; len(all) > 1 {
			out.members[i].value = combine(m.name, all)
		}
	}
	return out
}

func distinct(nodes []*node) []*node {
	if len(nodes) < 2 {
		return nodes
	}
	seen := make(map[string]bool)
	return slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool {
		key := n.String()
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// either returns a schema for what meets any of versions: one enum if they are
// all lists of values, as the discriminator of a union is.
func either(versions []*node) *node {
	if versions = distinct(versions); len(versions) == 1 {
		return versions[0]
	}
	var values []*node
	for _, v := range versions {
		switch {
		case v.get("type").text() != versions[0].get("type").text() || !v.has("const") && !v.has("enum"):
			return object(member{"anyOf", array(versions...)})
		case v.has("const"):
			values = append(values, v.get("const"))
		default:
			values = append(values, v.get("enum").items...)
		}
	}
	out := object()
	if t := versions[0].get("type"); t.is('"') {
		out.set("type", t)
	}
	out.set("enum", array(distinct(values)...))
	return out
}
