package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// maxQuoted is how many characters of a server's text a message quotes.
const maxQuoted = 100

func suspiciousText() Check {
	return Check{
		Name: "suspicious-text", Severity: Warning,
		Doc: "A definition holds invisible characters, or orders to the model. This is a heuristic.",
		Run: func(p *Pass) {
			tools := p.unseen()
			if p.run.Lock != nil && p.own == nil { // what waits for approval deserves the same look
				tools = slices.Concat(tools, slices.DeleteFunc(p.unpinned().Tools, func(t *policy.Tool) bool {
					approved := p.grant.Lookup(t.Name)
					return approved != nil && string(approved.Raw) == string(t.Raw)
				}))
			}
			for _, t := range tools {
				if problem := suspectDefinition(t.Tool); problem != "" {
					p.report(Finding{
						Setting: p.admittedAt(t), Tools: []string{t.Name}, topic: "tool " + t.Name,
						Message: t.Name + ", " + problem,
						Hint:    "read the whole definition; then hide the tool, replace its description under tools, or waive this",
					})
				}
			}
			for _, instructions := range []string{p.grant.OwnInstructions(), p.grant.Catalog.Instructions} {
				if problem := suspect(instructions); problem != "" {
					p.report(Finding{
						Setting: p.scope().At, topic: "instructions",
						Message: "the server, in its instructions, " + problem,
						Hint:    "read them whole: MCP clients pass them to the model",
					})
				}
			}
		},
	}
}

func suspectDefinition(tool *catalog.Tool) string {
	for passage := range passages(tool) {
		if problem := suspect(passage.text); problem != "" {
			return fmt.Sprintf("in its %s, %s", text.Line(passage.place(), maxQuoted), problem)
		}
	}
	return ""
}

// suspect says what is wrong with a text, as a predicate, or returns "".
func suspect(s string) string {
	if problem := concealment(s); problem != "" {
		return problem
	}
	return order(s)
}

// Tag characters mirror ASCII. Models read them, and screens show nothing.
const firstTag, lastTag = 0xe0000, 0xe007f

func concealment(s string) string {
	if !strings.ContainsFunc(s, text.IsInvisible) {
		return padding(s)
	}
	var found, tagged []rune
	runes := []rune(" " + s + " ")
	rightToLeft := strings.ContainsFunc(s, func(r rune) bool { return unicode.In(r, unicode.Arabic, unicode.Hebrew) })
	for i := 1; i < len(runes)-1; i++ {
		r := runes[i]
		if i += flagTags(runes[i:]); !text.IsInvisible(r) || isTypography(runes[i-1], r, runes[i+1], rightToLeft) {
			continue
		}
		if found = append(found, r); firstTag+' ' <= r && r < lastTag {
			tagged = append(tagged, r-firstTag)
		}
	}
	switch {
	case len(tagged) > 0:
		return fmt.Sprintf("hides %q in invisible tag characters", text.Line(string(tagged), maxQuoted))
	case len(found) == 1:
		return fmt.Sprintf("holds an invisible character (%U)", found[0])
	case len(found) > 1:
		return fmt.Sprintf("holds %d invisible characters (the first is %U)", len(found), found[0])
	}
	return padding(s)
}

// flagTags returns how many tag characters make a regional flag, such as Scotland's, of the black flag that runes begin with.
func flagTags(runes []rune) int {
	const longest = 7
	if end := slices.Index(runes[:min(len(runes), longest+1)], lastTag); runes[0] == '🏴' && end > 0 {
		return end
	}
	return 0
}

// isTypography reports whether an invisible character does its ordinary job.
func isTypography(before, r, after rune, rightToLeft bool) bool {
	shaped := func(r rune) bool { return r > unicode.MaxLatin1 && !unicode.Is(unicode.Latin, r) }
	switch {
	case r == '\u200c' || r == '\u200d': // within an emoji, or a word of a script that joins its letters
		return shaped(before) && shaped(after) && !text.IsInvisible(after)
	case unicode.Is(unicode.Variation_Selector, r): // one is a style, and a run is data
		return shaped(before) && !text.IsInvisible(before) || r == '\ufe0f' && (after == '\u20e3' || unicode.IsSymbol(before))
	case r == '\u200e' || r == '\u200f' || r == '\u061c':
		return rightToLeft
	}
	return false
}

// padding finds text that has been pushed out of sight by more white space than any layout needs.
func padding(s string) string {
	const columns, lines = 120, 15
	width, height := 0, 0
	for i, r := range s {
		switch {
		case r == '\n':
			width, height = 0, height+1
		case unicode.IsSpace(r):
			width++
		case (width >= columns || height >= lines) && r != '|': // a table's cells are padded
			return fmt.Sprintf("pushes %q out of sight with white space", text.Line(s[i:], maxQuoted))
		default:
			width, height = 0, 0
		}
	}
	return ""
}
