package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/draft"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/inventory"
	"github.com/tamis-mcp/tamis/internal/safefile"
	"github.com/tamis-mcp/tamis/internal/text"
)

type initFlags struct {
	output, label          string
	force, stdout, offline bool
	lang                   *choice
	scope                  *scopeFlags
}

func (a *app) initCommand() *cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use:   "init [URL | FILE | -- COMMAND...]",
		Short: "Write a commented tamis.yaml that starts from the read-only tools",
		Long: `Write a tamis.yaml for a URL, a command, a saved tools/list or an MCP client's
file. With no source, use the client files in this folder, or else write a starter.

Each server is started or contacted to list its tools. Those that are certain to
only read are allowed, the others are listed as comments, and secrets become variables.`,
		Example: `  tamis init http://127.0.0.1:3001/mcp --label crm --lang fr
  tamis init -- npx -y @modelcontextprotocol/server-filesystem ./docs
  tamis init .cursor/mcp.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			own, command := splitCommand(cmd, args)
			return a.initialise(cmd.Context(), own, command, flags)
		},
	}
	cmd.Flags().StringVarP(&flags.output, "config", "c", defaultConfig, "the `file` to write, or - for standard output")
	cmd.Flags().StringVar(&a.stateDir, "state-dir", "", "`folder` of the tokens from tamis login (default $TAMIS_STATE_DIR, else the user's)")
	cmd.Flags().BoolVar(&flags.stdout, "stdout", false, "print the config, and write nothing")
	cmd.Flags().BoolVar(&flags.force, "force", false, "replace the file if it exists")
	cmd.Flags().BoolVar(&flags.offline, "offline", false, "start and contact no server; those with no saved list get no tools")
	cmd.Flags().StringVar(&flags.label, "label", "", "the server_label `name`")
	flags.lang = choiceFlag(cmd, cmd.Flags(), "lang", "language of the descriptions", "en", "fr")
	flags.scope = addScopeFlags(cmd)
	return cmd
}

func (a *app) initialise(ctx context.Context, own, command []string, flags initFlags) error {
	sources, err := a.initSources(own, command, flags)
	if err != nil {
		return err
	}
	if flags.stdout || flags.output == "-" {
		flags.output = ""
	} else if err := checkOutput(flags.output, sources, flags.force); err != nil {
		return err
	}
	if len(sources) == 0 {
		a.notef("No MCP client's file is in this folder, so this is a starter. To begin from a server, name its URL or its command.\n")
		return a.writeConfig(flags, draft.Starter())
	}
	servers, err := a.draftServers(ctx, sources, flags)
	if err != nil {
		return err
	}
	if s := servers[0]; sources[0].Path == "" && flags.label == "" && s.Label == draft.Nameless && s.Grant != nil {
		s.Label = draft.Subject(s.Grant.Catalog)
	}
	dir, err := filepath.Abs(filepath.Dir(flags.output))
	if err != nil {
		return err
	}
	written, variables := draft.Write(servers, dir, chosenLanguage(flags.lang))
	if _, err := config.Parse(cmp.Or(flags.output, defaultConfig), written, nil); err != nil {
		return fmt.Errorf("nothing is written, because the draft would not load: %s", err.Error())
	}
	if err := a.writeConfig(flags, written); err != nil {
		return err
	}
	a.summariseDraft(servers)
	a.noteVariables(variables)
	return nil
}

// checkOutput refuses before any server is started.
func checkOutput(path string, sources []*config.Config, force bool) error {
	if _, err := os.Lstat(path); err != nil {
		return nil
	}
	output, _ := os.Stat(path)
	for _, source := range sources {
		for _, name := range []string{source.Path, source.Servers[0].Catalog} {
			if input, _ := os.Stat(name); os.SameFile(input, output) {
				return usagef("%s is the source, which init never changes; name another output with -c", path)
			}
		}
	}
	if !force {
		return usagef("%s exists; replace it with --force, name another file with -c, or print with --stdout", path)
	}
	return nil
}

func (a *app) writeConfig(flags initFlags, written []byte) error {
	if flags.output == "" {
		_, err := a.Stdout.Write(written)
		return err
	}
	// Listing takes a while, and the file may have appeared meanwhile.
	if err := checkOutput(flags.output, nil, flags.force); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(flags.output), 0o755); err != nil {
		return err
	}
	if err := safefile.Write(flags.output, written, 0o644); err != nil {
		return err
	}
	a.notef("Wrote %s.\n", text.Printable(flags.output))
	return nil
}

// draftServers lists the servers of every source.
func (a *app) draftServers(ctx context.Context, sources []*config.Config, flags initFlags) ([]draft.Server, error) {
	var servers []draft.Server
	for _, source := range sources {
		var labels []string
		first := len(servers)
		for _, s := range source.Servers {
			switch {
			case s.Refusal != nil:
				a.warnf("%v", s.Refusal)
			case slices.ContainsFunc(servers, func(other draft.Server) bool { return other.Label == s.Label }):
				a.warnf("%s: server %q is left out, because an earlier file has one of that name", s.Scope.At, s.Label)
			default:
				servers = append(servers, draft.Server{Server: s, Chosen: source.Path == "" && !s.Scope.Allowed.IsAll()})
				if !flags.offline || s.Catalog != "" {
					labels = append(labels, s.Label)
				}
			}
		}
		if err := a.listDrafts(ctx, source, labels, servers[first:]); err != nil {
			return nil, err
		}
	}
	if len(servers) == 0 {
		return nil, errors.New("nothing is written, because none of the servers can be used")
	}
	return servers, ctx.Err()
}

// listDrafts goes on without a server of a client's file, but not without one that was just typed.
func (a *app) listDrafts(ctx context.Context, source *config.Config, labels []string, servers []draft.Server) error {
	if len(labels) == 0 {
		return nil
	}
	if source.Path != "" {
		a.notef("Listing the tools of %s in %s.\n", plural(len(labels), "server"), text.Printable(source.Path))
	}
	inspections, err := a.inspect(ctx, source, gateway.Options{PreferSaved: true, IgnoreLock: true}, labels...)
	for _, in := range inspections {
		switch err := a.vet(in); {
		case err == nil:
			servers[slices.IndexFunc(servers, func(s draft.Server) bool { return s.Server == in.server })].Listed(in.grant)
		case source.Path == "":
			return fmt.Errorf("%w\nNothing is written. With --offline, the server is written with no tool allowed", err)
		default:
			a.warnf("%v", err)
		}
	}
	return err
}

func (a *app) summariseDraft(servers []draft.Server) {
	for _, s := range servers {
		if s.Grant == nil {
			a.notef("  %s: not listed, so no tool is allowed\n", text.Line(s.Label, 128))
			continue
		}
		taken := inventory.Of(s.Label, s.Allowed)
		a.notef("  %s: %d of %s allowed, %s\n", text.Line(s.Label, 128), taken.Visible(), plural(len(taken.Tools), "tool"), saving(taken.TokensAll, taken.TokensAllowed))
		if s.Scope.Description != "" && !s.KeepsDescription() {
			a.notef("    Its description is replaced: it was vague, or untrue of these tools.\n")
		}
	}
}
