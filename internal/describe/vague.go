package describe

import (
	"unicode"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Vague reports whether the description is missing, or too general to tell a
// model what to send to the server: it names no action on a kind of object, and
// has fewer than three words of substance.
func (r *Reading) Vague() bool {
	for _, s := range r.statements {
		specific := s.noun.key != "" && !s.noun.object.Is(lexicon.Generic) && rolesOf(lexicon.Term{Word: text.Word{Text: s.noun.key}})&(empty|means) == 0
		if specific && len(s.verbs) > 0 && (s.noun.object != nil || s.noun.plural) && s.stance != denied {
			return false
		}
	}
	substance := map[string]bool{}
	letters := 0 // of scripts that do not put spaces between words
	for _, t := range r.tokens {
		general := t.Object.Is(lexicon.Generic|lexicon.Facet) || t.Object == nil && t.verb.Action != nil && (t.verb.Action.Doubtful || t.verb.Action == act("manage"))
		if t.Text != "" && (t.roles == 0 || t.is(readOnly) || t.Object != nil && !t.is(empty|means)) && !general && !text.IsStopWord(t.Text) {
			key := t.Key()
			if t.Object == nil && t.verb.Action != nil {
				key = "" // verbs with nothing to act on count as one word
			}
			substance[key] = true
		}
		for _, letter := range t.Text {
			if unicode.In(letter, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
				letters++
			}
		}
	}
	return len(substance)+letters/3 < 3
}
