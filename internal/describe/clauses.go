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

// parser reads tokens from left to right and collects claims. This file keeps
// track of clauses and punctuation. Each word goes to the first handler that takes
// it: negation.go, links.go, and then phrases.go for the verbs and nouns.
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
	inTopic      bool // after "about", where actions are only subject matter
	passive      bool
	sawComma     bool
	negated      bool // by a word of its own, not by a heading
	only         bool
	exception    bool
	leading      bool // a purpose or condition that comes before the main clause
	negator      Span // the word that negates the next claim
	hedged       bool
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
		p.current = &claim{stance: p.stance, only: p.only, exception: p.exception, afterComma: p.sawComma, partial: p.hedged, span: p.negator}
		p.claims = append(p.claims, p.current)
		p.sawComma, p.negator = false, Span{}
	}
	return p.current
}

// own returns the claims of the current clause, or the latest of them.
func (p *parser) own() []*claim { return p.claims[max(p.first, len(p.claims)-maxLookahead):] }

func (p *parser) hasVerb() bool {
	return slices.ContainsFunc(p.own(), func(c *claim) bool { return len(c.verbs) > 0 && !c.verbs[0].topic })
}

// hasFiniteVerb is false of a clause that so far only names things and actions.
func (p *parser) hasFiniteVerb() bool {
	return slices.ContainsFunc(p.own(), func(c *claim) bool {
		return len(c.verbs) > 0 && !c.verbs[0].topic && c.verbs[0].form&(lexicon.Nominal|lexicon.Gerund) == 0 && len(c.nouns) > 0
	})
}

// begin starts a clause.
func (p *parser) begin(s stance) {
	inherited := p.heading.nouns
	for _, c := range p.own() {
		if len(c.nouns) == 0 && len(c.verbs) > 0 {
			c.nouns = inherited
		} else if len(c.verbs) > 0 && c.nouns[0].plural { // "Pages: add monitors, or run one" may mean either
			inherited = nil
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
	case c != nil && c.writes() && p.peek(1).is(use) && p.redirects(): // "Edits: see the admin server"
		p.restate(redirected)
		h.stance = redirected
	case p.peek(1).is(no|not|off) && p.peek(2).is(punctuation): // "Delete: no"
		p.restate(denied)
		p.at++
	case c == nil:
	case len(c.verbs) > 0 && len(c.nouns) == 0 && !c.readOnly:
		h.verbs = c.verbs
		if p.stance == denied && (c.verbs[0].action.Family() == act("write") || p.peek(1).verb.Action.Family() == act("read")) {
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
	case p.peek(1).is(subject) && (p.stance == denied || p.stance == redirected && p.hasVerb() && !p.redirects()) && !p.leading:
		p.continueWith(promised)
	case p.leading && p.exception && p.ahead(comma, not|no|ne|readOnly|only) > 0:
		p.slot, p.sawComma = listSlot, true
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
	case p.stance == denied && p.current != nil && p.current.writes() &&
		p.peek(1).verb.Action != nil && p.peek(1).verb.Action.Family() == act("read"):
		p.begin(wary)
	default:
		p.slot, p.sawComma = listSlot, true
	}
}
