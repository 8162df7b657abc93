package policy

import (
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Grant is what is left of a server once its scopes have had their say. It is
// immutable, and the only operations on it, [Grant.Pin] and [Grant.Narrow], take away.
type Grant struct {
	Catalog *catalog.Catalog // as published, hidden tools included
	Tools   []*Tool          // visible, sorted by name

	// Description is the most specific one given.
	Description   string
	DescriptionAt Position
	Deferred      bool

	Resources, Prompts Opening

	// Scopes are those applied so far, the widest first.
	Scopes []*Scope
	// Slips are the names in those scopes that match nothing.
	Slips []Slip

	instructions string
	parent       *Grant
	// step turned each of the parent's tools into this grant's, or hid it.
	step func(*Tool) (*Tool, Decision)
}

// Everything returns the grant from which narrowing starts.
func Everything(c *catalog.Catalog) *Grant {
	g := &Grant{Catalog: c, Tools: make([]*Tool, len(c.Tools)), instructions: c.Instructions}
	for i, published := range c.Tools {
		g.Tools[i] = newTool(published)
	}
	return g
}

// Narrow returns what scope leaves of the grant.
func (g *Grant) Narrow(scope *Scope) *Grant {
	slips := g.slips(scope)
	step := scope.indexed().admit
	if i := slices.IndexFunc(slips, func(s Slip) bool { return s.Closes }); i >= 0 {
		step = func(t *Tool) (*Tool, Decision) {
			return t, Decision{Rule: RuleClosed, At: slips[i].At, Reason: slips[i].Problem()}
		}
	}
	narrowed := g.derive(step)
	narrowed.Scopes = append(slices.Clip(g.Scopes), scope)
	narrowed.Slips = slices.Concat(g.Slips, slips)
	narrowed.Deferred = g.Deferred || scope.Deferred
	narrowed.Resources = g.Resources.narrow(scope.Resources, scope.Restricted())
	narrowed.Prompts = g.Prompts.narrow(scope.Prompts, scope.Restricted())
	if scope.Description != "" {
		narrowed.Description, narrowed.DescriptionAt = scope.Description, scope.DescriptionAt
	}
	return narrowed
}

func (g *Grant) derive(step func(*Tool) (*Tool, Decision)) *Grant {
	child := *g
	child.parent, child.step, child.Tools = g, step, nil
	for _, t := range g.Tools {
		if t, d := step(t); d.Outcome != Deny {
			child.Tools = append(child.Tools, t)
		}
	}
	return &child
}

// Visible returns the grant as if its server published nothing but the visible tools.
func (g *Grant) Visible() *Grant {
	visible := *g
	visible.Catalog, visible.parent, visible.step = new(catalog.Catalog), nil, nil
	for _, t := range g.Tools {
		visible.Catalog.Tools = append(visible.Catalog.Tools, t.Tool)
	}
	return &visible
}

// Lookup returns the visible tool with exactly this name, or nil.
func (g *Grant) Lookup(name string) *Tool {
	i, ok := slices.BinarySearchFunc(g.Tools, name, func(t *Tool, name string) int { return strings.Compare(t.Name, name) })
	if !ok {
		return nil
	}
	return g.Tools[i]
}

// Names returns the visible tools' names, sorted.
func (g *Grant) Names() []string {
	names := make([]string, len(g.Tools))
	for i, t := range g.Tools {
		names[i] = t.Name
	}
	return names
}

// Explain returns any published tool, visible or not, and the decision that made
// it so. It is for the operator: to a caller a hidden tool does not exist.
func (g *Grant) Explain(name string) (*Tool, Decision) {
	if t := g.Lookup(name); t != nil {
		return t, t.Admission
	}
	if g.parent == nil {
		return nil, Decision{Rule: RuleUnknownTool, Reason: "the server has no such tool"}
	}
	t, earlier := g.parent.Explain(name)
	if earlier.Outcome == Deny && earlier.Rule != RuleLock {
		return t, earlier
	}
	// The lock is to blame only for tools that every scope would admit.
	if t, d := g.step(t); d.Outcome == Deny {
		return t, d
	}
	return t, earlier
}

// Closed returns the slip that closes the server, or nil.
func (g *Grant) Closed() *Slip {
	if i := slices.IndexFunc(g.Slips, func(s Slip) bool { return s.Closes }); i >= 0 {
		return &g.Slips[i]
	}
	return nil
}

// OwnInstructions returns the server's instructions whole: the approved ones, if pinned.
func (g *Grant) OwnInstructions() string { return g.instructions }

// Instructions returns the server's own, less the sentences that name a hidden tool.
func (g *Grant) Instructions() string {
	lower := strings.ToLower(g.instructions)
	var named []string
	for _, t := range g.Catalog.Tools {
		if name := strings.ToLower(t.Name); strings.Contains(lower, name) && g.Lookup(t.Name) == nil {
			named = append(named, name)
		}
	}
	var kept strings.Builder
	for _, sentence := range text.Sentences(g.instructions) {
		lower := strings.ToLower(sentence)
		switch {
		case !slices.ContainsFunc(named, func(name string) bool { return text.Mention(lower, name) >= 0 }):
			kept.WriteString(sentence)
		case strings.Contains(sentence, "\n") && !strings.HasSuffix(strings.TrimRight(kept.String(), " \t"), "\n"):
			kept.WriteByte('\n') // the line's other sentences still need their ending
		}
	}
	return strings.TrimSpace(kept.String())
}

// Opening says which of a server's resources or prompts pass. The zero value
// passes all, as an unrestricted server does.
type Opening struct {
	lists []List
}

// narrow closes the opening for a restricted server, unless some scope has opened it by name.
func (o Opening) narrow(list *List, restricted bool) Opening {
	switch {
	case list != nil:
		return Opening{append(slices.Clip(o.lists), *list)}
	case restricted && len(o.lists) == 0:
		return Opening{[]List{{}}}
	}
	return o
}

// Admits reports whether the resource with this URI, or the prompt with this name, passes.
func (o Opening) Admits(name string) bool {
	return !slices.ContainsFunc(o.lists, func(l List) bool { return !l.Admits(name) })
}

// IsClosed reports whether nothing can pass.
func (o Opening) IsClosed() bool {
	return slices.ContainsFunc(o.lists, func(l List) bool { return !l.IsAll() && len(l.Patterns) == 0 })
}

// IsAll reports whether everything passes.
func (o Opening) IsAll() bool {
	return !slices.ContainsFunc(o.lists, func(l List) bool { return !l.IsAll() })
}
