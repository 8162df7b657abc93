package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"unicode/utf16"

	"github.com/go-json-experiment/json"

	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/inventory"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// trial is what a draft would come to. An empty draft gives what the file does.
type trial struct {
	Description string    `json:"server_description"` // the most specific one
	Visible     int       `json:"visible"`
	Tokens      int       `json:"tokens"`
	Held        []held    `json:"held"`
	Findings    []finding `json:"findings"`
	YAML        string    `json:"yaml"`
}

// held is a ticked tool that would still be hidden.
type held struct {
	Name   string      `json:"name"`
	Rule   policy.Rule `json:"rule"`
	Reason string      `json:"reason"`
	File   string      `json:"file,omitzero"`
	Line   int         `json:"line,omitzero"`
}

type finding struct {
	Check    string         `json:"check"`
	Severity check.Severity `json:"severity"`
	Message  string         `json:"message"`
	Hint     string         `json:"hint"`
	File     string         `json:"file,omitzero"`
	Line     int            `json:"line,omitzero"`
	// Profiles are set if it is found only under those that narrow this scope.
	Profiles []string `json:"profiles,omitzero"`
	// Words are the start and end of the offending ones, in the UTF-16 units of a browser.
	Words      [2]int `json:"words,omitzero"`
	Suggestion string `json:"suggestion,omitzero"` // a description that settles it
}

func (c *console) try(w http.ResponseWriter, r *http.Request) (any, error) {
	body, err := door.ReadBody(w, r, c.Gate.Config().Limits.RequestBytes)
	if err != nil {
		return nil, err
	}
	var d draft
	if err := json.Unmarshal(body, &d, json.RejectUnknownMembers(true)); err != nil {
		return nil, fault.New(fault.Invalid, "the draft cannot be read: %v", err)
	}
	s, err := c.subject(r)
	if err != nil {
		return nil, err
	}
	if err := d.prepare(s.grant.Catalog); err != nil {
		return nil, err
	}
	return c.work(r.Context(), func() (any, error) {
		locked, lockErr := c.Lock(s.cfg)
		pins, pinsErr := c.Pins(s.cfg)
		if err := cmp.Or(lockErr, pinsErr); err != nil {
			return nil, fault.New(fault.Internal, "%v", err)
		}
		return s.try(&d, locked, pins[s.server.Label])
	})
}

// try runs the gate's policy and the checks on a copy of the config.
func (s *subject) try(d *draft, locked *lock.File, pins *policy.Pins) (*trial, error) {
	label := s.server.Label
	cfg, scopes := s.copyConfig()
	scope := scopes[len(scopes)-1]
	d.apply(scope)
	grant := policy.Everything(s.grant.Catalog).Pin(pins)
	for _, scope := range scopes {
		grant = grant.Narrow(scope)
	}
	report, err := check.Run(check.Input{
		Config: cfg, Lock: locked, Profile: s.caller.Profile,
		Servers: []check.Server{{Label: label, Configured: label, Catalog: grant.Catalog}},
	})
	if err != nil {
		return nil, err
	}
	t := &trial{Description: grant.Description, Visible: len(grant.Tools), Tokens: inventory.Tokens(grant)}
	for _, name := range d.Tools {
		if grant.Lookup(name) == nil {
			t.Held = append(t.Held, s.whyHeld(grant, name))
		}
	}
	for _, f := range report.Findings {
		t.Findings = append(t.Findings, s.present(f, grant.Description))
	}
	t.YAML, err = d.yaml(s.caller.Profile, label, scope)
	return t, err
}

// copyConfig returns a config in which the subject's scopes, the widest first, may be changed.
func (s *subject) copyConfig() (*config.Config, []*policy.Scope) {
	cfg, server := *s.cfg, *s.server
	cfg.Servers = slices.Clone(cfg.Servers)
	cfg.Servers[slices.Index(cfg.Servers, s.server)] = &server
	if s.profile == nil {
		return &cfg, []*policy.Scope{&server.Scope}
	}
	profile, scope := *s.profile, *s.profile.Servers[server.Label]
	profile.Servers = maps.Clone(profile.Servers)
	profile.Servers[server.Label] = &scope
	cfg.Profiles = []*config.Profile{&profile}
	return &cfg, []*policy.Scope{&server.Scope, &scope}
}

func (s *subject) whyHeld(grant *policy.Grant, name string) held {
	_, d := grant.Explain(name)
	switch {
	case d.Rule != policy.RuleAllowed:
	case d.At.File == draftFile:
		return held{Name: name, Rule: d.Rule, Reason: "its name can only be written as a pattern that would admit other tools too"}
	default:
		d.Reason = "it is not on the server's own list, which a profile can only narrow"
	}
	return held{name, d.Rule, d.Reason, d.At.File, d.At.Line}
}

func (s *subject) present(f check.Finding, description string) finding {
	out := finding{Check: f.Check, Severity: f.Severity, Message: f.Message, Hint: f.Hint}
	if f.At.File != draftFile {
		out.File, out.Line = f.At.File, f.At.Line
	}
	if s.profile == nil && len(f.Profiles) > 0 {
		out.Profiles = f.Profiles // its words and its edit are of that profile's description
		return out
	}
	units := func(bytes int) int { return len(utf16.Encode([]rune(description[:bytes]))) }
	out.Words = [2]int{units(f.Words.Start), units(f.Words.End)}
	out.Suggestion = cmp.Or(f.Edit, &check.Edit{}).Description
	return out
}
