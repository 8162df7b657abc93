package describe

import (
	"slices"

	"github.com/tamis-mcp/tamis/internal/lexicon"
)

// polarity handles the words that negate or restrict what follows them.
func (p *parser) polarity(t token) bool {
	switch {
	case t.is(readOnly):
		p.readOnly(t)
	case t.is(only):
		p.restrict(t)
	case t.is(hedge):
		p.hedged = true
		for _, c := range p.own() {
			c.partial = true
		}
	case t.is(not) && p.dangles():
	case t.is(ne):
		p.ne()
	case t.is(not|no) && p.judgesBackwards(t):
		return false
	case t.is(no) && p.slot == objectSlot && p.current != nil: // "sends no e-mail"
		p.current.stance, p.stance = denied, denied
		if t.Text == "nothing" || t.Text == "rien" {
			p.anything(t)
		}
	case t.is(not) && p.negated && p.stance == denied: // the "pas" of "ne… pas", or "nor"
		if t.is(or) && p.slot != verbSlot {
			p.slot = listSlot
		}
	case t.is(without) && p.stance == denied && p.current != nil && p.slot != listSlot: // "never sends without asking"
		p.current.partial = true
		p.begin(mentioned)
	case t.is(not | no | without), t.is(off) && p.current == nil && p.peek(1).is(determiner) && p.peek(2).is(means): // "removed the ability to"
		p.negate(t)
	default:
		return false
	}
	return true
}

// dangles handles a negation with nothing after it, which bears on the last
// thing said: "deleting: not supported", "supprimer, non", "edits are not".
func (p *parser) dangles() bool {
	i := p.past(filler | modal | possible | copula | self)
	if next := p.peek(i); !next.is(stop|bullet|comma|closeBracket) || p.negated || p.stance == mentioned {
		return false
	}
	said := p.claims[max(p.sentence, len(p.claims)-maxLookahead):]
	for len(said) > 0 && said[len(said)-1].stance != promised && len(said[len(said)-1].verbs) == 0 {
		said = said[:len(said)-1]
	}
	if len(said) == 0 {
		return false
	}
	last := said[len(said)-1]
	if last.readOnly || !last.writes() && (len(last.verbs) > 0 || !p.peek(i-1).is(possible)) {
		return false
	}
	for _, c := range tail(said) {
		c.stance = denied
	}
	p.at += i - 1
	p.begin(promised)
	return true
}

// judgesBackwards reports whether a negation bears on the words before it, as
// in "deleting is not possible" and "suppression impossible".
func (p *parser) judgesBackwards(t token) bool {
	next := p.peek(p.past(filler | copula))
	return p.current != nil && p.slot != listSlot && (t.is(off) && !next.is(of|purpose) || next.is(possible) && p.named())
}

// named reports whether the current claim could be the subject of a sentence.
func (p *parser) named() bool {
	c := p.current
	return c != nil && (len(c.verbs) == 0 || c.verbs[0].form&(lexicon.Nominal|lexicon.Gerund) != 0 || !p.negated && !p.passive)
}

func (p *parser) negate(t token) {
	adjective := p.slot == objectSlot || p.slot == closed && p.hasVerb() || p.slot == complement
	next := p.peek(1)
	if adjective && next.verb.Is(lexicon.Participle) && !next.verb.Is(lexicon.Nominal|lexicon.Base) ||
		t.Text == "non" && next.verb.Action == nil && !next.is(possible|determiner) {
		return // "tickets not closed", "factures non payées"
	}
	outer, lacked := p.clause, p.peek(p.past(determiner|indefinite|filler))
	switch {
	case t.is(no) && p.slot == complement && lacked.Object != nil,
		t.is(without) && p.slot == closed && (lacked.verb.Action == nil || lacked.Object != nil) && !lacked.is(means|modal|no|pronoun):
		p.slot, p.inComplement = complement, true // "tickets without comments" denies nothing
		return
	case p.stance == mentioned && p.slot != listSlot, p.stance == redirected && p.slot != listSlot:
		return
	case t.is(without | no):
		p.begin(denied)
		p.subject = outer.subject
	case p.current != nil && len(p.current.verbs) == 0 && p.slot == closed: // "tickets cannot be…"
		p.modal()
		p.stance = denied
	case p.current == nil:
		p.stance = denied
	default:
		p.continueWith(denied)
	}
	p.negated, p.negator, p.slot = true, t.span(), verbSlot
	p.hedged = p.hedged || t.is(not|ne) && isOneRead(p.peek(-1))
	if t.Text == "t" { // the end of "can't"
		p.negator.Start = p.peek(-1).Start
	}
	if t.is(no) && p.peek(1).Text == "new" { // "no new tickets"
		p.carried = []verb{{action: act("create")}}
	}
	if t.Text == "nothing" || t.Text == "rien" {
		p.subject = []noun{{span: t.span()}}
	}
}

// ne starts a French negation, unless it is the "ne… que" that means only.
func (p *parser) ne() {
	if i := p.ahead(relative, not|no|comma|colon); i > 0 && p.peek(i).Text != "qui" {
		p.tokens[p.at+i].roles = only
		return
	}
	if p.predicateAhead() || p.negated && p.peek(-1).is(or) {
		return
	}
	p.negate(p.peek(0))
}

// predicateAhead reports whether "ne" belongs to "n'est pas possible" after a subject.
func (p *parser) predicateAhead() bool {
	return p.peek(1).is(copula) && (p.current != nil && p.slot != listSlot && p.hasVerb() ||
		p.peek(p.past(copula|not|filler)).is(possible|off))
}

func (p *parser) readOnly(t token) {
	negates := func(t token) bool { return t.is(not) || t.lang == French && t.Text == "plus" }
	if p.stance == denied && (negates(p.peek(-1)) || negates(p.peek(-2)) && !p.peek(-1).is(punctuation)) || p.stance == redirected {
		p.begin(mentioned)
		return
	}
	p.hedged = p.hedged || p.peek(-1).is(copula) && isOneRead(p.peek(-2))
	if c := p.current; c == nil || c.writes() || c.stance == denied || p.slot == listSlot && len(c.verbs) > 0 {
		subject, hedged := p.subject, p.hedged
		p.begin(promised)
		p.hedged = hedged
		p.open().nouns = subject
	}
	c := p.current
	c.readOnly, c.span, c.stance, c.partial = true, t.span(), promised, p.hedged
	if len(c.verbs) == 0 {
		c.verbs = []verb{{action: act("access"), span: t.span(), topic: true}}
	}
	c.nounsFirst = c.nounsFirst || len(p.claims) > 1 && (p.peek(-1).is(copula) || p.peek(-2).is(copula)) // "… The wiki is read-only"
	c.nouns = slices.DeleteFunc(slices.Clone(c.nouns), func(n noun) bool { return !n.plural && !c.nounsFirst })
	p.slot, p.inComplement = objectSlot, false
	if len(c.nouns) > 0 {
		p.slot = closed
	}
}

// isOneRead reports whether a subject is a tool or a way of reading. That it
// changes nothing says nothing of the rest of the server.
func isOneRead(subject token) bool {
	return subject.tool != nil || subject.verb.Action == act("search") || subject.verb.Action == act("list")
}

// restrict handles "only", which may bear on the verbs or the nouns, before or after it.
func (p *parser) restrict(t token) {
	c, next := p.current, p.peek(p.past(filler|determiner))
	ends := p.peek(1).is(punctuation | but | and | except)
	switch {
	case next.is(someone), p.slot == opening && p.limitsWho():
		p.begin(redirected)
	case c != nil && p.slot == objectSlot && next.verb.Is(lexicon.Base|lexicon.Nominal) && next.Object == nil: // "ne fait que lire"
		c.verbs, c.only, p.only, p.slot = nil, true, true, verbSlot
		c.cover(t.span())
	case c != nil && p.slot == objectSlot:
		c.only, c.onlyNouns = ends || c.verbs[0].form&lexicon.Nominal != 0, !ends && c.verbs[0].form&lexicon.Nominal == 0
		c.cover(t.span())
	case c != nil && p.slot == closed && ends && !p.inComplement:
		for _, earlier := range p.own() {
			earlier.only = len(earlier.verbs) > 0
		}
		c.onlyNouns = len(p.own()) == 1 && !c.nounsFirst
		c.cover(t.span())
	case ends && (p.slot == listSlot || p.slot == verbSlot): // "…, and nothing else"
		for _, earlier := range p.claims[max(p.sentence, len(p.claims)-maxLookahead):] {
			earlier.only = len(earlier.verbs) > 0
		}
	case p.slot == opening || p.slot == verbSlot || p.slot == listSlot:
		if p.stance == denied || p.stance == wary || p.slot == listSlot {
			p.begin(promised)
			p.exception = true
		}
		p.only, p.current = true, nil
		p.open().cover(t.span())
	}
}

// limitsWho tells "only accountants may void an invoice" from "only drafts may be
// deleted" and "only this server can delete them".
func (p *parser) limitsWho() bool {
	i := p.ahead(modal, punctuation|subject)
	return i > 1 && i <= maxPhrase && p.peek(i+1).verb.Is(lexicon.Base) && !p.peek(i+1).is(copula)
}

// predicate handles what is said of a subject: "is disabled", "are not
// available", "can be deleted".
func (p *parser) predicate(t token) bool {
	if (t.Text == "get" || t.Text == "gets") && p.peek(1).verb.Form == lexicon.Participle && p.peek(2).is(structural) {
		t.roles = copula // "nothing gets deleted"
		p.tokens[p.at] = t
	}
	if !t.is(copula) && !p.isVerdict(t) {
		return false
	}
	negative, i := false, 0
	for ; i < maxLookahead && p.peek(i).is(copula|not|ne|filler) && !p.peek(i).is(off); i++ {
		negative = negative || p.peek(i).is(not)
	}
	word, c := p.peek(i), p.current
	if negative && !p.hasFiniteVerb() {
		p.restate(mentioned) // whatever is denied of a subject, it is not on offer
	}
	actions := c != nil && len(c.verbs) > 0 && !c.readOnly
	switch {
	case actions && !negative && word.is(possible) && word.verb.Action == act("generate") || actions && !negative && word.Text == "done":
		p.redirect() // "deletion is done in the console"
	case actions && negative && word.is(punctuation):
		p.at += i - 1
		p.judge(true, p.peek(0))
	case word.is(off|possible) && (actions || p.namesDeeds() && p.peek(i+1).is(punctuation|self) || word.verb.Action == nil || word.is(possible) && word.verb.Action.Doubtful):
		p.at += i
		p.judge(word.is(off) != negative, word)
	case word.is(only|readOnly|hedge) || p.peek(i+1).is(readOnly):
		p.at += i - 1
		if negative {
			p.begin(denied)
		}
	case actions && c.verbs[0].form&(lexicon.Nominal|lexicon.Gerund) != 0 && !word.is(punctuation|relative|pronoun|determiner|condition):
		p.redirect() // "deletion is handled by the support team"
	case t.is(copula):
		if !actions {
			p.modal()
		}
		p.passive, p.slot = true, verbSlot
	default:
		return false
	}
	return true
}

// namesDeeds reports whether the subject is made by an action, so that "comments
// are disabled" speaks of commenting.
func (p *parser) namesDeeds() bool {
	c := p.current
	return c != nil && len(c.nouns) > 0 && !slices.ContainsFunc(c.nouns, func(n noun) bool { return !n.object.Is(lexicon.Made) })
}

// isVerdict reports whether t judges an action with no "is" before it:
// "deletion disabled", "Not supported: …".
func (p *parser) isVerdict(t token) bool {
	if t.is(not) {
		return true // polarity has left it to us
	}
	if !t.is(off|possible) || t.lang == French && t.verb.Is(lexicon.Finite) && p.peek(1).is(determiner) { // "retire des membres"
		return false
	}
	c, next := p.current, p.peek(1)
	if c == nil || p.slot == listSlot {
		return next.is(colon|purpose|of) || next.is(means) && p.peek(2).is(colon) || p.slot == verbSlot && next.is(punctuation)
	}
	named := len(c.verbs) > 0 && c.verbs[0].form&(lexicon.Nominal|lexicon.Gerund) != 0
	agrees := len(c.nouns) == 0 || c.writes() || t.verb.Action == nil && t.is(off) // not "liste des comptes désactivés"
	if n := len(c.nouns); n > 0 && t.lang == French && t.verb.Action != nil && len(c.verbs) == 1 {
		agrees = agrees && !c.nouns[n-1].indefinite && !t.IsPlural() // nor "suppression des pods bloqués"
	}
	return next.is(punctuation|but|self|and) && (named && agrees || c.writes() && len(c.nouns) == 0) ||
		len(c.verbs) == 0 && t.is(off) && (next.is(colon) || t.verb.Action == nil)
}

// judge applies a verdict to the subject before it or, failing one, to what follows.
func (p *parser) judge(refused bool, word token) {
	if p.current == nil || p.current.empty() || p.slot == listSlot {
		if refused && !p.dangles() {
			p.begin(denied)
			p.negated = true
		}
		p.slot = verbSlot
		return
	}
	for _, c := range tail(p.own()) {
		if refused {
			c.stance = denied
			c.cover(word.span())
		}
		for i := range c.verbs {
			c.verbs[i].topic = false
		}
	}
	judged := p.current
	if next := p.peek(1); next.is(without|condition|narrow|except) || next.is(towards) && !p.peek(2).is(self) && len(judged.nouns) > 0 {
		judged.partial = true
	}
	p.begin(wary)
	if p.peek(1).is(towards) && len(judged.nouns) == 0 { // "deletion is disabled for invoices"
		p.current, p.stance, p.slot = judged, judged.stance, objectSlot
	} else if !refused || p.peek(1).is(punctuation) {
		p.stance = promised
	}
}

// tail returns the claims that form the subject which ends here. In "search of
// tickets, creation and deletion disabled" it stops at the reads.
func tail(own []*claim) []*claim {
	i := len(own) - 1
	for i > max(len(own)-maxLookahead, 0) && own[i-1].writes() == own[i].writes() &&
		(len(own[i-1].verbs) > 0) == (len(own[i].verbs) > 0) && (!own[i].afterComma || i < len(own)-1) {
		i--
	}
	return own[max(i, 0):]
}
