package gateway

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/tamis-mcp/tamis/internal/auth"
	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/fault"
)

const readyTimeout = 2 * time.Second

// signpost answers whoever opens the address that the log has printed.
func signpost(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "This is Tamis. Its doors are /v1/responses, /openai/v1/responses and /mcp, and its console is at /console.", http.StatusNotFound)
}

func healthy(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, "ok\n") // a prober that has left needs no answer
}

// ready leaves servers and models out: every replica would fail together, and
// take down the servers that still work.
func (g *Gateway) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	select {
	case <-g.draining:
		http.Error(w, "shutting down", http.StatusServiceUnavailable)
		return
	default:
	}
	if err := g.store.Ping(ctx); err != nil {
		g.opts.Logger.Warn("not ready: the store cannot be reached", "error", err)
		http.Error(w, "the store cannot be reached", http.StatusServiceUnavailable)
		return
	}
	healthy(w, r)
}

// metrics is the operator's alone, since it names every profile's tools.
func (g *Gateway) metrics(w http.ResponseWriter, r *http.Request) {
	if !auth.HasToken(r, g.opts.AdminToken) {
		caller, err := g.identify(w, r)
		if err == nil && !caller.Operator {
			err = fault.New(fault.Forbidden, "metrics need TAMIS_API_KEY or TAMIS_ADMIN_TOKEN, not a profile's key")
		}
		if err != nil {
			http.Error(w, err.Error(), door.Status(fault.From(err).Kind))
			return
		}
	}
	g.telemetry.Handler().ServeHTTP(w, r)
}
