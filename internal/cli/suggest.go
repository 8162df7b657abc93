package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/audit"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/config/edit"
	"github.com/tamis-mcp/tamis/internal/describe"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/suggest"
)

type suggestFlags struct {
	purpose, since, log string
	minCalls            int
	write               bool
	labels              []string
	format, lang        *choice
}

func (a *app) suggestCommand() *cobra.Command {
	var flags suggestFlags
	cmd := &cobra.Command{
		Use:   "suggest [--for PURPOSE]",
		Short: "Propose a tighter list and its description, from the audit log or a purpose",
		Long: `Propose to keep only the tools that the audit log shows in use or, with --for,
those that a purpose needs. A proposal never allows more than the config does now.

The diff goes to standard output, for patch -p1 or git apply, and the report to
standard error. With --profile, only that profile's entries change.`,
		Example: `  tamis suggest --since 30d
  tamis suggest --profile support --write
  tamis suggest --server crm --for "answer questions about contacts"`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("for") && strings.TrimSpace(flags.purpose) == "" {
				return usagef(`--for is empty; say what the model is to do, as in --for "answer questions about contacts"`)
			}
			if !cmd.Flags().Changed("lang") && describe.Detect(flags.purpose) == describe.French {
				flags.lang.value = "fr"
			}
			return a.suggest(cmd.Context(), flags)
		},
	}
	a.configFlags(cmd)
	a.profileFlag(cmd)
	serverFlag(cmd, &flags.labels)
	flags.format = formatFlag(cmd)
	flags.lang = choiceFlag(cmd, cmd.Flags(), "lang", "language of new descriptions, if there is no text to go by", "en", "fr")
	cmd.Flags().StringVar(&flags.purpose, "for", "", "the `purpose` to choose tools for, in English or French")
	cmd.Flags().StringVar(&flags.since, "since", "", "count only the calls of this `period`, such as 30d, or from this date (default the whole log)")
	cmd.Flags().IntVar(&flags.minCalls, "min-calls", 1, "keep a tool if it was called this `number` of times")
	cmd.Flags().StringVar(&flags.log, "audit", "", "read this `file` in place of the config's audit log")
	cmd.Flags().BoolVar(&flags.write, "write", false, "make the changes in the config")
	for _, other := range []string{"since", "min-calls", "audit"} {
		cmd.MarkFlagsMutuallyExclusive("for", other)
	}
	return cmd
}

func (a *app) suggest(ctx context.Context, flags suggestFlags) error {
	since, err := startOf(flags.since)
	if err != nil {
		return err
	}
	if flags.minCalls < 1 {
		return usagef("--min-calls takes 1 or more")
	}
	in, unlisted, err := a.suggestInput(ctx, flags)
	if err != nil || len(in.Servers) == 0 {
		return errors.Join(err, unlisted)
	}
	report := suggestReport{File: in.Config.Path, Profile: a.profile}
	var result *suggest.Result
	if flags.purpose != "" {
		result, err = a.suggestFor(ctx, in, flags.purpose)
	} else {
		usage := suggest.NewUsage(in, since)
		if report.Damaged, err = a.readAudit(in.Config, flags.log, usage); err != nil {
			return err
		}
		report.Attempts = usage.Attempts()
		result, err = suggest.FromUsage(in, usage, flags.minCalls)
	}
	if err != nil {
		return errors.Join(err, unlisted)
	}
	report.Servers, report.Changed = result.Proposals, !bytes.Equal(in.Config.Source, result.File.Bytes())
	if report.Written = flags.write && report.Changed; report.Written {
		if err := result.File.Save(); err != nil {
			return err
		}
	}
	patch, err := suggest.Diff(patchPath(in.Config.Path), in.Config.Source, result.File.Bytes())
	if errors.Is(err, suggest.ErrSecret) && (report.Written || flags.format.value == "json") {
		err = nil
	}
	return errors.Join(a.printSuggestions(report, patch, flags.format.value), err, unlisted)
}

func startOf(since string) (time.Time, error) {
	if since == "" {
		return time.Time{}, nil
	}
	if period := config.ParseDuration(since); period > 0 {
		return time.Now().Add(-period), nil
	}
	start, err := time.Parse(time.DateOnly, since)
	if err != nil {
		err = usagef("--since takes a period, such as 30d or 12h, or a date, such as 2026-03-01")
	}
	return start, err
}

// suggestInput lists the servers, and says which could not be.
func (a *app) suggestInput(ctx context.Context, flags suggestFlags) (in suggest.Input, unlisted, err error) {
	in = suggest.Input{LookupEnv: a.LookupEnv, Profile: a.profile, Language: chosenLanguage(flags.lang)}
	if in.Config, err = a.loadServers(); err != nil {
		return in, nil, err
	}
	if _, err := edit.Open(in.Config); err != nil {
		return in, nil, usageError{err}
	}
	if in.Lock, err = lock.Load(lock.Beside(in.Config.Path)); err != nil {
		return in, nil, err
	}
	inspections, err := a.inspect(ctx, in.Config, gateway.Options{PreferSaved: true}, flags.labels...)
	if err == nil && len(inspections) == 0 {
		err = usagef("profile %q reaches no server, so there is nothing to tighten", a.profile)
	}
	for _, found := range inspections {
		if err := a.vet(found); err != nil {
			unlisted = errors.Join(unlisted, err)
		} else {
			in.Servers = append(in.Servers, suggest.Server{Label: found.server.Label, Grant: found.grant})
		}
	}
	return in, unlisted, err
}

func (a *app) readAudit(cfg *config.Config, path string, usage *suggest.Usage) (damaged int, err error) {
	log, stateDir := cfg.Audit, ""
	if path != "" {
		log = config.Audit{Path: path}
	} else if log.Path == "" {
		if stateDir, err = a.stateFolder(); err != nil {
			return 0, err
		}
	}
	if damaged, err = audit.Read(log, stateDir, usage.Add); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; let the gateway record some calls, name a log with --audit, or state a purpose with --for", err)
	}
	return damaged, err
}

func (a *app) suggestFor(ctx context.Context, in suggest.Input, purpose string) (*suggest.Result, error) {
	embedder, err := a.embedder(in.Config)
	if err != nil {
		return nil, err
	}
	return suggest.ForPurpose(ctx, in, purpose, embedder)
}

// patchPath names the config from the working folder, or else from its own.
func patchPath(path string) string {
	here, _ := os.Getwd()
	if !filepath.IsAbs(path) {
		path = filepath.Join(here, path)
	}
	if near, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(near) {
		return filepath.ToSlash(near)
	}
	return filepath.Base(path)
}
