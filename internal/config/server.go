package config

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func (d *decoder) server() form {
	entry := fresh(func(s *Server) form {
		s.Scope.Allowed = policy.All()
		return d.object(func() []key { return d.serverKeys(s) })
	}, func(n *syntax.Node, s *Server) {
		if d.addServer(n, s, d.remoteKeys(s)); d.startsItself(s) {
			d.fail(n.KeyAt, "server %q runs tamis stdio on this same file, and would start itself without end; remove it", n.Key)
		}
	})
	return form{schema: entry.schema, read: func(n *syntax.Node) {
		if n.Kind == syntax.Map || !d.outdented(n) {
			entry.read(n)
		}
	}}
}

func (d *decoder) serverKeys(s *Server) []key {
	return slices.Concat(d.remoteKeys(s), d.commandKeys(s), d.scopeKeys(&s.Scope), []key{
		{"type", d.oneOf(func(string) {}, "mcp"), "Accepted so that an API entry can be pasted in."},
		{"server_label", d.prose(&s.Label), "Accepted if it is the entry's own key."},
		{"catalog", d.catalog(s), "A saved tools/list, for the commands that need no connection."},
		{"timeout", d.duration(&s.Timeout), "The time allowed for one call, in place of limits.call_timeout."},
		{"server_instructions", d.flag(set(&s.Instructions)), "Pass the server's own instructions to the model in the loop."},
		{"max_tokens", d.then(d.integer(&s.MaxTokens, math.MaxInt32), func(n *syntax.Node) { s.MaxTokensAt = n.KeyAt }),
			"The budget that tamis check holds the allowed definitions to."},
		{"waive", d.listOf(d.waiver(s)), "The findings of tamis check that are accepted."},
	})
}

func (d *decoder) remoteKeys(s *Server) []key {
	return []key{
		{"server_url", d.value(&s.URL, httpURL), "The server's HTTP endpoint."},
		{"transport", d.oneOf(set(&s.Transport), "http", "sse"), "Streamable HTTP, or the older HTTP+SSE. Without it, both are tried."},
		{"authorization", d.credential(&s.Authorization), "The token for the Authorization header."},
		{"headers extra_headers", d.headers(&s.Headers), "Headers sent with every request to the server."},
		{"oauth", d.oauth(s), "How to get the server's tokens by OAuth."},
	}
}

func (d *decoder) commandKeys(s *Server) []key {
	arg := fresh(func(v *Value) form { return d.value(v, processText) },
		func(_ *syntax.Node, v *Value) { s.Args = append(s.Args, *v) })
	return []key{
		{"command", d.value(&s.Command, d.command), "The program of a stdio server."},
		{"args", d.listOf(arg), "The program's arguments."},
		{"env", d.mapOf(d.envVariable(s)), "Variables added to the program's minimal environment."},
		{"cwd", d.value(&s.Cwd, d.workspacePath), "The program's working folder. The default is the config file's."},
	}
}

// addServer checks that the entry's settings fit together. remote holds the
// keys that need a URL, the first of which gives it.
func (d *decoder) addServer(n *syntax.Node, s *Server, remote []key) {
	if s.Label != "" && s.Label != strings.TrimSpace(n.Key) {
		d.fail(n.Get("server_label").At, "server_label differs from the entry's key, %q; remove it, or make them agree", n.Key)
	}
	d.takeLabel(n.Key, n.KeyAt)
	s.Label, s.Scope.At = n.Key, n.KeyAt
	d.config.Servers = append(d.config.Servers, s)

	urlKeys := spellings(remote[:1])
	url, command := n.Get(urlKeys...), n.Get("command")
	switch {
	case url != nil && command != nil:
		d.fail(command.KeyAt, "a server has a %s or a command, not both; remove one", url.Key)
	case url != nil:
		d.misplaced(n, d.commandKeys(s), "a command")
		d.oneCredential(n, s)
	case command != nil:
		d.misplaced(n, remote, "a URL")
		if !s.Cwd.IsSet() {
			s.Cwd = Literal(d.workspace)
		}
	case n.Get("catalog") != nil:
		d.misplaced(n, d.commandKeys(s), "a command")
		d.misplaced(n, remote, "a URL")
	case n.Kind == syntax.Map:
		d.fail(n.KeyAt, "server %q needs a %s, a command or a catalog", n.Key, urlKeys[0])
	}
}

func (d *decoder) takeLabel(label string, at policy.Position) {
	if line, taken := d.labels[label]; taken {
		d.fail(at, "the server on line %d is also called %q; rename one", line, label)
	}
	d.labels[label] = at.Line
}

func (d *decoder) misplaced(n *syntax.Node, keys []key, needed string) {
	for _, name := range spellings(keys) {
		if member := n.Get(name); member != nil {
			d.fail(member.KeyAt, "%s applies only to a server that has %s; remove it", name, needed)
		}
	}
}

// catalog cannot fail lazily: the commands that would use it resolve nothing else.
func (d *decoder) catalog(s *Server) form {
	return fresh(func(v *Value) form { return d.value(v, d.path) }, func(_ *syntax.Node, v *Value) {
		s.Catalog = v.expanded
		if err, ok := errors.AsType[*Error](v.err); ok {
			d.errs = append(d.errs, err)
		}
	})
}

// command leaves a bare name to be looked up in PATH.
func (d *decoder) command(s string) (string, error) {
	if _, err := processText(s); err != nil {
		return "", err
	}
	if s = strings.TrimSpace(s); strings.HasPrefix(s, ".") || strings.HasPrefix(s, "~") || strings.Contains(s, "/") && !strings.Contains(s, " ") {
		return d.workspacePath(s)
	}
	return notEmpty(s)
}

func processText(s string) (string, error) {
	if strings.ContainsRune(s, 0) {
		return "", errors.New("a program cannot be given a NUL character; remove it")
	}
	return s, nil
}

func (d *decoder) envVariable(s *Server) form {
	return fresh(func(v *Value) form { return d.value(v, processText) }, func(n *syntax.Node, v *Value) {
		if strings.ContainsAny(n.Key, "=\x00") {
			d.fail(n.KeyAt, "%q is not a variable's name; write NAME: value", n.Name())
		}
		put(&s.Env, n.Key, *v)
	})
}

func put[V any](into *map[string]V, name string, v V) {
	if *into == nil {
		*into = make(map[string]V)
	}
	(*into)[name] = v
}

func (d *decoder) waiver(s *Server) form {
	return fresh(func(w *Waiver) form {
		return d.object(func() []key {
			return []key{
				{"check", d.word(&w.Check), "The check's id."},
				{"tool", d.word(&w.Tool), "The tool that the finding is about. Without it, the whole server."},
				{"reason", d.prose(&w.Reason), "Why the finding is acceptable."},
			}
		}, "check", "reason")
	}, func(n *syntax.Node, w *Waiver) {
		w.At = n.At
		s.Waivers = append(s.Waivers, *w)
	})
}
