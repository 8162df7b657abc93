package describe

import (
	"slices"

	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
)

// Undisclosed returns the allowed tools that write or destroy although the
// description says nothing of the kind. Those that it denies outright are left
// to [Reading.Contradictions], unless they only might: a tool that runs any SQL.
func (r *Reading) Undisclosed() []string {
	settled := map[string]bool{}
	for c := range r.offers() {
		settled[c.Name] = settled[c.Name] || !c.destroys() // "edit labels" does not admit deleting them
	}
	admitted := map[*lexicon.Action]bool{}
	for _, s := range r.statements {
		if s.stance != denied && s.stance != redirected && s.action.Impact > lexicon.Reads {
			admitted[r.needOf(s).action] = true
		}
	}
	for _, c := range r.claims {
		if c.tool != nil && c.stance == promised {
			settled[c.tool.Name] = true
		}
	}
	// "Search articles and open tickets" is too unclear to be a promise, but it may be the disclosure.
	for i, t := range r.tokens[:len(r.tokens)-1] {
		if t.verb.Action == act("open") && t.verb.Is(lexicon.Base) && r.tokens[i+1].Object.Is(lexicon.Opened) && (i == 0 || r.tokens[i-1].is(coordinator|stop)) {
			admitted[act("create")] = true
		}
	}
	var tools []string
	contradicted, harmless := r.contradicting(), r.claimsNoWrites()
	for _, c := range r.tools {
		if !c.Allowed || contradicted[c.Name] {
			continue
		}
		unproven := harmless && c.runsCode && c.Effect.Effect == effect.Unknown
		if unproven || !settled[c.Name] && c.surelyWrites() && !c.disclosedBy(admitted) {
			tools = append(tools, c.Name)
		}
	}
	return tools
}

// claimsNoWrites reports whether the description says "read-only", or rules out a basic write of anything.
func (r *Reading) claimsNoWrites() bool {
	return slices.ContainsFunc(r.claims, func(c *claim) bool { return c.readOnly && c.stance == promised && !c.partial }) ||
		slices.ContainsFunc(r.statements, func(s statement) bool {
			if !s.denies() || s.noun.qualified {
				return false
			}
			n := r.needOf(s)
			return isBasic(n.action) && len(n.keys) == 0
		})
}

func (c *capability) destroys() bool {
	return slices.ContainsFunc(c.deeds, func(d deed) bool { return d.action != nil && d.action.Impact == lexicon.Destroys })
}

// disclosedBy reports whether the worst that a tool does is among the admitted actions.
func (c *capability) disclosedBy(admitted map[*lexicon.Action]bool) bool {
	if admitted[act("write")] || admitted[act("manage")] {
		return true
	}
	known := false
	for _, d := range c.deeds {
		if !d.writes() || c.destroys() && d.action.Impact != lexicon.Destroys {
			continue
		}
		known = known || d.action.Family() != act("write") && !d.action.Doubtful
		if admitted[d.action] || admitted[d.action.Family()] && (d.action.Impact == d.action.Family().Impact) ||
			slices.ContainsFunc(d.action.Like, func(a *lexicon.Action) bool {
				return admitted[a] && (a.Impact >= d.action.Impact || a == act("stop")) && d.action.KindOf != nil
			}) {
			return true
		}
	}
	return !known && len(admitted) > 0
}
