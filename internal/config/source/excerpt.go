package source

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// punctuation is what may stand between the tokens of a setting, or around them.
const punctuation = " \t:=,[]{}-"

// Excerpt is the part of one line that is safe to show.
type Excerpt struct {
	Line                  int
	Before, Marked, After string
	CutBefore, CutAfter   bool // more of the line stands there
}

// Excerpts returns the lines of marked, which lies in the key or scalar at a
// position. A line may also hold a credential, so only that one setting is taken
// from it: no neighbour, no comment, and nothing at all if the setting is not found.
func (f *File) Excerpts(at policy.Position, marked Range) []Excerpt {
	tokens := f.setting(f.places()[at])
	i := slices.IndexFunc(tokens, func(t Range) bool { return t.Start <= marked.Start && marked.End <= t.End })
	if i < 0 {
		return nil
	}
	safe := f.joined(tokens, i)
	var excerpts []Excerpt
	for number := f.Position(marked.Start).Line; number <= f.Position(marked.End).Line; number++ {
		line := f.Line(f.lines[number-1])
		shown := Range{max(safe.Start, line.Start), min(safe.End, line.End)}
		if f.isPunctuation(Range{line.Start, shown.Start}) {
			shown.Start = line.Start
		}
		if f.isPunctuation(Range{shown.End, line.End}) {
			shown.End = line.End
		}
		words := strings.TrimLeft(f.Text[max(marked.Start, line.Start):min(marked.End, line.End)], blanks)
		if end := min(marked.End, line.End); words != "" {
			excerpts = append(excerpts, Excerpt{
				Line: number, Before: f.Text[shown.Start : end-len(words)], Marked: words, After: f.Text[end:shown.End],
				CutBefore: shown.Start > line.Start, CutAfter: shown.End < line.End,
			})
		}
	}
	return excerpts
}

// setting returns the key and the scalars of the setting at a place, in the file's order.
func (f *File) setting(p place) []Range {
	if p.node == nil {
		return nil
	}
	values := []*syntax.Node{p.node}
	switch {
	case p.isKey && p.node.Key != "max_tokens" && p.node.Key != "check": // a map begins at its first key, which may be any
		values = nil
	case p.parent.Kind == syntax.List:
		values = p.parent.Children
		i := slices.Index(values, p.node)
		values = values[max(i-neighbours, 0):min(i+neighbours+1, len(values))]
	}
	var tokens []Range
	if key, ok := f.Key(p.node); ok {
		tokens = append(tokens, key.Whole)
	}
	for _, value := range values {
		if s, ok := f.Value(value); ok {
			tokens = append(tokens, s.Whole)
		}
	}
	slices.SortFunc(tokens, func(a, b Range) int { return a.Start - b.Start })
	return tokens
}

// neighbours is more items of a list than fit on either side of one in a terminal.
const neighbours = 20

// joined extends the token at i over those that only punctuation separates from it.
func (f *File) joined(tokens []Range, i int) Range {
	safe := tokens[i]
	for _, t := range slices.Backward(tokens[:i]) {
		if t.End <= safe.Start && f.isPunctuation(Range{t.End, safe.Start}) {
			safe.Start = t.Start
		}
	}
	for _, t := range tokens[i+1:] {
		if safe.End <= t.Start && f.isPunctuation(Range{safe.End, t.Start}) {
			safe.End = t.End
		}
	}
	if rest := strings.TrimLeft(f.Text[safe.End:], " "); strings.HasPrefix(rest, "]") || strings.HasPrefix(rest, ":") {
		safe.End = len(f.Text) - len(rest) + 1
	}
	return safe
}

func (f *File) isPunctuation(r Range) bool { return strings.Trim(f.Slice(r), punctuation) == "" }
