// Package export writes configured servers and their scopes as a snippet for a
// hosted API or an MCP client. It refuses wherever the target would allow more
// than Tamis does, and no secret is ever part of a snippet.
package export

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/conceal"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// Target is a hosted API that calls MCP servers itself.
type Target struct {
	Name   string // as --to spells it
	vendor string

	asks      bool // it can hold a call for approval
	headers   bool // it sends any header
	plainHTTP bool
	saysNone  bool // it can be told to allow no tool

	write func([]entry) []byte
	note  string
}

// Targets returns the hosted APIs.
func Targets() []Target {
	return []Target{
		{Name: "xai", vendor: "xAI", headers: true, plainHTTP: true, write: writeXAI},
		{Name: "xai-sdk", vendor: "xAI", headers: true, plainHTTP: true, write: writePython},
		{Name: "openai", vendor: "OpenAI", asks: true, headers: true, plainHTTP: true, write: writeOpenAI},
		{Name: "anthropic", vendor: "Anthropic", saysNone: true, write: writeAnthropic, note: "send the header anthropic-beta: " + anthropicBeta},
	}
}

// Server is a configured server, as one caller reaches it.
type Server struct {
	*config.Server
	Profile *config.Profile // nil for the operator
	Pins    *policy.Pins    // nil without a lock; empty for a server that has no entry in it
	// Grant is what the caller gets. Only a server that [Target.NeedsListing] has to have one.
	Grant *policy.Grant
}

func (s Server) scopes() []*policy.Scope {
	if s.Profile == nil {
		return []*policy.Scope{&s.Scope}
	}
	return []*policy.Scope{&s.Scope, s.Profile.Servers[s.Label]}
}

// Snippet is text to paste, and what its user should know.
type Snippet struct {
	Text      []byte
	Variables []conceal.Variable // those that stand for literal values
	Notes     []string
}

// Refusal is a setting that the target cannot honour.
type Refusal struct {
	At     policy.Position
	Server string
	Reason string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s: server %q: %s", r.At, r.Server, r.Reason) }

// NeedsListing reports whether the outcome depends on the tools that the server has.
func (t Target) NeedsListing(s Server) bool {
	return len(t.connectionRefusals(s)) == 0 && (s.Catalog != "" || standIn(s.scopes()) == nil)
}

// Export returns the servers as a part of a request, or every [*Refusal].
func (t Target) Export(servers []Server) (*Snippet, error) {
	configured := make([]*config.Server, len(servers))
	for i, s := range servers {
		configured[i] = s.Server
	}
	secrets := conceal.New(configured)
	snippet := new(Snippet)
	var entries []entry
	var refusals []error
	for _, s := range servers {
		if s.Grant == nil {
			s.Grant = standIn(s.scopes())
		}
		if refusals = slices.Concat(refusals, t.connectionRefusals(s), t.scopeRefusals(s)); len(refusals) > 0 {
			continue
		}
		if s.Grant == nil {
			return nil, fmt.Errorf("server %q has not been listed", s.Label)
		}
		entries = append(entries, newEntry(s, secrets))
		snippet.Notes = append(snippet.Notes, t.notes(s)...)
	}
	if len(refusals) > 0 {
		return nil, errors.Join(refusals...)
	}
	if t.note != "" {
		snippet.Notes = append(snippet.Notes, t.note)
	}
	snippet.Text, snippet.Variables = t.write(entries), secrets.Variables
	return snippet, nil
}

// notes lists what differs at the target without widening the scope.
func (t Target) notes(s Server) []string {
	var notes []string
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf("server %q: ", s.Label)+fmt.Sprintf(format, args...))
		}
	}
	note(allowsAll(s.scopes()), "it has no list, so %s will expose every tool", t.vendor)
	note(s.Grant.Deferred, "defer_loading is left out, so every allowed definition is sent")
	note(s.OAuth != nil, "%s does not sign in; get an access token yourself, and renew it", t.vendor)
	if url, err := s.URL.Resolve(); err == nil && s.URL.IsSet() {
		problem := t.urlProblem(url)
		note(problem != "", "%s", problem)
	}
	if p := s.Profile; p != nil {
		note(p.RateLimit != config.Rate{} || !p.Models.IsAll(),
			"the rate_limit and models of profile %q apply to requests made to Tamis, and are no part of the snippet", p.Name)
	}
	return notes
}
