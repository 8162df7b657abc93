package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	pretty "github.com/jedib0t/go-pretty/v6/text"
	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/check"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/text"
)

// locking is what tamis lock did for one server.
type locking struct {
	Label   string        `json:"server_label"`
	Tools   int           `json:"tools"`
	First   bool          `json:"first"` // it was not in the lock
	Changes []lock.Change `json:"changes"`
}

func (a *app) lockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lock [LABEL...]",
		Short: "Pin the allowed definitions in tamis.lock",
		Long: `Record the allowed tools' definitions, and each server's instructions, in
tamis.lock beside the config, and show what changed. The gateway then holds the
servers to it, and tamis check reports any drift. Commit the file.`,
		Example: "  tamis lock\n  tamis lock crm",
	}
	a.configFlags(cmd)
	format := formatFlag(cmd)
	prune := cmd.Flags().Bool("prune", false, "drop the entries of servers that the config does not have")
	cmd.RunE = func(cmd *cobra.Command, labels []string) error {
		cfg, err := a.loadServers()
		if err != nil {
			return err
		}
		lockings, err := a.lock(cmd.Context(), cfg, labels, *prune)
		if err != nil {
			return err
		}
		if format.value == "json" {
			return a.printJSON(map[string]any{"file": lock.Beside(cfg.Path), "servers": lockings})
		}
		a.printLockings(lockings)
		return nil
	}
	return cmd
}

// lock writes all the servers' entries or none.
func (a *app) lock(ctx context.Context, cfg *config.Config, labels []string, prune bool) ([]locking, error) {
	inspections, err := a.inspect(ctx, cfg, gateway.Options{IgnoreLock: true}, labels...)
	if err != nil {
		return nil, err
	}
	path := lock.Beside(cfg.Path)
	file, err := lock.Load(path)
	if err != nil {
		return nil, err
	}
	if file == nil {
		file = &lock.File{Path: path, Servers: map[string]*lock.Entry{}}
	}
	before := file.Encode()
	var lockings []locking
	for _, in := range inspections {
		l, failure := a.lockServer(file, in)
		lockings, err = append(lockings, l), errors.Join(err, failure)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not written: %w", path, err)
	}
	if err := a.warnOfSuspectText(cfg, inspections); err != nil {
		return nil, err
	}
	// Another config in this folder shares the lock.
	for _, label := range file.Labels() {
		if cfg.Server(label) == nil && prune {
			delete(file.Servers, label)
			a.notef("Dropped the entry of %q.\n", label)
		} else if cfg.Server(label) == nil {
			a.notef("Kept the entry of %q, which %s does not have; --prune drops it.\n", label, cfg.Path)
		}
	}
	if bytes.Equal(before, file.Encode()) {
		return lockings, nil
	}
	return lockings, file.Save()
}

func (a *app) lockServer(file *lock.File, in inspection) (locking, error) {
	if err := a.vet(in); err != nil {
		return locking{}, err
	}
	label := in.server.Label
	previous := file.Entry(label)
	entry := lock.Approve(in.grant, previous)
	if setting, place := entry.Echo(in.server); setting != "" {
		return locking{}, fmt.Errorf("server %q repeats a credential from %s in %s, and a lock holds no secret; hide that tool, or have the server mended", label, setting, place)
	}
	file.Servers[label] = entry
	return locking{label, len(entry.Approved.Tools), previous == nil, lock.Compare(previous, entry)}, nil
}

// warnOfSuspectText speaks up before a reviewer approves what is easy to miss in a long file.
func (a *app) warnOfSuspectText(cfg *config.Config, inspections []inspection) error {
	input := check.Input{Config: cfg, Only: []string{"suspicious-text"}}
	for _, in := range inspections {
		input.Servers = append(input.Servers, check.Server{Label: in.server.Label, Configured: in.server.Label, Catalog: in.grant.Catalog})
	}
	r, err := check.Run(input)
	if err != nil {
		return err
	}
	for _, f := range r.Findings {
		a.warnf("server %q: %s [%s]", f.Server, text.Line(f.Message, 1000), f.Check)
	}
	return nil
}

func (a *app) printLockings(lockings []locking) {
	for _, l := range lockings {
		label := text.Line(l.Label, 128)
		switch {
		case l.First:
			a.printf("%s: %s locked\n", label, plural(l.Tools, "tool"))
			continue
		case len(l.Changes) == 0:
			a.printf("%s: %s, unchanged\n", label, plural(l.Tools, "tool"))
		}
		for _, change := range l.Changes {
			a.printf("%s\n", a.paint(label+": "+text.Line(changeHeading(change), 1000), pretty.Bold))
			for _, line := range change.Diff() {
				colour := map[byte]pretty.Color{'+': pretty.FgGreen, '-': pretty.FgRed}[line[0]]
				a.printf("  %s\n", a.paint(line, colour))
			}
		}
	}
}

func changeHeading(c lock.Change) string {
	switch c.Kind {
	case lock.Instructions:
		return "the instructions changed"
	case lock.Changed:
		return c.Tool + " changed: " + strings.Join(c.Parts, ", ")
	case lock.Removed:
		return c.Tool + " removed: the server no longer has it"
	case lock.Hidden:
		return c.Tool + " removed: it is no longer allowed"
	default:
		return c.Tool + " added"
	}
}
