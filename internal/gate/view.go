package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// A mount of several servers goes on without one that takes longer than this to
// list. The listing continues, and the server appears when it is done.
const (
	mountPatience        = 10 * time.Second
	failingMountPatience = 500 * time.Millisecond
)

// View is what one caller may see and do. What it lists is a snapshot, but each
// call is decided by the policy and the catalogue of that moment.
type View struct {
	gate   *Gate
	caller policy.Caller
	table  *table
	// mount is the label that [Gate.Mount] was given; nil for other views.
	mount *string
}

// View returns the servers that a request names, with their tools spelled as
// functions that avoid the reserved names. It fails if any cannot be listed. The
// view never changes, and is safe for concurrent use.
func (g *Gate) View(ctx context.Context, caller policy.Caller, wanted []Wanted, reserved []string) (*View, error) {
	if err := checkWanted(wanted); err != nil {
		return nil, err
	}
	rules := g.rules.Load()
	servers := make([]*Server, len(wanted))
	for i := range wanted {
		// Nothing is dialled until the whole request is known to be valid.
		src, err := rules.resolve(caller, &wanted[i])
		if err != nil {
			return nil, g.logged(err)
		}
		servers[i] = &Server{Label: wanted[i].Label, wanted: &wanted[i], source: src}
	}
	each(servers, func(s *Server) { s.list(ctx) })
	for _, s := range servers {
		if s.Err != nil {
			return nil, s.Err
		}
	}
	return &View{gate: g, caller: caller, table: newTable(servers, functionNames, reserved)}, nil
}

// Mount returns a view for an MCP client: of one configured server under its
// tools' own names, or, for the label "", of all the caller's as LABEL__tool. It
// does no I/O, and shows what was last loaded. Make one for each request.
func (g *Gate) Mount(caller policy.Caller, label string) (*View, error) {
	rules := g.rules.Load()
	profile, err := rules.profile(caller)
	if err != nil {
		return nil, err
	}
	view := &View{gate: g, caller: caller, mount: &label}
	if kept, ok := rules.tables.Load(seat{profile, label}); ok {
		view.table = kept.(*table)
		return view, nil
	}
	if label != "" && !reaches(profile, rules.Config.Server(label)) {
		return nil, fault.New(fault.NotFound, "no server has the label %q%s", label, text.DidYouMean(label, rules.labels(caller)))
	}
	view.table = newTable(nil, ownNames, nil)
	return view, nil
}

// Load brings a mounted view up to date, which costs no request while the
// catalogues are fresh. It fails only if no server can be listed; the view then
// still has their descriptions.
func (v *View) Load(ctx context.Context) error { return v.load(ctx, "") }

// load waits without haste for the server of the tool that is being called, if one is.
func (v *View) load(ctx context.Context, called string) error {
	rules := v.gate.rules.Load()
	profile, err := rules.profile(v.caller)
	if err != nil {
		v.table = newTable(nil, ownNames, nil)
		return err
	}
	labels, naming := []string{*v.mount}, ownNames
	if *v.mount == "" {
		labels, naming = rules.labels(v.caller), clientNames
	}
	servers := make([]*Server, len(labels))
	for i, label := range labels {
		s := &Server{Label: label, wanted: &Wanted{Label: label}}
		s.source, s.Err = rules.resolve(v.caller, s.wanted)
		servers[i] = s
	}
	each(servers, func(s *Server) {
		switch {
		case s.Err != nil:
			s.Err = v.gate.logged(s.Err)
		case len(servers) == 1 || strings.HasPrefix(called, naming.spell(s.Label, "", 0)):
			s.list(ctx)
		default:
			s.listWithinPatience(ctx)
		}
	})
	if !v.table.holds(servers) {
		v.table = newTable(servers, naming, nil)
		if ctx.Err() == nil {
			rules.tables.Store(seat{profile, *v.mount}, v.table)
		}
	}
	if len(servers) == 0 || slices.ContainsFunc(servers, func(s *Server) bool { return s.Err == nil }) {
		return nil
	}
	return servers[0].Err
}

// each runs f on all the servers at once.
func each(servers []*Server, f func(*Server)) {
	if len(servers) == 1 {
		f(servers[0])
		return
	}
	var wg sync.WaitGroup
	for _, s := range servers {
		wg.Go(func() { f(s) })
	}
	wg.Wait()
}

// logged shows the operator the cause that an error keeps from its caller.
func (g *Gate) logged(err error) error {
	if e := fault.From(err); e.Cause != nil {
		g.Logger.Error("the server is closed", "server_label", e.Server, "error", e.Cause)
	}
	return err
}

func (s *Server) listWithinPatience(ctx context.Context) {
	patience := mountPatience
	if s.source.failing.Load() {
		patience = failingMountPatience
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s.list(ctx)
}

// list sets the server's offer, or its Err.
func (s *Server) list(ctx context.Context) {
	defer s.source.rules.gate.contain(&s.Err)
	logger := s.source.rules.gate.Logger
	offer, err := s.source.offer(ctx, s.wanted.Scope)
	if errors.Is(err, netguard.ErrPrivate) {
		s.Err = privateURL(s.wanted, s.source.endpoint.URL)
		return
	}
	if err != nil {
		if !errors.Is(err, context.Canceled) {
			logger.Warn("cannot list the server's tools", "server_label", s.Label, "error", err)
		}
		s.Err = &fault.Error{
			Kind: fault.ServerFailed, Server: s.Label, Field: s.wanted.field("server_url"),
			Message: fmt.Sprintf("cannot list the tools of server %q: %v", s.Label, err),
		}
		return
	}
	offer.report(logger, s.Label, s.source)
	switch slip := offer.grant.Closed(); {
	case slip == nil:
		s.offer = offer
	case slip.FromRequest:
		s.Err = s.wanted.invalid(slip.Key, "%s", slip.Problem())
	default:
		s.Err = misconfigured(s.Label, &config.Error{At: slip.At, Message: slip.Problem()})
	}
}

// Servers returns the view's servers, in the order in which they were named.
func (v *View) Servers() []*Server { return v.table.servers }

// Tools returns the tools to offer a model. The slice must not be modified.
func (v *View) Tools() []*Tool { return v.table.offered }

// Lookup returns the visible tool with exactly this name, or nil.
func (v *View) Lookup(name string) *Tool { return v.table.byName[name] }

// Listing returns [View.Tools] as the array of a tools/list result.
func (v *View) Listing() jsontext.Value { return v.table.listing() }

// Identify returns the server and the tool that a name stands for. For a name
// that is not visible it goes by spelling alone.
func (v *View) Identify(name string) (label, tool string) {
	if t := v.Lookup(name); t != nil {
		return t.Server.Label, t.tool.Name
	}
	if s, tool := v.table.guess(name); s != nil {
		return s.Label, tool
	}
	return "", name
}

// Spell is the inverse of [View.Identify]. It also names tools that are no longer
// in the view, since a replayed history may hold them.
func (v *View) Spell(label, tool string) string { return v.table.spell(label, tool) }

// Findings returns the checks that the view's scopes fail, as "check; server=label".
func (v *View) Findings() []string {
	var findings []string
	for _, s := range v.table.servers {
		if s.offer == nil || v.gate.Review == nil {
			continue
		}
		s.offer.reviewed.Do(func() { s.offer.findings = v.gate.Review(s.Label, s.offer.reviewable()) })
		for _, check := range s.offer.findings {
			findings = append(findings, check+"; server="+functionNames.clean(s.Label))
		}
	}
	return findings
}
