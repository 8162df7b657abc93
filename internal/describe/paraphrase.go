package describe

import (
	"slices"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// paraphrase puts a sentence's roundabout turns into the plain forms that the parser knows.
func paraphrase(sentence []token) []token {
	readUpkeep(sentence)
	readSwitch(sentence)
	var plain []token
	for len(sentence) > 0 {
		n := partLength(sentence)
		plain = append(plain, readOutcome(readIntact(sentence[:n]))...)
		end := min(n+1, len(sentence))
		plain, sentence = append(plain, sentence[n:end]...), sentence[end:]
	}
	return plain
}

// partLength returns how many tokens come before the first that may divide two
// statements. A comma or an "and" does so only after a noun: before one, it is in a list of verbs.
func partLength(sentence []token) int {
	for i, t := range sentence {
		afterNoun := i > 0 && (sentence[i-1].Object != nil || sentence[i-1].is(pronoun) || sentence[i-1].verb.Action == nil)
		if t.is(punctuation&^comma|but) || t.is(comma|and) && afterNoun {
			return i
		}
	}
	return len(sentence)
}

// readOutcome reads "attempts to delete one will fail" as "cannot delete one", and
// "deleting works" as "can delete". A failure in some cases only is a mere mention.
func readOutcome(part []token) []token {
	i := slices.IndexFunc(part, func(t token) bool { return t.is(fails | succeeds) })
	if i < 0 {
		return part
	}
	end := i
	for end > 0 && part[end-1].is(modal|copula|not|ne|filler) {
		end--
	}
	outcome, action, rest := part[i], attempted(part[:end]), part[i+1:]
	isAdjective := outcome.verb.Is(lexicon.Participle) && !anyIs(part[end:i], copula) // "création de tickets refusés"
	if action == nil || isAdjective || anyIs(action, relative|condition|copula) {
		return part
	}
	unqualified := !slices.ContainsFunc(rest, func(t token) bool { return !t.is(not | filler | self | determiner | means | of) })
	switch refused := outcome.is(fails) != (anyIs(part[end:i], not) || anyIs(rest, not)); {
	case unqualified && !refused:
		outcome.roles = modal
	case anyIs(action, except): // which would start a clause of its own
		return nil
	case unqualified && !anyIs(action, preposition|narrow|without):
		outcome.roles = not
	default:
		outcome.roles = condition
	}
	outcome.Entry, outcome.verb = lexicon.Entry{}, lexicon.Verb{}
	pause := token{Term: lexicon.Term{Word: outcome.Word}, roles: stop}
	return slices.Concat([]token{pause, outcome}, action, []token{pause})
}

// attempted returns a subject from its verb on, if it is the doing of a change: "deleting
// one", "any attempt to delete one", "toute tentative de suppression". Otherwise it returns nil.
func attempted(subject []token) []token {
	forms := lexicon.Gerund | lexicon.Nominal
	for i, t := range subject {
		if t.lang == French {
			forms |= lexicon.Base
		}
		switch {
		case t.is(attempt):
			forms |= lexicon.Base
		case t.verb.Is(forms) && t.verb.Action.Impact > lexicon.Reads:
			return subject[i:]
		case !t.is(determiner | indefinite | purpose | of):
			return nil
		}
	}
	return nil
}

// readIntact reads "your data stays untouched" as "read-only", if it is said of everything.
func readIntact(part []token) []token {
	last := len(part) - 1
	if last < 1 || !part[last].is(intact) || anyIs(part, not|ne|narrow|hedge|condition) {
		return part
	}
	i := last - 1
	for i > 0 && part[i].is(copula|modal|filler) {
		i--
	}
	universal := part[i].Key() == "data" || part[i].Object.Is(lexicon.Generic) && i > 0 && isAmong(part[i-1].Term, "all every toutes tous")
	for i > 0 && (part[i-1].is(determiner) && !part[i-1].is(relative) || isAmong(part[i-1].Term, "leave leaves leaving keep keeps")) {
		i--
	}
	if !universal || i > 0 && !part[i-1].is(relative|subject) {
		return part
	}
	part[last].roles = readOnly
	return slices.Concat(part[:i], []token{{roles: stop}}, part[last:])
}

// readUpkeep makes a verb of updating of the "keeps" in "keeps contacts up to date".
func readUpkeep(sentence []token) {
	for i, t := range sentence {
		ends := i+1 == len(sentence) || sentence[i+1].is(punctuation|and)
		if t.Text != "up to date" && t.Text != "a jour" || !ends {
			continue
		}
		for j := max(i-maxPhrase, 0); j < i-1; j++ {
			informed := slices.ContainsFunc(sentence[j+1:i], func(t token) bool { return t.is(someone|subject) && !t.is(pronoun) })
			if !informed && slices.Contains([]string{"keep", "keeps", "bring", "brings", "tenir", "tient", "maintenir", "maintient"}, sentence[j].Text) {
				sentence[j].verb = lexicon.Verb{Action: act("update"), Form: lexicon.Base | lexicon.Finite}
			}
		}
	}
}

// readSwitch joins a verb to the particle that follows its object: "turn them off".
func readSwitch(sentence []token) {
	for i, t := range sentence {
		if !isAmong(t.Term, "on off") || t.is(filler) || i+1 < len(sentence) && !sentence[i+1].is(punctuation|and|or) {
			continue
		}
		for j := max(i-maxPhrase, 0); j < i-1; j++ {
			if verb := sentence[j].Term; isAmong(verb, "turn turns switch switches") && !anyIs(sentence[j:i], punctuation|and|or) {
				phrase, _ := lexicon.First([]text.Word{{Text: "turn"}, t.Word})
				sentence[j].verb = lexicon.Verb{Action: phrase.Verb(English).Action, Form: lexicon.Base | lexicon.Finite}
				sentence[i].roles = filler
				if i+2 < len(sentence) && sentence[i+2].Text == "off" { // "on or off"
					sentence[i+1].roles, sentence[i+2].roles = filler, filler
				}
			}
		}
	}
}

func anyIs(tokens []token, roles role) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return t.is(roles) })
}
