// Package inventory tells the operator what a grant shows, what it hides, why,
// and at what cost. Its JSON is that of tamis tools.
package inventory

import (
	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/tokens"
)

// Server is one server, before and after its scopes.
type Server struct {
	Label         string `json:"server_label"`
	Description   string `json:"server_description"`
	TokensAll     int    `json:"tokens_all"`
	TokensAllowed int    `json:"tokens_allowed"`
	// TokensDeferred is what is sent in place of TokensAllowed under defer_loading.
	TokensDeferred int    `json:"tokens_deferred,omitzero"`
	Tools          []Tool `json:"tools"` // hidden ones too, sorted by name
}

// Tool is one published tool, and the decision on it.
type Tool struct {
	Name         string        `json:"name"`
	Allowed      bool          `json:"allowed"`
	Tokens       int           `json:"tokens"` // as shown, if it is
	Effect       effect.Effect `json:"effect"`
	EffectReason string        `json:"effect_reason"`

	Decision string      `json:"decision"`
	Rule     policy.Rule `json:"rule"`
	Reason   string      `json:"reason"`
	File     string      `json:"file,omitzero"`
	Line     int         `json:"line,omitzero"`
	Column   int         `json:"column,omitzero"`
}

// Of takes the inventory of a grant.
func Of(label string, grant *policy.Grant) Server {
	s := Server{
		Label: label, Description: grant.Description, Tools: []Tool{},
		TokensAll: tokens.OfTools(grant.Catalog.Tools), TokensAllowed: Tokens(grant),
	}
	if grant.Deferred && len(grant.Tools) > 0 {
		s.TokensDeferred = tokens.OfTools(gate.StandIns(label))
	}
	for _, published := range grant.Catalog.Tools {
		t, d := grant.Explain(published.Name)
		verdict := t.Effect()
		s.Tools = append(s.Tools, Tool{
			Name: t.Name, Allowed: d.Outcome != policy.Deny, Tokens: tokens.OfTool(t.Tool),
			Effect: verdict.Effect, EffectReason: verdict.Reason,
			Decision: d.Outcome.String(), Rule: d.Rule, Reason: d.Reason,
			File: d.At.File, Line: d.At.Line, Column: d.At.Column,
		})
	}
	return s
}

// Tokens returns the cost of a grant's visible tools.
func Tokens(grant *policy.Grant) int {
	shown := make([]*catalog.Tool, len(grant.Tools))
	for i, t := range grant.Tools {
		shown[i] = t.Tool
	}
	return tokens.OfTools(shown)
}

// Visible counts the tools that the model sees.
func (s Server) Visible() int {
	n := 0
	for _, t := range s.Tools {
		if t.Allowed {
			n++
		}
	}
	return n
}
