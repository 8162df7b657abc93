package config

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/tamis-mcp/tamis/internal/config/syntax"
)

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
		d.fail(n.KeyAt, "server %q has %s, which would replace each other; keep one", n.Key, strings.Join(sources, " and "))
	}
}

func (d *decoder) headers(into *map[string]Value) form {
	return d.mapOf(fresh(d.credential, func(n *syntax.Node, v *Value) { d.addHeader(into, n, *v) }))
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

// credential is a value that is sent in a header.
func (d *decoder) credential(into *Value) form {
	return d.then(d.value(into, headerValue), func(n *syntax.Node) {
		if bareVariable().MatchString(into.written) {
			d.fail(n.At, "%s would be sent as written; a variable needs braces, as in ${NAME}", n.Name())
		}
	})
}

// headerValue drops the line feed that ends a token read from a file.
func headerValue(s string) (string, error) {
	if s = strings.TrimSpace(s); !httpguts.ValidHeaderFieldValue(s) {
		return "", errors.New("a header cannot hold a line break or a control character; remove it")
	}
	return s, nil
}

const maxPort = 65535

func (d *decoder) oauthKeys(o *OAuth) []key {
	grant := func(name string) { o.ClientCredentials = name == "client_credentials" }
	return []key{
		{"grant", d.oneOf(grant, "authorization_code", "client_credentials"), "Whether a person signs in with tamis login, or Tamis uses its own secret."},
		{"client_id", d.value(&o.ClientID, notEmpty), "A registered client's id. Without it, Tamis registers itself."},
		{"client_secret", d.value(&o.ClientSecret, asIs), "That client's secret."},
		{"issuer", d.value(&o.Issuer, httpURL), "The only authorisation server to use. Required with client_secret."},
		{"client_metadata_url", d.then(d.word(&o.ClientMetadataURL), d.isURL), "The URL of a client metadata document, used as the client's id."},
		{"scopes", d.words(&o.Scopes), "The scopes to ask for."},
		{"redirect_port", d.integer(&o.RedirectPort, maxPort), "The loopback port on which tamis login waits."},
	}
}

func (d *decoder) oauth(s *Server) form {
	keys := func() []key {
		s.OAuth = new(OAuth)
		return d.oauthKeys(s.OAuth)
	}
	return d.then(d.object(keys), func(n *syntax.Node) {
		switch o, login := s.OAuth, n.Get("redirect_port", "client_metadata_url"); {
		case o.ClientCredentials && (!o.ClientID.IsSet() || !o.ClientSecret.IsSet()):
			d.fail(n.KeyAt, "the client_credentials grant needs client_id and client_secret")
		case o.ClientCredentials && login != nil:
			d.fail(login.KeyAt, "%s applies only to the authorization_code grant; remove it", login.Key)
		case o.ClientSecret.IsSet() && !o.ClientID.IsSet():
			d.fail(n.KeyAt, "client_secret needs the client_id that goes with it")
		case o.ClientSecret.IsSet() && !o.Issuer.IsSet():
			d.fail(n.KeyAt, "client_secret is sent only to the authorisation server that gave it to you; add issuer, with that server's URL")
		}
	})
}

func (d *decoder) isURL(n *syntax.Node) {
	if _, err := httpURL(n.Text); err != nil {
		d.fail(n.At, "%s: %v", n.Name(), err)
	}
}
