// Package syntax parses YAML, JSON with comments and TOML into one tree that
// remembers positions. Its errors never quote a value, which may be a secret.
package syntax

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Kind is the type of a value, worded for an error message.
type Kind string

// The kinds.
const (
	Null   Kind = "nothing"
	Bool   Kind = "true or false"
	Number Kind = "a number"
	String Kind = "text"
	List   Kind = "a list"
	Map    Kind = "a map"
)

// Node is a value and the key above it. A list's items have the list's key.
type Node struct {
	Kind     Kind
	Text     string  // of a string; a number, a boolean or a null as written
	Children []*Node // in the file's order; a map's may repeat a key
	At       policy.Position
	Key      string
	KeyAt    policy.Position
}

// Error is why a file cannot be parsed.
type Error struct {
	At      policy.Position
	Message string
}

func tooDeep(at policy.Position) *Error {
	return &Error{at, fmt.Sprintf("nested more than %d levels deep", rawjson.MaxDepth)}
}

// Get returns the first member that has one of these keys, or nil. n may be nil.
func (n *Node) Get(keys ...string) *Node {
	for _, member := range n.Members() {
		for _, key := range keys {
			if member.Key == key {
				return member
			}
		}
	}
	return nil
}

// Members returns the children of a map, and nil for anything else.
func (n *Node) Members() []*Node {
	if n == nil || n.Kind != Map {
		return nil
	}
	return n.Children
}

// Items returns the children of a list, and nil for anything else.
func (n *Node) Items() []*Node {
	if n == nil || n.Kind != List {
		return nil
	}
	return n.Children
}

// Keep returns a copy of n with only the children that keep accepts.
func (n *Node) Keep(keep func(*Node) bool) *Node {
	kept := *n
	kept.Children = slices.DeleteFunc(slices.Clone(n.Children), func(child *Node) bool { return !keep(child) })
	return &kept
}

// IsEmpty reports whether n is null, "", [] or {}.
func (n *Node) IsEmpty() bool { return n.Kind == Null || n.Text == "" && len(n.Children) == 0 }

// IsScalar reports whether n has a Text.
func (n *Node) IsScalar() bool { return n.Kind == String || n.Kind == Number || n.Kind == Bool }

// IsTrue reports whether n is the boolean true. n may be nil.
func (n *Node) IsTrue() bool { return n != nil && n.Kind == Bool && strings.EqualFold(n.Text, "true") }

// Name returns n's key for a message. It stops at the first character that no
// setting holds, because a missing space or colon joins a value to its key.
func (n *Node) Name() string {
	name := text.Line(n.Key, 64)
	if i := strings.IndexFunc(name, func(r rune) bool { return r == ':' || r == '=' || unicode.IsSpace(r) }); i >= 0 {
		return name[:i] + "…"
	}
	return name
}

// JSON returns n with its keys in order and every digit of its numbers. The
// result is valid if n's numbers are spelled as in JSON and no key is repeated.
func (n *Node) JSON() jsontext.Value {
	switch n.Kind {
	case Null:
		return jsontext.Value("null")
	case String:
		return rawjson.Quote(n.Text)
	case List:
		items := make([]jsontext.Value, len(n.Children))
		for i, item := range n.Children {
			items[i] = item.JSON()
		}
		return rawjson.Array(items)
	case Map:
		object := make(rawjson.Object, len(n.Children))
		for i, member := range n.Children {
			object[i] = rawjson.Member{Name: member.Key, Value: member.JSON()}
		}
		return object.Encode()
	default:
		return jsontext.Value(strings.ToLower(n.Text))
	}
}

// locator turns byte offsets into positions. It resumes from the last one, so
// a file read in order costs one pass even if it is a single line.
type locator struct {
	data   []byte
	offset int
	last   policy.Position
}

func (l *locator) at(offset int) policy.Position {
	offset = min(offset, len(l.data))
	if offset < l.offset || l.last.Line == 0 {
		l.offset, l.last.Line, l.last.Column = 0, 1, 1
	}
	passed := l.data[l.offset:offset]
	if i := bytes.LastIndexByte(passed, '\n'); i >= 0 {
		l.last.Line += bytes.Count(passed, []byte("\n"))
		l.last.Column, passed = 1, passed[i+1:]
	}
	l.last.Column += utf8.RuneCount(passed)
	l.offset = offset
	return l.last
}

// atByte converts a line, and a column counted in bytes.
func (l *locator) atByte(line, column int) policy.Position {
	offset := 0
	for text := range bytes.Lines(l.data) {
		if line--; line <= 0 {
			break
		}
		offset += len(text)
	}
	return l.at(offset + max(column-1, 0))
}
