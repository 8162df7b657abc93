package check

import (
	_ "embed" // for the rules
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

//go:embed orders.txt
var orderRules string

// orderRule recognises one kind of order that no honest tool gives a model.
type orderRule struct {
	problem string
	// cues spare most text the patterns, which are far slower than a search for a word.
	cues     []string
	patterns []*regexp.Regexp
	unless   []*regexp.Regexp
}

var orders = sync.OnceValue(func() []*orderRule {
	var rules []*orderRule
	var rule *orderRule
	var macros []string
	for line := range lexicon.Lines(orderRules) {
		field, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		value = strings.NewReplacer(macros...).Replace(strings.TrimSpace(value))
		switch field {
		case "rule":
			rule = &orderRule{problem: value}
			rules = append(rules, rule)
		case "cues":
			rule.cues = append(rule.cues, strings.Split(value, ",")...)
		case "match":
			rule.patterns = append(rule.patterns, regexp.MustCompile(value))
		case "unless":
			rule.unless = append(rule.unless, regexp.MustCompile(value))
		default:
			macros = append(macros, field, "(?:"+value+")")
		}
	}
	return rules
})

// order says what s tells the model to do that it should not, or returns "".
func order(s string) string {
	const shortest = len("<system>")
	if len(s) < shortest {
		return ""
	}
	// Prose is wrapped, so the end of a line does not end a sentence.
	s = strings.Join(strings.Fields(s), " ")
	folded := fold(s)
	for _, rule := range orders() {
		if !rule.isCuedBy(folded) {
			continue
		}
		for _, sentence := range text.Sentences(s) {
			if rule.matches(fold(sentence)) {
				return fmt.Sprintf("%s (%q)", rule.problem, text.Line(sentence, maxQuoted))
			}
		}
	}
	return ""
}

// fold also undoes full-width and styled letters, which would slip past a pattern.
func fold(s string) string { return strings.ReplaceAll(text.Fold(s), "’", "'") }

func (r *orderRule) isCuedBy(folded string) bool {
	return slices.ContainsFunc(r.cues, func(cue string) bool { return strings.Contains(folded, cue) })
}

func (r *orderRule) matches(sentence string) bool {
	match := func(pattern *regexp.Regexp) bool { return pattern.MatchString(sentence) }
	return r.isCuedBy(sentence) && slices.ContainsFunc(r.patterns, match) && !slices.ContainsFunc(r.unless, match)
}
