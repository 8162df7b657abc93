package describe

import (
	"slices"
	"unicode"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// enoughSubstance is the least that a description needs if it names no action on a kind of object.
const enoughSubstance = 3

// Vague reports whether the description is missing, or too general to tell a
// model what to send to the server.
func (r *Reading) Vague() bool {
	return !slices.ContainsFunc(r.statements, statement.isSpecific) && r.substance() < enoughSubstance
}

// isSpecific is true of "search tickets", and not of "search data" or "access tools".
func (s statement) isSpecific() bool {
	roles := rolesOf(lexicon.Term{Word: text.Word{Text: s.noun.key}})
	return len(s.verbs) > 0 && s.stance != denied && s.noun.key != "" && (s.noun.object != nil || s.noun.plural) &&
		!s.noun.object.Is(lexicon.Generic) && roles&(empty|means) == 0
}

// substance counts what a description tells: each distinct subject, up to two
// actions, and a limit.
func (r *Reading) substance() int {
	subjects, actions := map[string]bool{}, map[*lexicon.Action]bool{}
	ideograms := 0 // these scripts put no spaces between words
	for _, t := range r.tokens {
		switch {
		case t.Text == "" || text.IsStopWord(t.Text) || t.Object.Is(lexicon.Generic|lexicon.Facet):
		case t.is(empty|means) || t.roles != 0 && t.Object == nil:
		case t.Object != nil || t.verb.Action == nil:
			subjects[t.Key()] = true
		case !t.verb.Action.Doubtful && t.verb.Action != act("manage"):
			actions[t.verb.Action] = true
		}
		for _, letter := range t.Text {
			if unicode.In(letter, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
				ideograms++
			}
		}
	}
	total := len(subjects) + min(len(actions), 2) + ideograms/3
	if r.StatesLimit() {
		total++
	}
	return total
}
