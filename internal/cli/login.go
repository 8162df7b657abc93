package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/oauth"
	"github.com/tamis-mcp/tamis/internal/text"
)

type loginFlags struct {
	forget, noBrowser bool
	scopes            []string
	timeout           time.Duration
}

func (a *app) loginCommand() *cobra.Command {
	var flags loginFlags
	cmd := &cobra.Command{
		Use:   "login LABEL",
		Short: "Sign in to a server with OAuth",
		Long: `Sign in to a configured server with OAuth. The tokens are kept in the state
folder and renewed as needed. A running gateway picks them up without a restart.`,
		Example: `  tamis login crm
  tamis login crm --scope contacts:write
  tamis login crm --forget`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.login(cmd.Context(), args[0], flags) },
	}
	a.configFlags(cmd)
	cmd.Flags().BoolVar(&flags.forget, "forget", false, "delete the server's stored tokens, and revoke them if the issuer offers that")
	cmd.Flags().BoolVar(&flags.noBrowser, "no-browser", false, "only print the URL to open")
	cmd.Flags().StringSliceVar(&flags.scopes, "scope", nil, "`scopes` to ask for, beside those of the last sign-in; repeatable")
	cmd.Flags().DurationVar(&flags.timeout, "timeout", 5*time.Minute, "how long to wait for the sign-in")
	cmd.MarkFlagsMutuallyExclusive("forget", "scope")
	return cmd
}

func (a *app) login(ctx context.Context, label string, flags loginFlags) error {
	if flags.timeout <= 0 {
		return usagef("--timeout must be above zero, such as 5m")
	}
	server, err := a.loginServer(label)
	if err != nil {
		return err
	}
	dir, err := a.stateFolder()
	if err != nil {
		return err
	}
	account, err := oauth.New(server, dir, a.logger(slog.LevelError))
	if err != nil {
		return usageError{err}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, flags.timeout, fmt.Errorf("no answer within %s; try again, or raise --timeout", flags.timeout))
	defer cancel()
	switch name := text.Printable(label); {
	case flags.forget:
		return a.forget(ctx, account, name)
	case account.Overridden():
		return usagef("server %q has its own authorization, which would be sent in place of a sign-in; remove it first", label)
	case server.OAuth == nil || !server.OAuth.ClientCredentials:
		return a.signIn(ctx, account, name, flags)
	case len(flags.scopes) > 0:
		return usagef("server %q uses client credentials, whose scopes are set in the config under oauth.scopes", label)
	default:
		if _, err = account.Token(ctx, ""); err == nil {
			a.notef("%s uses client credentials, so nobody needs to sign in. Tamis has a token for it.\n", name)
		}
		return err
	}
}

func (a *app) loginServer(label string) (*config.Server, error) {
	cfg, err := a.loadServers()
	if err != nil {
		return nil, err
	}
	var labels []string
	for _, server := range cfg.Servers {
		labels = append(labels, server.Label)
	}
	if _, err := chooseLabels(labels, []string{label}); err != nil {
		return nil, err
	}
	if server := cfg.Server(label); server.URL.IsSet() {
		return server, nil
	}
	return nil, usagef("server %q has no server_url, and only an HTTP server has a sign-in", label)
}

func (a *app) forget(ctx context.Context, account *oauth.Account, name string) error {
	had, err := account.Forget(ctx)
	if had {
		a.notef("Forgot the tokens for %s.\n", name)
	} else if err == nil {
		a.notef("No tokens were stored for %s.\n", name)
	}
	return err
}

func (a *app) signIn(ctx context.Context, account *oauth.Account, name string, flags loginFlags) error {
	done, err := account.Login(ctx, flags.scopes, func(url string) {
		a.notef("To sign in to %s, open:\n\n  %s\n\n", name, text.Printable(url))
		if flags.noBrowser || !isTerminal(a.Stderr) {
			return
		}
		if err := openBrowser(url); err != nil {
			a.notef("No browser could be started: %v\n", err)
		}
	})
	if err != nil {
		return err
	}
	a.notef("Signed in to %s.\n", name)
	if len(done.Scopes) > 0 {
		a.notef("Scopes asked for: %s\n", text.Printable(strings.Join(done.Scopes, " ")))
	}
	if done.Lapses {
		a.notef("No refresh token came with it, so the sign-in ends when its token expires. Some issuers give one only for --scope offline_access.\n")
	}
	return nil
}

// openBrowser hands an http(s) URL to the desktop. The opener may become the
// browser itself, so it is left running.
func openBrowser(url string) error {
	opener := []string{"xdg-open", url}
	switch runtime.GOOS {
	case "darwin":
		opener = []string{"open", url}
	case "windows":
		opener = []string{"rundll32", "url.dll,FileProtocolHandler", url}
	}
	cmd := exec.Command(opener[0], opener[1:]...) //nolint:forbidigo // a fixed program and no shell; it reaches no server
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
