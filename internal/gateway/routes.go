package gateway

import (
	"io"
	"math"
	"net/http"
	"strconv"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func (g *Gateway) routes() http.Handler {
	mux := http.NewServeMux()
	g.routeResponses(mux)
	g.routeMCP(mux)
	g.routeGRPC(mux)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "ok\n") // a prober that has left needs no answer
	})
	metadata := func(w http.ResponseWriter, r *http.Request) { g.current.Load().auth.Metadata().ServeHTTP(w, r) }
	mux.HandleFunc("/.well-known/oauth-protected-resource", metadata)
	mux.HandleFunc("/.well-known/oauth-protected-resource/", metadata)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.Header["Origin"]) > 0 {
			g.current.Load().auth.CORS(mux).ServeHTTP(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// admit is the door.Admit of every door.
func (g *Gateway) admit(w http.ResponseWriter, r *http.Request) (policy.Caller, error) {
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
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
	return policy.Caller{}, refusal
}
