package gateway

import (
	"context"
	"io"
	"net/http"

	"github.com/tamis-mcp/tamis/internal/audit"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/console"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func (g *Gateway) routeConsole(mux *http.ServeMux) {
	if g.opts.AdminToken == "" {
		return
	}
	if g.audit == nil {
		// Calls are still shown, from a log that writes nowhere and takes no argument values.
		g.audit, _ = audit.Open(config.Audit{Path: "-"}, "", io.Discard) // only a file or a missing stream can fail
		g.Gate.Audit = g.audit
	}
	feed := new(console.Feed)
	g.audit.Subscribe(feed.Add) // for as long as the log lasts
	console.Mount(mux, console.Options{
		Token: g.opts.AdminToken, APIKey: g.opts.APIKey,
		Gate: g.Gate, Feed: feed, Told: g.told, Lock: loadLock, Pins: pins,
		CheckSite: func(r *http.Request) error { return g.current.Load().auth.CheckSite(r) },
	})
}

// told asks the views that the loop and the MCP door would use.
func (g *Gateway) told(ctx context.Context, caller policy.Caller, label string) (console.Told, error) {
	looped, err := g.Gate.View(ctx, caller, []gate.Wanted{{Label: label}}, nil)
	if err != nil {
		return console.Told{}, err
	}
	mounted, err := g.Gate.Mount(caller, label)
	if err != nil {
		return console.Told{}, err
	}
	err = mounted.Load(ctx)
	return console.Told{Prompt: looped.Prompt(), Instructions: mounted.Instructions()}, err
}
