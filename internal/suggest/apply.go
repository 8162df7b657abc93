package suggest

import (
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/config/edit"
	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/inventory"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// wording says what becomes of the description of a list that changes.
type wording bool

const (
	keepTrue  wording = false // as tamis check --fix does: the operator's words stay while they are true
	writeAnew wording = true
)

// editor makes proposals in a config's text. After each edit it reads the text
// again, so that it reports what the gateway would do and not what was meant.
type editor struct {
	Input
	file   *edit.File
	edited *config.Config
}

func apply(in Input, proposals []*Proposal, w wording) (*Result, error) {
	file, err := edit.Open(in.Config)
	if err != nil {
		return nil, err
	}
	e := &editor{in, file, in.Config}
	for _, p := range proposals {
		if err := e.apply(p, w); err != nil {
			return nil, fmt.Errorf("server %q: %w", p.server.Label, err)
		}
	}
	return &Result{proposals, file}, nil
}

func (e *editor) apply(p *Proposal, w wording) error {
	before := p.server.Grant
	names := p.list()
	if names != nil && !listsOnly(before, names) {
		if err := e.narrow(p, names, w); err != nil {
			return err
		}
	}
	after := e.grant(e.edited, p.server, e.Profile)
	if slices.ContainsFunc(after.Names(), func(name string) bool { return before.Lookup(name) == nil }) {
		return fmt.Errorf("the proposal would widen the scope; edit %s by hand", e.Config.Path)
	}
	p.Label, p.Allowed, p.Description = p.server.Label, after.Names(), after.Description
	p.Removed = slices.DeleteFunc(before.Names(), func(name string) bool { return after.Lookup(name) != nil })
	p.TokensBefore, p.TokensAfter = inventory.Tokens(before), inventory.Tokens(after)
	p.TokensSaved = p.TokensBefore - p.TokensAfter
	if before.Resources.IsAll() && after.Resources.IsClosed() {
		p.Notes = append(p.Notes, "a list also closes its resources and prompts, if it has any; allowed_resources and allowed_prompts open them")
	}
	return nil
}

// listsOnly reports whether a grant is already held to these names, which it has.
func listsOnly(grant *policy.Grant, names []string) bool {
	return len(names) == len(grant.Tools) && slices.ContainsFunc(grant.Scopes, func(s *policy.Scope) bool { return !s.Allowed.IsAll() })
}

// grant returns what a profile, or the operator, gets of a server under cfg.
func (e *editor) grant(cfg *config.Config, s Server, profile string) *policy.Grant {
	grant := policy.Everything(s.Grant.Catalog).Pin(e.Lock.Pins(s.Label)).Narrow(&cfg.Server(s.Label).Scope)
	if profile != "" {
		grant = grant.Narrow(cfg.Profile(profile).Servers[s.Label])
	}
	return grant
}

// narrow sets the list, then follows it through the profiles that it takes tools from.
func (e *editor) narrow(p *Proposal, names []string, w wording) error {
	entry := edit.Entry{Profile: e.Profile, Label: p.server.Label}
	if err := e.reread(e.file.SetAllowed(entry, names)); err != nil {
		return err
	}
	if err := e.redescribe(p.server, entry, w); err != nil || e.Profile != "" {
		return err
	}
	for _, profile := range e.Config.Profiles {
		if profile.Reaches(entry.Label) {
			if err := e.follow(p, profile); err != nil {
				return err
			}
		}
	}
	return nil
}

// follow takes out of a profile's list the names that the server now hides, which check would report.
func (e *editor) follow(p *Proposal, profile *config.Profile) error {
	entry := edit.Entry{Profile: profile.Name, Label: p.server.Label}
	before, after := e.grant(e.Config, p.server, profile.Name), e.grant(e.edited, p.server, profile.Name)
	if lost := len(before.Tools) - len(after.Tools); lost > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("profile %q keeps %d of its %d tools", profile.Name, len(after.Tools), len(before.Tools)))
	}
	listed := profile.Servers[entry.Label].Allowed.Patterns
	var names []string
	for _, name := range listed {
		if p.server.Grant.Catalog.Lookup(name.Text) == nil || p.keeps(name.Text) {
			names = append(names, config.Escape(name.Text))
		}
	}
	if len(names) < len(listed) {
		if err := e.reread(e.file.SetAllowed(entry, names)); err != nil {
			return err
		}
	}
	if len(before.Tools) == len(after.Tools) && before.Description == after.Description {
		return nil
	}
	return e.redescribe(p.server, entry, keepTrue)
}

func (e *editor) redescribe(s Server, entry edit.Entry, w wording) error {
	if w == writeAnew {
		tools := check.Tools(e.grant(e.edited, s, entry.Profile))
		return e.reread(e.file.SetDescription(entry, describe.Write(s.Label, tools, e.Language)))
	}
	report, err := check.Run(check.Input{
		Config: e.edited, Lock: e.Lock, Profile: entry.Profile, Language: e.Language,
		Servers: []check.Server{{Label: s.Label, Configured: s.Label, Catalog: s.Grant.Catalog}},
		Only:    []string{"overpromise", "contradiction", "vague", "undisclosed", "unstated-limit"},
	})
	if err != nil {
		return err
	}
	for _, f := range report.Findings {
		if f.Edit != nil && f.Edit.Profile == entry.Profile {
			return e.reread(e.file.SetDescription(entry, f.Edit.Description))
		}
	}
	return nil
}

// reread takes the outcome of an edit, and loads the text that it left.
func (e *editor) reread(err error) error {
	if err == nil {
		e.edited, err = config.Parse(e.Config.Path, e.file.Bytes(), e.LookupEnv)
	}
	return err
}
