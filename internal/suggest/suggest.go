// Package suggest proposes tighter allow-lists, with descriptions that match
// them, from the audit log or from a stated purpose. A proposal only takes away.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/config/edit"
	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/effect"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// Input is a config and the servers to tighten in it.
type Input struct {
	Config    *config.Config
	LookupEnv func(string) (string, bool) // with which Config was loaded
	Lock      *lock.File                  // nil if there is none
	Servers   []Server
	// Profile names the profile whose entries change; "" changes the servers' own.
	Profile string
	// Language is for new descriptions, where there is no other text to go by.
	Language describe.Language
}

// Server is what the profile, or else the operator, now gets of one server.
type Server struct {
	Label string
	Grant *policy.Grant
}

// Result is the proposals, and the config as they would leave it.
type Result struct {
	Proposals []*Proposal
	File      *edit.File
}

// Proposal is the tighter scope of one server.
type Proposal struct {
	Label        string   `json:"server_label"`
	Allowed      []string `json:"allowed_tools"`
	Description  string   `json:"server_description"`
	Tools        []Kept   `json:"tools"`
	Removed      []string `json:"removed_tools"`
	TokensBefore int      `json:"tokens_before"`
	TokensAfter  int      `json:"tokens_after"`
	TokensSaved  int      `json:"tokens_saved"`
	WouldRefuse  []Calls  `json:"would_refuse"`
	Notes        []string `json:"notes"`
	// Skipped says why the server is left as it is.
	Skipped string `json:"skipped,omitzero"`

	server Server
}

// Kept is a tool that stays, and why.
type Kept struct {
	Name   string        `json:"name"`
	Effect effect.Effect `json:"effect"`
	Reason string        `json:"reason"`
}

// keep adds a visible tool, unless it is there already.
func (p *Proposal) keep(name, reason string) {
	if i, found := p.find(name); !found {
		p.Tools = slices.Insert(p.Tools, i, Kept{name, p.server.Grant.Lookup(name).Effect().Effect, reason})
	}
}

func (p *Proposal) keeps(name string) bool {
	_, found := p.find(name)
	return found
}

func (p *Proposal) find(name string) (int, bool) {
	return slices.BinarySearchFunc(p.Tools, name, func(k Kept, name string) int { return strings.Compare(k.Name, name) })
}

// list returns the names to write, or nil if the server is to be left as it is.
func (p *Proposal) list() []string {
	var names []string
	for _, kept := range p.Tools {
		if names = append(names, kept.Name); !config.Listable(kept.Name) {
			p.Skipped = fmt.Sprintf("it needs the tool %q, whose name a list would read as a pattern", kept.Name)
		}
	}
	if p.Skipped != "" {
		p.Tools = nil
		return nil
	}
	return names
}
