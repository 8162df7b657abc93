package tamis

import (
	"fmt"

	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// MCP names a server and says what the model gets of it, as an mcp entry of a
// request does. It can only narrow what the config allows.
type MCP struct {
	// Label is required. It is enough for a server of the config.
	Label string
	URL   string
	// Description tells the model what the server is for, and what it does not do.
	Description string
	// AllowedTools are names or globs. nil allows every tool. An empty list that
	// is not nil is an error, since APIs disagree on what it means.
	AllowedTools []string
	// ReadOnly keeps only the tools that are certain to read.
	ReadOnly bool

	// Authorization is a bearer token, or a whole header value.
	Authorization string
	Headers       map[string]string
}

// wanted translates servers; given none, it names all those of the config.
func (g *Gateway) wanted(servers []MCP) ([]gate.Wanted, error) {
	if len(servers) == 0 {
		for _, label := range g.core.Gate.Labels(g.caller) {
			servers = append(servers, MCP{Label: label})
		}
	}
	return translate(servers)
}

func translate(servers []MCP) ([]gate.Wanted, error) {
	wanted := make([]gate.Wanted, len(servers))
	for i, s := range servers {
		scope := &policy.Scope{Description: s.Description, Allowed: policy.All(), ReadOnly: s.ReadOnly}
		if s.AllowedTools != nil {
			if len(s.AllowedTools) == 0 {
				return nil, fmt.Errorf("tamis: server %q: AllowedTools is empty; make it nil for every tool, or leave the server out for none", s.Label)
			}
			scope.Allowed = policy.Only(s.AllowedTools...)
		}
		wanted[i] = gate.Wanted{
			Label: s.Label, URL: s.URL, Authorization: s.Authorization, Headers: s.Headers,
			Scope: scope, Field: fmt.Sprintf("servers[%d]", i),
		}
	}
	return wanted, nil
}
