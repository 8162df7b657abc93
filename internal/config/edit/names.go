package edit

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tamis-mcp/tamis/internal/config/source"
	"github.com/tamis-mcp/tamis/internal/config/syntax"
)

// names is an allow-list: what it keeps of the old one, in that order, then what it adds.
type names struct{ kept, added []string }

func newNames(old *syntax.Node, wanted []string) names {
	var n names
	pending := make(map[string]bool, len(wanted))
	for _, name := range wanted {
		pending[name] = true
	}
	take := func(into *[]string, name string) {
		if pending[name] {
			*into, pending[name] = append(*into, name), false
		}
	}
	for _, item := range old.Items() {
		take(&n.kept, item.Text)
	}
	for _, name := range wanted {
		take(&n.added, name)
	}
	return n
}

func (n names) all() []string { return slices.Concat(n.kept, n.added) }

func (n names) node() *syntax.Node {
	if len(n.all()) == 0 {
		return prose("none").node()
	}
	list := &syntax.Node{Kind: syntax.List}
	for _, name := range n.all() {
		list.Children = append(list.Children, prose(name).node())
	}
	return list
}

func (n names) inline(src *source.File) []string {
	if len(n.all()) == 0 {
		return prose("none").inline(src)
	}
	return []string{"[" + strings.Join(spelled(src, n.all()), ", ") + "]"}
}

// spelled quotes the names that YAML might read as something else.
func spelled(src *source.File, list []string) []string {
	written := make([]string, len(list))
	for i, name := range list {
		odd := func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
		}
		bare := name != "" && unicode.IsLetter([]rune(name)[0]) && !strings.ContainsFunc(name, odd) &&
			!slices.Contains([]string{"true", "false", "null"}, strings.ToLower(name))
		if written[i] = name; !bare || src.Language == syntax.JSON {
			written[i] = quoted(name)
		}
	}
	return written
}

// rewrite edits a list that runs over several lines item by item.
func (n names) rewrite(src *source.File, old *syntax.Node) string {
	start := valueStart(src, old)
	flow := at(src, start) == '['
	if len(old.Items()) == 0 || len(n.all()) == 0 || flow && src.Line(start).End >= valueEnd(src, old) {
		return ""
	}
	var patches []patch
	var item, lastKept source.Range
	kept := n.kept
	for _, child := range old.Children {
		s, _ := src.Value(child)
		if item = s.Whole; len(kept) > 0 && kept[0] == child.Text {
			kept, lastKept = kept[1:], item
		} else {
			patches = append(patches, removal(src, item))
		}
	}
	added := spelled(src, n.added)
	if flow {
		return apply(src, append(patches, flowEnding(src, lastKept, item, added)...)...)
	}
	lead := "\n" + src.Text[src.Line(item.Start).Start:item.Start]
	for _, name := range added {
		end := src.Line(item.End).End
		patches = append(patches, patch{end, end, lead + name})
	}
	return apply(src, patches...)
}

// removal takes out an item and its comma, or its whole line if it stands there alone.
func removal(src *source.File, item source.Range) patch {
	line := src.Line(item.Start)
	after := strings.TrimLeft(src.Text[item.End:max(line.End, item.End)], " \t,")
	if strings.Trim(src.Text[line.Start:item.Start], " \t-") == "" && line.Start > 0 &&
		(after == "" || after[0] == '#' || strings.HasPrefix(after, "//")) {
		return patch{src.Line(line.Start - 1).End, line.End, ""}
	}
	return patch{item.Start, max(line.End, item.End) - len(after), ""}
}

// flowEnding adds items after the last one of a flow list. It ends the list
// with a comma only if it had one, since strict JSON allows none.
func flowEnding(src *source.File, lastKept, last source.Range, added []string) []patch {
	var patches []patch
	trailing := at(src, src.SkipBlanks(last.End)) == ','
	switch comma := src.SkipBlanks(lastKept.End); {
	case trailing || lastKept.End == 0:
	case len(added) == 0 && lastKept != last:
		patches = append(patches, patch{comma, min(comma+1, len(src.Text)), ""})
	case len(added) > 0 && lastKept == last:
		patches = append(patches, patch{last.End, last.End, ","})
	}
	if len(added) == 0 {
		return patches
	}
	lead := "\n" + indent(src, last.Start)
	text := lead + strings.Join(added, ","+lead)
	closing := src.SkipBlanks(last.End)
	if trailing {
		text, closing = text+",", src.SkipBlanks(closing+1)
	}
	end := min(closing, src.Line(last.End).End)
	return append(patches, patch{end, end, text})
}
