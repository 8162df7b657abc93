package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	resourceWellKnown = "/.well-known/oauth-protected-resource"
	oauthWellKnown    = "/.well-known/oauth-authorization-server"
	openIDWellKnown   = "/.well-known/openid-configuration"
)

// issuer is the authorisation server of one MCP server. Its endpoints have been
// admitted. The SDK's own fetchers are not used to find it: they refuse every
// private address but loopback, and their errors quote the server's URL.
type issuer struct {
	oauthex.AuthServerMeta
	*reach
	resource string   // the server's name for itself (RFC 8707)
	scopes   []string // those that the server asks for
}

// digest stands for the issuer in a file, since its path may be the server's.
func (i *issuer) digest() string { return digest(strings.TrimSuffix(i.Issuer, "/")) }

// discover finds the server's issuer, which the caller must close.
func (a *Account) discover(ctx context.Context) (*issuer, error) {
	i := &issuer{reach: newReach(a.url, a.header)}
	if err := i.find(ctx, a); err != nil {
		i.close()
		return nil, fmt.Errorf("finding the authorisation server: %w", netguard.Redact(err))
	}
	return i, nil
}

func (i *issuer) find(ctx context.Context, a *Account) error {
	challenge, err := i.probe(ctx)
	if err != nil {
		return err
	}
	described, err := i.resourceMetadata(ctx, challenge["resource_metadata"])
	if err != nil {
		return err
	}
	origin := netguard.Origin(i.server)
	names := []string{origin} // under revision 2025-03-26, a server is its own issuer
	i.resource, i.scopes = origin+i.server.EscapedPath(), strings.Fields(challenge["scope"])
	if described != nil {
		names, i.resource = described.AuthorizationServers, described.Resource
		if len(i.scopes) == 0 {
			i.scopes = described.ScopesSupported
		}
	}
	name, err := i.choose(names, a)
	if err != nil {
		return err
	}
	switch found, err := i.issuerMetadata(ctx, name); {
	case err != nil:
		return err
	case found != nil:
		i.AuthServerMeta = *found
	case described != nil:
		return errors.New("the one that the server names publishes no metadata (RFC 8414 or OpenID Connect)")
	case challenge == nil:
		return errors.New("the server asks for no token and publishes no OAuth metadata; check server_url, or use it without oauth")
	default:
		i.AuthServerMeta = oauthex.AuthServerMeta{
			Issuer: origin, AuthorizationEndpoint: origin + "/authorize", TokenEndpoint: origin + "/token",
			RegistrationEndpoint: origin + "/register", CodeChallengeMethodsSupported: []string{"S256"},
		}
	}
	return i.admitEndpoints()
}

// choose picks one of the issuers that the server names. A configured secret needs
// the operator's word for which, or a server could name itself and collect it.
func (i *issuer) choose(names []string, a *Account) (string, error) {
	named := "one whose URL cannot be shown"
	if i.quotable(names[0]) {
		named = fmt.Sprintf("%q", text.Prefix(names[0], maxQuoted))
	}
	switch {
	case a.issuer == "" && a.client.Secret == "":
		return names[0], nil
	case a.issuer == "":
		return "", fmt.Errorf("client_secret is sent only to the issuer that gave it to you; set oauth.issuer to that (the server names %s)", named)
	case !slices.ContainsFunc(names, func(name string) bool { return sameIssuer(name, a.issuer) }):
		return "", fmt.Errorf("the server names %s, which is not oauth.issuer; change that only if your client belongs there", named)
	}
	i.vouchFor(a.issuer)
	return a.issuer, nil
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// probe asks for the tools without a token, and returns the parameters of the
// server's challenge, or nil if it makes none.
func (i *issuer) probe(ctx context.Context) (map[string]string, error) {
	resp, err := i.knock(ctx, http.MethodPost, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err == nil && (resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusMethodNotAllowed) {
		resp.Body.Close()
		resp, err = i.knock(ctx, http.MethodGet, nil) // HTTP+SSE
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden:
		return bearerChallenge(resp.Header), nil
	case inTrouble(resp):
		return nil, statusError(resp)
	}
	return nil, nil
}

func (i *issuer) knock(ctx context.Context, method string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, i.server.String(), body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json, text/event-stream")
	req.Header.Set("Content-Type", "application/json")
	return i.client().Do(req)
}

// bearerChallenge is never nil.
func bearerChallenge(h http.Header) map[string]string {
	challenges, _ := oauthex.ParseWWWAuthenticate(h.Values("WWW-Authenticate")) // the well-known URLs remain
	for _, c := range challenges {
		if c.Scheme == "bearer" && c.Params != nil {
			return c.Params
		}
	}
	return map[string]string{}
}

// resourceMetadata follows RFC 9728. It returns nil if the server publishes none.
func (i *issuer) resourceMetadata(ctx context.Context, named string) (*oauthex.ProtectedResourceMetadata, error) {
	root := netguard.Origin(i.server) + resourceWellKnown
	places := []string{root + strings.TrimSuffix(i.server.EscapedPath(), "/"), root}
	if named != "" {
		if _, err := i.admit(named); err != nil {
			return nil, fmt.Errorf("resource_metadata: %w", err)
		}
		places = slices.Insert(places, 0, named)
	}
	found, err := firstDocument[oauthex.ProtectedResourceMetadata](ctx, i.client(), places)
	switch {
	case found == nil:
		return nil, err
	case !covers(found.Resource, i.server):
		return nil, errors.New(`the "resource" in the server's metadata is not its server_url, so a token would be for another server; check server_url`)
	case len(found.AuthorizationServers) == 0:
		return nil, errors.New("the server's metadata names none")
	}
	return found, nil
}

// covers reports whether resource is the server's URL, or a folder above it.
func covers(resource string, server *url.URL) bool {
	u, err := netguard.ParseURL(resource)
	return err == nil && netguard.Origin(u) == netguard.Origin(server) && (u.RawQuery == "" || u.RawQuery == server.RawQuery) &&
		strings.HasPrefix(server.EscapedPath()+"/", strings.TrimSuffix(u.EscapedPath(), "/")+"/")
}

// issuerMetadata follows RFC 8414, then OpenID Connect. It returns nil if the issuer publishes none.
func (i *issuer) issuerMetadata(ctx context.Context, name string) (*oauthex.AuthServerMeta, error) {
	u, err := i.admit(name)
	if err != nil {
		return nil, err
	}
	origin, path := netguard.Origin(u), strings.TrimSuffix(u.EscapedPath(), "/")
	found, err := firstDocument[oauthex.AuthServerMeta](ctx, i.client(),
		[]string{origin + oauthWellKnown + path, origin + openIDWellKnown + path, origin + path + openIDWellKnown})
	if found != nil && !sameIssuer(found.Issuer, name) {
		return nil, fmt.Errorf(`the "issuer" in the metadata at %s is not the one that the server names`, origin)
	}
	return found, err
}

func (i *issuer) admitEndpoints() error {
	if i.TokenEndpoint == "" {
		return errors.New("its metadata has no token_endpoint")
	}
	for _, endpoint := range []string{i.AuthorizationEndpoint, i.TokenEndpoint, i.RegistrationEndpoint} {
		if _, err := i.admit(endpoint); endpoint != "" && err != nil {
			return fmt.Errorf("one of its endpoints: %w", err)
		}
	}
	return nil
}

// firstDocument returns the first JSON document found at places, or nil. Many
// sites answer an unknown path with a page or a redirect, which counts as absence.
// Trouble does not, or a passing fault could lead to another issuer.
func firstDocument[T any](ctx context.Context, client *http.Client, places []string) (*T, error) {
	for _, place := range slices.Compact(places) {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, place, nil)
		if err != nil {
			return nil, err
		}
		req.Header.Set("Accept", "application/json")
		resp, err := client.Do(req)
		if errors.Is(err, netguard.ErrRedirect) {
			continue
		}
		if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		var document T
		switch {
		case inTrouble(resp):
			return nil, statusError(resp)
		case resp.StatusCode != http.StatusOK:
		case err != nil:
			return nil, fmt.Errorf("reading metadata of at most %d bytes: %w", maxDocument, err)
		case json.Unmarshal(body, &document) == nil:
			return &document, nil
		}
	}
	return nil, nil
}

func inTrouble(resp *http.Response) bool {
	return resp.StatusCode >= http.StatusInternalServerError || resp.StatusCode == http.StatusTooManyRequests
}

func statusError(resp *http.Response) error {
	return fmt.Errorf("%s answered HTTP %d", netguard.Origin(resp.Request.URL), resp.StatusCode)
}
