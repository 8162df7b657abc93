package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/config/source"
	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// One check shows at most this many findings on a server, and sums up the rest in one.
const (
	maxErrors = 20
	maxOthers = 5
)

// Input is all that the checks read.
type Input struct {
	Config  *config.Config
	Lock    *lock.File // nil if there is none
	Servers []Server

	// Profile picks one profile. Otherwise each server is checked under its own
	// scope and, unless a request names it, under every profile that reaches it.
	Profile string
	// Only names the checks to run; nil runs them all.
	Only []string
	// Request is the saved request that Servers come from, if any.
	Request *config.Request
	// Offline says that locked servers were listed from the lock.
	Offline bool
	// Language is for new descriptions, where the config has none to go by.
	Language describe.Language
}

// Server is a server and what it publishes.
type Server struct {
	Label string
	// Configured is its label in the config; "" if only a request knows it.
	Configured string
	// Requested is a request's scope, which narrows the others; nil if there is none.
	Requested *policy.Scope

	Catalog *catalog.Catalog
	Err     error // why there is no catalogue
}

// Report is the outcome of a run.
type Report struct {
	Findings []Finding // by server, then in the order of the file
	Servers  []Server  // as given, those that could not be listed included
	// Sources are the files into which positions point, by name.
	Sources map[string]*source.File
}

// Count returns the number of findings of one severity.
func (r *Report) Count(severity Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// Failures says why servers went unchecked.
func (r *Report) Failures() []error {
	var failures []error
	for _, s := range r.Servers {
		if s.Err != nil {
			failures = append(failures, fmt.Errorf("server %q is not checked: %w", s.Label, s.Err))
		}
	}
	return failures
}

// Run runs every check. Its only error is that of [Validate].
func Run(in Input) (*Report, error) {
	if err := Validate(in.Config); err != nil {
		return nil, err
	}
	r := newRun(in)
	r.addSource(in.Config.Path, in.Config.Source)
	if in.Request != nil {
		r.addSource(in.Request.Path, in.Request.Source)
	}
	r.subjects = r.allSubjects()
	r.apply()
	r.suggest()
	r.arrange()
	return &Report{r.findings, in.Servers, r.sources}, nil
}

// Review returns where a grant's description and tools disagree. It reads no
// source, and is cheap enough to run while a request waits.
func Review(cfg *config.Config, label string, grant *policy.Grant) []Finding {
	r := newRun(Input{Config: cfg, Only: []string{overpromise().Name, contradiction().Name}})
	s := &subject{label: label, config: ConfigOf(cfg, grant), grant: grant}
	for _, profile := range cfg.Profiles {
		if s.config != nil && slices.Contains(grant.Scopes, profile.Servers[s.config.Label]) {
			s.profile = profile
		}
	}
	r.subjects = []*subject{s}
	r.apply()
	return r.findings
}

// ConfigOf returns the configured server whose scope a grant has been through, or nil.
// A request may know that server by another label.
func ConfigOf(cfg *config.Config, grant *policy.Grant) *config.Server {
	for _, server := range cfg.Servers {
		if slices.Contains(grant.Scopes, &server.Scope) {
			return server
		}
	}
	return nil
}

// Scopes returns a server's own scope, then those that profiles give it.
func Scopes(cfg *config.Config, server *config.Server) []*policy.Scope {
	scopes := []*policy.Scope{&server.Scope}
	for _, profile := range cfg.Profiles {
		if scope := profile.Servers[server.Label]; scope != nil {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

// run is the state of one call of Run.
type run struct {
	Input
	sources  map[string]*source.File
	subjects []*subject
	findings []Finding
	seen     map[identity]int // the index of each finding
	used     map[*config.Waiver]bool
}

type identity struct{ check, server, topic string }

func newRun(in Input) *run {
	return &run{Input: in, sources: map[string]*source.File{}, seen: map[identity]int{}, used: map[*config.Waiver]bool{}}
}

func (r *run) addSource(name string, data []byte) {
	// The config parsed this text; a Config made in code has none.
	if file, err := source.Parse(name, data); err == nil && len(data) > 0 {
		r.sources[name] = file
	}
}

func (r *run) apply() {
	for _, c := range All() {
		if setSeverity(r.Config, c.Name) == Off || r.Only != nil && !slices.Contains(r.Only, c.Name) {
			continue
		}
		for _, s := range r.subjects {
			// A closed server shows nothing, and every other finding would follow from that one.
			if s.grant.Closed() == nil || c.Name == unknownTool().Name {
				c.Run(&Pass{r, s, c})
			}
		}
	}
}

// add keeps a finding, unless the server's own scope or another profile has it too.
func (r *run) add(f Finding) {
	id := identity{f.Check, f.Server, f.topic}
	i, repeated := r.seen[id]
	switch {
	case !repeated:
		r.seen[id] = len(r.findings)
		r.findings = append(r.findings, f)
	case len(r.findings[i].Profiles) > 0 && !slices.Contains(r.findings[i].Profiles, f.Profiles[0]):
		r.findings[i].Profiles = append(r.findings[i].Profiles, f.Profiles...)
	}
}

// arrange caps each check's findings, then locates and sorts them.
func (r *run) arrange() {
	var kept []Finding
	groups, rests := map[identity]int{}, map[identity][]Finding{}
	for _, f := range r.findings {
		group, most := identity{f.Check, f.Server, string(f.Severity)}, maxOthers
		if f.Severity == Error {
			most = maxErrors
		}
		if groups[group]++; groups[group] <= most {
			kept = append(kept, f)
		} else {
			rests[group] = append(rests[group], f)
		}
	}
	for i := range kept {
		group := identity{kept[i].Check, kept[i].Server, string(kept[i].Severity)}
		if rest := rests[group]; rest != nil {
			kept = append(kept, summary(rest))
			delete(rests, group)
		}
	}
	for i := range kept {
		r.locate(&kept[i])
	}
	order := map[string]int{}
	for i, s := range r.Servers {
		order[s.Label] = i
	}
	slices.SortStableFunc(kept, func(a, b Finding) int {
		return cmp.Or(order[a.Server]-order[b.Server], cmp.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line, a.At.Column-b.At.Column)
	})
	r.findings = kept
}

// locate narrows a finding's place to its text. That takes a scan of the line,
// which may hold a whole list, so it waits until the findings are capped.
func (r *run) locate(f *Finding) {
	file := r.sources[f.Setting.File]
	if file == nil {
		return
	}
	marked, ok := file.Token(f.Setting)
	if f.Words != (describe.Span{}) {
		marked, ok = file.Span(f.Setting, f.description, source.Range(f.Words))
	}
	if ok {
		f.At, f.End = file.Position(marked.Start), file.Position(marked.End)
	}
}

// summary stands for the findings that a cap left out.
func summary(rest []Finding) Finding {
	f := rest[len(rest)-1]
	if len(rest) == 1 {
		return f
	}
	f.Tools, f.Profiles, f.Edit, f.Words = nil, nil, nil, describe.Span{}
	for _, other := range rest {
		f.Tools = append(f.Tools, other.Tools...)
	}
	f.Tools = distinct(f.Tools)
	f.Message = fmt.Sprintf("%d more findings of this check are left out", len(rest))
	f.Hint = "settle the others first; --format json names every tool concerned"
	return f
}
