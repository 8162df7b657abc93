package cli

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// scopeFlags describe a server on the command line, for use without a config.
type scopeFlags struct {
	allow, deny, headers, env []string
	description               string
	readOnly                  bool
	cmd                       *cobra.Command
}

func addScopeFlags(cmd *cobra.Command) *scopeFlags {
	f := &scopeFlags{cmd: cmd}
	cmd.Flags().StringSliceVar(&f.allow, "allow", nil, "allowed `tools`: names or globs, separated by commas")
	cmd.Flags().StringSliceVar(&f.deny, "deny", nil, "denied `tools`: names or globs, separated by commas")
	cmd.Flags().BoolVar(&f.readOnly, "read-only", false, "allow only the tools that are certain to read")
	cmd.Flags().StringVar(&f.description, "description", "", "the server_description `text`")
	cmd.Flags().StringArrayVar(&f.headers, "header", nil, "`header` for a URL, as 'Name: value'; repeatable")
	cmd.Flags().StringSliceVar(&f.env, "env", nil, "`variables` to pass on to a command, by name; repeatable")
	return f
}

// given reports whether any of the flags was used. With a config they would be ignored, so they are refused.
func (f *scopeFlags) given() bool {
	for _, name := range []string{"allow", "deny", "read-only", "description", "header", "env"} {
		if f.cmd.Flags().Changed(name) {
			return true
		}
	}
	return false
}

func (f *scopeFlags) scope() (policy.Scope, error) {
	scope := policy.Scope{Allowed: policy.All(), Denied: patterns(f.deny).Patterns, ReadOnly: f.readOnly, Description: f.description}
	if f.cmd.Flags().Changed("allow") {
		if scope.Allowed = patterns(f.allow); len(scope.Allowed.Patterns) == 0 {
			return scope, usagef("--allow is empty; name the tools, or leave the flag out to allow them all")
		}
	}
	if f.cmd.Flags().Changed("deny") && len(scope.Denied) == 0 {
		return scope, usagef("--deny is empty; name the tools, or leave the flag out")
	}
	return scope, nil
}

func patterns(names []string) policy.List {
	var kept []string
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "" {
			kept = append(kept, name)
		}
	}
	return policy.Only(kept...)
}

func isURL(source string) bool { return strings.Contains(source, "://") }

// sourceConfig returns a config of one server, given as a URL or the file of a
// saved tools/list, or else as a command.
func (a *app) sourceConfig(source string, command []string, flags *scopeFlags) (*config.Config, error) {
	scope, err := flags.scope()
	if err != nil {
		return nil, err
	}
	server := &config.Server{Scope: scope, Headers: map[string]config.Value{}}
	switch {
	case len(command) > 0:
		// Arguments may be secret, so only the program lends its name.
		server.Label, server.Command = stem(command[0]), config.Literal(command[0])
		for _, arg := range command[1:] {
			server.Args = append(server.Args, config.Literal(arg))
		}
	case isURL(source):
		u, err := netguard.ParseURL(source)
		if err != nil {
			return nil, usagef("the URL: %w", err)
		}
		server.Label, server.URL = u.Hostname(), config.Literal(source)
	default:
		server.Label, server.Catalog = stem(source), source
	}
	for _, header := range flags.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) || !server.URL.IsSet() {
			return nil, usagef("--header goes with a URL, and is written 'Name: value'")
		}
		server.Headers[name] = config.Literal(value)
	}
	if len(flags.env) > 0 && len(command) == 0 {
		return nil, usagef("--env goes with a command after --")
	}
	if server.Env, err = a.passedVariables(flags.env); err != nil {
		return nil, err
	}
	cfg := config.Default(a.LookupEnv)
	cfg.Servers = []*config.Server{server}
	return cfg, nil
}

func (a *app) passedVariables(names []string) (map[string]config.Value, error) {
	env := make(map[string]config.Value, len(names))
	for _, name := range names {
		if name, _, hasValue := strings.Cut(name, "="); hasValue {
			return nil, usagef("--env takes a name alone, since a command line is public; set %s in the environment and write --env %[1]s", name)
		}
		value, ok := a.LookupEnv(name)
		if !ok {
			return nil, usagef(`--env %s: the variable is not set; export it or, in an MCP client's entry, add it to "env"`, name)
		}
		env[name] = config.Variable(name, value)
	}
	return env, nil
}

func stem(path string) string {
	name := filepath.Base(path)
	return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), "server")
}

// splitCommand separates a command's own arguments from those after "--".
func splitCommand(cmd *cobra.Command, args []string) (own, command []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}
