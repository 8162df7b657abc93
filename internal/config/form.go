package config

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// A form is a way to write a value. It reads the value into the place that it
// was made for, and describes it to editors, so the two cannot drift apart.
type form struct {
	read   func(*syntax.Node)
	schema func() schema // nil in clients' files, which have none
}

// A key is one row in the table of a map's settings.
type key struct {
	names string // its spellings, separated by spaces
	form  form
	doc   string // for editors
}

func (k key) is(name string) bool {
	for spelling := range strings.SplitSeq(k.names, " ") {
		if spelling == name {
			return true
		}
	}
	return false
}

func spellings(keys []key) (names []string) {
	for _, k := range keys {
		names = append(names, strings.Fields(k.names)...)
	}
	return names
}

// then returns f with a step that follows a reading in which nothing was wrong.
func (d *decoder) then(f form, step func(*syntax.Node)) form {
	return form{schema: f.schema, read: func(n *syntax.Node) {
		before := len(d.errs)
		if f.read(n); len(d.errs) == before {
			step(n)
		}
	}}
}

// expect reports whether ok holds, and says what n should be if it does not.
func (d *decoder) expect(n *syntax.Node, ok bool, want string) bool {
	switch {
	case ok:
	case n.Kind == syntax.Null:
		d.fail(n.At, "%s has nothing under it; give it %s, or remove it", n.Name(), want)
	default:
		d.fail(n.At, "%s takes %s, not %s", n.Name(), want, n.Kind)
	}
	return ok
}

// members returns those of a map, less any that repeats a key.
func (d *decoder) members(n *syntax.Node) (members []*syntax.Node) {
	if !d.expect(n, n.Kind == syntax.Map, "a map of key: value") {
		return nil
	}
	seen := make(map[string]*syntax.Node, len(n.Children))
	for _, member := range n.Children {
		if first := seen[member.Key]; first != nil {
			d.fail(member.KeyAt, "%q is already set on line %d; keep one", member.Name(), first.KeyAt.Line)
			continue
		}
		seen[member.Key] = member
		members = append(members, member)
	}
	return members
}

// named returns the members of a map whose keys the user chooses.
func (d *decoder) named(n *syntax.Node) []*syntax.Node {
	return slices.DeleteFunc(d.members(n), func(member *syntax.Node) bool {
		blank := strings.TrimSpace(member.Key) == ""
		if blank {
			d.fail(member.KeyAt, "a name under %s is empty; give it one", n.Name())
		}
		return blank
	})
}

// object is a map of settings, of which those named must be present.
func (d *decoder) object(table func() []key, required ...string) form {
	return form{
		read: func(n *syntax.Node) {
			keys := table()
			unknown := d.settings(n, keys)
			for _, member := range unknown {
				d.unknown(member, keys)
			}
			for _, name := range required {
				// An unknown key is most often the missing one, misspelt.
				if n.Kind == syntax.Map && n.Get(name) == nil && len(unknown) == 0 {
					doc := keys[slices.IndexFunc(keys, func(k key) bool { return k.is(name) })].doc
					d.fail(n.At, "%s needs %s: %s", n.Name(), name, strings.ToLower(doc[:1])+strings.TrimSuffix(doc[1:], "."))
				}
			}
		},
		schema: func() schema { return objectSchema(table(), required) },
	}
}

// settings reads the members of n that keys knows, and returns the others.
func (d *decoder) settings(n *syntax.Node, keys []key) (unknown []*syntax.Node) {
	read := make([]*syntax.Node, len(keys))
	for _, member := range d.members(n) {
		switch i := slices.IndexFunc(keys, func(k key) bool { return k.is(member.Key) }); {
		case i < 0:
			unknown = append(unknown, member)
		case read[i] == nil:
			read[i] = member
			keys[i].form.read(member)
		case !sameValue(read[i], member):
			d.fail(member.KeyAt, "%s and %s on line %d are one setting, and they disagree; keep one",
				member.Key, read[i].Key, read[i].KeyAt.Line)
		}
	}
	return unknown
}

// sameValue ignores the order of keys, and of a list's items.
func sameValue(a, b *syntax.Node) bool {
	digests := func(n *syntax.Node) (all []string) {
		if n.Kind != syntax.List {
			return []string{rawjson.Digest(n.JSON())}
		}
		for _, item := range n.Children {
			all = append(all, rawjson.Digest(item.JSON()))
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	return a.Kind == b.Kind && slices.Equal(digests(a), digests(b))
}

// mapOf is a map whose keys the user chooses.
func (d *decoder) mapOf(value form) form {
	return form{
		read: func(n *syntax.Node) {
			for _, member := range d.named(n) {
				value.read(member)
			}
		},
		schema: func() schema { return schema{"type": "object", "additionalProperties": value.schema()} },
	}
}

// listOf is a list, which may be empty.
func (d *decoder) listOf(item form) form {
	return form{
		read: func(n *syntax.Node) {
			if d.expect(n, n.Kind == syntax.List, "a list, such as [a, b]") {
				for _, child := range n.Children {
					item.read(child)
				}
			}
		},
		schema: func() schema { return schema{"type": "array", "items": item.schema()} },
	}
}

// filled refuses nothing, [] and {} in place of f, and says what to write instead.
func (d *decoder) filled(f form, fix string) form {
	return form{
		read: func(n *syntax.Node) {
			if n.IsScalar() || len(n.Children) > 0 {
				f.read(n)
			} else {
				d.fail(n.KeyAt, "%s is empty; %s", n.Name(), fix)
			}
		},
		schema: func() schema { return f.schema().with("not", schema{"enum": []any{[]any{}, schema{}}}) },
	}
}

// fresh makes a new T for each value, reads into it by the form that of gives, and hands it to keep.
func fresh[T any](of func(*T) form, keep func(*syntax.Node, *T)) form {
	return form{
		read: func(n *syntax.Node) {
			v := new(T)
			of(v).read(n)
			keep(n, v)
		},
		schema: func() schema { return of(new(T)).schema() },
	}
}

// either picks a form by the kind of the value. A kind that has none goes to otherwise.
func either(otherwise form, kind syntax.Kind, f form) form {
	return form{
		read: func(n *syntax.Node) {
			if n.Kind == kind {
				f.read(n)
			} else {
				otherwise.read(n)
			}
		},
		schema: func() schema { return schema{"anyOf": []any{otherwise.schema(), f.schema()}} },
	}
}

// ignored accepts any value.
func ignored() form {
	return form{func(*syntax.Node) {}, func() schema { return schema{} }}
}
