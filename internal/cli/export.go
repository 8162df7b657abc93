package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/export"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/text"
)

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export --to TARGET",
		Short: "Print the same scope as a snippet for a hosted API or an MCP client",
		Long: `Print the configured servers, with their descriptions and lists, as a part of a
request to a hosted API or as entries for an MCP client. Secrets become variables.

The exit status is 1 if the target would lose a limit. With --to mcp the calls go
through Tamis, and nothing is lost.`,
		Example: `  tamis export --to xai --server crm
  tamis export --to mcp --profile support`,
		Args: cobra.NoArgs,
	}
	a.configFlags(cmd)
	a.profileFlag(cmd)
	var labels []string
	serverFlag(cmd, &labels)
	unpinned := cmd.Flags().Bool("ignore-lock", false, "export although the target cannot keep to tamis.lock")
	var targets []string
	for _, t := range export.Targets() {
		targets = append(targets, t.Name)
	}
	to := choiceFlag(cmd, cmd.Flags(), "to", "who reads the snippet", append(targets, "mcp")...)
	cmd.Flag("to").DefValue = ""
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := a.loadServers()
		if err != nil {
			return err
		}
		servers, err := a.exported(cfg, labels)
		if err != nil {
			return err
		}
		if *unpinned {
			for i := range servers {
				servers[i].Pins = nil
			}
		}
		var snippet *export.Snippet
		if i := slices.Index(targets, to.value); i >= 0 {
			snippet, err = a.exportHosted(cmd.Context(), cfg, servers, export.Targets()[i])
		} else {
			snippet, err = a.exportForClient(cfg, servers)
		}
		if err != nil {
			return err
		}
		_, err = a.Stdout.Write(snippet.Text)
		for _, note := range snippet.Notes {
			a.notef("note: %s\n", text.Printable(note))
		}
		a.noteVariables(snippet.Variables)
		return err
	}
	return cmd
}

// exported returns the servers that --profile reaches, or only those with these labels.
func (a *app) exported(cfg *config.Config, only []string) ([]export.Server, error) {
	if _, err := a.caller(cfg); err != nil {
		return nil, err
	}
	locked, err := lock.Load(lock.Beside(cfg.Path))
	if err != nil {
		return nil, err
	}
	profile := cfg.Profile(a.profile)
	var reachable []string
	var servers []export.Server
	for _, s := range cfg.Servers {
		if !profile.Reaches(s.Label) {
			continue
		}
		if reachable = append(reachable, s.Label); len(only) == 0 || slices.Contains(only, s.Label) {
			servers = append(servers, export.Server{Server: s, Profile: profile, Pins: locked.Pins(s.Label)})
		}
	}
	if _, err = chooseLabels(reachable, only); err == nil && len(servers) == 0 {
		err = usagef("profile %q reaches no server, so there is nothing to export", a.profile)
	}
	return servers, err
}

func (a *app) exportHosted(ctx context.Context, cfg *config.Config, servers []export.Server, target export.Target) (*export.Snippet, error) {
	unlisted := a.listExported(ctx, cfg, servers, target)
	snippet, err := target.Export(servers)
	if _, refused := errors.AsType[*export.Refusal](err); refused {
		return nil, fmt.Errorf("cannot export to %s:\n%w\nWith --to mcp the calls go through Tamis, and nothing is lost", target.Name, errors.Join(err, unlisted))
	}
	if unlisted != nil {
		return nil, fmt.Errorf("the scope depends on the server's tools, which cannot be listed; a catalog in the config would do: %w", unlisted)
	}
	return snippet, err
}

// listExported gives a grant to each server that needs one.
func (a *app) listExported(ctx context.Context, cfg *config.Config, servers []export.Server, target export.Target) error {
	var labels []string
	byLabel := map[string]*export.Server{}
	for i, s := range servers {
		if target.NeedsListing(s) {
			labels, byLabel[s.Label] = append(labels, s.Label), &servers[i]
		}
	}
	if len(labels) == 0 {
		return nil
	}
	inspections, err := a.inspect(ctx, cfg, gateway.Options{PreferSaved: true}, labels...)
	for _, in := range inspections {
		if err = errors.Join(err, in.err); in.err == nil {
			_ = a.vet(in) // the export refuses a closed server
			byLabel[in.server.Label].Grant = in.grant
		}
	}
	return err
}

// exportForClient makes paths absolute, since a client starts its servers from any folder.
func (a *app) exportForClient(cfg *config.Config, servers []export.Server) (*export.Snippet, error) {
	var flags []string
	for _, flag := range [][2]string{{"-c", cfg.Path}, {"--state-dir", a.stateDir}} {
		if flag[1] == "" {
			continue
		}
		path, err := filepath.Abs(flag[1])
		if err != nil {
			return nil, err
		}
		flags = append(flags, flag[0], path)
	}
	if a.profile != "" {
		flags = append(flags, "--profile", a.profile)
	}
	return export.ForClient(cfg, servers, flags)
}
