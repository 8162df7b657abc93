// Package backend asks a model's provider for one turn: it picks the provider,
// fits the request to its quirks, and reads the reply as events.
package backend

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

// Router finds the backend of a model. It is safe for concurrent use.
type Router struct {
	routes []route
	client *http.Client
}

type route struct {
	name    policy.Pattern
	backend *Backend
	err     error // why there is no backend
}

// NewRouter does no I/O. A model that cannot be used, for want of a variable
// say, fails only the requests that name it.
func NewRouter(models []*config.Model, logger *slog.Logger) *Router {
	r := &Router{client: netguard.NewClient(false)}
	logger = cmp.Or(logger, slog.New(slog.DiscardHandler))
	for _, model := range models {
		b, err := newBackend(model, r.client, logger)
		if err != nil {
			err = fault.New(fault.Internal, "the gateway's entry for model %q cannot be used: %v", model.Name.Text, err)
		}
		r.routes = append(r.routes, route{model.Name, b, err})
	}
	return r
}

// Close drops the idle connections. Turns under way go on.
func (r *Router) Close() { r.client.CloseIdleConnections() }

// For returns the backend of the first entry that matches model.
func (r *Router) For(model string) (*Backend, error) {
	if i := r.match(model); i >= 0 {
		return r.routes[i].backend, r.routes[i].err
	}
	fix := "none is configured: set XAI_API_KEY, or add one under models in tamis.yaml"
	if len(r.routes) > 0 {
		names := make([]string, len(r.routes))
		for i, route := range r.routes {
			names[i] = route.name.Text
		}
		fix = "the configured ones are " + strings.Join(names, ", ")
	}
	err := fault.Field("model", "no model %q; %s", text.Line(model, 100), fix)
	err.Kind = fault.NotFound
	return nil, err
}

func (r *Router) match(model string) int {
	return slices.IndexFunc(r.routes, func(route route) bool { return route.name.Match(model) })
}

// Models returns the names that a request may use: the literal ones, and those
// that the provider of a glob lists. A provider that fails or is slow adds none.
func (r *Router) Models(ctx context.Context) []string {
	offered := make([][]string, len(r.routes))
	var wg sync.WaitGroup
	for i, route := range r.routes {
		if route.name.IsLiteral() {
			offered[i] = []string{route.name.Text}
		} else if route.backend != nil && route.backend.model == "" {
			wg.Go(func() { offered[i] = route.backend.listed(ctx) })
		}
	}
	wg.Wait()

	var names []string
	seen := make(map[string]bool)
	for i, list := range offered {
		for _, name := range list {
			if !seen[name] && (r.routes[i].name.IsLiteral() || r.match(name) == i) {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}
