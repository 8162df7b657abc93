package check

import (
	"slices"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// subject is one server under one profile.
type subject struct {
	label   string
	config  *config.Server  // nil if only a request knows the server
	profile *config.Profile // nil for the server's own scope
	own     *subject        // what profile narrows, if that is checked too
	grant   *policy.Grant

	tools   []describe.Tool
	reading *describe.Reading
	looks   *likeness
}

// allSubjects returns the servers' own scopes, then each profile's.
func (r *run) allSubjects() []*subject {
	var subjects, owners []*subject
	for _, server := range r.Servers {
		if server.Err != nil {
			continue
		}
		s := r.subject(server)
		if subjects = append(subjects, s); r.Profile == "" && server.Requested == nil && s.config != nil {
			owners = append(owners, s)
		}
	}
	for _, profile := range r.Config.Profiles {
		for _, own := range owners {
			if scope := profile.Servers[own.config.Label]; scope != nil {
				subjects = append(subjects, &subject{label: own.label, config: own.config, profile: profile, own: own, grant: own.grant.Narrow(scope)})
			}
		}
	}
	return subjects
}

func (r *run) subject(server Server) *subject {
	s := &subject{label: server.Label, config: r.Config.Server(server.Configured), profile: r.Config.Profile(r.Profile)}
	s.grant = policy.Everything(server.Catalog)
	if s.config != nil {
		// A server outside the lock is one drift, and is otherwise checked as it will be once locked.
		if r.Lock.Entry(s.config.Label) != nil {
			s.grant = s.grant.Pin(r.Lock.Pins(s.config.Label))
		}
		s.grant = s.grant.Narrow(&s.config.Scope)
		if s.profile != nil {
			s.grant = s.grant.Narrow(s.profile.Servers[s.config.Label])
		}
	}
	if server.Requested != nil {
		scope := *server.Requested
		scope.FromRequest = true
		s.grant = s.grant.Narrow(&scope)
	}
	return s
}

// scope returns the narrowest scope.
func (s *subject) scope() *policy.Scope {
	if len(s.grant.Scopes) == 0 {
		return new(policy.Scope)
	}
	return s.grant.Scopes[len(s.grant.Scopes)-1]
}

// unpinned returns what the scopes would allow of the server as it is now.
func (s *subject) unpinned() *policy.Grant { return s.narrow(policy.Everything(s.grant.Catalog)) }

func (s *subject) narrow(grant *policy.Grant) *policy.Grant {
	for _, scope := range s.grant.Scopes {
		grant = grant.Narrow(scope)
	}
	return grant
}

// unseen returns the visible tools, less those whose definitions the server's own scope shows too.
func (s *subject) unseen() []*policy.Tool {
	if s.own == nil {
		return s.grant.Tools
	}
	return slices.DeleteFunc(slices.Clone(s.grant.Tools), func(t *policy.Tool) bool { return s.own.grant.Lookup(t.Name).Tool == t.Tool })
}

// admittedAt returns the list item that admits a tool, or else the server's entry.
func (s *subject) admittedAt(t *policy.Tool) policy.Position {
	if t.Admission.Rule == policy.RuleAllowed {
		return t.Admission.At
	}
	return s.scope().At
}

// describedAt returns the description, or else the server's entry.
func (s *subject) describedAt() policy.Position {
	if s.grant.Description != "" {
		return s.grant.DescriptionAt
	}
	return s.scope().At
}

// catalogue returns every published tool, as the scopes leave it.
func (s *subject) catalogue() []describe.Tool {
	if s.tools == nil {
		s.tools = Tools(s.grant)
	}
	return s.tools
}

func (s *subject) read() *describe.Reading {
	if s.reading == nil {
		s.reading = describe.Read(s.grant.Description, s.catalogue())
	}
	return s.reading
}

// Tools returns a grant's tools, hidden ones included, as package describe takes them.
func Tools(grant *policy.Grant) []describe.Tool {
	tools := make([]describe.Tool, len(grant.Catalog.Tools))
	for i, published := range grant.Catalog.Tools {
		t, d := grant.Explain(published.Name)
		tools[i] = describe.Tool{Tool: t.Tool, Effect: t.Effect(), Allowed: d.Outcome != policy.Deny}
	}
	return tools
}
