package describe

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/lexicon"
)

// nounPhrase reads a noun phrase and gives it its place: object, subject,
// complement, or the object of a noun for an action ("ticket creation").
func (p *parser) nounPhrase() {
	before := p.peek(-1)
	partitive := before.Text == "des" && p.peek(-2).verb.Is(lexicon.Base) // "ouvrir des tickets"
	words := p.nounWords()
	last := words[len(words)-1]
	if p.offersAction(words) {
		p.compound(words)
		return
	}
	n := nounOf(words)
	if p.peek(1).Text == "ones" && len(p.last) > 0 { // "the noisy ones"
		n = noun{key: p.last[0].key, object: p.last[0].object, span: n.span, plural: true, qualified: true}
	}
	n.indefinite, n.plural = before.is(indefinite) || partitive, n.plural || before.Text == "les"
	actionNoun := slices.ContainsFunc(words, func(t token) bool {
		return t.Object == nil && t.verb.Is(lexicon.Nominal|lexicon.Gerund) && t.verb.Action.Impact > lexicon.Reads
	})
	switch c := p.current; {
	case p.inComplement || p.slot == closed:
		p.qualify(n, words)
		if !p.inComplement && n.object != nil {
			p.last = []noun{n}
		}
	case c != nil && len(c.nouns) > 0 && len(c.verbs) > 0 && last.lang == French &&
		before.is(coordinator) && !words[0].IsPlural() && len(words) > 1,
		c != nil && len(c.nouns) > 0 && c.writes() && before.is(comma) && words[0].Object == nil && len(words) > 1 && p.ahead(and|or, 0) == 0:
		// "… et dépôt de fichiers" and "…, unstage files" are other services, not other objects.
		p.current = nil
		p.open().stance = mentioned
	case c != nil && c.nounsFirst, c != nil && len(c.verbs) > 0 && p.slot == listSlot && p.startsClause():
		p.begin(promised)
		fallthrough
	default:
		p.addNoun(n)
	}
	p.slot, p.actionNoun = closed, actionNoun || last.verb.Is(lexicon.Gerund) && last.Object == nil
}

// startsClause reports whether the noun phrase just read is the subject of a new clause.
func (p *parser) startsClause() bool {
	next := p.peek(p.past(filler))
	return next.is(modal|copula|ne|not) && !next.is(or) && p.current.verbs[0].form&(lexicon.Nominal|lexicon.Gerund) == 0
}

// nounWords takes the words of a noun phrase, and of the phrases that "of" ties to it.
func (p *parser) nounWords() []token {
	start := p.at
	for p.at-start < maxLookahead {
		next := p.peek(1)
		if next.is(of) {
			i := p.past(of | determiner | indefinite)
			if t := p.peek(i); t.is(structural) || t.tool != nil ||
				t.lang == French && t.verb.Is(lexicon.Base) || p.leadsToAction(start, t) {
				break
			}
			p.at += i
			continue
		}
		if p.adjectives(start) {
			p.at += 2
			continue
		}
		if next.is(structural|indefinite) || next.tool != nil || p.endsPhrase(next) {
			break
		}
		p.at++
	}
	return p.tokens[start : p.at+1]
}

// leadsToAction tells "API de création" from "date de création".
func (p *parser) leadsToAction(start int, t token) bool {
	return p.tokens[start].is(means) && t.verb.Is(lexicon.Nominal)
}

// adjectives reports whether "and" joins two adjectives here: "open and closed tickets".
func (p *parser) adjectives(start int) bool {
	isAdjective := func(t token) bool {
		return t.Object == nil && (t.verb.Is(lexicon.Participle) || t.verb.Action == act("open"))
	}
	return p.peek(1).is(coordinator) && isAdjective(p.peek(0)) && isAdjective(p.peek(2)) && (p.peek(0).lang == French) == (p.at > start)
}

func (p *parser) endsPhrase(next token) bool {
	switch {
	case next.is(modal) && !next.is(means), next.is(elsewhere | self), next.is(narrow) && p.peek(0).IsPlural():
		return true
	case next.is(off | possible):
		return p.peek(2).is(punctuation|but|self|and|towards) && (next.verb.Action == nil || p.current == nil || p.current.writes())
	case next.verb.Action == nil || next.Object != nil:
		return false
	}
	// The verb after a subject: "the bot creates tickets", "CRM permettant…".
	finite := next.verb.Is(lexicon.Finite|lexicon.Gerund) && !next.verb.Is(lexicon.Participle|lexicon.Nominal)
	return finite && p.slot != objectSlot && !p.inComplement && !p.hasVerb() && !p.peek(2).is(punctuation|and|or|copula)
}

// offersAction reports whether an English phrase ends in the name of an action.
func (p *parser) offersAction(words []token) bool {
	last := words[len(words)-1]
	if last.is(means) && len(words) > 2 {
		last = words[len(words)-2]
	}
	isAction := last.Object == nil && last.verb.Action != nil &&
		(last.verb.Is(lexicon.Nominal|lexicon.Gerund) ||
			last.verb.Is(lexicon.Base|lexicon.Finite) && last.verb.Ambiguity == lexicon.MostlyVerb &&
				last.verb.Action != act("list") && last.verb.Action != act("archive"))
	c := p.current
	isObject := c != nil && len(c.verbs) > 0 && !c.nounsFirst && !c.readOnly &&
		c.verbs[0].form&lexicon.Nominal == 0 && (p.slot != objectSlot || !p.light())
	return last.lang == English && len(words) > 1 && isAction && !isObject && !p.inComplement &&
		!anyIs(words, of)
}

func (p *parser) compound(words []token) {
	if words[len(words)-1].is(means) {
		words = words[:len(words)-1]
	}
	action, n := words[len(words)-1], nounOf(words[:len(words)-1])
	v := verb{action: action.verb.Action, form: lexicon.Nominal, span: action.span()}
	v.topic = action.IsPlural() && !p.hasVerb() && p.slot != verbSlot || v.action == act("manage") && words[0].Text != "full"
	n.plural = true
	if c := p.current; c != nil && c.readOnly && v.action.Impact == lexicon.Reads {
		c.verbs, c.nouns, c.nounsFirst = []verb{v}, append(c.nouns, n), true
	} else {
		if c != nil && len(c.verbs) > 0 || p.sawComma {
			p.current = nil
		}
		c = p.open()
		c.verbs, c.nouns, c.nounsFirst = []verb{v}, append(c.nouns, n), true
		c.cover(Span{n.span.Start, v.span.End})
	}
	p.last, p.slot, p.actionNoun = p.current.nouns, closed, false
}

func (p *parser) addNoun(n noun) {
	c := p.open()
	if len(c.verbs) == 0 && len(c.nouns) == 0 {
		if !p.peek(p.past(filler)).is(copula | modal | ne) {
			c.verbs = p.carried
		}
		c.onlyNouns, c.only = c.only && len(c.verbs) == 0, c.only && len(c.verbs) > 0
	}
	if c.stance == wary && len(c.verbs) == 0 {
		c.stance = mentioned
	}
	c.nouns = append(c.nouns, n)
	if !c.readOnly {
		c.cover(n.span)
	}
	if len(c.verbs) > 0 || n.plural || p.last == nil {
		p.last = c.nouns
	}
}

// qualify records a complement, such as the "to a group" of "add users to a group".
func (p *parser) qualify(n noun, words []token) {
	c := p.current
	if c == nil {
		return
	}
	c.partial = c.partial || anyIs(words, narrow)
	if len(c.verbs) == 0 && len(c.nouns) > 0 && slices.ContainsFunc(words, isNumber) { // "files over 10 MB"
		c.nouns[len(c.nouns)-1].qualified = true
	}
	if len(c.nouns) > 0 && !c.nounsFirst {
		c.nouns[len(c.nouns)-1].addOwner(n)
	}
}

func (n *noun) addOwner(owner noun) {
	if len(n.owners) < maxPhrase && owner.key != "" {
		n.owners = append(slices.Clip(n.owners), owner.key)
	}
}

// ownByAntecedent reads "add labels to them", where "them" is the object of the claim before.
func (p *parser) ownByAntecedent() {
	c, i := p.current, slices.Index(p.claims, p.current)
	if i < 1 || len(c.nouns) == 0 || c.nounsFirst {
		return
	}
	for _, owner := range p.claims[i-1].nouns {
		c.nouns[len(c.nouns)-1].addOwner(owner)
	}
}

// nounOf finds the head of a noun phrase. Aspects give way to what they are
// aspects of, so "the status of a ticket" and "ticket status" are both a ticket.
func nounOf(words []token) noun {
	n := noun{span: Span{words[0].Start, words[len(words)-1].End}}
	var general *token
	for _, t := range byRank(words) {
		switch {
		case t.is(narrow), isNumber(t):
			n.qualified = true
		case t.is(structural|indefinite|filler|someone) && t.Object == nil, t.is(means) && (t.Object == nil || len(words) > 1):
		case t.Object == nil && (t.verb.Is(lexicon.Participle) || t.verb.Action == act("open")):
			n.qualified = true
		case t.Object == nil && t.verb.Action.Family() == act("update") && t.IsPlural(): // "push changes"
		case n.key != "" && t.Object != nil:
			n.owners = append(n.owners, t.Key())
		case n.key != "":
			n.owners, n.qualified = append(n.owners, t.Key()), n.qualified || !t.proper
		case t.Object.Is(lexicon.Facet) || t.verb.Action == act("list"):
			if t.Object != nil && n.facet == "" {
				n.facet = t.Key()
			}
			n.plural = n.plural || t.IsPlural()
		case t.Object.Is(lexicon.Generic):
			general, n.plural = &t, true
		default:
			n.key, n.object, n.plural = t.Key(), t.Object, n.plural || t.IsPlural()
		}
	}
	if general != nil && (n.key == "" || n.object == nil) && general.Key() != "data" {
		n.key, n.object = general.Key(), general.Object
	}
	return n
}

func isNumber(t token) bool { return t.Text <= "9999" }

// byRank orders the words of a phrase from its head outwards: French puts the
// head first, English last, and both put "of…" after it.
func byRank(words []token) []token {
	ranked := slices.Clone(words)
	if words[0].lang == French {
		if i := slices.IndexFunc(ranked, func(t token) bool { return t.Object != nil || t.is(of) }); i == 1 && !ranked[1].is(of) {
			ranked[0], ranked[1] = ranked[1], ranked[0] // "derniers tickets"
		}
		return ranked
	}
	for start := 0; start < len(ranked); {
		end := start + 1
		for end < len(ranked) && !ranked[end].is(of) {
			end++
		}
		group := ranked[start:end]
		// What follows a plural is not its head: "tickets assigned", "files larger".
		if i := slices.IndexFunc(group, func(t token) bool { return t.Object != nil && t.Plural }); i >= 0 &&
			i+1 < len(group) && group[i+1].Object == nil && !group[i+1].proper && !strings.HasSuffix(group[i+1].Text, "s") {
			group = group[:i+1]
		}
		slices.Reverse(group)
		start = end
	}
	return ranked
}
