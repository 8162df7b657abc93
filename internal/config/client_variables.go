package config

import (
	"cmp"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
)

var clientPlaceholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\$\{|\$\{[^{}]*\}|\$\{|\$[A-Za-z_]\w*|%[A-Za-z_]\w*%`)
})

// respellVariables returns n's text with the client's variables written as Tamis writes them.
func (e *entry) respellVariables(n *syntax.Node) string {
	if e.config.Format == formatCodex {
		return Escape(n.Text)
	}
	gemini := e.config.Format == formatGemini
	// The only bare variables in other files are those that can be nothing else.
	bare := gemini || e.config.Format != formatClaudeDesktop && n.Key != "args" && bareVariable().MatchString(n.Text)
	return clientPlaceholder().ReplaceAllStringFunc(n.Text, func(written string) string {
		switch {
		case written == escape || written == "${":
			return escape
		case strings.HasPrefix(written, "${"):
			return e.braced(n, written[2:len(written)-1])
		case written[0] == '$' && bare, written[0] == '%' && gemini && runtime.GOOS == "windows":
			return e.braced(n, strings.Trim(written, "$%"))
		default:
			return written
		}
	})
}

// braced respells ${name}.
func (e *entry) braced(n *syntax.Node, name string) string {
	if value := e.predefined(name); value != "" {
		return Escape(value)
	}
	kind, id, _ := strings.Cut(name, ":")
	switch _, isSet := e.getenv(name); {
	case kind == "input":
		return e.input(n, id)
	case slices.Contains([]string{"command", "config", "workspaceFolder"}, kind):
		e.refuse(n.At, "the editor's ${"+kind+":…} variable", "write the value, or ${env:NAME}")
	case !variable().MatchString("${" + name + "}"):
		// It is for the shell that the entry runs.
	case n.Key == "args" && e.node.Get("env").Get(name) != nil && (!isSet || e.config.Format == formatClaudeDesktop):
		// The program expands it from the entry's env, as mcp-remote does.
	case e.config.Format == formatGemini && e.node.Get("env").Get(n.Key) == n && !strings.Contains(name, ":-"):
		return "${" + strings.TrimPrefix(name, "env:") + ":-}"
	default:
		return "${" + strings.TrimPrefix(name, "env:") + "}"
	}
	return escape + name + "}"
}

func (e *entry) predefined(name string) string {
	switch name {
	case "workspaceFolder", "workspaceRoot":
		return e.workspace
	case "CLAUDE_PROJECT_DIR":
		dir, _ := e.getenv(name)
		return cmp.Or(dir, e.workspace)
	case "workspaceFolderBasename":
		return filepath.Base(e.workspace)
	case "userHome":
		return e.home()
	case "pathSeparator", "/":
		return string(filepath.Separator)
	default:
		return ""
	}
}

// input names the variable that stands for one of VS Code's prompts, whose
// answers the editor keeps to itself.
func (e *entry) input(n *syntax.Node, id string) string {
	name := "TAMIS_INPUT_" + strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(id))
	for _, input := range e.inputs {
		declared, fallback := input.Get("id"), input.Get("default")
		if declared == nil || declared.Text != id || fallback == nil || strings.Contains(fallback.Text, "${input:") {
			continue
		}
		if text := e.respellVariables(&syntax.Node{Text: fallback.Text, At: n.At}); !strings.ContainsAny(text, "{}") {
			return "${" + name + ":-" + text + "}"
		}
	}
	return "${" + name + "}"
}
