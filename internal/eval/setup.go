package eval

import (
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// Setup is one way to put the servers before a model.
type Setup string

// The set-ups. Each adds one thing to the one before.
const (
	All       Setup = "all"       // every tool as published, and no description
	List      Setup = "list"      // what the config allows, under its rules
	Described Setup = "described" // with the servers' descriptions
	Search    Setup = "search"    // deferred, so that the model must search
)

// Setups returns them all, in order.
func Setups() []Setup { return []Setup{All, List, Described, Search} }

// Apply returns a copy of cfg with its scopes, and those of its profiles, as the set-up wants them.
func (s Setup) Apply(cfg *config.Config) *config.Config {
	applied := *cfg
	applied.Servers, applied.Profiles = nil, nil
	for _, original := range cfg.Servers {
		server := *original
		server.Scope = s.scope(server.Scope)
		server.Instructions = server.Instructions && s.describes()
		applied.Servers = append(applied.Servers, &server)
	}
	for _, original := range cfg.Profiles {
		profile := *original
		profile.Servers = map[string]*policy.Scope{}
		for label, scope := range original.Servers {
			profile.Servers[label] = new(s.scope(*scope))
		}
		applied.Profiles = append(applied.Profiles, &profile)
	}
	return &applied
}

func (s Setup) describes() bool { return s == Described || s == Search }

func (s Setup) scope(scope policy.Scope) policy.Scope {
	if s == All {
		return policy.Scope{At: scope.At, Allowed: policy.All()}
	}
	if !s.describes() {
		scope.Description = ""
	}
	scope.Deferred = s == Search
	return scope
}
