package gateway

import (
	"net/http"
	"time"

	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/door/responses"
	"github.com/tamis-mcp/tamis/internal/door/xaigrpc"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func (g *Gateway) routes() http.Handler {
	mux := http.NewServeMux()
	responses.Mount(mux, g.Loop, g.admit("responses"))
	xaigrpc.Mount(mux, g.Loop, g.admit("grpc"))
	g.routeMCP(mux)
	g.routeConsole(mux)
	mux.HandleFunc("GET /{$}", signpost)
	mux.HandleFunc("GET /healthz", healthy)
	mux.HandleFunc("GET /readyz", g.ready)
	mux.HandleFunc("GET /metrics", g.metrics)
	metadata := func(w http.ResponseWriter, r *http.Request) { g.current.Load().auth.Metadata().ServeHTTP(w, r) }
	mux.HandleFunc("/.well-known/oauth-protected-resource", metadata)
	mux.HandleFunc("/.well-known/oauth-protected-resource/", metadata)

	traced := g.telemetry.Traced(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.inFlight.Add(1)
		defer g.inFlight.Add(-1)
		limits := &g.Gate.Config().Limits
		share := g.bodies.Open(r, max(limits.InFlightBytes, limits.RequestBytes))
		defer share.Release()
		r = &share.Request
		if len(r.Header["Origin"]) > 0 {
			g.current.Load().auth.CORS(traced).ServeHTTP(w, r)
			return
		}
		traced.ServeHTTP(w, r)
	})
}

// admit returns how the named door lets callers in.
func (g *Gateway) admit(name string) door.Admit {
	return func(w http.ResponseWriter, r *http.Request) (policy.Caller, error) {
		caller, err := g.identify(w, r)
		if limit := g.Gate.Config().Limits.MaxRequests; err == nil && g.inFlight.Load() > int64(limit) {
			busy := fault.New(fault.RateLimited, "the gateway is busy with %d requests (limits.max_requests); try again shortly", limit)
			caller, err = policy.Caller{}, busy
			door.SetRetryAfter(w, time.Second)
		}
		g.telemetry.Admission(name, caller.Profile, admission(err))
		return caller, err
	}
}

func admission(err error) string {
	switch {
	case err == nil:
		return "admitted"
	case fault.From(err).Kind == fault.RateLimited:
		return "limited"
	}
	return "refused"
}

// identify returns the caller, or sets the headers that go with its refusal.
func (g *Gateway) identify(w http.ResponseWriter, r *http.Request) (policy.Caller, error) {
	auth := g.current.Load().auth
	caller, err := auth.Admit(r)
	if err == nil {
		return caller, nil
	}
	refusal := fault.From(err)
	if refusal.Kind == fault.Unauthenticated {
		w.Header().Set("WWW-Authenticate", auth.Challenge(r))
	}
	if refusal.RetryAfter > 0 {
		door.SetRetryAfter(w, refusal.RetryAfter)
	}
	return policy.Caller{}, refusal
}
