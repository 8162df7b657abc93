package gate

import (
	"fmt"
	"strings"
)

// maxNamedTools is how many tools a description lists before their prefix stands for them.
const maxNamedTools = 10

// Prompt returns what a model is told on every turn: each server's description,
// tied to its label and tools. A server without tools contributes nothing.
func (v *View) Prompt() string {
	var sections []string
	for _, s := range v.table.servers {
		if len(s.Tools) == 0 {
			continue
		}
		if about := s.about(s.source.config != nil && s.source.config.Instructions); about != "" {
			sections = append(sections, v.table.heading(s)+":\n"+about)
		}
	}
	return strings.Join(sections, "\n\n")
}

// Instructions returns what an MCP client is told: each server's description,
// then its own instructions less the sentences that name a hidden tool.
func (v *View) Instructions() string { return v.table.instructions() }

func (t *table) clientInstructions() string {
	var sections []string
	for _, s := range t.servers {
		about := s.about(true)
		if about != "" && t.naming != ownNames {
			about += "\n(The above is about the " + t.heading(s) + ".)"
		}
		if about != "" {
			sections = append(sections, about)
		}
	}
	return strings.Join(sections, "\n\n")
}

func (s *Server) about(withOwnInstructions bool) string {
	if s.offer == nil {
		return s.configuredDescription()
	}
	if len(s.Tools) == 0 && !s.offersMoreThanTools() {
		return ""
	}
	about := strings.TrimSpace(s.offer.grant.Description)
	if withOwnInstructions {
		about += "\n\n" + s.offer.grant.Instructions()
	}
	return strings.TrimSpace(about)
}

// offersMoreThanTools holds for a server that never had tools, and passes its resources or prompts.
func (s *Server) offersMoreThanTools() bool {
	grant := s.offer.grant
	return len(grant.Catalog.Tools) == 0 && (!grant.Resources.IsClosed() || !grant.Prompts.IsClosed())
}

// configuredDescription serves a server that is down: clients read instructions
// only when they connect, and would otherwise never get it.
func (s *Server) configuredDescription() string {
	if s.source == nil || !s.source.failing.Load() {
		return ""
	}
	return strings.TrimSpace(s.source.underScopes(toolless()).Description)
}

func (t *table) heading(s *Server) string {
	if s.deferred() {
		return fmt.Sprintf("MCP server %q, whose tools %s finds", s.Label, t.deferral.search.Name)
	}
	prefix := t.naming.spell(s.Label, "", 0)
	var names, strays []string
	for _, tool := range s.Tools {
		if names = append(names, tool.Name); !strings.HasPrefix(tool.Name, prefix) {
			strays = append(strays, tool.Name)
		}
	}
	if len(names) == 0 || len(names) > maxNamedTools && len(strays) < len(names) {
		names = append([]string{prefix + "*"}, strays...)
	}
	return fmt.Sprintf("MCP server %q, with the tools %s", s.Label, strings.Join(names, ", "))
}
