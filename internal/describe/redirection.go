package describe

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/lexicon"
)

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

// namesAnotherServer reports whether a preposition leads to "the billing server"
// or "le serveur de facturation".
func (p *parser) namesAnotherServer() bool {
	i := p.past(determiner | indefinite)
	if p.peek(i-1).is(self) && !p.peek(i-1).is(pronoun) {
		return false
	}
	return p.peek(i+1).Text == "server" && !p.peek(i).is(structural|empty) || p.peek(i).Text == "serveur" && !p.peek(i+1).is(punctuation|empty)
}

// isAnotherServer recognises "the other one" and "un autre serveur".
func (p *parser) isAnotherServer(t token) bool {
	return slices.Contains([]string{"other", "another", "autre"}, t.Text) && slices.Contains([]string{"one", "server", "serveur"}, p.peek(1).Text) ||
		t.Text == "un autre serveur"
}

// restate changes the stance of the clause so far.
func (p *parser) restate(s stance) {
	for _, c := range p.own() {
		c.stance = s
	}
}

// routes recognises "send billing questions here", which tells the model where
// to turn and offers to send nothing.
func (p *parser) routes(t token) bool {
	if t.verb.Action != act("send") || p.slot != opening && p.slot != listSlot || p.stance != promised {
		return false
	}
	for i := 1; i <= maxLookahead && !p.peek(i).is(stop|bullet); i++ {
		word := p.peek(i)
		if i <= 3 && (word.Object.Is(lexicon.Made) && word.Key() != "refund" || word.Key() == "message") {
			return false
		}
		if slices.Contains([]string{"here", "ici", "server", "serveur", "question"}, word.Key()) {
			return true
		}
	}
	return false
}

// sendsAway handles "use it to…", which introduces promises, and "use the admin
// server to…", which does not.
func (p *parser) sendsAway(t token) bool {
	plainVerb := t.Text != "use" && t.lang == English || t.Text == "voir" || t.Text == "passer" || t.Text == "demander"
	switch {
	case !plainVerb && p.pointsHere(1), t.Text == "call" && p.peek(1).is(self):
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
	if !p.peek(0).is(preposition|towards) && p.staysHere(true) {
		p.begin(mentioned)
		return
	}
	for _, c := range tail(p.own()) {
		if c.stance != denied {
			c.stance = redirected
		}
	}
	p.begin(redirected)
}

// leadsElsewhere reports whether "To create, edit or delete a contact" goes on
// to an instruction that is not to use this server.
func (p *parser) leadsElsewhere() bool {
	start := p.at
	defer func() { p.at = start }()
	for i := p.ahead(comma|colon, 0); i > 0 && p.at-start < maxLookahead; i = p.ahead(comma|colon, 0) {
		p.at += i
		next := p.peek(p.past(filler))
		endsList := p.peek(0).is(comma) && p.peek(-1).Object != nil && p.ahead(and|or|comma, 0) == 0
		if p.redirects() || endsList && !next.is(use) && (next.lang == English || !strings.HasSuffix(next.Text, "r")) {
			return true
		}
	}
	return false
}

// staysHere reports whether the clause ends in "through this server" or, if
// anyhow, in "here": "tickets are created here" may only say where they are kept.
func (p *parser) staysHere(anyhow bool) bool {
	end := p.ahead(punctuation|but, not|ne|condition)
	return end > 0 && (anyhow && isAmong(p.peek(end-1).Term, "here ici") ||
		isAmong(p.peek(end-3).Term, "through via using par depuis") && p.peek(end-2).is(subject) && p.peek(end-1).is(means))
}
