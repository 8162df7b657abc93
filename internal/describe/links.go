package describe

import (
	"slices"

	"github.com/tamis-mcp/tamis/internal/lexicon"
)

// link handles the words that join or divide clauses.
func (p *parser) link(t token) bool {
	switch {
	case t.is(but):
		p.continueWith(promised)
		p.exception = true
	case t.is(except):
		p.except()
	case t.is(use) && p.slot != objectSlot && p.slot != complement && p.slot != closed && p.sendsAway(t):
	case t.is(elsewhere) && p.slot != opening && p.stance != denied && (p.hasVerb() || p.peek(1).is(punctuation)) && t.Text != "interface":
		p.redirect()
	case t.is(towards|preposition) && p.slot == closed && p.stance == promised && !p.hasFiniteVerb() && p.namesAnotherServer():
		p.redirect()
	case t.is(past) && (p.slot == opening || p.slot == verbSlot) && (t.Text != "used to" || p.peek(-1).is(subject)):
		p.begin(redirected)
	case t.Text == "used to" && p.peek(-2).is(subject) && p.peek(-1).is(means): // "this server used to"
		p.begin(redirected)
	case t.is(past) && t.Text == "used to":
		p.modal()
	case t.Text == "they" && p.leading: // "once placed they cannot…"
		p.begin(promised)
		return false
	case p.routes(t):
		p.begin(mentioned)
	case t.is(subject) && !t.is(determiner) && p.slot == closed && p.hasVerb() && !p.inComplement: // "the ones you no longer need"
		p.begin(mentioned)
	case (t.Text == "by" || t.Text == "par") && p.passive && p.peek(p.past(determiner|indefinite)).is(someone):
		p.redirect()
	case t.is(someone) && p.peek(p.past(filler)).is(modal), p.slot == opening && p.isAnotherServer(t):
		p.begin(redirected)
	case t.is(condition):
		p.subordinate()
	case t.is(relative) && (p.slot == complement || p.slot == objectSlot && !t.is(determiner)):
		p.subordinate()
	case t.is(relative) && p.slot == closed:
		if isServer := !p.hasFiniteVerb() && !p.peek(-1).IsPlural() && !p.inComplement; isServer || !p.hasVerb() && p.peek(1).is(modal) {
			p.begin(p.stance)
		} else {
			p.subordinate()
		}
	default:
		return false
	}
	return true
}

func (p *parser) except() {
	limited := p.stance == denied
	for _, c := range p.claims[max(p.sentence-1, len(p.claims)-maxLookahead, 0):] {
		limited = limited || c.readOnly && (p.current == nil || !p.current.writes())
	}
	leading := len(p.claims) == p.sentence && p.ahead(not|no|ne|readOnly|only, 0) > 0 // "apart from comments, read-only"
	limited = limited || leading
	adds := slices.Contains([]string{"besides", "apart from", "aside from", "other than", "a part", "en dehors"}, p.peek(0).Text)
	if adds && !limited && p.peek(-1).is(stop|bullet) {
		p.begin(mentioned) // "besides searching, it updates"
		p.leading = true
		return
	}
	wasReadOnly := limited && p.stance != denied
	if p.current != nil && p.stance == denied && len(p.current.nouns) > 0 && p.current.nouns[0].key != "" {
		p.current.partial = true
	}
	if limited {
		p.continueWith(promised)
	} else {
		p.continueWith(denied)
	}
	if wasReadOnly {
		p.carried = []verb{{action: act("write"), topic: true}}
	}
	p.exception, p.leading, p.slot = true, leading, verbSlot
}

func (p *parser) subordinate() {
	if p.invites && len(p.own()) == 0 && p.ahead(modal, comma) > 0 &&
		!slices.Contains([]string{"before", "avant", "after", "apres"}, p.peek(0).Text) {
		p.at += p.ahead(modal, comma) - 1 // "use it when you need to…"
		return
	}
	if p.peek(0).is(consequence) {
		p.begin(wary)
		return
	}
	if p.current != nil && p.stance == denied {
		p.current.partial = true
	}
	leading := len(p.claims) == p.sentence && !p.invites && p.peek(0).Text != "how" && p.peek(0).Text != "comment"
	p.begin(mentioned)
	p.leading = leading
}

// connect handles conjunctions, prepositions and the words that lead to a verb.
func (p *parser) connect(t token) bool {
	next := p.peek(p.past(filler | pronoun | of))
	isPronoun := t.is(pronoun) && next.verb.Is(lexicon.Base|lexicon.Finite) && !next.verb.Is(lexicon.Nominal) && next.Object == nil // "en créer"
	switch {
	case t.is(and | or):
		// The article returns to the verb's objects: "les tests en échec et les logs".
		p.inComplement = p.inComplement && (!p.peek(-2).is(preposition) || !p.peek(1).is(determiner) || !p.peek(2).IsPlural())
		p.slot = listSlot
	case t.is(modal) && (p.slot != objectSlot || t.Object == nil):
		p.modal()
	case t.is(purpose) && p.slot != objectSlot && leadsToVerb(t, next),
		t.is(purpose) && (p.slot == opening || p.slot == verbSlot):
		p.purpose()
	case t.is(towards|of) && (p.slot == objectSlot || p.slot == verbSlot || p.slot == opening):
	case t.is(towards|of) && p.slot == listSlot && !p.inComplement:
	case t.is(towards|preposition|of) && !isPronoun && (!t.is(of) || p.slot != listSlot):
		p.preposition(t)
	default:
		return false
	}
	return true
}

// leadsToVerb tells "to dispatch" and "for dispatching" from "for dispatch".
func leadsToVerb(t, next token) bool {
	return next.Object == nil && (next.verb.Is(lexicon.Gerund) || next.verb.Is(lexicon.Base) && t.Text != "for")
}

func (p *parser) modal() {
	afresh := p.slot == listSlot || p.peek(-1).is(filler|self) && p.peek(-2).is(coordinator)
	switch c := p.current; {
	case afresh && p.stance != redirected && !p.peek(-1).is(not|ne) && !p.leading:
		p.continueWith(promised)
	case c != nil && len(c.verbs) == 0 && !c.readOnly:
		p.subject = c.nouns
		if c.stance == promised || c.stance == denied && !p.peek(0).is(not) { // "no ticket can be deleted" hides no ticket
			c.stance = mentioned
		}
		p.current = nil
	}
	p.slot, p.inComplement, p.actionNoun = verbSlot, false, false
}

// purpose handles "to" before a verb. After "a tool" it leads to a promise;
// after "search contacts", to what the reader will then do by other means.
func (p *parser) purpose() {
	switch {
	case p.slot == opening && len(p.claims) == p.sentence && !p.invites && p.stance == promised && p.ahead(comma|colon, 0) > 0:
		if p.leadsElsewhere() {
			p.stance = redirected
		}
	case p.slot == closed && p.hasVerb() && !p.peek(-1).is(means) && !p.entersSystem(), p.slot == closed && p.actionNoun,
		p.slot == complement && p.hasFiniteVerb():
		if p.current != nil && p.stance == denied {
			p.current.partial = true
		}
		p.begin(mentioned)
	case p.slot == closed:
		p.current = nil
	}
	p.slot, p.inComplement = verbSlot, false
}

// entersSystem recognises "access the shop" and "connects to Jira".
func (p *parser) entersSystem() bool {
	c := p.current
	return c != nil && len(c.verbs) == 1 && c.verbs[0].enters && len(c.nouns) == 1 && !c.nouns[0].plural
}

func (p *parser) preposition(t token) {
	switch i := p.past(determiner | indefinite | filler); {
	case p.peek(i).is(readOnly):
	case p.leadsToService(t, p.peek(i), p.peek(i+1)):
		p.slot, p.inComplement = verbSlot, false
	default:
		p.slot, p.inComplement = complement, true
		p.inTopic = t.is(about) && (!p.hasVerb() || p.hasFiniteVerb())
	}
}

// leadsToService tells "with editing" and "by moving files", which offer an
// action, from "by creation date" and "about editing".
func (p *parser) leadsToService(preposition, next, after token) bool {
	nominal := next.verb.Is(lexicon.Nominal) && !next.IsPlural()
	gerund := next.verb.Is(lexicon.Gerund) && next.Object == nil && !after.Object.Is(lexicon.Facet)
	switch preposition.Text {
	case "with", "avec":
		return next.is(means) || nominal || gerund && after.is(structural)
	case "en":
		return nominal || gerund || next.is(only)
	case "by":
		return gerund && (!after.is(coordinator) || p.peek(3).verb.Is(lexicon.Gerund))
	case "including", "y compris":
		return gerund || nominal && p.current != nil && p.current.writes()
	}
	return preposition.is(purpose) && !p.hasVerb() && (next.is(means) || nominal)
}
