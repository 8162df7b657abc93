package describe

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/lexicon"
)

// structural are the roles that end a noun phrase.
const structural = punctuation | and | or | of | towards | preposition | purpose | not | ne | no | without | but | except |
	only | readOnly | full | copula | condition | relative | determiner | pronoun

// phrase reads the verb or the noun phrase that starts at t.
func (p *parser) phrase(t token) {
	switch {
	case t.is(full):
		p.addVerb(verb{action: act("manage"), form: lexicon.Nominal, span: t.span()})
		for _, name := range []string{"create", "update", "delete"} {
			p.addVerb(verb{action: act(name), form: lexicon.Nominal, span: t.span(), implied: true})
		}
	case t.is(pronoun) && p.standsAlone(t):
		p.pronoun(t)
	case t.Text == "them" && p.slot == complement:
		p.ownByAntecedent()
	case t.is(narrow) && p.current != nil && (p.slot == closed || p.slot == complement):
		p.current.partial = true
	case t.is(determiner | indefinite | filler | pronoun | relative | of | self):
	case t.is(possible) && p.stance == denied && p.slot == closed: // "aucun remboursement possible"
	case t.is(narrow) && p.slot == verbSlot:
		p.open().partial = true
	case t.is(means) && p.readsThrough(t):
	case p.isVerb(t):
		p.verb(t)
	case p.deniesUnknownVerb(t):
		if p.peek(1).is(not) {
			p.at++
		}
		p.begin(wary)
	case strings.HasSuffix(t.Text, "ly") && t.Object == nil && t.lang == English:
	default:
		p.nounPhrase()
	}
}

// deniesUnknownVerb recognises "does not guarantee the prices", which does not hide them.
func (p *parser) deniesUnknownVerb(t token) bool {
	if p.stance != denied || p.slot != verbSlot || t.Object != nil || t.verb.Action != nil || t.roles != 0 {
		return false
	}
	return p.peek(-1).is(ne) && p.peek(1).is(not) || p.peek(-1).is(not) && t.lang == English && p.peek(1).is(determiner|indefinite)
}

// standsAlone tells the pronoun in "les supprimer" from the article in "les tickets".
func (p *parser) standsAlone(t token) bool {
	if t.lang == English {
		return p.slot == objectSlot && (!t.is(determiner) || p.peek(1).is(structural)) &&
			(t.Text != "them" || !p.peek(1).is(indefinite|determiner)) || t.Text == "they"
	}
	next := p.peek(1)
	return !t.is(determiner) || next.verb.Is(lexicon.Base) ||
		next.verb.Is(lexicon.Finite) && !next.verb.Is(lexicon.Nominal) && next.Object == nil
}

func (p *parser) pronoun(t token) {
	nouns := slices.Clone(p.last[:min(len(p.last), maxLookahead)])
	for i := range nouns {
		nouns[i].indefinite = p.peek(-1).is(indefinite)
		nouns[i].span, nouns[i].qualified = t.span(), false
	}
	if p.slot == objectSlot && p.current != nil && t.lang == English {
		p.current.nouns, p.slot = nouns, closed
		p.current.cover(t.span())
		return
	}
	if c := p.current; c != nil && len(c.nouns) > 0 && len(c.verbs) > 0 {
		p.current = nil
	}
	p.subject, p.slot, p.inComplement = nouns, verbSlot, false
}

// anything makes the current verbs apply to every object.
func (p *parser) anything(t token) {
	p.current.nouns, p.slot = []noun{{span: t.span()}}, closed
	p.current.cover(t.span())
}

// readsThrough passes over "tool" in "search tool" and "possibilité" in
// "possibilité de créer". "Access" with no verb before it is itself the verb.
func (p *parser) readsThrough(t token) bool {
	switch {
	case t.verb.Action == act("access") && p.slot != objectSlot && p.slot != complement:
		if next := p.peek(2); !next.verb.Is(lexicon.Nominal|lexicon.Base) || next.Object != nil {
			return false
		}
	case t.Object != nil && p.slot == objectSlot && !p.peek(1).is(towards|punctuation),
		t.Object != nil && p.slot == listSlot && p.hasVerb():
		return false
	case p.slot == objectSlot && p.light() && p.peek(1).is(purpose|of) && p.peek(2).verb.Is(lexicon.Base): // "gives the ability to"
		p.current.verbs = p.current.verbs[:len(p.current.verbs)-1]
	case p.slot == objectSlot || p.slot == complement:
		return true
	}
	if p.peek(1).is(of|purpose|towards) || p.peek(1).Text == "en" {
		p.at++
	}
	p.slot, p.inComplement = verbSlot, false
	return true
}

// isVerb decides whether a word that can name an action does so here.
func (p *parser) isVerb(t token) bool {
	v, next := t.verb, p.peek(1)
	switch {
	case v.Action == nil || p.slot == complement, p.peek(-1).Text == "only" && p.peek(-2).Text == "the":
		return false
	case v.Action == act("generate") && t.lang == English && next.is(pronoun) && !next.is(determiner) && !p.peek(2).is(structural):
		return false // "makes it easy", "leaves them untouched"
	case v.Form == lexicon.Gerund && p.slot == opening && next.is(coordinator) && isState(p.peek(2)):
		return false // "running and failed jobs"
	case p.slot == objectSlot:
		return p.light() && t.Object == nil &&
			(v.Is(lexicon.Nominal) || v.Ambiguity == lexicon.MostlyVerb && v.Action != act("open")) && !p.modifies()
	case p.passive && v.Is(lexicon.Participle) && (p.slot == verbSlot || p.slot == listSlot):
		return true
	case v.Form == lexicon.Participle && p.peek(-1).is(not) && p.stance == denied &&
		next.is(punctuation|and|or|self): // "mais non modifiables"
		if p.passive = true; p.subject == nil {
			p.subject = p.last
		}
		return true
	case v.Is(lexicon.Nominal) && (!v.Is(lexicon.Finite) || !next.is(determiner|indefinite) || next.is(of)):
		return p.isNominal(t)
	case !v.Is(lexicon.Base | lexicon.Finite | lexicon.Gerund):
		return false
	case p.slot == closed:
		return v.Is(lexicon.Finite|lexicon.Gerund) && !v.Is(lexicon.Participle) && !p.hasVerb() && !p.inComplement && t.Object == nil
	case p.peek(-1).is(determiner|indefinite) && !p.peek(-1).is(pronoun|of|self) && p.stance != denied &&
		(p.peek(-1).Text != "leur" || t.Object != nil):
		return false
	case p.slot == listSlot && t.lang == French && v.Is(lexicon.Finite) && t.Object == nil && next.is(determiner) && p.hasFiniteVerb():
		return true
	case p.slot == listSlot && (p.actionNoun || p.afterParticiple(v)):
		return false
	case t.Object == nil && (v.Ambiguity == lexicon.OnlyVerb || v.Form == lexicon.Gerund && next.is(structural)):
		return true
	}
	return p.isAmbiguousVerb(t)
}

func isState(t token) bool { return strings.HasSuffix(t.Text, "ed") || t.Text == "pending" }

// light reports whether the current verb only carries the next word: "make changes".
func (p *parser) light() bool {
	if p.current == nil || len(p.current.verbs) == 0 {
		return false
	}
	a := p.current.verbs[len(p.current.verbs)-1].action
	return a == act("generate") && !strings.HasPrefix(p.peek(-1).Text, "request") || a == act("run") || a == act("start") || p.current.readOnly && a == act("access") ||
		a == act("access") && (p.peek(0).verb.Action.Family() == act("write") || p.peek(0).is(means) && p.peek(0).verb.Action == nil)
}

// modifies reports whether the current word qualifies the next: "creation date".
func (p *parser) modifies() bool {
	next := p.peek(1)
	return next.lang == English && !next.is(structural|means|modal|filler|off|possible|elsewhere|self) && next.Text != "" &&
		(next.Object != nil || next.verb.Action == nil && !next.IsPlural())
}

func (p *parser) afterParticiple(v lexicon.Verb) bool {
	return v.Is(lexicon.Participle) && p.peek(-2).verb.Is(lexicon.Participle) &&
		p.peek(-2).Object == nil && (p.current == nil || len(p.current.nouns) > 0)
}

// isNominal decides whether "suppression" is offered or merely spoken of.
func (p *parser) isNominal(t token) bool {
	if p.modifies() && (t.Text != "destructive" || p.stance != denied) || p.slot == closed || p.inTopic || p.listsAspects() {
		return false
	}
	if bare := p.current != nil && len(p.current.verbs) > 0 &&
		len(p.current.nouns) == 0; t.Object != nil && (t.Plural || !bare && !p.peek(1).is(of|towards)) {
		return false // "les remboursements" are things
	}
	if p.slot != listSlot || p.current == nil || len(p.current.verbs) == 0 {
		return !p.actionNoun
	}
	last := p.current.verbs[len(p.current.verbs)-1]
	switch {
	case p.actionNoun:
		return false
	case len(p.current.nouns) == 0 && !p.inComplement, p.stance == denied && p.peek(-1).is(or) && last.form&lexicon.Nominal != 0:
		return true
	case p.peek(-1).Text == "leur" && last.form&lexicon.Nominal != 0: // but "leur affectation" is an aspect
		return isBasic(t.verb.Action) || t.verb.Action == act("change")
	case last.form&(lexicon.Nominal|lexicon.Gerund) == 0:
		return !p.peek(-1).is(determiner) && !strings.HasSuffix(t.Text, "s")
	}
	return p.peek(-1).is(of) == last.afterOf && (!p.peek(-1).is(determiner) || p.peek(-1).is(of|pronoun))
}

// listsAspects recognises "statut, priorité et affectation d'un ticket".
func (p *parser) listsAspects() bool {
	c := p.current
	return p.slot == listSlot && c != nil && len(c.verbs) == 0 && len(c.nouns) > 0 &&
		!slices.ContainsFunc(c.nouns, func(n noun) bool { return n.key != "" || n.facet == "" })
}

// isAmbiguousVerb decides for a word that is a noun or an adjective too.
func (p *parser) isAmbiguousVerb(t token) bool {
	v, next, c := t.verb, p.peek(1), p.current
	takesObject := next.is(determiner|indefinite|pronoun|no) && !next.is(of|relative) ||
		next.Text == "on" && t.lang == English && (!t.IsPlural() || p.peek(2).Text == "them" && p.peek(-3).verb.Is(lexicon.Finite))
	// A count noun would need an article: "read messages and reply in threads", "read them and comment".
	endsList := next.is(stop) && p.peek(-1).is(and) && (p.peek(-2).Plural || p.peek(-2).is(pronoun))
	takesObject = takesObject || (next.is(towards|preposition) || endsList) && v.Is(lexicon.Base) &&
		(t.Object.Is(lexicon.Made) || v.Action == act("publish")) && v.Action != act("email") && p.hasVerb() && !p.inComplement
	bare := c != nil && len(c.verbs) > 0 && len(c.nouns) == 0 && !p.inComplement
	switch {
	case t.lang == French:
		return v.Is(lexicon.Base) || !p.peek(-1).is(determiner|indefinite) &&
			(takesObject || p.peek(-1).is(ne) || next.Text == "des" && t.Object == nil || bare && t.Object == nil)
	case v.Action == act("open"):
		return takesObject || bare || !v.Is(lexicon.Base) || next.is(coordinator) && p.peek(2).verb.Is(lexicon.Base) || p.slot == verbSlot && !p.peek(-1).is(no)
	case p.slot == verbSlot && p.peek(-1).is(no|without):
		return t.Object == nil && !p.modifies() || v.Is(lexicon.Gerund)
	case p.slot == verbSlot && (v.Is(lexicon.Base) || p.peek(-1).Text == "never" && p.peek(-2).is(subject|stop)), takesObject, bare:
		return true
	case v.Is(lexicon.Finite) && p.slot == listSlot && c != nil && len(c.verbs) > 0 && c.verbs[0].form&lexicon.Finite == 0:
		return false // "view tickets and updates"
	case next.is(coordinator):
		after := p.peek(p.past(coordinator))
		return after.verb.Is(v.Form) && (after.Object == nil || t.Object == nil) && (!p.inComplement || t.Object == nil) && !t.Plural
	case next.is(structural | modal):
		return t.Object == nil && (!p.inComplement || v.Ambiguity == lexicon.MostlyVerb) || next.is(copula) && v.Is(lexicon.Gerund)
	case t.Text == "test": // "test failures"
		return false
	case v.Ambiguity == lexicon.MostlyNoun || t.Object != nil:
		return (p.pluralFollows() || v.Action == act("run") && next.Object.Is(lexicon.Code)) && (!p.inComplement || !p.peek(-1).is(or))
	}
	return !slices.Contains([]string{"history", "date", "log", "result", "frequency", "interval"}, next.Key()) || v.Action.Impact == lexicon.Reads
}

// pluralFollows tells "book meeting rooms" from "order history".
func (p *parser) pluralFollows() bool {
	for i := 1; i < maxPhrase && !p.peek(i).is(structural); i++ {
		if t := p.peek(i); t.IsPlural() {
			return !t.Object.Is(lexicon.Facet|lexicon.Generic) && !p.peek(i+1).is(copula) // "file uploads are off"
		}
	}
	return false
}

func (p *parser) verb(t token) {
	v := verb{action: t.verb.Action, form: t.verb.Form, span: t.span(), afterOf: p.peek(-1).is(of)}
	v.enters = t.is(means) || strings.HasPrefix(t.Text, "connect") || strings.HasPrefix(t.Text, "interact")
	next := p.peek(1)
	if isMail := func(t token) bool { return t.Key() == "email" || t.Key() == "message" }; strings.HasPrefix(t.Text, "answer") && (isMail(next) || next.Object != nil && isMail(p.peek(2))) {
		v.action = act("reply")
	}
	switch {
	case p.slot == objectSlot && p.current != nil:
		p.current.verbs = p.current.verbs[:len(p.current.verbs)-1]
		v.form = lexicon.Nominal
	case p.passive && t.verb.Is(lexicon.Participle):
		v.form = lexicon.Participle
		v.topic = p.stance != denied && !p.staysHere(false) && !allows(p.peek(-2)) && !allows(p.peek(-3)) && !strings.HasSuffix(strings.TrimSuffix(t.Text, "s"), "able") &&
			(p.current == nil || len(p.current.verbs) == 0 || p.current.verbs[0].topic || p.current.verbs[0].form != lexicon.Participle)
	case t.lang == English && t.verb.Ambiguity != lexicon.OnlyVerb && (next.is(copula|of|means|off) || p.peek(-1).is(no)):
		v.form = lexicon.Nominal
	case t.lang == English && (t.verb.Ambiguity == lexicon.MostlyNoun ||
		t.verb.Ambiguity == lexicon.MostlyVerb && p.inComplement && !next.IsPlural()):
		addressee := v.action.Family() == act("send") &&
			slices.Contains([]string{"contact", "customer", "user", "attendee", "employee", "lead"}, next.Key())
		v.shaky = p.slot != verbSlot && !addressee && !next.is(structural|indefinite) &&
			(p.current == nil || len(p.current.verbs) == 0 || len(p.current.nouns) > 0)
	}
	v.topic = v.topic || t.lang == French && t.verb.Is(lexicon.Nominal) &&
		(t.verb.Is(lexicon.Participle) || t.IsPlural() && p.current != nil) &&
		p.slot == listSlot && (p.current == nil || len(p.current.verbs) == 0) // "importées, mises à jour"
	v.topic = v.topic || v.action == act("manage") && v.form == lexicon.Nominal && !p.hasVerb()
	p.addVerb(v)
}

// allows tells "can be deleted", an offer, from "must be deleted".
func allows(t token) bool {
	return t.is(modal) && !slices.Contains([]string{"must", "should", "need", "needs", "doit", "doivent"}, t.Text)
}

// isThirdParty tells "sales reps add contacts" from "the assistant adds contacts".
func isThirdParty(subject []noun) bool {
	return slices.ContainsFunc(subject, func(n noun) bool {
		return n.plural || slices.Contains([]string{"job", "script", "pipeline", "workflow", "marketing", "user", "customer"}, n.key)
	})
}

func (p *parser) addVerb(v verb) {
	if c := p.current; c != nil {
		shares := len(c.nouns) == 0 && !p.inComplement ||
			c.nounsFirst && (v.form == lexicon.Participle || p.peek(1).is(punctuation|and|or|copula))
		turns := p.sawComma && len(c.verbs) > 0 && !c.writes() && v.action.Impact > lexicon.Reads && p.ahead(off|copula|not, but) > 0
		switch {
		case len(c.verbs) == 0 && p.slot == closed: // its nouns are the subject
			if p.stance == promised && v.form&lexicon.Finite != 0 && isThirdParty(c.nouns) {
				p.stance = mentioned
			}
			c.stance, p.current = mentioned, nil
		case !shares || turns || c.readOnly && (v.action.Impact > lexicon.Reads || p.slot == listSlot):
			p.current = nil
		}
	}
	c := p.open()
	if len(c.verbs) == 0 && len(c.nouns) == 0 && p.subject != nil &&
		(v.form == lexicon.Participle || p.peek(-1).is(pronoun) ||
			len(p.brackets) > 0 && p.ahead(closeBracket, of|determiner) > 0 && p.peek(1).is(coordinator|closeBracket)) {
		c.nouns, c.nounsFirst = p.subject, true
	}
	if c.stance == wary && v.action.Impact == lexicon.Reads {
		c.stance = promised
	}
	if len(c.verbs) < maxLookahead {
		c.verbs = append(c.verbs, v)
	}
	c.cover(v.span)
	p.slot, p.inComplement, p.inTopic, p.actionNoun, p.sawComma = objectSlot, false, false, false, false
	if c.nounsFirst {
		p.slot = closed
	}
}
