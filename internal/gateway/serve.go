package gateway

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/policy"
)

const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = 2 * time.Minute
	idleTimeout   = 2 * time.Minute
	drainTimeout  = 30 * time.Second
)

// ErrNeedsKey is the refusal to serve other machines without a key.
var ErrNeedsKey = errors.New("anyone who can reach it could call your tools; set TAMIS_API_KEY or add profiles, or listen on 127.0.0.1")

// Listen opens the address, which must be loopback unless callers need a key.
func (g *Gateway) Listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	if !resolved.IP.IsLoopback() && !g.current.Load().auth.RequiresKey() {
		return nil, fmt.Errorf("%s is not a loopback address: %w", address, ErrNeedsKey)
	}
	return net.ListenTCP("tcp", resolved)
}

// Serve answers on l, over TLS if secure is set, until ctx ends. It then lets
// the requests in progress finish. It may be called once.
func (g *Gateway) Serve(ctx context.Context, l net.Listener, secure *tls.Config) error {
	server := &http.Server{
		Handler:           g.handler,
		TLSConfig:         secure,
		Protocols:         new(http.Protocols),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          log.New(serverLog{g.opts.Logger}, "", 0),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetHTTP2(true)
	server.Protocols.SetUnencryptedHTTP2(true) // gRPC shares the port

	stopped := make(chan error, 1)
	go func() {
		if secure != nil {
			stopped <- server.ServeTLS(l, "", "")
		} else {
			stopped <- server.Serve(l)
		}
	}()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	close(g.draining)
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	err := server.Shutdown(drain)
	if err != nil {
		g.opts.Logger.Warn("requests still running are cancelled", "after", drainTimeout)
		err = server.Close()
	}
	<-stopped
	return err
}

// serverLog takes net/http's messages. All but its panics are about clients that misbehave.
type serverLog struct{ *slog.Logger }

func (l serverLog) Write(line []byte) (int, error) {
	if message := strings.TrimSpace(string(line)); strings.Contains(message, ": panic serving ") {
		l.Error(message)
	} else {
		l.Debug(message)
	}
	return len(line), nil
}

// Survey lists the configured servers once, so that the log says at start what is
// exposed and what matches nothing. Commands are left to start on demand.
func (g *Gateway) Survey(ctx context.Context) {
	var wg sync.WaitGroup
	for _, server := range g.Gate.Config().Servers {
		if !server.Command.IsSet() {
			wg.Go(func() { g.survey(ctx, server) })
		} else if !server.Scope.Restricted() {
			g.opts.Logger.Warn("no allowed_tools, so every tool is exposed; tamis tools lists them", "server_label", server.Label)
		}
	}
	wg.Wait()
}

func (g *Gateway) survey(ctx context.Context, server *config.Server) {
	// The gate logs what it finds, failures included.
	_, _ = g.Gate.View(ctx, policy.Operator(), []gate.Wanted{{Label: server.Label}}, nil)
}
