package oauth_test

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
)

func TestTokensAreKeptPrivatelyAndWithoutTheURL(t *testing.T) {
	w := newWorld(t)
	w.login("")
	want(t, "resource", w.last("/authorize").Get("resource"), w.url)
	want(t, "another process's token", w.token(w.account(""), "")[:13], "SECRET-access")

	files, _ := filepath.Glob(filepath.Join(w.dir, "tokens", "*.json"))
	if len(files) != 1 {
		t.Fatalf("got files %v", files)
	}
	data, _ := os.ReadFile(files[0])
	if stored := files[0] + string(data); strings.Contains(stored, "SECRET-path") || strings.Contains(stored, "http") {
		t.Errorf("a URL is in %s", stored)
	}
	for path, mode := range map[string]os.FileMode{files[0]: 0o600, filepath.Dir(files[0]): 0o700} {
		if info, _ := os.Stat(path); runtime.GOOS != "windows" {
			want(t, path, info.Mode().Perm(), mode)
		}
	}
}

func TestATokenServesOnlyTheEntryThatItWasGrantedFor(t *testing.T) {
	w := newWorld(t)
	token := w.token(w.login(""), "")
	same := gatewaytest.Config(t, "servers: {crm: {server_url: %q, oauth: {}}}", strings.Replace(w.url, "http", "HTTP", 1)+"/")
	want(t, "another spelling", w.token(w.accountFor(same.Servers[0]), ""), token)

	for _, entry := range []string{
		`crm: {server_url: "%s2", oauth: {}}`, `crm: {server_url: "%s?tenant=2", oauth: {}}`, `other: {server_url: "%s", oauth: {}}`,
		`crm: {server_url: "%s", oauth: {scopes: [read]}}`, `crm: {server_url: "%s", oauth: {client_id: other}}`,
	} {
		w.wantNoToken(w.accountFor(gatewaytest.Config(t, "servers: {"+entry+"}", w.url).Servers[0]), "nobody has signed in", "`tamis login ")
	}
}

func TestWhichClientSignsIn(t *testing.T) {
	const document = "https://app.example.com/client.json"
	for name, c := range map[string]struct {
		keys     string
		metadata object
		want     string // client_id, client_secret and Basic credentials of the token request
	}{
		"registered":           {"", nil, "registered SECRET-registered "},
		"document":             {"client_metadata_url: " + document, object{"client_id_metadata_document_supported": true}, document + "  "},
		"document unsupported": {"client_metadata_url: " + document, nil, "registered SECRET-registered "},
		"public":               {"client_id: mine", nil, "mine  "},
		"basic":                {"client_id: mine, client_secret: SECRET-mine, issuer: ISSUER", nil, "  mine:SECRET-mine"},
		"post": {
			"client_id: mine, client_secret: SECRET-mine, issuer: ISSUER",
			object{"token_endpoint_auth_methods_supported": []string{"client_secret_post"}}, "mine SECRET-mine ",
		},
	} {
		w := newWorld(t)
		for key, value := range c.metadata {
			w.metadata[key] = value
		}
		a := w.login("oauth: {" + c.keys + "}")
		w.token(a, w.token(a, ""))
		want(t, name+": token requests", len(w.seen("/token")), 2)
		for _, form := range w.seen("/token") {
			want(t, name, form.Get("client_id")+" "+form.Get("client_secret")+" "+form.Get("basic"), c.want)
		}
	}
}

func TestWhichScopesAreAskedFor(t *testing.T) {
	w := newWorld(t)
	asked := func(keys string, extra ...string) string {
		w.login(keys, extra...)
		return w.last("/authorize").Get("scope")
	}
	want(t, "the server's", asked(""), "offline_access read")
	want(t, "prompt", w.last("/authorize").Get("prompt"), "consent")
	want(t, "a step up", asked("", "write"), "offline_access read write")
	want(t, "another", asked("", "admin"), "admin offline_access read write")
	want(t, "afresh", asked(""), "offline_access read")
	want(t, "the config's", asked("oauth: {scopes: [write]}"), "write")
	w.change(func() { delete(w.resource, "scopes_supported") })
	want(t, "none", asked(""), "")
}

func TestASignInThatCannotBeTrustedRedeemsNoCode(t *testing.T) {
	for says, spoil := range map[string]func(*world){
		`"iss" is not`: func(w *world) { w.answer = func(v url.Values) { v.Set("iss", w.issuer.URL+"/") } },
		`no "iss"`:     func(w *world) { w.answer = func(v url.Values) { v.Del("iss") } },
		"no code":      func(w *world) { w.answer = func(v url.Values) { v.Del("code") } },
		`access_denied: \x1b`: func(w *world) {
			w.answer = func(v url.Values) { v.Set("error", "access_denied"); v.Set("error_description", "\x1b") }
		},
		"PKCE":                 func(w *world) { w.metadata["code_challenge_methods_supported"] = []string{"plain"} },
		`"issuer" in the`:      func(w *world) { w.metadata["issuer"] = w.issuer.URL + "/other" },
		"must start with http": func(w *world) { w.metadata["authorization_endpoint"] = "javascript:alert(1)" },
		"no sign-in page":      func(w *world) { delete(w.metadata, "authorization_endpoint") },
		"set oauth.client_id":  func(w *world) { delete(w.metadata, "registration_endpoint") },
		"did not accept":       func(w *world) { w.metadata["registration_endpoint"] = w.url },
		"for another server":   func(w *world) { w.resource["resource"] = w.mcp.Origin + "/other" },
		"names none":           func(w *world) { delete(w.resource, "authorization_servers") },
		"asks for no token":    func(w *world) { w.anonymous = true },
		"refused":              func(w *world) { w.mcp.Stop() },
	} {
		w := newWorld(t)
		spoil(w)
		wantError(t, w.tryLogin(w.account("")), says)
		want(t, says+": token requests", len(w.seen("/token")), 0)
	}
}

func TestAnAnswerWithAnotherStateIsIgnored(t *testing.T) {
	w := newWorld(t)
	honest := w.answer
	w.answer = func(v url.Values) { v.Set("state", "other") }
	ctx, giveUp := context.WithCancel(t.Context())
	_, err := w.account("").Login(ctx, nil, func(url string) {
		want(t, "status", w.browse(url), http.StatusBadRequest)
		giveUp()
	})
	wantError(t, err, "waiting for the browser")

	_, err = w.account("").Login(t.Context(), nil, func(url string) {
		w.browse(url)
		w.change(func() { w.answer = honest })
		want(t, "status", w.browse(url), http.StatusOK)
	})
	if err != nil {
		t.Error(err)
	}
	want(t, "token requests", len(w.seen("/token")), 1)
}

func TestADamagedFileClosesTheServerUntilItIsForgotten(t *testing.T) {
	w := newWorld(t)
	w.login("")
	files, _ := filepath.Glob(filepath.Join(w.dir, "tokens", "*.json"))
	os.WriteFile(files[0], []byte(`{"access_token":"SECRET`), 0o600)
	w.wantNoToken(w.account(""), "damaged", "`tamis login crm --forget`")
	for _, wanted := range []bool{true, false} {
		if had, err := w.account("").Forget(t.Context()); had != wanted || err != nil {
			t.Errorf("Forget gave %v, %v", had, err)
		}
	}
	want(t, "token", w.token(w.account(""), ""), "")
}

func TestForgettingRevokesTheTokens(t *testing.T) {
	for _, keys := range []string{"", "oauth: {client_id: mine, client_secret: SECRET-mine, issuer: ISSUER}"} {
		w := newWorld(t)
		w.metadata["revocation_endpoint"] = w.issuer.URL + "/revoke"
		w.login(keys)
		if had, err := w.account(keys).Forget(t.Context()); !had || err != nil {
			t.Errorf("Forget gave %v, %v", had, err)
		}
		w.change(func() { want(t, "live tokens", len(w.access)+len(w.refresh), 0) })
	}
}

func TestTokensThatCannotBeRevokedAreStillForgotten(t *testing.T) {
	other := newWorld(t)
	other.metadata["revocation_endpoint"] = other.issuer.URL + "/revoke"
	for says, spoil := range map[string]func(*world){
		"has moved": func(w *world) { w.change(func() { w.resource["authorization_servers"] = []string{other.issuer.URL} }) },
		"refused":   func(w *world) { w.mcp.Stop() },
	} {
		w := newWorld(t)
		a := w.login("")
		spoil(w)
		_, err := a.Forget(t.Context())
		wantError(t, err, "not revoked", says)
		want(t, "token", w.token(w.account(""), ""), "")
	}
	want(t, "tokens sent to another issuer", len(other.seen("/revoke")), 0)
}
