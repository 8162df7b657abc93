package edit

import (
	"strings"
	"unicode/utf8"

	"github.com/tamis-mcp/tamis/internal/config/source"
	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/text"
)

// foldWidth is the column at which a folded block is wrapped.
const foldWidth = 100

// prose is a text value.
type prose string

func (p prose) node() *syntax.Node { return &syntax.Node{Kind: syntax.String, Text: string(p)} }

func (p prose) inline(src *source.File) []string {
	if src.Language == syntax.JSON || !p.isBare() {
		return []string{quoted(string(p))}
	}
	return []string{string(p), quoted(string(p))}
}

// isBare reports whether p can be written without escapes.
func (p prose) isBare() bool {
	return !strings.ContainsFunc(string(p), func(r rune) bool { return r < ' ' || text.IsInvisible(r) })
}

func (p prose) rewrite(src *source.File, old *syntax.Node) string {
	s, _ := src.Value(old)
	switch {
	case s.Style == `"`:
		return apply(src, patch{s.Whole.Start, s.Whole.End, quoted(string(p))})
	case !p.isBare():
	case s.Style == `'`:
		return apply(src, patch{s.Whole.Start, s.Whole.End, `'` + strings.ReplaceAll(string(p), `'`, `''`) + `'`})
	case s.Style == "|":
		return apply(src, patch{s.Content.Start, s.Content.End, string(p)})
	case s.Style == ">":
		return apply(src, patch{s.Content.Start, s.Content.End, p.folded(indent(src, s.Content.Start))})
	}
	return ""
}

func (p prose) folded(margin string) string {
	return strings.Join(text.Wrap(string(p), foldWidth-len(margin)), "\n"+margin)
}

// quoted returns s between double quotes, as both YAML and JSON read them.
func quoted(s string) string {
	// YAML refuses these bare, and has no surrogate pairs.
	return string(text.EscapeJSON(rawjson.Quote(s), func(r rune) bool { return r <= 0xffff && (text.IsInvisible(r) || r > utf8.RuneError) }))
}
