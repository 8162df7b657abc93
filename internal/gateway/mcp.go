package gateway

import (
	"context"
	"io"
	"net/http"

	"github.com/tamis-mcp/tamis/internal/door/mcp"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func (g *Gateway) routeMCP(mux *http.ServeMux) {
	g.mcp = mcp.New(mcp.Options{
		Gate: g.Gate, Admit: g.admit("mcp"), Secret: g.store.Secret, Draining: g.draining,
		Logger: g.opts.Logger, Version: Version(),
	})
	// Clients do not follow a redirect for a trailing slash.
	for _, pattern := range []string{"/mcp", "/mcp/{$}", "/mcp/{label}", "/mcp/{label}/{$}"} {
		mux.Handle(pattern, g.mcp)
	}
}

// ServeStdio is the MCP door on a pair of streams, for the server with this label
// or, given "", for all the caller's. It returns when in has ended and every
// request has been answered, or when ctx ends.
func (g *Gateway) ServeStdio(ctx context.Context, caller policy.Caller, label string, in io.Reader, out io.Writer) error {
	return g.mcp.ServeStdio(ctx, caller, label, in, out)
}
