package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Overpromises returns what the description offers and no allowed tool
// provides. Tools are the hidden ones that would, if there are any.
func (r *Reading) Overpromises() []Mismatch {
	var found []Mismatch
	for _, c := range r.claims {
		if c.tool != nil && !c.tool.Allowed && c.stance == promised {
			found = append(found, Mismatch{c.span, []string{c.tool.Name}, "the description names a tool that is not allowed"})
		}
	}
	for _, s := range r.statements {
		if s.stance != promised || s.idle() || s.action == act("manage") && r.saysReadOnly() {
			continue
		}
		if tools, broken := r.unmet(s); broken {
			found = append(found, Mismatch{s.where(), tools, fmt.Sprintf("the description promises to %s, which no allowed tool provides", r.quote(s, "data"))})
		}
	}
	return merged(found)
}

// idle reports whether a statement asks nothing of any tool, although it has the
// form of a promise: "project management", "helps customers", "show the user".
func (s statement) idle() bool {
	return s.topic && (!s.readOnly || !s.noun.plural) || s.action == act("assist") || s.action == act("draft") && s.noun.key == "reply" ||
		s.noun.key == "user" && !s.noun.plural && !s.noun.indefinite && s.action.Impact == lexicon.Reads
}

// unmet reports whether a promise is broken, and which hidden tools would keep it.
func (r *Reading) unmet(s statement) (tools []string, broken bool) {
	n := r.needOf(s)
	reads := n.action.Impact == lexicon.Reads
	if n.alien && reads && n.action != act("export") {
		return r.onlyHiddenKnow(s)
	}
	if n.alien {
		if !s.holdsOfAnything() {
			return nil, false
		}
		n.keys = nil
	}
	if reads && r.sharesSearch(s, n) {
		n.action = act("read")
	}
	if s.form&(lexicon.Nominal|lexicon.Gerund) != 0 && !r.heads[s.noun.key] && s.noun.span != (Span{}) && r.isManual() {
		return nil, false
	}
	allowed, hidden, tools := r.best(n)
	switch {
	case s.implied:
		return tools, allowed == none && hidden == exact && !r.StatesLimit()
	case s.shaky && !reads:
		return tools, allowed == none && slices.ContainsFunc(r.tools, func(c *capability) bool { return c.does(n) })
	case n.alien && (isBasic(n.action) || !reads && r.allowsOnlyReads()):
		return tools, allowed == none && hidden > none
	case reads && n.action != act("export"), n.alien, n.action.Doubtful && len(n.keys) == 0:
		return tools, hidden == exact && (allowed == none || allowed == loose && !n.alien && n.action != act("analyse") && r.hasPlainTool(n))
	case hidden < exact && (n.guessed || hidden == loose) && r.allows(n.action):
		return nil, false
	case hidden > allowed:
		return tools, true
	}
	return nil, allowed == none && (isBasic(n.action) || n.action == act("send") || n.action == act("publish")) &&
		(len(n.keys) > 0 || n.action == act("write") || n.action == act("delete"))
}

// allows reports whether an allowed tool has the action, on whatever object.
func (r *Reading) allows(a *lexicon.Action) bool {
	return slices.ContainsFunc(r.tools, func(c *capability) bool { return c.Allowed && c.has(a) })
}

// onlyHiddenKnow is [Reading.unmet] for reading a thing that is no tool's main object, as in
// "the LaTeX source". Hidden tools must be named for a word of it, and no allowed tool tell of any.
func (r *Reading) onlyHiddenKnow(s statement) (tools []string, broken bool) {
	words := slices.DeleteFunc(r.keysIn(s.noun.span), func(key string) bool { return lexicon.Lookup(key).Object.Is(lexicon.Generic | lexicon.Facet) })
	withOwners := slices.Concat(words, s.noun.owners)
	nouns := slices.DeleteFunc(words, func(key string) bool {
		entry := lexicon.Lookup(key)
		return entry.Object == nil && entry.Verb(English).Action != nil
	})
	for _, c := range r.tools {
		switch {
		case c.Allowed && (c.runsCode || c.deeds[0].generic() || slices.ContainsFunc(withOwners, c.mentions)):
			return nil, false
		case !c.Allowed && c.Effect.Effect == effect.Read && overlap(nouns, c.named):
			tools = append(tools, c.Name)
		}
	}
	return tools, len(tools) > 0 && !s.shaky
}

// hasPlainTool reports whether a hidden tool is about the object itself, and not
// about some special kind of it.
func (r *Reading) hasPlainTool(n need) bool {
	return len(n.keys) == 0 || slices.ContainsFunc(r.tools, func(c *capability) bool {
		return !c.Allowed && !c.writes() && slices.ContainsFunc(c.deeds, func(d deed) bool {
			return (slices.Contains(n.keys, d.key) || d.key == "history") &&
				(len(d.others) == 0 || overlap(d.others, n.noun.owners) || d.key == "history")
		})
	})
}

// holdsOfAnything reports whether a promise to change or export an object that no tool knows
// still needs some tool for its action. A model can "create a summary" alone.
func (s statement) holdsOfAnything() bool {
	ownWork := slices.Contains([]string{"summary", "report", "draft", "chart", "reply", "query", "table"}, s.noun.key)
	isPlainVerb := s.form&(lexicon.Nominal|lexicon.Gerund) == 0 && (s.form&lexicon.Base != 0 || s.action.KindOf != act("create"))
	switch a := s.action; {
	case s.shaky || a.Doubtful && a != act("export") || s.noun.key == "":
		return false
	case slices.Contains([]string{"delete", "update", "change", "send", "publish", "export", "rename", "assign", "merge", "click"}, a.Name):
		return true
	case a.KindOf != nil && isPlainVerb && len(s.verbs) == 1 && s.noun.plural: // "deactivate leavers"
		return true
	case a == act("write"): // "a read/write CRM"
		return len(s.verbs) == 2 && s.verbs[0].action == act("read") && s.noun.object == nil && !s.noun.plural
	}
	return s.noun.object != nil && !ownWork
}

// sharesSearch reports whether "search and read issues and files" can be taken
// to search some of its objects and read the others.
func (r *Reading) sharesSearch(s statement, n need) bool {
	if n.action == act("export") || len(s.nouns) < 2 ||
		!slices.ContainsFunc(s.verbs, func(v verb) bool { return v.action != s.action && v.action.Family() == act("read") }) {
		return false
	}
	n.keys = nil
	allowed, _, _ := r.best(n)
	return allowed == exact
}

// best returns the best fit among the allowed tools and among the hidden ones,
// with the hidden tools that reach it, plainest name first.
func (r *Reading) best(n need) (allowed, hidden fit, tools []string) {
	for _, c := range r.tools {
		switch f := c.provides(n); {
		case c.Allowed:
			allowed = max(allowed, f)
		case f > hidden:
			hidden, tools = f, []string{c.Name}
		case f == hidden && f > none:
			tools = append(tools, c.Name)
		}
	}
	slices.SortStableFunc(tools, func(a, b string) int { return len(a) - len(b) })
	return allowed, hidden, tools
}

// does reports whether the tool has this very action on this very object.
func (c *capability) does(n need) bool {
	return slices.ContainsFunc(c.deeds, func(d deed) bool {
		made := n.action.Makes != nil && d.key == n.action.Makes.Name && d.writes() &&
			(overlap(n.keys, d.others) || overlap(n.keys, c.context) || len(d.others) == 0 && n.action != act("email"))
		like := slices.Contains(n.action.Like, d.action) &&
			(n.action.Makes == nil || n.action == act("book") || d.action == act("save") || d.action == act("send")) && n.action != act("save") &&
			(n.action != act("generate") || slices.Contains([]string{"refund", "invoice", "token", "certificate", "coupon"}, d.key))
		return made || (d.action == n.action && n.action != act("create") || like) && slices.Contains(n.keys, d.key)
	})
}

// isManual reports whether the description opens by calling the server
// documentation, so that "deletion of data" may be one of its subjects.
func (r *Reading) isManual() bool {
	return len(r.statements[0].verbs) == 0 && r.statements[0].noun.key == "documentation"
}

func (r *Reading) saysReadOnly() bool {
	return slices.ContainsFunc(r.claims, func(c *claim) bool { return c.readOnly })
}

// where returns the words that set a statement apart from the rest of its claim.
func (s statement) where() Span {
	switch {
	case s.verb.span == (Span{}), s.noun.span != (Span{}) && len(s.nouns) > 1 && (len(s.verbs) == 1 || s.action.Impact == lexicon.Reads):
		return s.noun.span
	case len(s.verbs) == 1 && s.noun.span.Start > s.verb.span.Start && !s.nounsFirst:
		return Span{s.verb.span.Start, s.noun.span.End}
	}
	return s.verb.span
}

// quote puts a statement into English, "update tickets", with the description's
// own words where they are English.
func (r *Reading) quote(s statement, anyObject string) string {
	written := func(span Span) (string, lexicon.Term) {
		words := strings.ToLower(r.description[span.Start:span.End])
		if terms := lexicon.Terms(text.Words(words)); len(terms) == 1 && terms[0].Knows(English) {
			return terms[0].Text, terms[0]
		}
		return "", lexicon.Term{}
	}
	verb, object := s.action.Verbs[English][0], anyObject
	if words, term := written(s.verb.span); term.Verbs[English].Is(lexicon.Base) {
		verb = words
	}
	switch words, term := written(s.noun.span); {
	case term.Plural:
		object = words
	case s.noun.object != nil:
		object = s.noun.object.Plural[English]
	case isPlainWord(s.noun.key):
		object = lexicon.Pluralise(s.noun.key, English)
	}
	return verb + particle(verb) + " " + object
}

// merged orders mismatches and joins those about the same words.
func merged(all []Mismatch) []Mismatch {
	slices.SortStableFunc(all, func(a, b Mismatch) int { return cmp.Or(a.Span.Start-b.Span.Start, a.Span.End-b.Span.End) })
	var kept []Mismatch
	for _, m := range all {
		if len(kept) == 0 || kept[len(kept)-1].Span != m.Span {
			kept = append(kept, m)
			continue
		}
		last := &kept[len(kept)-1]
		seen := make(map[string]bool, len(last.Tools))
		for _, tool := range last.Tools {
			seen[tool] = true
		}
		last.Tools = append(last.Tools, slices.DeleteFunc(m.Tools, func(tool string) bool { return seen[tool] })...)
	}
	return kept
}
