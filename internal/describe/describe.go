// Package describe reads what a server's description claims, in French or
// English, and holds it against the server's tools. It also writes descriptions.
//
// A description becomes tokens, then claims (verbs and their objects, promised
// or denied). A tool becomes a capability (actions on objects). The checks match
// the two, and stay silent wherever either is unclear.
package describe

import (
	"slices"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lexicon"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Language is the language of a description.
type Language = lexicon.Language

// The languages.
const (
	English = lexicon.English
	French  = lexicon.French
)

// MaxDescription is how many bytes of a description are read.
const MaxDescription = 32 << 10

// Tool is a tool and what the operator's scope makes of it.
type Tool struct {
	*catalog.Tool
	Effect  effect.Verdict
	Allowed bool
}

// Span is a range of bytes of the description.
type Span struct{ Start, End int }

// Mismatch is a place where the description and the tools disagree.
type Mismatch struct {
	Span    Span
	Tools   []string
	Message string // one plain sentence in English, in lower case and with no full stop
}

// Reading is a description held against a catalogue. It is immutable.
type Reading struct {
	description string
	tokens      []token
	claims      []*claim
	statements  []statement
	*catalogue
}

// Read reads a description. tools is the whole catalogue, hidden tools
// included; those may have only a name.
func Read(description string, tools []Tool) *Reading { return study(tools).read(description) }

// Reread reads another description against the same tools, which is much quicker than [Read].
func (r *Reading) Reread(description string) *Reading { return r.read(description) }

func (c *catalogue) read(description string) *Reading {
	r := &Reading{description: text.Prefix(description, MaxDescription), catalogue: c}
	r.tokens = tokenise(r.description, c.byName)
	r.claims = parse(slices.Clone(r.tokens))
	r.statements = statements(r.claims)
	return r
}

// StatesLimit reports whether the description says anything of what the server will not do.
func (r *Reading) StatesLimit() bool {
	return slices.ContainsFunc(r.claims, func(c *claim) bool {
		return c.stance == denied || c.stance == redirected || c.readOnly || c.only || c.onlyNouns
	}) || anyIs(r.tokens, only)
}
