package auth

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// resourceMetadata tells an OAuth client where to get a token (RFC 9728).
type resourceMetadata struct {
	Resource      string   `json:"resource"`
	Issuers       []string `json:"authorization_servers"`
	BearerMethods []string `json:"bearer_methods_supported"`
	Scopes        []string `json:"scopes_supported,omitempty"`
}

// Challenge returns the WWW-Authenticate value for a 401 to r.
func (a *Authenticator) Challenge(r *http.Request) string {
	challenge := `Bearer realm="tamis"`
	if bearer(r) != "" {
		challenge += `, error="invalid_token"`
	}
	if a.provider != nil {
		path := r.URL.EscapedPath()
		if path == "/" {
			path = ""
		}
		challenge += fmt.Sprintf(", resource_metadata=%q", scheme(r)+"://"+r.Host+metadataPath+path)
	}
	return challenge
}

// Metadata serves /.well-known/oauth-protected-resource and every path below
// it alike, so that it does not tell which servers exist. Without OIDC it is a 404.
func (a *Authenticator) Metadata() http.Handler {
	if a.provider == nil {
		return http.NotFoundHandler()
	}
	scopes := a.scopes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := a.CheckSite(r); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "use GET", http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store") // it repeats the request's Host
		_, _ = w.Write(rawjson.Of(resourceMetadata{
			Resource:      scheme(r) + "://" + r.Host + strings.TrimPrefix(r.URL.EscapedPath(), metadataPath),
			Issuers:       []string{a.provider.Issuer},
			BearerMethods: []string{"header"},
			Scopes:        scopes,
		}))
	})
}

// scopes returns the OAuth scopes that lead to a profile, for clients to ask for.
func (a *Authenticator) scopes() (scopes []string) {
	for _, p := range a.profiles {
		for claim, values := range p.Claims {
			if isScope(claim) {
				scopes = append(scopes, values...)
			}
		}
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}
