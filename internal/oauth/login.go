package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"slices"

	"golang.org/x/oauth2"
)

const offlineAccess = "offline_access"

// SignIn describes a sign-in that has succeeded.
type SignIn struct {
	Scopes []string // those asked for
	// Lapses is set if the token expires and cannot be renewed.
	Lapses bool
}

// Login signs a person in, and stores the tokens. It calls visit with the
// http(s) URL that they must open, and waits for them until ctx ends. Any extra
// scopes are asked for together with those of the last sign-in.
func (a *Account) Login(ctx context.Context, extra []string, visit func(url string)) (SignIn, error) {
	i, err := a.discover(ctx)
	if err != nil {
		return SignIn{}, err
	}
	defer i.close()
	switch {
	case i.AuthorizationEndpoint == "":
		return SignIn{}, errors.New("the authorisation server has no sign-in page; set oauth.grant to client_credentials")
	case !slices.Contains(i.CodeChallengeMethodsSupported, "S256"):
		return SignIn{}, errors.New("the authorisation server does not declare PKCE with S256, which MCP requires")
	}
	old, _ := a.file.read() // a damaged one is replaced
	if err := a.checkIssuer(i, old); err != nil {
		return SignIn{}, err
	}
	g, err := a.authorise(ctx, i, a.loginScopes(i, old, extra), visit)
	if err != nil {
		return SignIn{}, err
	}
	unlock, err := a.file.lock(ctx)
	if err != nil {
		return SignIn{}, err
	}
	defer unlock()
	return SignIn{Scopes: g.Scopes, Lapses: g.RefreshToken == "" && !g.Expires.IsZero()}, a.keep(g)
}

func (a *Account) loginScopes(i *issuer, old *grant, extra []string) []string {
	scopes := union(a.scopes(i), extra)
	if len(extra) > 0 && old != nil && old.Issuer == i.digest() {
		scopes = union(scopes, old.Scopes)
	}
	// On its own, offline_access would displace the issuer's default scopes.
	if len(a.oauth.Scopes) == 0 && len(scopes) > 0 && slices.Contains(i.ScopesSupported, offlineAccess) {
		scopes = union(scopes, []string{offlineAccess})
	}
	return scopes
}

// authorise runs the authorisation code grant.
func (a *Account) authorise(ctx context.Context, i *issuer, scopes []string, visit func(string)) (*grant, error) {
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	redirect, err := listenForRedirect(ctx, a.oauth.RedirectPort, state)
	if err != nil {
		return nil, err
	}
	defer redirect.close()

	base := grant{Scopes: scopes}
	if a.client.ID == "" {
		// Afresh each time, since not every issuer lets a loopback port vary.
		if base.Client, err = i.introduce(ctx, a.oauth.ClientMetadataURL, redirect.url, scopes); err != nil {
			return nil, err
		}
	}
	c := cmp.Or(base.Client, a.client)
	params := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", i.resource)}
	if slices.Contains(scopes, offlineAccess) {
		params = append(params, oauth2.SetAuthURLParam("prompt", "consent")) // or OpenID Connect drops the scope
	}
	page, err := i.admit(i.AuthorizationEndpoint)
	if err != nil {
		return nil, err
	}
	request := oauth2.Config{ClientID: c.ID, Endpoint: oauth2.Endpoint{AuthURL: page.String()}, RedirectURL: redirect.url, Scopes: scopes}
	visit(request.AuthCodeURL(state, params...))

	answer, err := redirect.wait(ctx)
	if err == nil {
		err = i.checkAnswer(answer)
	}
	if err != nil {
		return nil, err
	}
	form := url.Values{"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {redirect.url}}
	return i.redeem(ctx, c, form, base, a.now())
}

// checkAnswer reads iss first (RFC 9207): not even an error is believed from another issuer.
func (i *issuer) checkAnswer(answer url.Values) error {
	switch {
	case !answer.Has("iss") && i.AuthorizationResponseIssParameterSupported:
		return errors.New(`the answer has no "iss", which this authorisation server always sends, so it is not trusted`)
	case answer.Has("iss") && answer.Get("iss") != i.Issuer:
		return errors.New(`the answer's "iss" is not the authorisation server that was asked, so it is not trusted`)
	case answer.Has("error"):
		return i.refusal(answer.Get("error"), answer.Get("error_description"), answer.Get("code"))
	case answer.Get("code") == "":
		return errors.New("the authorisation server's answer holds no code")
	}
	return nil
}
