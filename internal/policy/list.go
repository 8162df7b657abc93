package policy

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Pattern is a name as its server publishes it, or a glob in which * stands for
// any run of characters and ? for one.
type Pattern struct {
	Text string
	At   Position
}

// IsLiteral reports whether the pattern is a plain name.
func (p Pattern) IsLiteral() bool { return !strings.ContainsAny(p.Text, "*?") }

// Match reports whether the pattern covers the whole of name. Unlike
// path.Match it gives no meaning to slashes or brackets, which names and URIs hold.
func (p Pattern) Match(name string) bool {
	glob := p.Text
	var afterStar, retryFrom string
	for starred := false; name != ""; {
		_, size := utf8.DecodeRuneInString(name)
		switch {
		case strings.HasPrefix(glob, "*"):
			glob = glob[1:]
			afterStar, retryFrom, starred = glob, name, true
		case strings.HasPrefix(glob, "?"):
			glob, name = glob[1:], name[size:]
		case strings.HasPrefix(glob, name[:size]):
			glob, name = glob[size:], name[size:]
		case starred:
			_, size = utf8.DecodeRuneInString(retryFrom)
			retryFrom = retryFrom[size:]
			glob, name = afterStar, retryFrom
		default:
			return false
		}
	}
	return strings.Trim(glob, "*") == ""
}

// List is an allow-list. "All" and "none" are distinct values, because APIs
// disagree on what an empty list means. The zero value is none.
type List struct {
	At        Position // where the key stands
	Patterns  []Pattern
	Unlimited bool
}

// All returns the list that admits every name.
func All() List { return List{Unlimited: true} }

// Only returns the list that admits these names or globs; given none, it admits nothing.
func Only(names ...string) List {
	patterns := make([]Pattern, len(names))
	for i, name := range names {
		patterns[i].Text = name
	}
	return List{Patterns: patterns}
}

// IsAll reports whether the list is [All], which is how an absent list is read.
func (l List) IsAll() bool { return l.Unlimited }

// Admits reports whether the list covers name.
func (l List) Admits(name string) bool {
	return l.Unlimited || slices.ContainsFunc(l.Patterns, func(p Pattern) bool { return p.Match(name) })
}

// firstMatch returns a function that finds the first pattern to cover a name, or
// nil. Plain names cost it nothing each, however many there are.
func firstMatch(patterns []Pattern) func(name string) *Pattern {
	literals := make(map[string]int, len(patterns))
	var globs []int
	for i, p := range patterns {
		if !p.IsLiteral() {
			globs = append(globs, i)
		} else if _, seen := literals[p.Text]; !seen {
			literals[p.Text] = i
		}
	}
	return func(name string) *Pattern {
		literal, found := literals[name]
		for _, i := range globs {
			if (!found || i < literal) && patterns[i].Match(name) {
				return &patterns[i]
			}
		}
		if found {
			return &patterns[literal]
		}
		return nil
	}
}
