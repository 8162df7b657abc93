// Package gatewaytest runs a whole gateway on a loopback socket.
package gatewaytest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gateway"
)

// Gateway is a gateway that serves until its test ends, or until Stop.
type Gateway struct {
	*gateway.Gateway
	URL      string // http://127.0.0.1:PORT
	StateDir string
	Stop     func()

	t   testing.TB
	log lockedBuffer
}

// Config parses a tamis.yaml, written as a format string, in an empty environment.
func Config(t testing.TB, yaml string, args ...any) *config.Config {
	t.Helper()
	cfg, err := config.Parse("tamis.yaml", fmt.Appendf(nil, yaml, args...), func(string) (string, bool) { return "", false })
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// Start serves a tamis.yaml, written as a format string.
func Start(t testing.TB, yaml string, args ...any) *Gateway {
	t.Helper()
	return StartWith(t, Config(t, yaml, args...), gateway.Options{})
}

// StartWith serves cfg. The state folder defaults to a temporary one.
func StartWith(t testing.TB, cfg *config.Config, opts gateway.Options) *Gateway {
	t.Helper()
	if opts.StateDir == "" {
		opts.StateDir = t.TempDir()
	}
	g := &Gateway{t: t, StateDir: opts.StateDir}
	opts.Logger = slog.New(slog.NewTextHandler(&g.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	var err error
	if g.Gateway, err = gateway.Open(cfg, opts); err != nil {
		t.Fatal(err)
	}
	l, err := g.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	g.URL = "http://" + l.Addr().String()

	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- g.Serve(ctx, l, nil) }()
	g.Stop = sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		for _, err := range []error{<-served, g.Close()} {
			if err != nil {
				t.Errorf("stopping the gateway: %v", err)
			}
		}
		if t.Failed() {
			t.Logf("the gateway's log:\n%s", g.Log())
		}
	})
	t.Cleanup(g.Stop)
	return g
}

// Log returns what the gateway has logged, at every level.
func (g *Gateway) Log() string { return g.log.String() }

// Reply is an HTTP response, read whole.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Post sends JSON. headers are names and values, in turn.
func (g *Gateway) Post(path, body string, headers ...string) Reply {
	g.t.Helper()
	return g.Do(http.MethodPost, path, body, headers...)
}

// Do sends any request, as [Gateway.Post] does. It may be called from any goroutine.
func (g *Gateway) Do(method, path, body string, headers ...string) Reply {
	g.t.Helper()
	req, err := http.NewRequestWithContext(g.t.Context(), method, g.URL+path, strings.NewReader(body))
	if err != nil {
		g.t.Error(err)
		return Reply{}
	}
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		g.t.Error(err)
		return Reply{}
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err != nil {
		g.t.Error(err)
	}
	return Reply{res.StatusCode, res.Header, string(text)}
}

type lockedBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}
