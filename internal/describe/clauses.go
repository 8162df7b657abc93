package describe

import (
	"slices"

	"github.com/tamis-mcp/tamis/internal/lexicon"
)

// slot is what a sentence has room for next.
type slot uint8

const (
	opening    slot = iota // a subject or a verb
	verbSlot               // after "can", "to" or "not"
	objectSlot             // after a verb
	listSlot               // after "and": more of what came before, or a new verb
	complement             // after a preposition
	closed                 // after a noun phrase
)

// parser reads tokens from left to right and collects claims. This file follows
// clauses and their stance; phrases.go reads the verbs and nouns within them.
type parser struct {
	tokens []token
	at     int
	claims []*claim

	clause
	sentence int      // index of the sentence's first claim
	heading  heading  // what the last colon introduced
	list     heading  // what introduced the current bullet list
	brackets []clause // the clauses that open brackets interrupted
	last     []noun   // what a pronoun stands for
}

// clause is the state that starts afresh with each clause.
type clause struct {
	first   int    // index of its first claim
	current *claim // nil between claims
	stance  stance
	slot    slot
	subject []noun
	carried []verb // for a clause that leaves its verb out: "but not tickets"

	inComplement bool // a list that goes on here is not one of objects
	actionNoun   bool // the last noun phrase named an action: "date of creation"
	passive      bool
	sawComma     bool
	negated      bool // by a word of its own, not by a heading
	only         bool
	exception    bool
	leading      bool // a purpose or condition that comes before the main clause
	invites      bool // "use this when…"
}

// heading is what the words before a colon pass on to those after it.
type heading struct {
	stance          stance
	verbs           []verb
	nouns           []noun
	only, exception bool
}

func parse(tokens []token) []*claim {
	p := &parser{tokens: tokens}
	for ; p.at < len(tokens); p.at++ {
		switch t := p.peek(0); {
		case t.tool != nil:
			p.current = nil
			p.open().tool = t.tool
			p.current.cover(t.span())
			p.current, p.slot = nil, opening
		case t.is(punctuation):
			p.punctuate(t)
		case p.polarity(t), p.predicate(t), p.link(t), p.connect(t):
		default:
			p.phrase(t)
		}
	}
	return slices.DeleteFunc(p.claims, (*claim).empty)
}

// peek returns the token at an offset from the current one.
func (p *parser) peek(offset int) token {
	if i := p.at + offset; i >= 0 && i < len(p.tokens) {
		return p.tokens[i]
	}
	return token{roles: stop}
}

// maxLookahead keeps parsing linear; it is longer than a natural clause.
const maxLookahead = 24

// ahead returns the offset of the next token with one of the wanted roles, or 0
// if one with a limiting role comes first.
func (p *parser) ahead(wanted, limit role) int {
	for i := 1; i <= maxLookahead; i++ {
		switch t := p.peek(i); {
		case t.is(wanted):
			return i
		case t.is(limit | stop | bullet):
			return 0
		}
	}
	return 0
}

// past returns the offset of the next token that has none of the roles.
func (p *parser) past(roles role) int {
	i := 1
	for i < maxLookahead && p.peek(i).is(roles) {
		i++
	}
	return i
}

// open returns the current claim, starting one if need be.
func (p *parser) open() *claim {
	if p.current == nil {
		p.current = &claim{stance: p.stance, only: p.only, exception: p.exception, afterComma: p.sawComma}
		p.claims = append(p.claims, p.current)
		p.sawComma = false
	}
	return p.current
}

// own returns the claims of the current clause, or the latest of them.
func (p *parser) own() []*claim { return p.claims[max(p.first, len(p.claims)-maxLookahead):] }

func (p *parser) hasVerb() bool {
	return slices.ContainsFunc(p.own(), func(c *claim) bool { return len(c.verbs) > 0 && !c.verbs[0].topic })
}

// begin starts a clause.
func (p *parser) begin(s stance) {
	for _, c := range p.own() {
		if len(c.nouns) == 0 && len(c.verbs) > 0 {
			c.nouns = p.heading.nouns
		}
	}
	p.clause = clause{first: len(p.claims), stance: s}
}

// continueWith starts a clause that keeps the subject and may keep the verbs.
func (p *parser) continueWith(s stance) {
	before := p.clause
	p.begin(s)
	if c := before.current; c != nil && len(c.verbs) > 0 {
		p.carried = c.verbs
		if c.nounsFirst {
			p.subject, p.passive = c.nouns, before.passive
		}
	}
}

func (p *parser) punctuate(t token) {
	switch {
	case t.is(stop | bullet):
		p.endSentence(t)
	case t.is(colon):
		p.introduce()
	case t.is(dash) && p.stance == denied:
		p.begin(wary)
	case t.is(dash):
		p.begin(promised)
	case t.is(openBracket):
		p.openBracket()
	case t.is(closeBracket) && len(p.brackets) > 0:
		outer := p.brackets[len(p.brackets)-1]
		p.begin(promised)
		p.clause, p.brackets = outer, p.brackets[:len(p.brackets)-1]
	case t.is(comma):
		p.comma()
	}
}

func (p *parser) endSentence(t token) {
	if t.is(bullet) && p.peek(-1).is(colon) {
		p.list = p.heading
	}
	p.begin(promised)
	p.sentence, p.brackets, p.heading = len(p.claims), nil, heading{}
	numbered := p.peek(-2).is(bullet) && p.peek(-1).Text <= "99"
	switch {
	case t.is(bullet) || numbered:
		p.under(p.list)
	case !p.peek(1).is(bullet):
		p.list = heading{}
	}
}

// introduce handles a colon.
func (p *parser) introduce() {
	h := heading{stance: p.stance, only: p.only && !p.hasVerb(), exception: p.exception}
	switch c := p.current; {
	case p.leading && p.redirects():
		h.stance = redirected
	case p.peek(1).is(no|not|off) && p.peek(2).is(punctuation): // "Delete: no"
		p.restate(denied)
		p.at++
	case c == nil:
	case len(c.verbs) > 0 && len(c.nouns) == 0 && !c.readOnly:
		h.verbs = c.verbs
		if p.stance == denied && c.verbs[0].action.Family() == act("write") {
			h = heading{stance: wary}
		}
	case p.stance == denied && !c.readOnly:
		h.stance = wary
	case !slices.ContainsFunc(c.nouns, func(n noun) bool { return !n.plural }):
		h.nouns = c.nouns
	}
	if h.stance == mentioned {
		h.stance = promised
	}
	p.begin(promised)
	p.under(h)
}

func (p *parser) under(h heading) {
	p.heading, p.stance, p.carried, p.only, p.exception = h, h.stance, h.verbs, h.only, h.exception
}

// openBracket starts an aside. It may list actions, but its nouns are examples.
func (p *parser) openBracket() {
	outer := p.clause
	p.brackets = append(p.brackets, outer)
	p.clause = clause{first: len(p.claims), stance: outer.stance, actionNoun: outer.actionNoun}
	if c := outer.current; c != nil {
		if len(c.verbs) > 0 {
			p.carried, p.inComplement = c.verbs, true
		}
		if !slices.ContainsFunc(c.nouns, func(n noun) bool { return !n.plural }) {
			p.subject = c.nouns
		}
		if outer.stance == denied && p.peek(1).is(only|readOnly) {
			p.stance = promised
		}
	}
}

func (p *parser) comma() {
	switch {
	case p.leading:
		if p.redirects() {
			p.restate(redirected)
			p.begin(redirected)
		} else {
			p.begin(promised)
		}
	case p.stance == denied && p.current != nil && len(p.current.nouns) > 0 && p.ahead(and|or, only|modal|but|readOnly) == 0,
		p.stance == denied && p.ahead(only, comma|and|or) > 0:
		p.continueWith(wary)
	case p.stance == denied && p.current != nil && p.current.writes() && p.peek(1).verb.Action != nil && p.peek(1).verb.Action.Family() == act("read"):
		p.begin(wary)
	default:
		p.slot, p.sawComma = listSlot, true
	}
}

// redirects reports whether the words ahead send the reader to something else.
func (p *parser) redirects() bool {
	if p.ahead(elsewhere, 0) > 0 {
		return true
	}
	i := p.past(filler | modal)
	return p.peek(i).is(use) && !p.pointsHere(i+1)
}

// pointsHere reports whether the token at an offset stands for this server.
func (p *parser) pointsHere(offset int) bool {
	t, next := p.peek(offset), p.peek(offset+1)
	article := t.is(determiner) && t.is(pronoun) && !next.is(purpose|condition|only|punctuation) // "le support"
	return t.tool != nil || t.is(purpose|condition|only|filler|punctuation) || t.is(self) && !article
}

// restate changes the stance of the clause so far.
func (p *parser) restate(s stance) {
	for _, c := range p.own() {
		c.stance = s
	}
}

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
	case t.is(someone) && p.peek(p.past(filler)).is(modal):
		p.begin(redirected)
	case t.is(condition):
		p.subordinate()
	case t.is(relative) && p.slot == closed:
		if p.peek(1).is(modal) && p.stance != denied && !p.hasVerb() || !p.hasVerb() && p.peek(-1).is(means) {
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
	p.exception, p.slot = true, verbSlot
}

// sendsAway handles "use it to…", which introduces promises, and "use the admin
// server to…", which does not.
func (p *parser) sendsAway(t token) bool {
	plainVerb := t.Text != "use" && t.lang == English || t.Text == "voir" || t.Text == "passer" || t.Text == "demander"
	switch {
	case !plainVerb && p.pointsHere(1):
		if p.peek(1).is(self) {
			p.at++
		}
		p.invites, p.slot = true, opening
	case plainVerb && !p.leadsAway():
		return false
	default:
		p.begin(redirected)
	}
	return true
}

// leadsAway tells "ask an admin to delete" from "see tickets" and "contact search".
func (p *parser) leadsAway() bool {
	i := p.past(determiner | indefinite | towards)
	return p.peek(i).is(someone) || p.peek(i).Text == "support" || p.peek(i+1).is(means) && p.peek(i+2).is(purpose)
}

// redirect withdraws the last promise, which turns out to be kept elsewhere.
func (p *parser) redirect() {
	for _, c := range p.tail() {
		if c.stance != denied {
			c.stance = redirected
		}
	}
	p.begin(redirected)
}

func (p *parser) subordinate() {
	if p.invites && len(p.own()) == 0 && p.ahead(modal, comma) > 0 && !slices.Contains([]string{"before", "avant", "after", "apres"}, p.peek(0).Text) {
		p.at += p.ahead(modal, comma) - 1 // "use it when you need to…"
		return
	}
	if p.current != nil && p.stance == denied && !slices.Contains([]string{"so", "because", "since", "donc", "car"}, p.peek(0).Text) {
		p.current.partial = true
	}
	leading := len(p.claims) == p.sentence && !p.invites
	p.begin(mentioned)
	p.leading = leading
}

// connect handles conjunctions, prepositions and the words that lead to a verb.
func (p *parser) connect(t token) bool {
	next := p.peek(p.past(filler | pronoun | of))
	switch {
	case t.is(and | or):
		p.slot = listSlot
	case t.is(modal) && (p.slot != objectSlot || t.Object == nil):
		p.modal()
	case t.is(purpose) && p.slot != objectSlot && next.verb.Is(lexicon.Base|lexicon.Gerund) && next.Object == nil,
		t.is(purpose) && (p.slot == opening || p.slot == verbSlot):
		p.purpose()
	case t.is(towards|of) && (p.slot == objectSlot || p.slot == verbSlot || p.slot == opening):
	case t.is(towards|of) && p.slot == listSlot && !p.inComplement:
	case t.is(towards|preposition|of) && !(t.is(pronoun) && next.verb.Is(lexicon.Base)) && !(t.is(of) && p.slot == listSlot):
		p.preposition(t)
	default:
		return false
	}
	return true
}

func (p *parser) modal() {
	afresh := p.slot == listSlot || p.peek(-1).is(filler|self) && p.peek(-2).is(coordinator)
	switch c := p.current; {
	case afresh && p.stance != redirected && !p.peek(-1).is(not|ne) && !p.leading:
		p.continueWith(promised)
	case c != nil && len(c.verbs) == 0 && !c.readOnly:
		p.subject = c.nouns
		if c.stance == promised {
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
		p.leading = p.leadsOn()
	case p.slot == closed && p.hasVerb() && !p.peek(-1).is(means), p.slot == closed && p.actionNoun:
		if p.current != nil && p.stance == denied {
			p.current.partial = true
		}
		p.begin(mentioned)
	case p.slot == closed:
		p.current = nil
	}
	p.slot, p.inComplement = verbSlot, false
}

// leadsOn reports whether "To create, edit or delete a contact, …" is followed
// by a redirection, and if so marks what lies between as part of it.
func (p *parser) leadsOn() bool {
	start := p.at
	defer func() { p.at = start }()
	for i := p.ahead(comma|colon, 0); i > 0 && p.at-start < maxLookahead; i = p.ahead(comma|colon, 0) {
		if p.at += i; p.redirects() {
			p.stance = redirected
			return false
		}
	}
	return false
}

func (p *parser) preposition(t token) {
	next := p.peek(p.past(determiner | indefinite | filler))
	offers := t.Text == "with" || t.Text == "avec" || t.is(purpose) && !p.hasVerb()
	switch {
	case next.is(readOnly):
	case offers && (next.is(means) || next.verb.Is(lexicon.Nominal) && !next.IsPlural()), t.Text == "en" && next.verb.Is(lexicon.Nominal):
		p.slot, p.inComplement = verbSlot, false
	default:
		p.slot, p.inComplement = complement, true
	}
}
