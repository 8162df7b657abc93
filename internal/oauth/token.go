package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/text"
)

const (
	maxQuoted      = 200
	shortestSecret = 6 // anything shorter turns up in text by chance
)

// refusal is an issuer's OAuth error.
type refusal struct{ code, message string }

func (r *refusal) Error() string { return r.message }

func refusedAs(err error, codes ...string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(codes, r.code)
}

// refusal leaves out a code or a description that is not quotable.
func (i *issuer) refusal(code, description string, secrets ...string) error {
	message := "the authorisation server refused"
	for _, said := range []string{code, description} {
		if said != "" && i.quotable(said, secrets...) {
			message += ": " + text.Line(said, maxQuoted)
		}
	}
	return &refusal{code, message}
}

// quotable reports whether said repeats none of the secrets, and no header or
// part of the server's URL that is one.
func (i *issuer) quotable(said string, secrets ...string) bool {
	secrets = append(secrets, strings.Trim(i.server.Path, "/"), i.server.RawQuery)
	for _, values := range i.header {
		secrets = append(secrets, values...)
	}
	return !slices.ContainsFunc(secrets, func(secret string) bool {
		return len(secret) >= shortestSecret && (strings.Contains(said, secret) || strings.Contains(said, url.QueryEscape(secret)))
	})
}

// redeem makes a token request, and returns base with the answer in it.
func (i *issuer) redeem(ctx context.Context, c client, form url.Values, base grant, now time.Time) (*grant, error) {
	form.Set("resource", i.resource)
	ctx = context.WithValue(ctx, oauth2.HTTPClient, i.client())
	var (
		token *oauth2.Token
		err   error
	)
	for _, style := range c.styles(i.TokenEndpointAuthMethodsSupported) {
		// This type serves every grant, since oauth2.Config cannot name the resource in a refresh.
		request := clientcredentials.Config{ClientID: c.ID, ClientSecret: c.Secret, TokenURL: i.TokenEndpoint, EndpointParams: form, AuthStyle: style}
		if token, err = request.Token(ctx); err != nil {
			err = i.tokenError(err, c.Secret, base.AccessToken, form.Get("refresh_token"), form.Get("code"), form.Get("code_verifier"))
		}
		if !refusedAs(err, "invalid_client", "invalid_request") {
			break
		}
	}
	switch {
	case err != nil:
		return nil, err
	case token.Type() != "Bearer" || !httpguts.ValidHeaderFieldValue(token.AccessToken):
		return nil, errors.New("the authorisation server's token is not a bearer token, the only kind that Tamis sends")
	}
	base.Version, base.Issuer = fileVersion, i.digest()
	base.AccessToken, base.RefreshToken = token.AccessToken, token.RefreshToken
	base.Issued, base.Expires = now.UTC(), time.Time{}
	if !token.Expiry.IsZero() {
		base.Expires = base.Issued.Add(time.Until(token.Expiry))
	}
	return &base, nil
}

// tokenError replaces the library's errors, which quote the answer.
func (i *issuer) tokenError(err error, secrets ...string) error {
	if _, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("asking for a token: %w", netguard.Redact(err))
	}
	switch answer, ok := errors.AsType[*oauth2.RetrieveError](err); {
	case !ok:
		return errors.New("the authorisation server's answer holds no token")
	case answer.ErrorCode != "" && !inTrouble(answer.Response):
		return i.refusal(answer.ErrorCode, answer.ErrorDescription, secrets...)
	case answer.Response.StatusCode == http.StatusUnauthorized:
		return i.refusal("invalid_client", "")
	default:
		return fmt.Errorf("asking for a token: %w", statusError(answer.Response))
	}
}
