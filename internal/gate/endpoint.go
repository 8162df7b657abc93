package gate

import (
	"errors"
	"fmt"
	"maps"
	"net/url"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gate/internal/upstream"
	"github.com/tamis-mcp/tamis/internal/netguard"
)

// endpoint resolves how to reach a configured server. It is empty for one that
// is to be listed from its saved catalogue, which therefore needs no variable.
func (g *Gate) endpoint(profile *config.Profile, server *config.Server) (upstream.Endpoint, error) {
	e := upstream.Endpoint{Label: server.Label, Transport: server.Transport}
	if profile != nil {
		e.Partition = "profile " + profile.Name
	}
	var vars resolver
	switch {
	case server.Catalog != "" && g.PreferSaved:
	case server.Command.IsSet():
		e.Command, e.Dir, e.Env = vars.one(server.Command), vars.one(server.Cwd), vars.each(server.Env)
		for _, arg := range server.Args {
			e.Args = append(e.Args, vars.one(arg))
		}
	case server.URL.IsSet():
		var err error
		if e.URL, err = serverURL(server); err != nil {
			return e, err
		}
		headers := vars.each(server.Headers)
		maps.DeleteFunc(headers, func(_, value string) bool { return value == "" }) // an optional variable, unset
		if e.Header, err = credentials(vars.one(server.Authorization), headers); err != nil {
			return e, &config.Error{At: server.Scope.At, Message: err.Error()}
		}
		switch tokens, err := g.tokens(server); {
		case err != nil:
			return e, err
		case tokens != nil:
			e.Token, e.TokenID, e.Advise = tokens.Token, tokens.ID(), tokens.Advise
		case server.OAuth != nil:
			return e, &config.Error{At: server.Scope.At, Message: "oauth needs a state folder in which to keep its tokens"}
		}
	}
	return e, vars.err
}

func (g *Gate) tokens(server *config.Server) (TokenSource, error) {
	if g.Tokens == nil {
		return nil, nil
	}
	return g.Tokens(server)
}

// holdsTokens reports whether a server has OAuth access of its own at this moment.
func (g *Gate) holdsTokens(server *config.Server) bool {
	tokens, err := g.tokens(server)
	return err != nil || tokens != nil && tokens.Held()
}

func serverURL(server *config.Server) (*url.URL, error) {
	raw, err := server.URL.Resolve()
	if err != nil {
		return nil, err
	}
	u, err := netguard.ParseURL(raw)
	if err != nil {
		return nil, &config.Error{At: server.Scope.At, Message: fmt.Sprintf("server_url: %v", err)}
	}
	return u, nil
}

// resolver expands values, and collects every missing variable.
type resolver struct{ err error }

func (r *resolver) one(v config.Value) string {
	s, err := v.Resolve()
	r.err = errors.Join(r.err, err)
	return s
}

func (r *resolver) each(values map[string]config.Value) map[string]string {
	resolved := make(map[string]string, len(values))
	for name, v := range values {
		resolved[name] = r.one(v)
	}
	return resolved
}
