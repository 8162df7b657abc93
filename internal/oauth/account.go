// Package oauth gets, keeps and renews the tokens with which Tamis calls MCP
// servers. The tokens of Tamis's own callers are package auth's, and never meet these.
//
// No endpoint is stored. Each renewal discovers the authorisation server afresh,
// and stops unless it is the issuer that the stored token came from.
package oauth

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Account is Tamis's access to one configured server. It is safe for concurrent
// use, also beside other processes that share the state folder.
type Account struct {
	server *config.Server
	url    *url.URL
	header http.Header // the server's configured headers
	oauth  config.OAuth
	client client // from the config; without an id, Tamis registers itself
	issuer string // from the config, or ""
	key    string
	file   tokenFile
	logger *slog.Logger
	now    func() time.Time

	overridden bool

	renewing chan struct{} // holds a value while a token is renewed

	mu      sync.Mutex
	grant   *grant // nil if there is none; never modified
	readAt  time.Time
	setback setback
}

// New does no I/O. The server must have a URL. With no state folder, only
// client credentials can work.
func New(server *config.Server, stateDir string, logger *slog.Logger) (*Account, error) {
	a := &Account{server: server, header: http.Header{}, logger: logger, now: time.Now, renewing: make(chan struct{}, 1)}
	if server.OAuth != nil {
		a.oauth = *server.OAuth
	}
	var missing error
	resolve := func(v config.Value) string {
		s, err := v.Resolve()
		missing = errors.Join(missing, err)
		return s
	}
	a.client = client{ID: resolve(a.oauth.ClientID), Secret: resolve(a.oauth.ClientSecret)}
	a.issuer = resolve(a.oauth.Issuer)
	for name, value := range server.Headers {
		if value := resolve(value); value != "" {
			a.header.Set(name, value)
		}
	}
	raw, authorization := resolve(server.URL), resolve(server.Authorization)
	if missing != nil {
		return nil, missing
	}
	var err error
	if a.url, err = netguard.ParseURL(raw); err != nil {
		return nil, &config.Error{At: server.Scope.At, Message: fmt.Sprintf("server_url: %v", err)}
	}
	a.overridden = authorization != "" || a.header["Authorization"] != nil || a.url.User != nil && server.OAuth == nil
	a.url.User = nil

	// A token serves only the entry that it was granted for: two labels on one
	// URL may stand for two people, or for two sets of rights.
	a.key = digest(server.Label, netguard.Origin(a.url), strings.TrimSuffix(a.url.EscapedPath(), "/"), a.url.RawQuery,
		a.oauth.ClientCredentials, a.client.ID, a.oauth.ClientMetadataURL, union(a.oauth.Scopes))
	if stateDir != "" {
		a.file = tokenFile(filepath.Join(stateDir, "tokens", a.key+".json"))
	}
	return a, nil
}

// Overridden reports whether the config fills the Authorization header, which leaves no place for a token.
func (a *Account) Overridden() bool { return a.overridden }

// ID is equal for accounts that can stand in for each other.
func (a *Account) ID() string { return digest(a.key, a.client.Secret, a.issuer, a.server.OAuth != nil) }

func digest(parts ...any) string { return fmt.Sprintf("%x", sha256.Sum256(rawjson.Of(parts))) }

func union(scopes ...[]string) []string {
	all := strings.Fields(strings.Join(slices.Concat(scopes...), " "))
	slices.Sort(all)
	return slices.Compact(all)
}
