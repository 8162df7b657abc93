package config

import (
	"errors"
	"math"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
	"github.com/tamis-mcp/tamis/internal/policy"
)

func (d *decoder) server() form {
	return fresh(func(s *Server) form {
		s.Scope.Allowed = policy.All()
		return d.object(func() []key { return d.serverKeys(s) })
	}, d.addServer)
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
		{"authorization", d.value(&s.Authorization, headerValue), "The token for the Authorization header."},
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
		{"cwd", d.value(&s.Cwd, d.path), "The program's working folder. The default is the config file's."},
	}
}

// addServer checks that the entry's settings fit together.
func (d *decoder) addServer(n *syntax.Node, s *Server) {
	if s.Label != "" && s.Label != strings.TrimSpace(n.Key) {
		d.fail(n.Get("server_label").At, "server_label differs from the entry's key, %q; remove it, or make them agree", n.Key)
	}
	s.Label, s.Scope.At = n.Key, n.KeyAt
	d.config.Servers = append(d.config.Servers, s)

	url, command := n.Get("server_url"), n.Get("command")
	switch {
	case url != nil && command != nil:
		d.fail(command.KeyAt, "a server has a %s or a command, not both; remove one", url.Key)
	case url != nil:
		d.misplaced(n, d.commandKeys(s), "a command")
		d.oneCredential(n, s)
	case command != nil:
		d.misplaced(n, d.remoteKeys(s), "a URL")
		if !s.Cwd.IsSet() {
			s.Cwd = Value{written: ".", expanded: d.dir}
		}
	case n.Get("catalog") != nil:
		d.misplaced(n, d.commandKeys(s), "a command")
		d.misplaced(n, d.remoteKeys(s), "a URL")
	case n.Kind == syntax.Map:
		d.fail(n.KeyAt, "server %q needs a server_url, a command or a catalog", n.Name())
	}
}

func (d *decoder) misplaced(n *syntax.Node, keys []key, needed string) {
	for _, name := range spellings(keys) {
		if member := n.Get(name); member != nil {
			d.fail(member.KeyAt, "%s applies only to a server that has %s; remove it", name, needed)
		}
	}
}

func (d *decoder) oneCredential(n *syntax.Node, s *Server) {
	var sources []string
	if s.Authorization.IsSet() {
		sources = append(sources, "authorization")
	}
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			sources = append(sources, "an Authorization header")
		}
	}
	if s.OAuth != nil {
		sources = append(sources, "oauth")
	}
	if len(sources) > 1 {
		d.fail(n.KeyAt, "server %q has %s, which would replace each other; keep one", n.Name(), strings.Join(sources, " and "))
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
	if strings.HasPrefix(s, ".") || strings.HasPrefix(s, "~") || strings.Contains(s, "/") && !strings.Contains(s, " ") {
		return d.path(s)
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

func (d *decoder) headers(into *map[string]Value) form {
	return d.mapOf(fresh(func(v *Value) form { return d.value(v, headerValue) },
		func(n *syntax.Node, v *Value) { d.addHeader(into, n, *v) }))
}

func (d *decoder) addHeader(into *map[string]Value, n *syntax.Node, v Value) {
	switch name := http.CanonicalHeaderKey(n.Key); {
	case !httpguts.ValidHeaderFieldName(name):
		d.fail(n.KeyAt, "%q is not a header's name; write Name: value", n.Name())
	case slices.Contains([]string{"Connection", "Content-Length", "Transfer-Encoding", "Mcp-Session-Id"}, name):
		d.fail(n.KeyAt, "Tamis sets the %s header itself; remove it", name)
	}
	for other := range *into {
		if strings.EqualFold(other, n.Key) {
			d.fail(n.KeyAt, "the header %q is set twice, since case does not count; keep one", n.Name())
			return
		}
	}
	put(into, n.Key, v)
}

// headerValue drops the line feed that ends a token read from a file.
func headerValue(s string) (string, error) {
	if s = strings.TrimSpace(s); !httpguts.ValidHeaderFieldValue(s) {
		return "", errors.New("a header cannot hold a line break or a control character; remove it")
	}
	return s, nil
}

func (d *decoder) oauth(s *Server) form {
	keys := func() []key {
		o := new(OAuth)
		s.OAuth = o
		grant := func(name string) { o.ClientCredentials = name == "client_credentials" }
		return []key{
			{"grant", d.oneOf(grant, "authorization_code", "client_credentials"), "Whether a person signs in with tamis login, or Tamis uses its own secret."},
			{"client_id", d.value(&o.ClientID, notEmpty), "A registered client's id. Without it, Tamis registers itself."},
			{"client_secret", d.value(&o.ClientSecret, asIs), "That client's secret."},
			{"client_metadata_url", d.then(d.word(&o.ClientMetadataURL), d.isURL), "The URL of a client metadata document, used as the client's id."},
			{"scopes", d.words(&o.Scopes), "The scopes to ask for."},
			{"redirect_port", d.integer(&o.RedirectPort, math.MaxUint16), "The loopback port on which tamis login waits."},
		}
	}
	return d.then(d.object(keys), func(n *syntax.Node) {
		switch o, login := s.OAuth, n.Get("redirect_port", "client_metadata_url"); {
		case o.ClientCredentials && !(o.ClientID.IsSet() && o.ClientSecret.IsSet()):
			d.fail(n.KeyAt, "the client_credentials grant needs client_id and client_secret")
		case o.ClientCredentials && login != nil:
			d.fail(login.KeyAt, "%s applies only to the authorization_code grant; remove it", login.Key)
		case o.ClientSecret.IsSet() && !o.ClientID.IsSet():
			d.fail(n.KeyAt, "client_secret needs the client_id that goes with it")
		}
	})
}

func (d *decoder) isURL(n *syntax.Node) {
	if _, err := httpURL(n.Text); err != nil {
		d.fail(n.At, "%s: %v", n.Name(), err)
	}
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
