package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tamis-mcp/tamis/internal/catalog"
)

func hiddenReference() Check {
	return Check{
		Name: "hidden-reference", Severity: Warning,
		Doc: "An allowed tool's text, or the server's instructions, send the model to a hidden tool.",
		Run: func(p *Pass) {
			hidden := hiddenNames{}
			for _, t := range p.grant.Catalog.Tools {
				if p.grant.Lookup(t.Name) == nil {
					hidden[t.Name] = true
				}
			}
			if len(hidden) == 0 || len(p.grant.Tools) == 0 {
				return
			}
			if named := p.unwaived(distinct(hidden.namedBy(p.grant.OwnInstructions()))); len(named) > 0 {
				p.report(Finding{
					Setting: p.scope().At, Tools: named, Severity: Note, topic: "instructions",
					Message: fmt.Sprintf("the server's instructions name %s, which %s hidden", listed(named), agree(named, "is", "are")),
					Hint:    "Tamis leaves those sentences out; see that the others make sense alone",
				})
			}
			for _, t := range p.grant.Tools {
				if named := p.unwaived(hidden.namedIn(t.Tool)); len(named) > 0 {
					p.report(Finding{
						Setting: p.admittedAt(t), Tools: append([]string{t.Name}, named...), topic: "tool " + t.Name,
						Message: fmt.Sprintf("the text of %s names %s, which %s hidden", t.Name, listed(named), agree(named, "is", "are")),
						Hint:    "allow " + agree(named, "it", "them") + ", or replace the tool's description under tools",
					})
				}
			}
		},
	}
}

type hiddenNames map[string]bool

// namedIn returns the hidden tools that a definition's prose names. A word that
// is also one of its arguments, or a value for one, means that.
func (h hiddenNames) namedIn(tool *catalog.Tool) []string {
	var named []string
	own := map[string]bool{}
	for passage := range passages(tool) {
		if h[passage.text] {
			own[passage.text] = true
		} else if strings.Contains(passage.text, " ") {
			named = append(named, h.namedBy(passage.text)...)
		}
	}
	return slices.DeleteFunc(distinct(named), func(name string) bool { return own[name] })
}

// namedBy returns the hidden tools that prose names.
func (h hiddenNames) namedBy(prose string) []string {
	var named []string
	outside := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./", r)
	}
	for offset := 0; offset < len(prose); {
		rest := strings.TrimLeftFunc(prose[offset:], outside)
		start, size := len(prose)-len(rest), strings.IndexFunc(rest, outside)
		if size < 0 {
			size = len(rest)
		}
		offset = start + size
		for _, name := range h.within(strings.TrimRight(rest[:size], "./-")) {
			if !isOrdinaryWord(name) || isCited(prose[:start], prose[start+len(name):]) && strings.HasPrefix(rest, name) {
				named = append(named, name)
			}
		}
	}
	return named
}

// within returns the hidden names in a run of identifier characters, such as
// "get_a/get_b", or "crm__get_a" as clients write it.
func (h hiddenNames) within(run string) []string {
	if h[run] {
		return []string{run}
	}
	if strings.HasPrefix(run, "/") { // a path, or what follows a URL's scheme
		return nil
	}
	var names []string
	for name := range strings.SplitSeq(run, "/") {
		if i := strings.LastIndex(name, "__"); i >= 0 && !h[name] {
			name = name[i+len("__"):]
		}
		if h[name] {
			names = append(names, name)
		}
	}
	return names
}

// isOrdinaryWord reports whether a name, such as "search" or "Export", could stand in any sentence.
func isOrdinaryWord(name string) bool {
	for i, r := range name {
		if !unicode.IsLower(r) && (i > 0 || !unicode.IsUpper(r)) {
			return false
		}
	}
	return true
}

// isCited reports whether the text around a word shows that it stands for a tool.
func isCited(before, after string) bool {
	quoted := strings.TrimRight(before, "`'\"*") != before && strings.TrimLeft(after, "`'\"*") != after
	before = strings.ToLower(strings.TrimRight(before[max(len(before)-32, 0):], "`'\"*"))
	after = strings.TrimLeft(after, "`'\"*")
	follows := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(" "+before, word+" ") })
	}
	switch {
	case strings.HasPrefix(after, "()"), strings.HasPrefix(after, " tool") && !strings.HasPrefix(after, " tools"), follows("outil"):
		return !follows(" a", " any", " this")
	case quoted:
		return follows(" use", " call", " using", " calling", " with", " via", " tool", " see", " utilisez", " utiliser", " appelez", " appeler", " avec")
	}
	return follows(" call", " use", " appelez", " utilisez") && (strings.HasPrefix(after, " first") || strings.HasPrefix(after, " instead") || strings.HasPrefix(after, " to "))
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
