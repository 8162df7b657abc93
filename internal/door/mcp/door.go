// Package mcp is the door for MCP clients: a thin relay onto the gate, with one
// core behind Streamable HTTP and stdio, and both eras of the protocol on each.
//
// Every request to a server is rebuilt from members that were checked, and every
// result comes back as the bytes that the server sent. Where the client and the
// server are of different eras, the door plays each one's part towards the other.
package mcp

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Options are what a door is built on.
type Options struct {
	Gate    *gate.Gate
	Admit   door.Admit
	Logger  *slog.Logger
	Version string
	// Secret returns the key of this name that all replicas share.
	Secret func(ctx context.Context, name string) ([]byte, error)
	// Draining is closed when shutdown begins.
	Draining <-chan struct{}
}

// Door serves MCP clients. It is safe for concurrent use.
type Door struct {
	opts       Options
	serverInfo jsontext.Value

	seal     seal
	sessions sessions
	parking  parking
	listings sync.Map // seat → *listing
	watches  atomic.Int64
}

// New returns a door. It does no I/O.
func New(opts Options) *Door {
	return &Door{
		opts:       opts,
		serverInfo: rawjson.Of(map[string]string{"name": "tamis", "version": opts.Version}),
		seal:       seal{secret: opts.Secret},
	}
}

// Close cancels the calls that are waiting for a client to come back, and waits for them.
func (d *Door) Close() { d.parking.close() }

// mount is a caller at one endpoint: a server's label, or "" for all of them.
type mount struct {
	caller policy.Caller
	label  string
}

// seat is a mount, less what does not affect its listing.
type seat struct {
	operator       bool
	profile, label string
}

func (m mount) seat() seat { return seat{m.caller.Operator, m.caller.Profile, m.label} }
