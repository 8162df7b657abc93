package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/tamis-mcp/tamis/internal/audit"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// maxStrangers bounds the names that no server has, since a model can make up any number.
const maxStrangers = 1000

// otherNames stands for the names beyond maxStrangers.
const otherNames = "(other names)"

// Usage sums up an audit log. Its size depends on the catalogues, not on the log.
type Usage struct {
	servers   map[string]Server
	profile   string
	since     time.Time
	tallies   map[use]*tally
	strangers int
}

// use is one caller's use of one tool. The operator's profile is "".
type use struct{ profile, server, tool string }

type tally struct {
	ever, lately counts
	last         time.Time // of an allowed call
	refused      int       // lately, for being hidden
	lastRefused  time.Time
}

type counts struct{ allowed, asked int }

// calls does not count twice a call that was asked, then allowed.
func (c counts) calls() int { return max(c.allowed, c.asked) }

// NewUsage returns an empty summary. A call before since does not keep a tool on a list.
func NewUsage(in Input, since time.Time) *Usage {
	u := &Usage{servers: map[string]Server{}, profile: in.Profile, since: since, tallies: map[use]*tally{}}
	for _, s := range in.Servers {
		u.servers[s.Label] = s
	}
	return u
}

// Add counts one record.
func (u *Usage) Add(r audit.Record) {
	server, known := u.servers[r.Server]
	lately := !r.Time.Before(u.since)
	switch {
	case r.Decision == "" || u.profile != "" && r.Profile != u.profile || !known && r.Server != "":
	case r.Decision != policy.Deny.String():
		if known && server.Grant.Catalog.Lookup(r.Tool) != nil {
			u.tally(use{r.Profile, r.Server, r.Tool}).count(r, lately)
		}
	case r.Rule == policy.RuleUnknownTool && known && server.Grant.Lookup(r.Tool) != nil: // only its prefix was missing
	case lately && isHiding(r.Rule):
		key := use{r.Profile, r.Server, r.Tool}
		if (!known || server.Grant.Catalog.Lookup(r.Tool) == nil) && u.tallies[key] == nil {
			if u.strangers++; u.strangers > maxStrangers {
				key.tool = otherNames
			}
		}
		t := u.tally(key)
		t.refused, t.lastRefused = t.refused+1, latest(t.lastRefused, r.Time)
	}
}

// isHiding reports whether a rule refuses a tool, and not only one call to it.
func isHiding(rule policy.Rule) bool {
	return !slices.Contains([]policy.Rule{policy.RuleArguments, policy.RuleWhen, policy.RuleSchema, policy.RuleApproval}, rule)
}

func (u *Usage) tally(key use) *tally {
	t := u.tallies[key]
	if t == nil {
		t = new(tally)
		u.tallies[key] = t
	}
	return t
}

func (t *tally) count(r audit.Record, lately bool) {
	add := func(c *counts) {
		if r.Decision == policy.Ask.String() {
			c.asked++
		} else {
			c.allowed++
		}
	}
	if add(&t.ever); lately {
		add(&t.lately)
	}
	t.last = latest(t.last, r.Time)
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Calls are the recorded calls of one caller to one tool.
type Calls struct {
	Profile string    `json:"profile"` // "" for the operator
	Server  string    `json:"server_label"`
	Tool    string    `json:"tool"`
	Count   int       `json:"calls"`
	Last    time.Time `json:"last"`
	Exists  bool      `json:"exists"` // the server has such a tool
}

// Attempts returns the refused calls to tools that were hidden or do not exist, the commonest first.
func (u *Usage) Attempts() []Calls {
	var attempts []Calls
	for key, t := range u.tallies {
		if t.refused > 0 {
			server, known := u.servers[key.server]
			exists := known && server.Grant.Catalog.Lookup(key.tool) != nil
			attempts = append(attempts, Calls{key.profile, key.server, key.tool, t.refused, t.lastRefused, exists})
		}
	}
	return commonestFirst(attempts)
}

// refusedBy returns the past calls, however old, to the tools that a proposal removes.
func (u *Usage) refusedBy(p *Proposal) []Calls {
	var refused []Calls
	for key, t := range u.tallies {
		if _, removed := slices.BinarySearch(p.Removed, key.tool); removed && key.server == p.Label && t.ever.calls() > 0 {
			refused = append(refused, Calls{key.profile, key.server, key.tool, t.ever.calls(), t.last, true})
		}
	}
	return commonestFirst(refused)
}

func commonestFirst(calls []Calls) []Calls {
	slices.SortFunc(calls, func(a, b Calls) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Profile, b.Profile))
	})
	return calls
}

// recent returns a server's calls in the period, by tool, and the profiles that made them.
func (u *Usage) recent(label string) (byTool map[string]int, callers map[string]bool) {
	byTool, callers = map[string]int{}, map[string]bool{}
	for key, t := range u.tallies {
		if n := t.lately.calls(); n > 0 && key.server == label {
			byTool[key.tool] += n
			callers[key.profile] = true
		}
	}
	return byTool, callers
}

// FromUsage proposes to keep the tools that were called at least minCalls times.
func FromUsage(in Input, u *Usage, minCalls int) (*Result, error) {
	var proposals []*Proposal
	for _, s := range in.Servers {
		proposals = append(proposals, u.propose(in, s, minCalls))
	}
	result, err := apply(in, proposals, keepTrue)
	for _, p := range proposals {
		p.WouldRefuse = u.refusedBy(p)
	}
	return result, err
}

func (u *Usage) propose(in Input, s Server, minCalls int) *Proposal {
	p := &Proposal{server: s}
	calls, callers := u.recent(s.Label)
	for _, name := range s.Grant.Names() {
		if n := calls[name]; n >= minCalls {
			p.keep(name, english.Plural(n, "call", ""))
		}
	}
	switch {
	case len(calls) == 0:
		p.Skipped = "no call to it is recorded, which says nothing of what it needs"
	case len(p.Tools) == 0:
		p.Skipped = "none of its allowed tools was called often enough"
	case in.Profile == "":
		// A profile that has not called yet would be left with whatever the others happen to use.
		for _, profile := range in.Config.Profiles {
			if scope := profile.Servers[s.Label]; scope != nil && !scope.Allowed.IsAll() && !callers[profile.Name] {
				for _, name := range s.Grant.Narrow(scope).Names() {
					p.keep(name, fmt.Sprintf("listed by profile %q, which has made no call yet", profile.Name))
				}
			}
		}
	}
	return p
}
