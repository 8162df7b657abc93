package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gateway"
)

type stdioFlags struct {
	label string
	scope *scopeFlags
}

func (a *app) stdioCommand() *cobra.Command {
	var flags stdioFlags
	cmd := &cobra.Command{
		Use:   "stdio [URL | -- COMMAND...]",
		Short: "Serve MCP on standard input and output, for desktop clients",
		Long: `Serve MCP on standard input and output. With --server, a URL or a command, the
tools keep their own names; otherwise those of every configured server are
named LABEL__tool.

A command gets a minimal environment. Name with --env each variable that it
needs, such as those in the "env" of the client's entry.`,
		Example: `  tamis stdio -c tamis.yaml --server crm
  tamis stdio --allow search,get --description "Read-only CRM." --env CRM_TOKEN -- npx -y crm-server`,
		RunE: func(cmd *cobra.Command, args []string) error {
			own, command := splitCommand(cmd, args)
			cfg, label, err := a.stdioConfig(own, command, flags)
			if err != nil {
				return err
			}
			return a.serveStdio(cmd.Context(), cfg, label)
		},
	}
	a.configFlags(cmd)
	a.profileFlag(cmd)
	flags.scope = addScopeFlags(cmd)
	cmd.Flags().StringVar(&flags.label, "server", "", "serve only the configured server with this `label`")
	return cmd
}

// stdioConfig returns the config to serve, and the label to mount.
func (a *app) stdioConfig(own, command []string, flags stdioFlags) (*config.Config, string, error) {
	if len(own) == 0 && len(command) == 1 && isURL(command[0]) {
		own, command = command, nil
	}
	switch {
	case len(own) > 1 || len(own) == 1 && (len(command) > 0 || !isURL(own[0])):
		return nil, "", usagef("give one URL, or put a command after --, as in: tamis stdio --allow a,b -- npx some-server")
	case len(flags.scope.env) > 0 && len(command) == 0:
		return nil, "", usagef("--env goes with a command after --; in a config, give the server an env")
	case len(own)+len(command) == 0 && flags.scope.given():
		return nil, "", usagef("--allow and the like need a URL, or a command after --; in a config, set allowed_tools on the server")
	case len(own)+len(command) == 0:
		cfg, err := a.loadServers()
		return cfg, flags.label, err
	case a.configPath != "" || flags.label != "" || a.profile != "":
		return nil, "", usagef("-c, --server and --profile choose from a config, so they do not go with a URL or a command")
	}
	cfg, err := a.sourceConfig(strings.Join(own, ""), command, flags.scope)
	if err != nil {
		return nil, "", err
	}
	return cfg, cfg.Servers[0].Label, nil
}

func (a *app) serveStdio(ctx context.Context, cfg *config.Config, label string) (err error) {
	caller, err := a.caller(cfg)
	if err != nil {
		return err
	}
	logger := a.logger(slog.LevelWarn)
	gw, err := a.open(cfg, gateway.Options{Logger: logger})
	if err != nil {
		return err
	}
	// Unheard, SIGPIPE from a client that has closed its end would kill Tamis before its children.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGPIPE)
	var listening sync.WaitGroup
	listening.Go(func() {
		for received := range signals {
			if received == syscall.SIGHUP {
				a.reload(gw, logger)
			}
		}
	})
	defer func() {
		closing(gw, &err)
		signal.Stop(signals)
		close(signals)
		listening.Wait()
	}()
	return gw.ServeStdio(ctx, caller, label, a.Stdin, a.Stdout)
}
