package gateway

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// ParallelListings bounds the servers, and so the child processes, that a command starts at once.
const ParallelListings = 16

// Check runs every check on the wanted servers as the caller would get them.
// With none wanted it checks all that the caller reaches: for the operator, under
// every profile too. A server that cannot be listed is in the report, with its Err.
func (g *Gateway) Check(ctx context.Context, caller policy.Caller, wanted ...gate.Wanted) (*check.Report, error) {
	in, err := g.CheckInput(ctx, caller, false, wanted...)
	if err != nil {
		return nil, err
	}
	return check.Run(in)
}

// CheckInput lists what [Gateway.Check] would check, for a caller that will run the
// checks more than once. If offline, no server is asked and no variable is read.
func (g *Gateway) CheckInput(ctx context.Context, caller policy.Caller, offline bool, wanted ...gate.Wanted) (check.Input, error) {
	in := check.Input{Config: g.Gate.Config(), Profile: caller.Profile, Offline: offline}
	if !caller.Operator && in.Config.Profile(caller.Profile) == nil {
		return in, fault.New(fault.Forbidden, "there is no profile %q", caller.Profile)
	}
	var err error
	if in.Lock, err = loadLock(in.Config); err != nil {
		return in, err
	}
	if len(wanted) == 0 {
		for _, label := range g.Gate.Labels(caller) {
			wanted = append(wanted, gate.Wanted{Label: label})
		}
	}
	in.Servers = make([]check.Server, len(wanted))
	var group errgroup.Group
	group.SetLimit(ParallelListings)
	for i, w := range wanted {
		s := &in.Servers[i]
		s.Label, s.Requested = w.Label, w.Scope
		group.Go(func() error {
			if offline {
				s.Configured = w.Label
				s.Catalog, s.Err = recall(&in, w.Label)
			} else {
				s.Catalog, s.Configured, s.Err = g.list(ctx, in.Config, caller, w)
			}
			return nil
		})
	}
	return in, group.Wait()
}

// list returns what a server publishes, and its label in the config if it has one.
func (g *Gateway) list(ctx context.Context, cfg *config.Config, caller policy.Caller, w gate.Wanted) (_ *catalog.Catalog, configured string, _ error) {
	w.Scope = nil
	grant, err := g.Gate.Inspect(ctx, caller, w)
	if cause, ok := errors.AsType[*config.Error](err); ok { // which the gate keeps from remote callers
		return nil, "", cause
	}
	if err != nil {
		return nil, "", err
	}
	if server := check.ConfigOf(cfg, grant); server != nil {
		configured = server.Label
	}
	return grant.Catalog, configured, nil
}

// recall returns a configured server's catalogue from the lock, or else from its saved one.
func recall(in *check.Input, label string) (*catalog.Catalog, error) {
	server, profile := in.Config.Server(label), in.Config.Profile(in.Profile)
	switch entry := in.Lock.Entry(label); {
	case server == nil || !profile.Reaches(label):
		return nil, errors.New("offline, a request can name only the caller's configured servers, by their labels")
	case entry != nil:
		return entry.Catalog(check.Scopes(in.Config, server)...), nil
	case server.Catalog != "":
		return catalog.Load(server.Catalog)
	}
	return nil, errors.New("it has no catalog and is not in " + lock.Beside(in.Config.Path) + "; run tamis lock while it can be reached")
}
