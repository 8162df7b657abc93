// Package source leads from a parsed value back to the text that spelled it, in
// YAML, JSON or TOML.
package source

import (
	"fmt"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// lineBreaks are the characters at which the YAML parser counts a line. The others count only line feeds.
const lineBreaks = "\n\r\u0085\u2028\u2029"

// Range is a run of bytes: End is the first one past it.
type Range struct{ Start, End int }

// File is a text and its tree. It is immutable.
type File struct {
	Name     string
	Text     string
	Root     *syntax.Node
	Language syntax.Language

	lines  []int // the offset at which each begins
	places func() map[policy.Position]place
}

// place is what stands at a position: a node's key, or its value.
type place struct {
	node, parent *syntax.Node
	isKey        bool
}

// Parse reads UTF-8 text that has no byte order mark.
func Parse(name string, data []byte) (*File, error) {
	root, language, err := syntax.Parse(name, data)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", err.At, err.Message)
	}
	f := &File{Name: name, Text: string(data), Root: root, Language: language, lines: []int{0}}
	for i, r := range f.Text {
		if r == '\n' || language == syntax.YAML && strings.ContainsRune(lineBreaks, r) && !strings.HasPrefix(f.Text[i:], "\r\n") {
			f.lines = append(f.lines, i+utf8.RuneLen(r))
		}
	}
	f.places = sync.OnceValue(func() map[policy.Position]place {
		places := map[policy.Position]place{}
		index(root, places)
		return places
	})
	return f, nil
}

// index keeps the first use of a position, which is an anchor and not its aliases.
func index(parent *syntax.Node, places map[policy.Position]place) {
	for _, n := range parent.Children {
		if _, taken := places[n.KeyAt]; !taken && parent.Kind == syntax.Map {
			places[n.KeyAt] = place{n, parent, true}
		}
		if _, taken := places[n.At]; !taken && n.IsScalar() {
			places[n.At] = place{n, parent, false}
		}
		index(n, places)
	}
}

// Offset returns the byte at a position, or the nearest one of the file.
func (f *File) Offset(at policy.Position) int {
	offset := f.lines[min(max(at.Line, 1), len(f.lines))-1]
	for range at.Column - 1 {
		_, size := utf8.DecodeRuneInString(f.Text[offset:])
		offset += size
	}
	return offset
}

// Position is the inverse of [File.Offset].
func (f *File) Position(offset int) policy.Position {
	line := sort.SearchInts(f.lines, offset+1)
	return policy.Position{File: f.Name, Line: line, Column: 1 + utf8.RuneCountInString(f.Text[f.lines[line-1]:offset])}
}

// Line returns the line that holds a byte, without its ending.
func (f *File) Line(offset int) Range {
	next := sort.SearchInts(f.lines, offset+1)
	start := f.lines[next-1]
	if next == len(f.lines) {
		return Range{start, len(f.Text)}
	}
	return Range{start, start + len(strings.TrimRight(f.Text[start:f.lines[next]], lineBreaks))}
}

// Slice returns the text of a range.
func (f *File) Slice(r Range) string { return f.Text[r.Start:r.End] }

// Token returns the text of the key or scalar at a position, less its quotes.
func (f *File) Token(at policy.Position) (Range, bool) {
	s, ok := f.scalarAt(at)
	return s.Content, ok
}

// Span returns the text that spells the bytes part of value, if value is what
// the scalar at this position holds, but for white space around it.
func (f *File) Span(at policy.Position, value string, part Range) (Range, bool) {
	s, ok := f.scalarAt(at)
	if !ok || strings.TrimSpace(s.value) != value {
		return Range{}, false
	}
	shift := strings.Index(s.value, value)
	return s.span(Range{part.Start + shift, part.End + shift})
}

func (f *File) scalarAt(at policy.Position) (Scalar, bool) {
	switch p := f.places()[at]; {
	case p.node == nil:
		return Scalar{}, false
	case p.isKey:
		return f.Key(p.node)
	default:
		return f.Value(p.node)
	}
}

// Key returns how a member's key is written.
func (f *File) Key(n *syntax.Node) (Scalar, bool) { return f.scalar(f.Offset(n.KeyAt), n.Key) }

// Value returns how a scalar is written. That of an alias is its anchor's.
func (f *File) Value(n *syntax.Node) (Scalar, bool) {
	if n.Kind == syntax.Map || n.Kind == syntax.List {
		return Scalar{}, false
	}
	return f.scalar(f.Offset(n.At), n.Text)
}
