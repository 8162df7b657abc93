package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config/source"
	"github.com/tamis-mcp/tamis/internal/config/syntax"
)

// patch puts text in place of the bytes from start to end.
type patch struct {
	start, end int
	text       string
}

// apply returns the patched text, in the file's line endings, or "" if patches overlap.
func apply(src *source.File, patches ...patch) string {
	slices.SortStableFunc(patches, func(a, b patch) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	newline := "\n"
	if strings.HasPrefix(src.Text[src.Line(0).End:], "\r\n") {
		newline = "\r\n"
	}
	var out strings.Builder
	done := 0
	for _, p := range patches {
		if p.start < done || p.end < p.start {
			return ""
		}
		out.WriteString(src.Text[done:p.start])
		out.WriteString(strings.NewReplacer("\r\n", newline, "\n", newline).Replace(p.text))
		done = p.end
	}
	return out.String() + src.Text[done:]
}

// afterKey returns the offset past a member's colon, or past its key if it has no colon.
func afterKey(src *source.File, n *syntax.Node) (offset int, colon bool) {
	key, _ := src.Key(n) // if it is not found, what is built on it fails to verify
	if next := src.SkipBlanks(key.Whole.End); at(src, next) == ':' {
		return next + 1, true
	}
	return key.Whole.End, false
}

// valueStart returns where a member's value begins, which for an alias is not where its node does.
func valueStart(src *source.File, n *syntax.Node) int {
	offset, _ := afterKey(src, n)
	return src.SkipProperties(src.SkipBlanks(offset))
}

func at(src *source.File, offset int) byte {
	if offset >= len(src.Text) {
		return 0
	}
	return src.Text[offset]
}

// indent returns the white space that begins the line of offset.
func indent(src *source.File, offset int) string {
	line := src.Slice(src.Line(offset))
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// nextLine returns the start of the line after that of offset, or the text's end.
func nextLine(src *source.File, offset int) int {
	if i := strings.IndexByte(src.Text[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(src.Text)
}

// replacements returns texts in which v stands for the value of the member old.
func replacements(src *source.File, old *syntax.Node, v value) []string {
	start := valueStart(src, old)
	end := src.WordEnd(start)
	var texts []string
	if at(src, start) != '*' {
		texts = append(texts, v.rewrite(src, old))
		end = valueEnd(src, old)
	}
	for _, written := range v.inline(src) {
		if at(src, start) == '-' && old.Kind == syntax.List { // it may be no deeper than its key
			start, _ = afterKey(src, old)
			written = " " + written
		}
		texts = append(texts, apply(src, patch{start, end, written}))
	}
	return texts
}

// valueEnd returns the end of a scalar or of a list of them.
func valueEnd(src *source.File, n *syntax.Node) int {
	items := n.Items()
	if len(items) == 0 {
		s, _ := src.Value(n)
		return s.Whole.End
	}
	end := valueEnd(src, items[len(items)-1])
	if at(src, valueStart(src, n)) != '[' {
		return end
	}
	if end = src.SkipBlanks(end); at(src, end) == ',' {
		end = src.SkipBlanks(end + 1)
	}
	return min(end+1, len(src.Text))
}

// insertions returns texts in which the map entry has one more member.
func insertions(src *source.File, entry *syntax.Node, key, written string) []string {
	if src.Language == syntax.JSON {
		key = quoted(key)
	}
	member, start := key+": "+written, valueStart(src, entry)
	switch {
	case entry.Kind == syntax.Null:
		return fillings(src, entry, member)
	case at(src, start) == '*':
		end := src.WordEnd(start)
		return []string{apply(src, patch{start, end, "{<<: " + src.Text[start:end] + ", " + member + "}"})}
	case at(src, start) == '{':
		return []string{intoFlow(src, start+1, member)}
	}
	margin := indent(src, start)
	var texts []string
	for _, offset := range blockPlaces(src, entry, start) {
		texts = append(texts, apply(src, patch{offset, offset, "\n" + margin + member}))
	}
	return texts
}

// fillings returns texts in which an entry with nothing under it has one member.
func fillings(src *source.File, entry *syntax.Node, member string) []string {
	offset, colon := afterKey(src, entry)
	switch {
	case entry.Text != "": // null or ~
		return []string{apply(src, patch{valueStart(src, entry), valueEnd(src, entry), "{" + member + "}"})}
	case !colon:
		return []string{apply(src, patch{offset, offset, ": {" + member + "}"})}
	}
	end := src.Line(offset).End
	return []string{
		apply(src, patch{end, end, "\n" + indent(src, offset) + "  " + member}),
		apply(src, patch{offset, offset, " {" + member + "}"}),
	}
}

// intoFlow adds a first member to the flow map whose brace ends at offset.
func intoFlow(src *source.File, offset int, member string) string {
	first := src.SkipBlanks(offset)
	switch {
	case at(src, first) == '}':
		return apply(src, patch{offset, offset, member})
	case src.Line(first).Start > offset:
		below := nextLine(src, offset)
		return apply(src, patch{below, below, indent(src, first) + member + ",\n"})
	}
	return apply(src, patch{first, first, member + ", "})
}

// blockPlaces returns the line endings after which a member may be added to a
// block map, the best first: above the list and its comments, last, then first.
func blockPlaces(src *source.File, entry *syntax.Node, start int) []int {
	margin := indent(src, start)
	head, _ := afterKey(src, entry)
	head = src.Line(head).End
	var places []int
	last := head
	for offset := nextLine(src, head); offset < len(src.Text); offset = nextLine(src, offset) {
		line := src.Line(offset)
		content := strings.TrimSpace(src.Slice(line))
		if content == "" || content[0] == '#' {
			continue
		}
		if len(indent(src, offset)) < len(margin) {
			break
		}
		if strings.HasPrefix(src.Slice(line), margin+"allowed_tool") {
			places = append(places, last)
		}
		last = line.End
	}
	return append(places, last, head)
}

// asMap returns the map that a profile's list of labels stands for.
func asMap(labels *syntax.Node) *syntax.Node {
	servers := &syntax.Node{Kind: syntax.Map}
	for _, label := range labels.Children {
		servers.Children = append(servers.Children, &syntax.Node{Kind: syntax.Map, Key: label.Text})
	}
	return servers
}

// listToMap returns the text with a profile's list of labels written as that map.
func listToMap(src *source.File, labels *syntax.Node) string {
	start := valueStart(src, labels)
	var patches []patch
	if at(src, start) == '[' {
		end := valueEnd(src, labels)
		patches = []patch{{start, start + 1, "{"}, {max(end-1, 0), end, "}"}}
	}
	for _, label := range labels.Children {
		s, _ := src.Value(label)
		if at(src, start) == '-' {
			margin := indent(src, s.Whole.Start)
			if len(margin) < labels.KeyAt.Column {
				margin += "  "
			}
			patches = append(patches, patch{src.Line(s.Whole.Start).Start, s.Whole.Start, margin})
		}
		patches = append(patches, patch{s.Whole.End, s.Whole.End, ": {}"})
	}
	return apply(src, patches...)
}
