// Package policy decides what a caller may see and call. It does no I/O, so the
// gate that enforces a decision and the checks that explain it run the same code.
package policy

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/effect"
)

// Scope is what one party (the config, a profile or a request) says about one
// server. The zero value allows nothing.
type Scope struct {
	At Position // where the server's entry begins

	// FromRequest marks a scope written by a caller, to whom the tools that
	// earlier scopes hid do not exist.
	FromRequest bool
	// Lenient marks a scope from an MCP client's file, in which a denied name
	// that matches nothing is harmless.
	Lenient bool

	Description   string
	DescriptionAt Position // where the value begins

	Allowed    List
	Denied     []Pattern
	ReadOnly   bool
	ReadOnlyAt Position
	Approval   Approval
	Rules      []ToolRule

	// Resources and Prompts are nil where the scope does not mention them.
	Resources, Prompts *List

	// Deferred keeps definitions out of the prompt until a search finds them.
	Deferred bool
}

// Restricted reports whether the scope limits tools in any way.
func (s *Scope) Restricted() bool {
	return !s.Allowed.IsAll() || len(s.Denied) > 0 || s.ReadOnly || len(s.Rules) > 0
}

// Approval says which calls wait for a person. The zero value asks for none.
type Approval struct {
	At        Position
	Always    *Filter // wins over Never
	Never     *Filter
	Otherwise bool // for tools that neither filter selects
}

// required returns a function that reports whether a tool's calls must wait.
func (a *Approval) required() func(*Tool) bool {
	always, never := a.Always.selects(), a.Never.selects()
	return func(t *Tool) bool { return always(t) || a.Otherwise && !never(t) }
}

// Filter selects the tools that meet both of its conditions.
type Filter struct {
	Names    List
	ReadOnly *bool // if set, whether the tool must be a certain read
}

func (f *Filter) selects() func(*Tool) bool {
	if f == nil {
		return func(*Tool) bool { return false }
	}
	named := firstMatch(f.Names.Patterns)
	return func(t *Tool) bool {
		return (f.Names.IsAll() || named(t.Name) != nil) && (f.ReadOnly == nil || *f.ReadOnly == t.isCertainRead())
	}
}

// ToolRule is the operator's word on the tools that Name matches.
type ToolRule struct {
	Name        Pattern
	Description string        // replaces the author's, if set
	Effect      effect.Effect // replaces the classifier's, if set
	Arguments   []ArgumentRule
	When        *Condition
}

// ArgumentRule limits one argument. Exactly one of Value, Claim and Limit is set.
type ArgumentRule struct {
	Name  string
	At    Position
	Value jsontext.Value // filled in, and hidden from the model
	Claim string         // as Value, taken from this claim of the caller
	Limit *Limit         // shown to the model, and enforced
}
