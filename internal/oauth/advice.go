package oauth

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tamis-mcp/tamis/internal/text"
)

// Advise takes a 401 or 403 that renewing did not cure, and returns what the
// operator can do about it, or "".
func (a *Account) Advise(resp *http.Response) string {
	a.mu.Lock()
	a.readAt = time.Time{} // the sign-in that follows counts at once
	a.mu.Unlock()

	token := strings.TrimPrefix(resp.Request.Header.Get("Authorization"), "Bearer ")
	challenge := bearerChallenge(resp.Header)
	switch {
	case challenge["error"] == "insufficient_scope":
		return a.stepUp(union([]string{text.Prefix(challenge["scope"], 2*maxQuoted)}))
	case resp.StatusCode != http.StatusUnauthorized:
		return ""
	case token == "":
		return "give the server an authorization, or " + a.signIn()
	}
	a.pause(token, nil)
	if a.oauth.ClientCredentials {
		return "the server rejects the tokens of oauth.client_id; check that the client may use it"
	}
	return a.signIn()
}

func (a *Account) stepUp(scopes []string) string {
	switch {
	case len(scopes) == 0:
		return "the token lacks a scope; set oauth.scopes"
	case a.oauth.ClientCredentials:
		return "the token lacks a scope; add " + text.Printable(strings.Join(scopes, ", ")) + " to oauth.scopes"
	}
	return fmt.Sprintf("the token lacks a scope; to grant it, run `%s --scope %s`", a.command(), shellWord(strings.Join(scopes, " ")))
}

func (a *Account) signIn() string {
	if a.server.Scope.At.Line == 0 {
		return fmt.Sprintf("add it to tamis.yaml and run `%s`", a.command())
	}
	return fmt.Sprintf("run `%s`", a.command())
}

func (a *Account) command() string { return "tamis login " + shellWord(a.server.Label) }

// shellWord quotes a word of a command that someone will paste. Scopes are the server's text.
func shellWord(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:/"
	if strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(text.Printable(s), "'", `'\''`) + "'"
}
