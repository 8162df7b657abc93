package effect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// maxSummary bounds how much of a description is read. Authors say what a tool
// does first; examples and advice about other tools follow.
const maxSummary = 400

// maxPreamble is how many words may precede the verb, as in "Use this tool to list".
const maxPreamble = 6

// summary is what the start of a description says that the tool does.
type summary struct {
	first []lexicon.Term // the first sentence
	verbs []verb
	aside string // a word that hints at a write, too faintly to be among the verbs
}

func (s summary) reads() bool { return worstOf(s.verbs).impact() == lexicon.Reads }

func (s summary) writes() bool { return worstOf(s.verbs).writes() }

// changes is writes, without the doubtful verbs.
func (s summary) changes() bool { return s.writes() && !worstOf(s.verbs).Action.Doubtful }

func (s summary) mentions(phrases ...string) bool {
	sentence := " "
	for _, term := range s.first {
		sentence += term.Text + " "
	}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(sentence, " "+phrase+" ") })
}

func (e *evidence) summary() summary {
	if e.read == nil {
		e.read = new(e.summarise())
	}
	return *e.read
}

func (e *evidence) summarise() summary {
	source := strings.TrimSpace(text.Prefix(cmp.Or(e.tool.Description, e.tool.Title), maxSummary))
	terms := lexicon.Terms(text.Words(source))
	s := summary{first: terms}
	negated, inFirst := false, true
	var clause []string // its words so far
	for i, term := range terms {
		gap, previous := "", ""
		if i > 0 {
			gap, previous = source[terms[i-1].End:term.Start], terms[i-1].Text
		}
		starts := strings.Contains(gap, ". ") || strings.Contains(gap, "\n")
		if starts && inFirst {
			s.first, inFirst = terms[:i], false
		}
		turns := slices.Contains([]string{"but", "since", "because", "mais", "car"}, previous)
		negated = negated && !starts && !turns || slices.Contains([]string{"not", "never", "cannot", "t", "without", "ne", "n", "sans"}, previous)
		v := verb{term.Verb(lexicon.English), term.Text, i}
		if starts || strings.ContainsAny(gap, ",;") {
			clause = clause[:0]
		}
		skip := negated || gap == "_" || strings.HasPrefix(source[term.End:], "_")
		if !skip && s.aside == "" && hintsAtWrite(v, clause, terms) {
			s.aside = v.word
		}
		if clause = append(clause, term.Text); skip || v.Action == nil {
			continue
		}
		linked := isConjunction(previous) || strings.ContainsAny(gap, ",;/:")
		switch {
		case inFirst && len(s.verbs) == 0 && leads(v, previous, gap) && (i == 0 || !e.name.reads() || !v.writes() || !v.Is(lexicon.Gerund)),
			inFirst && linked && len(s.verbs) > 0 && continues(v, s.verbs[len(s.verbs)-1], terms),
			(starts || linked || slices.Contains([]string{"also", "it", "this", "will", "automatically"}, previous)) &&
				isSideEffect(v, previous, terms):
			s.verbs = append(s.verbs, v)
		}
	}
	return s
}

// leads reports whether v is the verb that a description opens with.
func leads(v verb, previous, gap string) bool {
	switch {
	case v.at == 0:
		return v.word != "call" && v.Is(lexicon.Base|lexicon.Finite) || v.Is(lexicon.Nominal) && v.Action.Impact == lexicon.Reads
	case v.at > maxPreamble || !v.Is(lexicon.Base|lexicon.Finite|lexicon.Gerund):
		return false
	}
	return strings.ContainsAny(gap, ":])") || strings.HasSuffix(previous, "ly") ||
		slices.Contains([]string{"to", "for", "tool", "command", "that", "de", "d", "pour", "outil"}, previous)
}

// continues reports whether v is one more verb in the list that last is in.
func continues(v, last verb, terms []lexicon.Term) bool {
	if v.Form&last.Form == 0 || v.writes() && v.Action.Doubtful {
		return false
	}
	adjacent := v.at-last.at <= 2
	return v.Ambiguity == lexicon.OnlyVerb && (adjacent || last.writes() || isConjunction(terms[v.at-1].Text)) ||
		v.Ambiguity == lexicon.MostlyVerb && adjacent || takesObject(v, terms)
}

// isSideEffect finds the write in "Returns the user, and creates it if need be".
func isSideEffect(v verb, previous string, terms []lexicon.Term) bool {
	return v.writes() && !v.Action.Doubtful && (v.Is(lexicon.Finite) || previous == "will") && takesObject(v, terms)
}

func takesObject(v verb, terms []lexicon.Term) bool {
	determiners := []string{"a", "an", "the", "it", "them", "one", "all", "each", "its", "their", "le", "la", "les", "l", "un", "une"}
	return v.at+1 < len(terms) && slices.Contains(determiners, terms[v.at+1].Text)
}
