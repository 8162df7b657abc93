package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
)

// Contradictions returns what the description denies and allowed tools do.
// Tools are those tools.
func (r *Reading) Contradictions() []Mismatch {
	if !r.StatesLimit() {
		return nil
	}
	var found []Mismatch
	report := func(span Span, message string, breaks func(*capability) bool) {
		var tools []string
		for _, c := range r.tools {
			if c.Allowed && breaks(c) {
				tools = append(tools, c.Name)
			}
		}
		if len(tools) > 0 {
			found = append(found, Mismatch{span, tools, "the description " + message})
		}
	}
	offers := r.offers()
	for _, c := range r.claims[:min(len(r.claims), maxStatements)] {
		switch {
		case c.tool != nil && c.stance == denied:
			report(c.span, "rules out a tool that is allowed", func(tool *capability) bool { return tool == c.tool })
		case c.stance != promised, c.partial && c.readOnly:
		case c.readOnly:
			report(c.span, "says that the server only reads, but an allowed tool writes", r.breaksReadOnly(c, offers))
		case c.only && len(c.verbs) > 0:
			report(c.span, "says that the server does nothing else, but an allowed tool does", func(tool *capability) bool {
				return tool.surelyWrites() && offers[tool] == unoffered
			})
		}
	}
	if i := slices.IndexFunc(r.claims, r.limitsObjects); i >= 0 {
		report(r.claims[i].span, "says that the server covers nothing else, but an allowed tool does", r.breaksOnly(offers))
	}
	for _, s := range r.statements {
		if s.denies() {
			n := r.needOf(s)
			report(s.claim.span, fmt.Sprintf("says that the server cannot %s, but an allowed tool does", r.quote(s, "anything")), func(tool *capability) bool {
				return (!s.noun.qualified || r.spellsName(s.noun, tool)) && (tool.breaks(s, n, offers[tool]) || r.usesOwnVerb(s, tool))
			})
		}
	}
	return merged(found)
}

// contradicting returns the tools of all the contradictions.
func (r *Reading) contradicting() map[string]bool {
	tools := map[string]bool{}
	for _, m := range r.Contradictions() {
		for _, tool := range m.Tools {
			tools[tool] = true
		}
	}
	return tools
}

// spellsName reports whether a qualified noun is the very thing that a tool is named for: "secret scanning alerts".
func (r *Reading) spellsName(n noun, c *capability) bool {
	return c.isNamedForCompound(n) && c.isNamedFor(r.keysIn(n.span)...)
}

// usesOwnVerb reports whether a denial is no more than the verb of a tool's name, where that
// is too particular for its group to stand for it: "no screenshots", "without reranking".
func (r *Reading) usesOwnVerb(s statement, c *capability) bool {
	return slices.ContainsFunc(c.deeds, func(d deed) bool {
		if d.verb == "" || !c.isNamedFor(d.verb) || d.action == nil || d.action.KindOf == nil {
			return false
		}
		if len(s.verbs) == 0 {
			return s.noun.key == d.verb && len(s.noun.owners) == 0
		}
		return d.action == act("analyse") && s.noun.span == (Span{}) && r.verbBegins(s, strings.TrimSuffix(d.verb, "e"))
	})
}

// denies is false of a denial that holds only in some cases, or that
// rules out nothing which a tool could do.
func (s statement) denies() bool {
	fullAccess := s.implied || s.action == act("manage") && len(s.verbs) > 1
	hollow := s.action == act("assist") || s.topic && s.action.Impact == lexicon.Reads && s.noun.key == "" || s.noun.key == "duplicate"
	return s.stance == denied && !s.partial && !fullAccess && !hollow
}

// offer is how plainly a description admits what a tool does.
type offer uint8

const (
	unoffered offer = iota
	offered
	offeredByName // with its object
	excepted      // as an exception to a limit
)

func (r *Reading) offers() map[*capability]offer {
	offers := map[*capability]offer{}
	for _, c := range r.claims {
		if c.tool != nil && c.stance == promised {
			offers[c.tool] = offeredByName
		}
	}
	for _, s := range r.statements {
		if s.stance != promised || s.action.Impact == lexicon.Reads ||
			s.topic && !s.exception || s.action == act("generate") && s.noun.key == "" {
			continue
		}
		n, level := r.needOf(s), offered
		switch {
		case s.exception:
			level = excepted
		case len(n.keys) > 0 && s.action.Family() != act("write"):
			level = offeredByName
		}
		if n.alien {
			n.keys = nil
		}
		for _, c := range r.bestAllowed(n) {
			offers[c] = max(offers[c], level)
		}
	}
	return offers
}

// bestAllowed returns the allowed tools that fit a need best, if any does.
func (r *Reading) bestAllowed(n need) []*capability {
	var byFit [exact + 1][]*capability
	for _, c := range r.tools {
		if c.Allowed {
			f := c.provides(n)
			byFit[f] = append(byFit[f], c)
		}
	}
	if len(byFit[exact]) > 0 {
		return byFit[exact]
	}
	return byFit[loose]
}

// breaksReadOnly returns the test for a claim of "read-only". Said of some
// objects, it spares the others, provided that the description offers a write.
func (r *Reading) breaksReadOnly(c *claim, offers map[*capability]offer) func(*capability) bool {
	var scope []string
	for _, n := range c.nouns {
		if need := r.needOf(statement{c, c.verbs[0], n}); n.plural || n.object != nil && (!n.object.Is(lexicon.Container) || c.nounsFirst && r.heads[n.key]) {
			scope = append(scope, need.keys...)
		}
	}
	return func(tool *capability) bool {
		if !tool.surelyWrites() || offers[tool] == excepted {
			return false
		}
		return len(scope) == 0 || len(offers) == 0 ||
			slices.ContainsFunc(tool.deeds, func(d deed) bool {
				return d.writes() && slices.Contains(scope, d.key) && (d.action.Makes == nil || offers[tool] == unoffered)
			})
	}
}

// breaksOnly returns the test for "contacts only": a tool on a kind of object
// that the description never mentions, and that has nothing to do with those it does.
func (r *Reading) breaksOnly(offers map[*capability]offer) func(*capability) bool {
	named := map[string]bool{}
	for _, s := range r.statements {
		for _, key := range slices.Concat(r.needOf(s).keys, s.noun.owners) {
			named[key] = named[key] || s.stance != denied
		}
	}
	return func(tool *capability) bool {
		d := tool.deeds[0]
		about := slices.Concat([]string{d.key}, d.others, tool.objects, tool.context, tool.arguments)
		return offers[tool] == unoffered && !slices.ContainsFunc(about, func(key string) bool { return named[key] }) &&
			d.head.Object != nil && !d.head.Object.Is(lexicon.Generic|lexicon.Facet|lexicon.Container|lexicon.Code)
	}
}

// limitsObjects reports whether a claim says "only" of whole kinds of object that the tools know.
func (r *Reading) limitsObjects(c *claim) bool {
	return c.onlyNouns && c.stance == promised && len(c.nouns) > 0 && !slices.ContainsFunc(c.nouns, func(n noun) bool {
		need := r.needOf(statement{c, verb{action: act("access")}, n})
		return need.alien || len(need.keys) == 0 || n.qualified
	})
}

// breaks reports whether the tool does what a statement denies.
func (c *capability) breaks(s statement, n need, o offer) bool {
	a, anyObject := n.action, len(n.keys) == 0
	isData := anyObject && n.noun.facet == "" || slices.Contains([]string{"row", "node"}, n.noun.key) || n.noun.object.Is(lexicon.Generic)
	switch {
	case o != excepted && isBasic(a) && isData && c.executesSQL() && c.surelyWrites():
		return true
	case o == excepted, anyObject && o == offeredByName && s.noun.span == (Span{}), anyObject && n.alien:
		return false
	case len(s.verbs) == 0 && s.noun.object.Is(lexicon.Made): // "no refunds"
		return slices.ContainsFunc(c.deeds, func(d deed) bool { return d.writes() && c.actsOn(n, d) }) && o == unoffered
	case a.Impact == lexicon.Reads:
		return slices.ContainsFunc(c.deeds, func(d deed) bool { return c.shows(n, d) })
	case n.runsCode() && c.executes() && (n.noun.key == "sql") == c.executesSQL():
		return true
	case !c.surelyWrites() && (!a.Doubtful || c.Effect.Effect == effect.Read):
		return false
	case c.runsCode && a.Family() == act("run"):
		return anyObject || s.noun.object.Is(lexicon.Code) || s.noun.key == "code" || s.noun.key == "query"
	}
	// "No changes", on its own, rules out every write.
	sweeping := a.Family() == act("write") || s.action == act("change") && len(s.verbs) == 1
	if sweeping && anyObject && (n.noun.facet == "" || a == act("write")) {
		return o == unoffered || s.noun.span != (Span{}) && c.deeds[0].action.Family() != act("send") || a == act("write")
	}
	if whole := n.alien || s.noun.object.Is(lexicon.Container); sweeping &&
		whole && o == unoffered && (!s.noun.plural || c.deeds[0].generic()) {
		return true // "never writes to disk", "no changes to the repository"
	}
	return slices.ContainsFunc(c.deeds, func(d deed) bool {
		if !d.writes() || d.made && anyObject && a != act("publish") {
			return false
		}
		if a.Makes != nil && d.key == a.Makes.Name && (d.action == act("create") || d.action == act("send")) {
			return anyObject || overlap(n.keys, d.others) || overlap(n.keys, c.context) || len(d.others) == 0
		}
		if (a == act("schedule") || a == act("book")) && anyObject && d.action == act("create") {
			return slices.Contains([]string{"event", "meeting", "booking"}, d.key)
		}
		if a.Family() == act("send") && d.action == act("create") && slices.Contains([]string{"comment", "note", "reaction"}, d.key) {
			return (!anyObject || a == act("publish") && s.noun.span != (Span{})) && c.actsOn(n, d) // to post a comment is to create one
		}
		// create_build says that it triggers one, and update_issue can set the state "closed".
		unnamed := d.action == act("create") && a.Family() == act("run") && slices.Contains(c.described, a) ||
			d.action == act("update") && (slices.Contains(c.states, a) || c.hasArgumentFor(a))
		same := (d.action == a || unnamed) && (slices.Contains([]string{"", "detail", "content", "field"}, n.noun.facet) ||
			slices.Contains(d.others, n.noun.facet) || slices.Contains(c.objects, n.noun.facet))
		kin := n.noun.facet == "" && (isKin(a, d.action, anyObject) ||
			sweeping && (d.action.Family() != act("create") || a != act("update")))
		// To transition is to change a status, and to assign an assignee.
		kin = kin || a == act("update") && len(d.action.Cues) > 0 && d.action.Cues[0] == n.noun.facet && d.action.Impact == lexicon.Writes
		return c.actsOn(n, d) && (same || kin && o == unoffered)
	})
}

// hasArgumentFor reports whether an argument is there for the action alone, unlike a status.
func (c *capability) hasArgumentFor(a *lexicon.Action) bool {
	return slices.ContainsFunc([]string{"assignee", "active", "enabled", "archived"}, func(cue string) bool {
		return slices.Contains(a.Cues, cue) && slices.Contains(c.arguments, cue)
	})
}

// isKin reports whether to deny a is to deny other as well.
func isKin(a, other *lexicon.Action, anyObject bool) bool {
	switch {
	case a == act("create"):
		return !anyObject && (other == act("book") || other == act("schedule") || other == act("place") || other == act("draft"))
	case a.Family() == act("create"):
		return !anyObject && other == act("create") && slices.Contains(a.Like, other)
	case a == act("trigger") && other == act("run"):
		return true
	case a.Family() == act("send") && !anyObject:
		return other.Family() == act("send") && (a == act("send") || slices.Contains(a.Like, other))
	}
	return other.KindOf == a && other != act("start") ||
		!anyObject && a.KindOf != nil && slices.Contains(a.Like, other) && slices.Contains(other.Like, a)
}

// actsOn reports whether a deed is surely about the object of a need.
func (c *capability) actsOn(n need, d deed) bool {
	if len(n.keys) == 0 {
		return true
	}
	otherOwner := len(n.noun.owners) > 0 && len(d.others) > 0 && !overlap(n.noun.owners, d.others) && !overlap(n.noun.owners, c.context) &&
		slices.ContainsFunc(d.others, func(key string) bool { return lexicon.Lookup(key).Object != nil || key == "pull request" })
	// kv_delete: "Delete a key". Where no tool is named for the object, a description will do.
	told := (n.alien || d.key == "history") && (overlap(n.keys, c.objects) || n.action == act("export") && overlap(n.keys, c.context))
	akin := slices.Contains(n.near, d.key) && overlap(n.keys, c.objects) // a workflow and its runs
	return (slices.Contains(n.keys, d.key) || told || akin) && !otherOwner && (d.into == nil || slices.Contains(n.noun.owners, d.into.Name))
}

// shows reports whether a deed reads what a need says cannot be read.
func (c *capability) shows(n need, d deed) bool {
	if d.action == nil || d.made || !c.actsOn(n, d) || len(n.keys) == 0 && n.action != d.action {
		return false
	}
	switch {
	case n.noun.facet == "detail" && !n.noun.plural && n.action == act("access"): // "no group information"
		return len(n.keys) > 0
	case n.noun.facet != "" && !slices.Contains(d.others, n.noun.facet) && d.key != n.noun.facet:
		return n.noun.facet == "content" && d.action == act("read") && (len(d.others) == 0 || d.key == "history")
	case len(n.keys) == 0:
		return n.action == act("export") || n.action == act("download") || n.action == act("search")
	case n.action == act("access"):
		return true
	}
	return n.action == d.action || n.action == act("read") && d.action.Family() == act("read")
}
