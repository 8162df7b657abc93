package schema

import "slices"

// merge returns a schema for what meets both a and b. Where they set the same
// keyword, other than properties and required, b's stands.
func merge(a, b *node) *node {
	out := a.clone()
	for _, m := range b.fields() {
		switch earlier := out.get(m.name); {
		case earlier != nil && m.name == "properties":
			out.set(m.name, joinProperties([]*node{earlier, m.value}, func(versions []*node) *node {
				return merge(versions[0], versions[len(versions)-1])
			}))
		case earlier != nil && m.name == "required":
			out.set(m.name, array(distinct(slices.Concat(earlier.items, m.value.items))...))
		default:
			out.set(m.name, m.value)
		}
	}
	return out
}

// joinProperties returns all the properties of several lists, in order. A name
// with differing schemas gets what combine makes of them.
func joinProperties(lists []*node, combine func(versions []*node) *node) *node {
	out, versions := object(), make(map[string][]*node)
	for _, list := range lists {
		for _, p := range list.fields() {
			if versions[p.name] == nil {
				out.members = append(out.members, p)
			}
			versions[p.name] = append(versions[p.name], p.value)
		}
	}
	for i, p := range out.members {
		if differing := distinct(versions[p.name]); len(differing) > 1 {
			out.members[i].value = combine(differing)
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
