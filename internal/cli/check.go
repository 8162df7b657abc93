package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/check/report"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/netguard"
)

type checkFlags struct {
	fix, offline bool
	format, lang *choice
}

func (a *app) checkCommand() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check [REQUEST.json]",
		Short: "Prove that each description and its list tell the same story",
		Long: `Hold each server's description against its allowed tools, under its own scope and
under every profile, and look for other faults in what the model is shown. With a
file, check the mcp entries of that saved API request.

The exit status is 1 if a finding is an error or a server cannot be reached.`,
		Example: `  tamis check
  tamis check --fix --lang fr
  tamis check --offline --format github
  tamis check request.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.check(cmd.Context(), args, flags) },
	}
	a.configFlags(cmd)
	a.profileFlag(cmd)
	flags.format = formatFlag(cmd, "sarif", "github")
	flags.lang = choiceFlag(cmd, cmd.Flags(), "lang", "language of new descriptions, if the file has none to go by", "en", "fr")
	cmd.Flags().BoolVar(&flags.fix, "fix", false, "rewrite the descriptions that are missing or wrong")
	cmd.Flags().BoolVar(&flags.offline, "offline", false, "take the tools from tamis.lock, and reach no server")
	return cmd
}

func (a *app) check(ctx context.Context, args []string, flags checkFlags) error {
	if flags.fix && len(args) > 0 {
		return usagef("--fix edits the config, never a request; without it, check shows a description to paste")
	}
	cfg, request, err := a.checkSubject(args)
	if err != nil {
		return err
	}
	in, err := a.checkInput(ctx, cfg, request, flags.offline)
	if err != nil {
		return err
	}
	in.Language = chosenLanguage(flags.lang)
	run := check.Run
	if flags.fix {
		run = a.fixDescriptions
	}
	r, err := run(in)
	if err != nil {
		return err
	}
	if err := a.printReport(r, flags.format.value); err != nil {
		return err
	}
	hasEdit := func(f check.Finding) bool { return f.Edit != nil }
	if flags.format.value == "text" && !flags.fix && request == nil && cfg.Format == config.FormatTamis && slices.ContainsFunc(r.Findings, hasEdit) {
		a.notef("tamis check --fix writes the descriptions shown.\n")
	}
	if err := errors.Join(r.Failures()...); err != nil || r.Count(check.Error) == 0 {
		return err
	}
	return errReported
}

// checkSubject returns the config and, if args name one, the saved request.
func (a *app) checkSubject(args []string) (*config.Config, *config.Request, error) {
	if len(args) == 0 {
		cfg, err := a.loadServers()
		return cfg, nil, err
	}
	request, err := config.LoadRequest(args[0], a.LookupEnv)
	if err != nil {
		if a.isConfig(args[0]) {
			return nil, nil, usagef("%[1]s is a config, not a request; run tamis check -c %[1]s", args[0])
		}
		return nil, nil, err
	}
	cfg, err := a.loadConfig()
	return cfg, request, err
}

// checkInput lists the servers: those of the request, if it is not nil.
func (a *app) checkInput(ctx context.Context, cfg *config.Config, request *config.Request, offline bool) (in check.Input, err error) {
	caller, err := a.caller(cfg)
	if err != nil {
		return in, err
	}
	_, noLock := os.Lstat(lock.Beside(cfg.Path))
	opts := gateway.Options{Inspect: true, PreferSaved: noLock != nil}
	var wanted []gate.Wanted
	if request != nil {
		if wanted, opts.AllowURLs, err = wantedBy(request, offline); err != nil {
			return in, err
		}
	}
	gw, err := a.open(cfg, opts)
	if err != nil {
		return in, err
	}
	defer closing(gw, &err)
	in, err = gw.CheckInput(ctx, caller, offline, wanted...)
	in.Request = request
	return in, err
}

// wantedBy returns a request's servers, and their origins: the operator, who chose the file, may reach any.
func wantedBy(request *config.Request, offline bool) (wanted []gate.Wanted, origins []string, err error) {
	resolve := func(v config.Value) string {
		s, missing := v.Resolve()
		if !offline {
			err = errors.Join(err, missing)
		}
		return s
	}
	for _, s := range request.Servers {
		w := gate.Wanted{Label: s.Label, URL: resolve(s.URL), Authorization: resolve(s.Authorization), Headers: map[string]string{}, Scope: &s.Scope}
		for name, value := range s.Headers {
			w.Headers[name] = resolve(value)
		}
		if u, err := netguard.ParseURL(w.URL); err == nil {
			origins = append(origins, netguard.Origin(u))
		}
		wanted = append(wanted, w)
	}
	return wanted, origins, err
}

func (a *app) printReport(r *check.Report, format string) (err error) {
	switch format {
	case "json":
		return a.printJSON(report.JSON(r))
	case "sarif":
		return a.printJSON(report.SARIF(r, gateway.Version()))
	case "github":
		_, err = io.WriteString(a.Stdout, report.GitHub(r))
	default:
		_, err = io.WriteString(a.Stdout, report.Text(r, a.paint))
	}
	var counts []string
	for _, severity := range []check.Severity{check.Error, check.Warning, check.Note} {
		if n := r.Count(severity); n > 0 {
			counts = append(counts, plural(n, string(severity)))
		}
	}
	if counts == nil {
		counts = []string{"no findings"}
	}
	if checked := len(r.Servers) - len(r.Failures()); checked > 0 || len(r.Servers) == 0 {
		a.notef("Checked %s: %s.\n", plural(checked, "server"), strings.Join(counts, ", "))
	}
	return err
}
