package cli

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/console"
	"github.com/tamis-mcp/tamis/internal/gateway"
)

const defaultAddress = "127.0.0.1:8787"

type serveFlags struct {
	address           string
	allowURLs         []string
	certFile, keyFile string
}

func (a *app) serveCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve every door on one port",
		Long: `Serve every door on one port. Loopback needs no key; any other address needs
TAMIS_API_KEY or profiles. SIGHUP reloads the config. The console needs
TAMIS_ADMIN_TOKEN, or else the random token in the link that is printed at start.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), flags) },
	}
	a.configFlags(cmd)
	cmd.Flags().StringVar(&flags.address, "listen", defaultAddress, "`address` to listen on")
	cmd.Flags().StringArrayVar(&flags.allowURLs, "allow-url", nil, "private `origin` that a request's server_url may name; repeatable")
	cmd.Flags().StringVar(&flags.certFile, "tls-cert", "", "certificate `file`, in PEM")
	cmd.Flags().StringVar(&flags.keyFile, "tls-key", "", "private key `file`, in PEM")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (a *app) serve(ctx context.Context, flags serveFlags) (err error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return err
	}
	if err := cfg.CheckVariables(); err != nil {
		return err
	}
	logger := a.logger(slog.LevelInfo)
	opts := gateway.Options{APIKey: a.getenv("TAMIS_API_KEY"), Logger: logger, Stdout: a.Stdout}
	if opts.AllowURLs, err = gateway.Origins(flags.allowURLs); err != nil {
		return usagef("--allow-url: %w", err)
	}
	if opts.AdminToken, err = a.adminToken(cfg); err != nil {
		return err
	}
	secure, scheme, err := flags.tls()
	if err != nil {
		return err
	}
	gw, err := a.open(cfg, opts)
	if err != nil {
		return err
	}
	defer closing(gw, &err)

	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	listener, err := listen(gw, flags.address)
	if err != nil {
		return err
	}
	logger.Info("listening", "url", scheme+"://"+listener.Addr().String(), "config", cfg.Path, "servers", len(cfg.Servers))
	if a.logFormat.value != "json" {
		a.notef("Console: %s\n", a.consoleLink(scheme, listener, opts.AdminToken))
	} else if opts.AdminToken == "" {
		logger.Info("the console is off, since a JSON log has no place for its link; set TAMIS_ADMIN_TOKEN to turn it on")
	}
	if len(cfg.Models) == 0 {
		logger.Info("no model is configured, so only the MCP doors can answer; set XAI_API_KEY, or add models to the config")
	}

	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { gw.Survey(ctx) })
	wg.Go(func() {
		for {
			select {
			case <-hangups:
				if a.reload(gw, logger) {
					wg.Go(func() { gw.Survey(ctx) })
				}
			case <-ctx.Done():
				return
			}
		}
	})
	return gw.Serve(ctx, listener, secure)
}

func (f serveFlags) tls() (secure *tls.Config, scheme string, err error) {
	if f.certFile == "" {
		return nil, "http", nil
	}
	certificate, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
	if err != nil {
		return nil, "", usagef("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, "https", nil
}

func listen(gw *gateway.Gateway, address string) (net.Listener, error) {
	listener, err := gw.Listen(address)
	if _, malformed := errors.AsType[*net.AddrError](err); malformed {
		return nil, usagef("--listen: %w; write it as %s", err, defaultAddress)
	}
	if errors.Is(err, gateway.ErrNeedsKey) {
		return nil, usageError{err}
	}
	return listener, err
}

// adminToken returns TAMIS_ADMIN_TOKEN, or else a random token. It makes none if
// standard error is a structured log, in which a token must not be kept.
func (a *app) adminToken(cfg *config.Config) (string, error) {
	if token := a.givenAdminToken(); token != "" {
		if err := console.CheckToken(token, a.getenv("TAMIS_API_KEY"), cfg); err != nil {
			return "", usageError{err}
		}
		return token, nil
	}
	if a.logFormat.value == "json" {
		return "", nil
	}
	return rand.Text(), nil
}

func (a *app) givenAdminToken() string { return strings.TrimSpace(a.getenv("TAMIS_ADMIN_TOKEN")) }

// consoleLink holds the token only if it was made for this run, and then in the
// fragment, which a browser sends to no server or proxy.
func (a *app) consoleLink(scheme string, l net.Listener, token string) string {
	address := *l.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	link := url.URL{Scheme: scheme, Host: address.String(), Path: console.Path}
	if a.givenAdminToken() == "" {
		link.Fragment = "token=" + token
	}
	return link.String()
}

func (a *app) reload(gw *gateway.Gateway, logger *slog.Logger) bool {
	path := gw.Gate.Config().Path
	if path == "" {
		logger.Warn("nothing to reload: Tamis was started without a config file")
		return false
	}
	cfg, err := config.Load(path, a.LookupEnv)
	if err == nil {
		err = gw.Reload(cfg)
	}
	if err != nil {
		logger.Error("the config is not reloaded, and the old one is still serving", "error", err)
		return false
	}
	logger.Info("config reloaded", "config", path, "servers", len(cfg.Servers))
	return true
}
