package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
)

const (
	// rereadAfter bounds how long another process's sign-in, or --forget, goes unnoticed.
	rereadAfter = time.Second
	// setbackPause spares the issuer one request for each caller while renewing does not help.
	setbackPause = 3 * time.Second
	renewTimeout = time.Minute
)

var errMoved = errors.New("the server has moved to another authorisation server")

// setback is a token that is not to be renewed for now: renewing it failed with
// err, or it was new and the server rejected it all the same.
type setback struct {
	token string
	err   error
	until time.Time
}

// Held reports whether the server has OAuth access of its own, by its config or by a sign-in.
func (a *Account) Held() bool {
	g, err := a.current(false)
	return a.server.OAuth != nil || g != nil || err != nil
}

// Token returns the access token, or "" for a server that has no oauth key and no
// sign-in. After a 401, pass the token that was rejected. Errors hold no secret.
func (a *Account) Token(ctx context.Context, rejected string) (string, error) {
	g, err := a.current(false)
	if err != nil || g == nil && a.server.OAuth == nil {
		return "", err
	}
	switch now := a.now(); {
	case !g.usable(now, rejected):
		select {
		case a.renewing <- struct{}{}:
		case <-ctx.Done():
			return "", ctx.Err()
		}
	case !g.due(now):
		return g.AccessToken, nil
	default:
		select {
		case a.renewing <- struct{}{}:
		default:
			return g.AccessToken, nil // someone else is at it
		}
	}
	defer func() { <-a.renewing }()

	g, err = a.renewOnce(ctx, rejected)
	if err != nil && !g.usable(a.now(), rejected) {
		return "", err
	}
	return g.AccessToken, nil
}

// current returns the stored grant, as of a moment ago unless reread is set.
func (a *Account) current(reread bool) (*grant, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := a.now(); a.file != "" && (reread || now.Sub(a.readAt) >= rereadAfter) {
		g, err := a.file.read()
		if err != nil {
			return nil, fmt.Errorf("%w; to start afresh, run `%s --forget`", err, a.command())
		}
		a.grant, a.readAt = g, now
	}
	return a.grant, nil
}

// renewOnce renews the grant unless another caller or process has done so. With
// an error it returns the grant that remains, if any.
func (a *Account) renewOnce(ctx context.Context, rejected string) (*grant, error) {
	if g, settled, err := a.settled(rejected); settled {
		return g, err
	}
	bounded, cancel := context.WithTimeout(ctx, renewTimeout)
	defer cancel()
	unlock, lockErr := a.file.lock(bounded)
	if lockErr == nil {
		defer unlock()
	}
	old, settled, err := a.settled(rejected)
	if settled {
		return old, err
	}
	if lockErr != nil {
		return old, lockErr
	}
	g, err := a.renew(bounded, old)
	if err == nil {
		a.logger.Debug("renewed the OAuth token", "server_label", a.server.Label)
		return g, a.keep(g)
	}
	if ctx.Err() == nil {
		a.logger.Warn("the OAuth token could not be renewed", "server_label", a.server.Label, "error", err)
		a.pause(old.token(), err)
	}
	return old, err
}

// settled rereads the grant, and reports whether that gives the answer without the issuer.
func (a *Account) settled(rejected string) (_ *grant, settled bool, _ error) {
	g, err := a.current(true)
	now := a.now()
	switch {
	case err != nil || g.usable(now, rejected) && !g.due(now):
		return g, true, err
	case a.oauth.ClientCredentials:
	case g == nil:
		return nil, true, errors.New("nobody has signed in; " + a.signIn())
	case g.RefreshToken == "":
		return g, true, errors.New("the sign-in has ended; " + a.signIn())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return g, a.setback.token == g.token() && now.Before(a.setback.until), a.setback.err
}

func (a *Account) pause(token string, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := a.now(); a.setback.token != token || !now.Before(a.setback.until) {
		a.setback = setback{token, err, now.Add(setbackPause)}
	}
}

// renew needs the file's lock.
func (a *Account) renew(ctx context.Context, old *grant) (*grant, error) {
	i, err := a.discover(ctx)
	if err != nil {
		return nil, err
	}
	defer i.close()
	if err := a.checkIssuer(i, old); err != nil {
		return nil, err
	}
	if a.oauth.ClientCredentials {
		return a.exchangeSecret(ctx, i)
	}
	if old.Issuer != i.digest() {
		return nil, fmt.Errorf("%w; %s", errMoved, a.signIn())
	}
	// Once sent, the refresh token is spent: the answer must be read even if the caller has left.
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {old.RefreshToken}}
	g, err := i.redeem(context.WithoutCancel(ctx), cmp.Or(old.Client, a.client), form, *old, a.now())
	if refusedAs(err, "invalid_grant") {
		ended := *old
		ended.RefreshToken = ""
		err = errors.Join(err, a.keep(&ended))
	}
	if _, refused := errors.AsType[*refusal](err); refused {
		err = fmt.Errorf("%w; %s", err, a.signIn())
	}
	return g, err
}

// checkIssuer keeps a configured client that has no configured issuer with the one that first accepted it.
func (a *Account) checkIssuer(i *issuer, old *grant) error {
	if a.client.ID == "" || a.issuer != "" || old == nil || old.Issuer == i.digest() {
		return nil
	}
	return fmt.Errorf("the server names another authorisation server than the one that oauth.client_id was used with; "+
		"if the client belongs there, run `%s --forget`", a.command())
}

func (a *Account) exchangeSecret(ctx context.Context, i *issuer) (*grant, error) {
	form, scopes := url.Values{}, a.scopes(i)
	if len(scopes) > 0 {
		form.Set("scope", strings.Join(scopes, " "))
	}
	g, err := i.redeem(ctx, a.client, form, grant{Scopes: scopes}, a.now())
	if _, refused := errors.AsType[*refusal](err); refused {
		err = fmt.Errorf("%w; check client_id, client_secret and scopes under oauth", err)
	}
	return g, err
}

func (a *Account) scopes(i *issuer) []string {
	if len(a.oauth.Scopes) > 0 {
		return a.oauth.Scopes
	}
	return i.scopes
}

// keep needs the file's lock.
func (a *Account) keep(g *grant) error {
	if err := a.file.write(g); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.grant = g
	return nil
}

func (g *grant) token() string {
	if g == nil {
		return ""
	}
	return g.AccessToken
}
