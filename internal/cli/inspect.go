package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/eval"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// inspection is what the caller would get of one server, or why that is not known.
type inspection struct {
	server *config.Server
	grant  *policy.Grant
	err    error
}

// inspect lists the servers that --profile reaches, or only those with these labels.
func (a *app) inspect(ctx context.Context, cfg *config.Config, opts gateway.Options, only ...string) (_ []inspection, err error) {
	caller, err := a.caller(cfg)
	if err != nil {
		return nil, err
	}
	opts.Inspect = true
	gw, err := a.open(cfg, opts)
	if err != nil {
		return nil, err
	}
	defer closing(gw, &err)
	labels, err := chooseLabels(gw.Gate.Labels(caller), only)
	if err != nil {
		return nil, err
	}
	inspections := make([]inspection, len(labels))
	var group errgroup.Group
	group.SetLimit(gateway.ParallelListings)
	for i, label := range labels {
		group.Go(func() error {
			grant, err := gw.Gate.Inspect(ctx, caller, gate.Wanted{Label: label})
			if err != nil {
				err = fmt.Errorf("server %q: %w", label, forOperator(err))
			}
			inspections[i] = inspection{cfg.Server(label), grant, err}
			return nil
		})
	}
	return inspections, group.Wait()
}

// chooseLabels returns each of only once, or all that are reachable if it is empty.
func chooseLabels(reachable, only []string) (chosen []string, _ error) {
	if len(only) == 0 {
		return reachable, nil
	}
	for _, label := range only {
		if !slices.Contains(reachable, label) {
			return nil, usagef("there is no server %q%s", label, text.DidYouMean(label, reachable))
		}
		if !slices.Contains(chosen, label) {
			chosen = append(chosen, label)
		}
	}
	return chosen, nil
}

// vet warns of the slips that the gateway would log, and returns an error if the server was not listed or is closed.
func (a *app) vet(in inspection) (closed error) {
	if in.err != nil {
		return in.err
	}
	warn := func(format string, args ...any) {
		a.warnf("server %q: %s", in.server.Label, fmt.Sprintf(format, args...))
	}
	for _, slip := range in.grant.Slips {
		switch {
		case slip.Closes:
			message := fmt.Sprintf("server %q is closed: %s", in.server.Label, slip.Problem())
			closed = errors.Join(closed, &config.Error{At: slip.At, Message: message})
		case slip.At.Line > 0:
			warn("%s: %s", slip.At, slip.Problem())
		default:
			warn("%s", slip.Problem())
		}
	}
	if held := in.grant.Held(); len(held) > 0 {
		warn("the lock hides %s, such as %s; review them with tamis lock", plural(len(held), "allowed tool"), held[0])
	}
	for _, err := range in.grant.Catalog.Skipped {
		warn("%v", err)
	}
	return closed
}

// listServers returns the servers that could be listed, and the failures of the others.
func (a *app) listServers(ctx context.Context, cfg *config.Config, labels []string) ([]eval.Server, error) {
	inspections, err := a.inspect(ctx, cfg, gateway.Options{PreferSaved: true}, labels...)
	var servers []eval.Server
	for _, in := range inspections {
		if in.err == nil {
			servers = append(servers, eval.Server{Label: in.server.Label, Grant: in.grant})
		}
		err = errors.Join(err, a.vet(in))
	}
	return servers, err
}
