package config

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/policy"
)

// FormatTamis is the [Config.Format] of Tamis's own file.
const FormatTamis = "tamis"

// The formats of MCP clients' files.
const (
	formatClaudeDesktop = "Claude Desktop"
	formatClaudeCode    = "Claude Code"
	formatCursor        = "Cursor"
	formatVSCode        = "VS Code"
	formatGemini        = "Gemini CLI"
	formatCodex         = "Codex"
	formatOtherClient   = "MCP client" // mcpServers, and nothing that says whose
)

// formatOf says whose file this is. Every client's keys are understood in every
// client's file, so among clients this decides little more than variables.
func formatOf(path string, root *syntax.Node, language syntax.Language) string {
	name, folder := strings.ToLower(filepath.Base(path)), filepath.Base(filepath.Dir(absolute(path)))
	switch servers := root.Get("mcpServers"); {
	case language == syntax.TOML && root.Get("servers") == nil || root.Get("mcp_servers") != nil:
		return formatCodex
	case root.Get("mcp").Get("servers") != nil || language == syntax.JSON && isVSCodes(root, name, folder):
		return formatVSCode
	case name == "claude_desktop_config.json":
		return formatClaudeDesktop
	case name == ".claude.json" || servers != nil && name == ".mcp.json" || language == syntax.JSON && root.Get("projects") != nil:
		return formatClaudeCode
	case servers == nil:
		return FormatTamis
	case folder == ".cursor":
		return formatCursor
	case folder == ".gemini" || name == "settings.json" || root.Get("mcp") != nil ||
		anyHas(servers, "httpUrl", "includeTools", "excludeTools", "trust"):
		return formatGemini
	default:
		return formatOtherClient
	}
}

// isVSCodes tells VS Code's servers from Tamis's. Without a sign of VS Code the
// file is Tamis's, whose reading is the stricter.
func isVSCodes(root *syntax.Node, name, folder string) bool {
	servers := root.Get("servers")
	if servers == nil {
		return false
	}
	if folder == ".vscode" || name == "mcp.json" || root.Get("inputs", "sandbox") != nil {
		return true
	}
	if anyHas(servers, "server_url") {
		return false
	}
	written := servers.JSON()
	return anyHas(servers, "url", "envFile", "dev", "gallery", "sandboxEnabled") ||
		slices.ContainsFunc(servers.Members(), func(n *syntax.Node) bool { return n.Get("type") != nil && n.Get("type").Text == "stdio" }) ||
		slices.ContainsFunc([]string{"${input:", "${workspaceFolder", "${userHome}"}, func(s string) bool { return bytes.Contains(written, []byte(s)) })
}

func anyHas(servers *syntax.Node, keys ...string) bool {
	return slices.ContainsFunc(servers.Members(), func(n *syntax.Node) bool { return n.Get(keys...) != nil })
}

// client reads the parts of a client's file that hold for all its servers.
type client struct {
	*decoder
	inputs   []*syntax.Node   // VS Code's prompts
	only     [][]string       // a server is switched on only if each of these names it
	off      []string         // the servers that are switched off
	excluded []policy.Pattern // tools, on every server
}

// clientFile reads a client's servers, and returns the top-level settings that are Tamis's own.
func (d *decoder) clientFile(root *syntax.Node, language syntax.Language) *syntax.Node {
	c := &client{decoder: d}
	d.workspace = c.findWorkspace()
	var entries []*syntax.Node
	servers := form{read: func(n *syntax.Node) { entries = append(entries, d.named(n)...) }}
	keys := c.fileKeys(servers)
	if d.config.Format == formatVSCode {
		keys = append(keys, key{names: "servers", form: servers})
	}
	theirs := spellings(keys)
	d.settings(root.Keep(func(n *syntax.Node) bool { return slices.Contains(theirs, n.Key) }), keys)

	// A project's own servers replace the user's.
	project := c.project(root.Get("projects"))
	if local := project.Get("mcpServers"); local != nil {
		entries = slices.DeleteFunc(entries, func(n *syntax.Node) bool { return local.Get(n.Key) != nil })
		servers.read(local)
	}
	if off := project.Get("disabledMcpServers"); off != nil {
		d.words(&c.off).read(off)
	}
	for _, n := range entries {
		c.entry(n)
	}
	if len(entries) == 0 && root.Get("mcpServers", "mcp_servers", "servers") == nil {
		d.fail(root.At, "this file of %s lists no MCP servers for %s", d.config.Format, d.workspace)
	}

	ours := spellings(d.topKeys())
	return root.Keep(func(n *syntax.Node) bool {
		if slices.Contains(theirs, n.Key) {
			return false
		}
		// Codex has profiles of its own, and no client writes YAML.
		if language == syntax.TOML {
			c.nearMiss(n, "enabled_tools", "disabled_tools", "allowed_tools", "denied_tools", "read_only")
			return false
		}
		if slices.Contains(ours, n.Key) || language == syntax.YAML {
			return true
		}
		c.nearMiss(n, "profiles", "mcpServers", "allowMCPServers", "excludeMCPServers", "excludeTools",
			"allowed_tools", "denied_tools", "read_only")
		return false
	})
}

func (c *client) fileKeys(servers form) []key {
	only := fresh(c.words, func(_ *syntax.Node, labels *[]string) { c.only = append(c.only, *labels) })
	inputs := form{read: func(n *syntax.Node) { c.inputs = n.Items() }}
	mcp := form{read: func(n *syntax.Node) {
		for _, other := range c.settings(n, []key{
			{names: "servers", form: servers},
			{names: "inputs", form: inputs},
			{names: "allowed", form: only},
			{names: "excluded", form: c.words(&c.off)},
		}) {
			c.nearMiss(other, "allowed", "excluded")
		}
	}}
	tools := form{read: func(n *syntax.Node) {
		if exclude := n.Get("exclude"); exclude != nil {
			c.patterns(&c.excluded).read(exclude)
		}
	}}
	return []key{
		{names: "mcpServers", form: servers},
		{names: "mcp_servers", form: servers},
		{names: "mcp", form: mcp},
		{names: "inputs", form: inputs},
		{names: "tools", form: tools},
		{names: "allowMCPServers", form: only},
		{names: "excludeMCPServers", form: c.words(&c.off)},
		{names: "excludeTools", form: c.patterns(&c.excluded)},
	}
}

// findWorkspace returns the folder that the client would have open. A user's
// own file serves whichever that is, and must not be taken to mean their home.
func (c *client) findWorkspace() string {
	workspace := c.dir
	switch filepath.Base(c.dir) {
	case ".vscode", ".cursor", ".gemini", ".codex":
		if workspace = filepath.Dir(c.dir); workspace == filepath.Clean(c.home()) {
			return absolute(".")
		}
	case "User":
		return absolute(".")
	}
	if filepath.Base(c.config.Path) == ".claude.json" {
		return absolute(".")
	}
	return workspace
}

// project returns Claude Code's settings for the working folder, or the nearest above it.
func (c *client) project(projects *syntax.Node) *syntax.Node {
	for dir, below := absolute("."), ""; dir != below; dir, below = filepath.Dir(dir), dir {
		resolved, _ := filepath.EvalSymlinks(dir)
		if project := projects.Get(dir, filepath.ToSlash(dir), resolved); project != nil && c.config.Format == formatClaudeCode {
			return project
		}
	}
	return nil
}

// switchedOff ignores case, as Gemini CLI does.
func (c *client) switchedOff(label string) bool {
	is := func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), label) }
	lacks := func(names []string) bool { return !slices.ContainsFunc(names, is) }
	return slices.ContainsFunc(c.off, is) || slices.ContainsFunc(c.only, lacks)
}

// nearMiss reports n if its key is one of these but for case, separators or a slip of the hand.
func (c *client) nearMiss(n *syntax.Node, keys ...string) bool {
	squash := func(s string) string { return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(s)) }
	written := squash(n.Name())
	nearest, least := "", 3
	for _, name := range keys {
		// Short words lie close together.
		if distance := levenshtein.ComputeDistance(written, squash(name)); distance < least && distance <= len(name)/5 {
			nearest, least = name, distance
		}
	}
	switch nearest {
	case "":
		return false
	case n.Key:
		c.fail(n.KeyAt, "%s restricts nothing here; move it into a server's entry", n.Key)
	default:
		c.fail(n.KeyAt, "unknown key %q; did you mean %q?", n.Name(), nearest)
	}
	return true
}
