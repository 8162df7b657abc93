package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/draft"
)

// clientFiles are where MCP clients keep a project's servers.
const clientFiles = ".mcp.json .cursor/mcp.json .vscode/mcp.json .gemini/settings.json .codex/config.toml mcp.json claude_desktop_config.json"

// initSources returns configs that each have a server at least. One that was typed has no Path.
func (a *app) initSources(own, command []string, flags initFlags) ([]*config.Config, error) {
	if len(own) > 1 || len(own) == 1 && len(command) > 0 {
		return nil, usagef("name one source; put a command after --, as in: tamis init -- npx some-server")
	}
	source := strings.Join(own, "")
	if len(command) > 0 || isURL(source) || isCatalog(source) {
		cfg, err := a.typedSource(source, command, flags)
		return []*config.Config{cfg}, err
	}
	if flags.scope.given() || flags.label != "" {
		return nil, usagef("--label, --allow and their like go with a URL, a command or a saved tools/list")
	}
	if source == "" {
		return a.findClientFiles()
	}
	cfg, err := a.clientSource(source)
	if err == nil && len(cfg.Servers) == 0 {
		err = fmt.Errorf("%s has no server that is switched on", source)
	}
	if err != nil {
		return nil, usagef("%w\nA source is a URL, a saved tools/list, an MCP client's file, or a command after --", err)
	}
	return []*config.Config{cfg}, nil
}

func isCatalog(path string) bool {
	_, err := catalog.Load(path)
	return err == nil
}

func (a *app) typedSource(source string, command []string, flags initFlags) (*config.Config, error) {
	cfg, err := a.sourceConfig(source, command, flags.scope)
	if err != nil {
		return nil, err
	}
	s := cfg.Servers[0]
	s.Label = cmp.Or(flags.label, draft.Label(s))
	return cfg, nil
}

func (a *app) clientSource(path string) (*config.Config, error) {
	cfg, err := config.Load(path, a.LookupEnv)
	switch {
	case err != nil:
		return nil, err
	case cfg.Format == config.FormatTamis:
		return nil, fmt.Errorf("%s is already a config of Tamis; tamis suggest tightens one", path)
	case len(cfg.Profiles) > 0 || cfg.OIDC != nil:
		return nil, fmt.Errorf("%s has profiles or oidc, which a draft would lose; use it as it is, with -c", path)
	}
	return cfg, nil
}

// findClientFiles passes over a client's settings that say nothing of MCP.
func (a *app) findClientFiles() ([]*config.Config, error) {
	var found []*config.Config
	for name := range strings.FieldsSeq(clientFiles) {
		path := filepath.FromSlash(name)
		content, err := os.ReadFile(path)
		if err != nil || !strings.Contains(name, "mcp") && !bytes.Contains(content, []byte("mcp")) {
			continue
		}
		cfg, err := a.clientSource(path)
		if err != nil {
			return nil, usageError{err}
		}
		if len(cfg.Servers) > 0 {
			found = append(found, cfg)
		}
	}
	return found, nil
}
