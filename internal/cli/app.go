package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/search"
	"github.com/tamis-mcp/tamis/internal/text"
)

const defaultConfig = "tamis.yaml"

// app is one run of the command line: its world, and the flags that commands share.
type app struct {
	Env
	started bool // the command line was accepted

	atExit []func()

	configPath string // "" if not given
	profile    string
	stateDir   string
	logLevel   *choice
	logFormat  *choice
}

func (a *app) getenv(name string) string {
	value, _ := a.LookupEnv(name)
	return value
}

// configFlags adds the flags of a command that reads the config.
func (a *app) configFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&a.configPath, "config", "c", "", "tamis.yaml, or an MCP client's own `file` (default "+defaultConfig+")")
	cmd.Flags().StringVar(&a.stateDir, "state-dir", "", "`folder` for the store, the audit log and tokens (default $TAMIS_STATE_DIR, else the user's)")
}

// profileFlag adds the flag that [app.caller] reads.
func (a *app) profileFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.profile, "profile", "", "act with the rights of the profile of this `name`")
}

func (a *app) logFlags(root *cobra.Command) {
	a.logLevel = choiceFlag(root, root.PersistentFlags(), "log-level", "least severe log messages to show", "auto", "debug", "info", "warn", "error")
	a.logFormat = choiceFlag(root, root.PersistentFlags(), "log-format", "format of the log", "text", "json")
}

// logger writes to standard error, from the given level unless a flag sets another.
func (a *app) logger(level slog.Level) *slog.Logger {
	_ = level.UnmarshalText([]byte(a.logLevel.value)) // "auto" leaves it as it is
	if a.logFormat.value == "json" {
		return slog.New(slog.NewJSONHandler(a.Stderr, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(a.Stderr, &slog.HandlerOptions{Level: level}))
}

// loadConfig reads the config. Only the default file may be missing.
func (a *app) loadConfig() (*config.Config, error) {
	// A link that leads nowhere is a config that was lost, with its keys and limits.
	if _, err := os.Lstat(defaultConfig); a.configPath == "" && errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat("tamis.yml"); err == nil {
			return nil, usagef("found tamis.yml, and the default is %s; rename it, or pass -c tamis.yml", defaultConfig)
		}
		return config.Default(a.LookupEnv), nil
	}
	return config.Load(cmp.Or(a.configPath, defaultConfig), a.LookupEnv)
}

// loadServers reads the config for a command that has nothing to do without servers.
func (a *app) loadServers() (*config.Config, error) {
	cfg, err := a.loadConfig()
	switch {
	case err != nil:
		return nil, err
	case cfg.Path == "":
		return nil, usagef("there is no %s here; write one with tamis init, or name a file with -c", defaultConfig)
	case len(cfg.Servers) == 0:
		return nil, usagef("%s has no servers; add one under servers", cfg.Path)
	}
	return cfg, nil
}

// isConfig tells a config that was given without -c from the file that was expected.
func (a *app) isConfig(path string) bool {
	_, err := config.Load(path, a.LookupEnv)
	return err == nil
}

// caller returns who the command acts as.
func (a *app) caller(cfg *config.Config) (policy.Caller, error) {
	if a.profile == "" {
		return policy.Operator(), nil
	}
	if cfg.Profile(a.profile) == nil {
		var names []string
		for _, p := range cfg.Profiles {
			names = append(names, p.Name)
		}
		return policy.Caller{}, usagef("the config has no profile %q%s", a.profile, text.DidYouMean(a.profile, names))
	}
	return policy.Caller{Profile: a.profile}, nil
}

// stateFolder returns where the store, the audit log and tokens live. It is not created here.
func (a *app) stateFolder() (string, error) {
	if dir := cmp.Or(a.stateDir, a.getenv("TAMIS_STATE_DIR")); dir != "" {
		return dir, nil
	}
	home, under := a.getenv("HOME"), filepath.Join(".local", "state")
	switch xdg := a.getenv("XDG_STATE_HOME"); {
	case xdg != "":
		home, under = xdg, ""
	case runtime.GOOS == "windows":
		home, under = a.getenv("LOCALAPPDATA"), ""
	case runtime.GOOS == "darwin":
		under = filepath.Join("Library", "Application Support")
	}
	if home == "" {
		return "", usagef("there is no home folder to keep state in; pass --state-dir")
	}
	return filepath.Join(home, under, "tamis"), nil
}

// open starts a gateway. Unless opts has a logger, only warnings are shown.
func (a *app) open(cfg *config.Config, opts gateway.Options) (*gateway.Gateway, error) {
	var err error
	if opts.StateDir, err = a.stateFolder(); err != nil && !opts.Inspect {
		return nil, err
	}
	if opts.Logger == nil {
		opts.Logger = a.logger(slog.LevelWarn)
	}
	if opts.Stdout == nil {
		opts.Stdout = a.Stderr // the command's data has standard output
	}
	if !opts.Inspect {
		if err := a.trace(&opts); err != nil {
			return nil, err
		}
	}
	return gateway.Open(cfg, opts)
}

// closing closes the gateway, and adds any failure to *err.
func closing(gw *gateway.Gateway, err *error) { *err = errors.Join(*err, gw.Close()) }

// embedder returns nil if the config names no embeddings endpoint.
func (a *app) embedder(cfg *config.Config) (*search.Embedder, error) {
	dir, _ := a.stateFolder() // without one, vectors stay in memory
	return gateway.Embedder(cfg, dir, a.logger(slog.LevelWarn))
}
