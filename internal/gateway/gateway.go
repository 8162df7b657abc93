// Package gateway wires a configuration into a running instance: one gate, one
// loop, and every door on one handler. The command line and the library share it.
package gateway

import (
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/otel/trace"

	"github.com/tamis-mcp/tamis/internal/audit"
	"github.com/tamis-mcp/tamis/internal/auth"
	"github.com/tamis-mcp/tamis/internal/backend"
	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/door/mcp"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/store"
	"github.com/tamis-mcp/tamis/internal/telemetry"
)

// Options are the settings that do not come from the config file.
type Options struct {
	// StateDir holds the store, the audit log and tokens. Without one, nothing
	// is written unless the config says where.
	StateDir string
	APIKey   string
	// AdminToken opens the console and the metrics. Without one there is no console.
	AdminToken string
	AllowURLs  []string // normalised origins, beside the config's
	Logger     *slog.Logger
	Traces     trace.TracerProvider // nil for none
	Stdout     io.Writer            // for an audit log on standard output

	// Inspect opens neither the audit log nor the database, for commands that
	// only look at servers. No call reaches a server: Rehearse answers instead.
	Inspect  bool
	Rehearse func(label, tool string, arguments jsontext.Value) jsontext.Value
	// PreferSaved lists servers from their saved catalogues where they have one.
	PreferSaved bool
	// IgnoreLock shows servers as they are, for the command that writes the lock.
	IgnoreLock bool
}

// Gateway is a running instance. It is safe for concurrent use.
type Gateway struct {
	Gate *gate.Gate
	Loop *loop.Loop

	opts      Options
	store     *store.Store
	audit     *audit.Log
	current   atomic.Pointer[generation]
	handler   http.Handler
	telemetry *telemetry.Telemetry
	inFlight  atomic.Int64
	bodies    door.Budget
	mcp       *mcp.Door
	// draining is closed when shutdown begins, which ends the streams that would never end by themselves.
	draining chan struct{}
}

// generation is what a reload replaces, beside the gate's policy.
type generation struct {
	auth   *auth.Authenticator
	router *backend.Router
}

// Open returns a gateway. It connects to nothing until a request needs it.
func Open(cfg *config.Config, opts Options) (*Gateway, error) {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	g := &Gateway{opts: opts, draining: make(chan struct{})}
	rules, first, err := g.prepare(cfg)
	if err != nil {
		return nil, err
	}
	if err := g.openState(cfg); err != nil {
		return nil, err
	}
	g.current.Store(first)
	g.telemetry = telemetry.New(opts.Traces, Version(), func() float64 { return float64(g.inFlight.Load()) })
	if opts.Inspect && opts.Rehearse == nil {
		opts.Rehearse = func(string, string, jsontext.Value) jsontext.Value {
			return jsontext.Value(`{"isError":true,"content":[{"type":"text","text":"this gateway makes no calls"}]}`)
		}
	}
	g.Gate = gate.New(rules, gate.Options{
		Logger: opts.Logger, Version: Version(), Audit: g.audit, Store: g.store, Telemetry: g.telemetry,
		Tokens: g.tokens, Review: g.reviewer(), PreferSaved: opts.PreferSaved, Rehearse: opts.Rehearse,
	})
	g.Loop = &loop.Loop{
		Gate: g.Gate, Store: g.store, Logger: opts.Logger, Telemetry: g.telemetry,
		Router: func() *backend.Router { return g.current.Load().router },
	}
	g.handler = g.routes()
	return g, nil
}

// prepare builds all that can fail, before anything that is serving is touched.
func (g *Gateway) prepare(cfg *config.Config) (gate.Policy, *generation, error) {
	merged := *cfg
	merged.AllowURLs = slices.Concat(cfg.AllowURLs, g.opts.AllowURLs)
	rules := gate.Policy{Config: &merged}
	err := check.Validate(cfg)
	if err != nil {
		return rules, nil, err
	}
	if !g.opts.IgnoreLock {
		if rules.Pins, err = pins(cfg); err != nil {
			return rules, nil, err
		}
	}
	if !g.opts.Inspect || g.opts.Rehearse != nil { // only then can a model search
		if rules.Embedder, err = Embedder(cfg, g.opts.StateDir, g.opts.Logger); err != nil {
			return rules, nil, err
		}
	}
	next := &generation{router: backend.NewRouter(cfg.Models, g.opts.Logger)}
	next.auth, err = auth.New(cfg, g.opts.APIKey, g.opts.Logger)
	return rules, next, err
}

func (g *Gateway) openState(cfg *config.Config) (err error) {
	state := store.Options{Retention: cfg.Limits.Retention, Logger: g.opts.Logger}
	if !g.opts.Inspect {
		state.Dir = g.opts.StateDir
		if state.DatabaseURL, err = cfg.DatabaseURL.Resolve(); err != nil {
			return err
		}
		if g.audit, err = audit.Open(cfg.Audit, g.opts.StateDir, g.opts.Stdout); err != nil {
			return err
		}
	}
	g.store = store.New(state)
	return nil
}

// Handler serves every door.
func (g *Gateway) Handler() http.Handler { return g.handler }

// Close ends every connection and child process, and flushes the audit log.
func (g *Gateway) Close() error {
	g.current.Load().router.Close()
	g.mcp.Close()
	return errors.Join(g.Gate.Close(), g.store.Close(), g.audit.Close())
}
