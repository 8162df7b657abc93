package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	pretty "github.com/jedib0t/go-pretty/v6/text"
	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/inventory"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/text"
)

const estimateNote = "Tokens are o200k_base counts of the MCP definitions; for other models they are estimates.\n"

func (a *app) toolsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tools [LABEL | URL | FILE | -- COMMAND...]",
		Short: "Show what the model sees, and what it costs",
		Long: `Show each tool of the configured servers, visible or hidden, with its effect and
its cost in tokens. A URL, a saved tools/list or a command needs no config.`,
		Example: `  tamis tools
  tamis tools --profile support --why delete_contact
  tamis tools http://127.0.0.1:3001/mcp --allow 'get_*,search_*'`,
	}
	a.configFlags(cmd)
	a.profileFlag(cmd)
	format, scope := formatFlag(cmd), addScopeFlags(cmd)
	why := cmd.Flags().String("why", "", "show the line that decided for this `tool`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, labels, err := a.toolsSubject(cmd, args, scope)
		if err != nil {
			return err
		}
		listed, failures := a.listServers(cmd.Context(), cfg, labels)
		if len(listed) == 0 && failures != nil {
			if len(args) == 1 && cfg.Path == "" && a.isConfig(args[0]) {
				return usagef("%[1]s is a config, not a saved tools/list; run tamis tools -c %[1]s", args[0])
			}
			return failures
		}
		var servers []inventory.Server
		for _, s := range listed {
			a.warnOfSchemas(s.Label, s.Grant)
			servers = append(servers, inventory.Of(s.Label, s.Grant))
		}
		if cmd.Flags().Changed("why") {
			if servers, err = onlyTool(servers, *why); err != nil {
				return errors.Join(failures, err)
			}
		}
		switch {
		case format.value == "json":
			err = a.printJSON(map[string]any{"servers": servers, "encoding": "o200k_base"})
		case *why != "":
			a.printWhy(servers)
		default:
			a.printTools(servers)
		}
		return errors.Join(err, failures)
	}
	return cmd
}

// toolsSubject returns the servers that the arguments stand for.
func (a *app) toolsSubject(cmd *cobra.Command, args []string, scope *scopeFlags) (cfg *config.Config, labels []string, err error) {
	own, command := splitCommand(cmd, args)
	if len(own) > 1 || len(own) == 1 && len(command) > 0 {
		return nil, nil, usagef("name one server; put a command after --")
	}
	if source := strings.Join(own, ""); len(command) > 0 || isURL(source) || a.isFileAndNoLabel(source) {
		if a.configPath != "" || a.profile != "" {
			return nil, nil, usagef("-c and --profile choose from a config, so they go with a label, not with a URL, a file or a command")
		}
		cfg, err = a.sourceConfig(source, command, scope)
		return cfg, nil, err
	}
	if cfg, err = a.loadServers(); len(own) == 1 && err != nil && !errors.As(err, new(*config.Error)) {
		return nil, nil, fmt.Errorf("%q is not a URL or a file, and as a label: %w", own[0], err)
	}
	if err == nil && scope.given() {
		err = usagef("--allow and its like go with a URL, a file or a command; a configured server has its scope in %s", cfg.Path)
	}
	return cfg, own, err
}

// isFileAndNoLabel lets a label win, since a server's program is often a file of that name.
func (a *app) isFileAndNoLabel(name string) bool {
	if info, err := os.Stat(name); err != nil || info.IsDir() {
		return false
	}
	cfg, err := a.loadConfig()
	return err != nil || cfg.Server(name) == nil
}

func (a *app) warnOfSchemas(label string, grant *policy.Grant) {
	for _, t := range grant.Tools {
		if err := t.SchemaError(); err != nil {
			a.warnf("server %q: the schema of %s cannot be compiled, so only the server checks it: %v", label, t.Name, err)
		}
	}
}

func (a *app) printTools(servers []inventory.Server) {
	all, allowed := 0, 0
	for _, s := range servers {
		a.printf("%s", a.paint(text.Line(s.Label, 128), pretty.Bold))
		if s.Description != "" {
			a.printf(": %s", text.Line(s.Description, 1000))
		}
		a.printf("\n\n")
		t := a.newTable("Tool", "Model", "Effect", "Tokens")
		for _, visible := range []bool{true, false} {
			for _, tool := range s.Tools {
				if tool.Allowed == visible {
					t.AppendRow(a.toolRow(tool))
				}
			}
		}
		t.Render()
		how, sent := "visible", s.TokensAllowed
		if s.TokensDeferred > 0 {
			how, sent = "visible through search, which adds what it finds", s.TokensDeferred
		}
		a.printf("\n%d of %s %s: %s\n\n", s.Visible(), plural(len(s.Tools), "tool"), how, saving(s.TokensAll, sent))
		all, allowed = all+s.TokensAll, allowed+sent
	}
	if len(servers) > 1 {
		a.printf("In all: %s\n", saving(all, allowed))
	}
	a.printf(estimateNote)
}

func (a *app) toolRow(tool inventory.Tool) table.Row {
	name := text.Line(tool.Name, 128)
	switch {
	case !tool.Allowed:
		return table.Row{a.paint(name, pretty.Faint), a.paint("hidden", pretty.Faint), a.paint(string(tool.Effect), pretty.Faint), tool.Tokens}
	case tool.Decision == "ask":
		return table.Row{name, a.paint("visible, asks", pretty.FgYellow), tool.Effect, tool.Tokens}
	}
	return table.Row{name, a.paint("visible", pretty.FgGreen), tool.Effect, tool.Tokens}
}

// onlyTool keeps the tools with this name, which may be written LABEL__tool.
func onlyTool(servers []inventory.Server, name string) ([]inventory.Server, error) {
	var known []string
	var kept []inventory.Server
	for _, s := range servers {
		s.Tools = slices.DeleteFunc(s.Tools, func(t inventory.Tool) bool {
			known = append(known, t.Name)
			return name != t.Name && name != s.Label+"__"+t.Name
		})
		if len(s.Tools) > 0 {
			kept = append(kept, s)
		}
	}
	if len(kept) == 0 {
		return nil, usagef("no server has a tool %q%s", name, text.DidYouMean(name, known))
	}
	return kept, nil
}

func (a *app) printWhy(servers []inventory.Server) {
	standing := map[string]string{"allow": "allowed", "ask": "allowed with approval", "deny": "hidden"}
	for _, s := range servers {
		tool := s.Tools[0]
		a.printf("%s on %s is %s: %s.\n", text.Line(tool.Name, 128), text.Line(s.Label, 128), standing[tool.Decision], text.Printable(tool.Reason))
		if tool.Line > 0 {
			// The line itself is not quoted: in a client's file it may also hold a key.
			a.printf("  Decided by %s, at %s.\n", tool.Rule, text.Printable(fmt.Sprintf("%s:%d:%d", tool.File, tool.Line, tool.Column)))
		}
		a.printf("  Its effect is %s: %s.\n", tool.Effect, text.Printable(tool.EffectReason))
	}
}
