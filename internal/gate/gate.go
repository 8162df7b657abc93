// Package gate is the only way to a tool. The MCP client lives in its internal
// folder, where the compiler keeps every other package from importing it, and no
// connection ever leaves. Doors, the loop and library users hold a [View].
package gate

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/audit"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gate/internal/upstream"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/search"
	"github.com/tamis-mcp/tamis/internal/store"
	"github.com/tamis-mcp/tamis/internal/telemetry"
)

// Policy is all that the operator has decided.
type Policy struct {
	Config *config.Config
	Pins   map[string]*policy.Pins // by label; nil without a lock
	// Embedder, if set, adds meaning to the search for deferred tools.
	Embedder *search.Embedder
}

// TokenSource is a server's OAuth access, which may begin and end while the gate runs.
type TokenSource interface {
	// Token returns the access token, or "" to go without. After a 401 it is
	// called again with the token that was rejected.
	Token(ctx context.Context, rejected string) (string, error)
	// Advise returns the remedy for a 401 or 403 that stands, or "".
	Advise(*http.Response) string
	// Held reports whether the server now has access of its own.
	Held() bool
	// ID is equal for sources that can stand in for each other.
	ID() string
}

// Options are the parts of a gate that outlive a reload.
type Options struct {
	Logger    *slog.Logger
	Version   string
	Audit     *audit.Log
	Telemetry *telemetry.Telemetry
	Store     *store.Store // keeps approvals

	// Tokens returns the token source of a configured server, or nil if it can have none.
	Tokens func(*config.Server) (TokenSource, error)
	// Review returns the ids of the checks that a grant fails. It is asked once per grant.
	Review func(label string, grant *policy.Grant) []string
	// PreferSaved lists a server from its saved catalogue even if it could be reached.
	PreferSaved bool
	// Rehearse, if set, answers every allowed call in place of the server.
	Rehearse func(label, tool string, arguments jsontext.Value) jsontext.Value
}

// Gate enforces one policy for all callers. It is safe for concurrent use.
type Gate struct {
	Options
	pool  *upstream.Pool
	rules atomic.Pointer[rules]
}

// New returns a gate. It connects to nothing until a view needs it.
func New(p Policy, opts Options) *Gate {
	g := &Gate{Options: opts, pool: upstream.NewPool(upstream.Options{
		Logger:          opts.Logger,
		Version:         opts.Version,
		MaxMessageBytes: p.Config.Limits.ResultBytes,
		CatalogTTL:      p.Config.Limits.CatalogTTL,
	})}
	g.rules.Store(newRules(g, p))
	return g
}

// Reload replaces the policy. It binds the next call of every view, old or new.
func (g *Gate) Reload(p Policy) {
	next := newRules(g, p)
	close(g.rules.Swap(next).replaced)
	g.pool.KeepCommands(next.commands())
}

// Reloaded returns a channel that is closed when the current policy is replaced.
func (g *Gate) Reloaded() <-chan struct{} { return g.rules.Load().replaced }

// Config returns the configuration in force.
func (g *Gate) Config() *config.Config { return g.rules.Load().Config }

// Close ends every connection and child process.
func (g *Gate) Close() error { return g.pool.Close() }

// Labels returns the configured servers that the caller reaches, in the file's order.
func (g *Gate) Labels(caller policy.Caller) []string { return g.rules.Load().labels(caller) }

// AllowsModel reports whether the caller may use the named model.
func (g *Gate) AllowsModel(caller policy.Caller, model string) bool {
	profile := g.Config().Profile(caller.Profile)
	return caller.Operator || profile != nil && profile.Models.Admits(model)
}

// Inspect returns what the caller would get of one server, with what is hidden
// and why. It is for the operator's eyes: nothing can be called through it, and
// a closed server is no error.
func (g *Gate) Inspect(ctx context.Context, caller policy.Caller, wanted Wanted) (*policy.Grant, error) {
	src, err := g.rules.Load().resolve(caller, &wanted)
	if err != nil {
		return nil, err
	}
	offer, err := src.offer(ctx, wanted.Scope)
	if err != nil {
		return nil, err
	}
	return offer.grant, nil
}
