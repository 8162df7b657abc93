package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/oauth2"

	"github.com/tamis-mcp/tamis/internal/netguard"
)

// Forget deletes the stored tokens, and then revokes them if their issuer offers
// that. It reports whether it deleted any, also with an error.
func (a *Account) Forget(ctx context.Context) (bool, error) {
	unlock, err := a.file.lock(ctx) // a renewal under way would write them back
	if err != nil {
		return false, err
	}
	g, _ := a.file.read() // a damaged one can only be deleted
	err = os.Remove(string(a.file))
	unlock()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("deleting the stored token: %w", err)
	case g == nil:
		return true, nil
	}
	if err := a.revoke(ctx, g); err != nil {
		return true, fmt.Errorf("the tokens are deleted but not revoked, so end the sign-in at the issuer: %w", netguard.Redact(err))
	}
	return true, nil
}

// revoke follows RFC 7009.
func (a *Account) revoke(ctx context.Context, g *grant) error {
	i, err := a.discover(ctx)
	if err != nil {
		return err
	}
	defer i.close()
	switch {
	case g.Issuer != i.digest():
		return errMoved
	case i.RevocationEndpoint == "":
		return nil
	}
	if _, err := i.admit(i.RevocationEndpoint); err != nil {
		return err
	}
	c := cmp.Or(g.Client, a.client)
	if g.RefreshToken == "" {
		return i.revoke(ctx, c, g.AccessToken)
	}
	if err := i.revoke(ctx, c, g.RefreshToken); err != nil {
		return err
	}
	_ = i.revoke(ctx, c, g.AccessToken) // an issuer must take refresh tokens, and need not take these
	return nil
}

func (i *issuer) revoke(ctx context.Context, c client, token string) (refused error) {
	for _, style := range c.styles(i.TokenEndpointAuthMethodsSupported) {
		form := url.Values{"token": {token}}
		if style == oauth2.AuthStyleInParams {
			if form.Set("client_id", c.ID); c.Secret != "" {
				form.Set("client_secret", c.Secret)
			}
		}
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, i.RevocationEndpoint, strings.NewReader(form.Encode()))
		if err != nil {
			return err
		}
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		if style == oauth2.AuthStyleInHeader {
			req.SetBasicAuth(url.QueryEscape(c.ID), url.QueryEscape(c.Secret))
		}
		resp, err := i.client().Do(req)
		if err != nil {
			return err
		}
		if resp.Body.Close(); resp.StatusCode/100 == 2 {
			return nil
		}
		refused = statusError(resp)
	}
	return refused
}
