package schema

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// node is a JSON value that keeps its members' order and its numbers' digits.
// It is parsed once, so that a rewrite costs the same at any depth. A nil *node
// is an absent value.
type node struct {
	kind    jsontext.Kind
	scalar  jsontext.Value // unless it is an object or an array
	members []member
	items   []*node
}

type member struct {
	name  string
	value *node
}

// maxNesting bounds recursion on the way in and out.
const maxNesting = 512

func parse(raw jsontext.Value) (*node, error) {
	return read(jsontext.NewDecoder(bytes.NewBuffer(raw), rawjson.Lenient))
}

func read(dec *jsontext.Decoder) (*node, error) {
	n := &node{kind: dec.PeekKind()}
	if n.kind != '{' && n.kind != '[' {
		v, err := dec.ReadValue()
		if n.kind == '"' { // mends broken characters
			return str(rawjson.Unquote(v)), err
		}
		n.scalar = v.Clone()
		return n, err
	}
	if _, err := dec.ReadToken(); err != nil || dec.StackDepth() > maxNesting {
		return nil, errors.Join(err, errors.New("unreadable"))
	}
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		child, err := read(dec)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, child)
	}
	if n.kind == '{' {
		n.pairUp()
	}
	_, err := dec.ReadToken()
	return n, err
}

// pairUp turns alternating names and values into members. The last of two
// duplicates wins, as in most JSON readers.
func (n *node) pairUp() {
	at := make(map[string]int, len(n.items)/2)
	for i := 0; i+1 < len(n.items); i += 2 {
		name := n.items[i].text()
		if earlier, ok := at[name]; ok {
			n.members[earlier].value = n.items[i+1]
			continue
		}
		at[name] = len(n.members)
		n.members = append(n.members, member{name, n.items[i+1]})
	}
	n.items = nil
}

func object(members ...member) *node { return &node{kind: '{', members: members} }
func array(items ...*node) *node     { return &node{kind: '[', items: items} }
func str(s string) *node             { return &node{kind: '"', scalar: rawjson.Quote(s)} }

func boolean(b bool) *node {
	v := rawjson.Of(b)
	return &node{kind: v.Kind(), scalar: v}
}

func (n *node) is(kind jsontext.Kind) bool { return n != nil && n.kind == kind }
func (n *node) isBoolean() bool            { return n.is('t') || n.is('f') }
func (n *node) isSchema() bool             { return n.is('{') || n.isBoolean() }

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return rawjson.Unquote(n.scalar)
}

func (n *node) fields() []member {
	if n == nil {
		return nil
	}
	return n.members
}

func (n *node) elements() []*node {
	if n == nil {
		return nil
	}
	return n.items
}

func (n *node) index(name string) int {
	return slices.IndexFunc(n.fields(), func(m member) bool { return m.name == name })
}

func (n *node) get(name string) *node {
	if i := n.index(name); i >= 0 {
		return n.members[i].value
	}
	return nil
}

func (n *node) has(name string) bool { return n.index(name) >= 0 }

func (n *node) set(name string, value *node) {
	if i := n.index(name); i >= 0 {
		n.members[i].value = value
	} else {
		n.members = append(n.members, member{name, value})
	}
}

// take removes a member and returns its value.
func (n *node) take(name string) *node {
	i := n.index(name)
	if i < 0 {
		return nil
	}
	value := n.members[i].value
	n.members = slices.Delete(n.members, i, i+1)
	return value
}

// clone returns an object whose members can be changed. Their values are shared.
func (n *node) clone() *node { return object(slices.Clone(n.fields())...) }

func (n *node) String() string { return string(n.append(nil)) }

func (n *node) append(out []byte) []byte {
	switch n.kind {
	case '{':
		out = append(out, '{')
		for i, m := range n.members {
			if i > 0 {
				out = append(out, ',')
			}
			out = m.value.append(append(rawjson.AppendQuote(out, m.name), ':'))
		}
		return append(out, '}')
	case '[':
		out = append(out, '[')
		for i, item := range n.items {
			if i > 0 {
				out = append(out, ',')
			}
			out = item.append(out)
		}
		return append(out, ']')
	default:
		return append(out, n.scalar...)
	}
}

// size is about the length of n as JSON.
func (n *node) size() int {
	size := len(n.scalar) + 2
	for _, m := range n.members {
		size += len(m.name) + 2 + m.value.size()
	}
	for _, item := range n.items {
		size += item.size()
	}
	return size
}
