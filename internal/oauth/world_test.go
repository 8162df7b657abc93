package oauth_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/oauth"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

type object = map[string]any

// world is an MCP server, its authorisation server, a state folder and a clock.
// Every secret in it holds the word SECRET. Refresh tokens work once.
type world struct {
	t      testing.TB
	mcp    *mcptest.Server
	issuer *httptest.Server
	url    string // the MCP server's
	dir    string
	ahead  atomic.Int64 // of the accounts' clock

	mu        sync.Mutex
	metadata  object           // the issuer's
	resource  object           // the server's metadata
	answer    func(url.Values) // changes what the browser brings back
	onToken   func(http.ResponseWriter, *http.Request) bool
	needs     string // the scope that tools/call needs
	serial    int
	codes     map[string]url.Values // to the authorisation request
	access    map[string]url.Values // to the scope and client
	refresh   map[string]url.Values
	requests  map[string][]url.Values // by path, with the client's Basic credentials as "basic"
	anonymous bool                    // the server admits any bearer token, or none
}

func newWorld(t testing.TB) *world {
	w := &world{
		t: t, dir: t.TempDir(), answer: func(url.Values) {},
		codes: map[string]url.Values{}, access: map[string]url.Values{}, refresh: map[string]url.Values{}, requests: map[string][]url.Values{},
	}
	w.issuer = httptest.NewServer(http.HandlerFunc(w.serveIssuer))
	t.Cleanup(w.issuer.Close)
	w.mcp = mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get"), Quiet: true, Intercept: w.guard})
	w.url = w.mcp.Origin + "/SECRET-path/mcp"
	w.resource = object{"resource": w.url, "authorization_servers": []string{w.issuer.URL}, "scopes_supported": []string{"read"}}
	w.metadata = object{
		"issuer": w.issuer.URL, "authorization_endpoint": w.issuer.URL + "/authorize", "token_endpoint": w.issuer.URL + "/token",
		"registration_endpoint": w.issuer.URL + "/register", "code_challenge_methods_supported": []string{"S256"},
		"authorization_response_iss_parameter_supported": true, "scopes_supported": []string{"read", "write", "offline_access"},
	}
	return w
}

func (w *world) change(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

func (w *world) seen(path string) []url.Values {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.requests[path])
}

func (w *world) last(path string) url.Values { return w.seen(path)[len(w.seen(path))-1] }

func (w *world) pass(d time.Duration) { w.ahead.Add(int64(d)) }

func send(rw http.ResponseWriter, status int, body object) {
	rw.Header().Set("Content-Type", "application/json")
	rw.WriteHeader(status)
	json.NewEncoder(rw).Encode(body)
}

func (w *world) guard(rw http.ResponseWriter, r mcptest.Request) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch held := w.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]; {
	case r.URI == "/metadata":
		send(rw, http.StatusOK, w.resource)
	case w.anonymous:
		return false
	case held == nil:
		rw.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+w.mcp.Origin+`/metadata"`)
		http.Error(rw, "no: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	case r.Method == "tools/call" && !strings.Contains(held.Get("scope"), w.needs):
		rw.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, w.needs))
		rw.WriteHeader(http.StatusForbidden)
	default:
		return false
	}
	return true
}

func (w *world) serveIssuer(rw http.ResponseWriter, r *http.Request) {
	r.ParseForm()
	if id, secret, ok := r.BasicAuth(); ok {
		r.Form.Set("basic", id+":"+secret)
	}
	var hook func(http.ResponseWriter, *http.Request) bool
	w.change(func() { w.requests[r.URL.Path], hook = append(w.requests[r.URL.Path], r.Form), w.onToken })
	if r.URL.Path == "/token" && hook != nil && hook(rw, r) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.serial++
	switch r.URL.Path {
	case "/.well-known/openid-configuration":
		send(rw, http.StatusOK, w.metadata)
	case "/register":
		send(rw, http.StatusCreated, object{"client_id": "registered", "client_secret": "SECRET-registered", "token_endpoint_auth_method": "client_secret_post"})
	case "/authorize":
		code := fmt.Sprint("SECRET-code-", w.serial)
		w.codes[code] = r.Form
		answer := url.Values{"code": {code}, "state": r.Form["state"], "iss": {w.issuer.URL}}
		w.answer(answer)
		http.Redirect(rw, r, r.Form.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	case "/revoke":
		if r.Form.Get("client_secret") == "" { // these clients were registered for client_secret_post
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		delete(w.access, r.Form.Get("token"))
		delete(w.refresh, r.Form.Get("token"))
	case "/token":
		w.serveToken(rw, r.Form)
	default:
		fmt.Fprint(rw, "<html>Welcome</html>")
	}
}

func (w *world) serveToken(rw http.ResponseWriter, form url.Values) {
	granted, access, refresh := form, fmt.Sprint("SECRET-access-", w.serial), fmt.Sprint("SECRET-refresh-", w.serial)
	switch form.Get("grant_type") {
	case "authorization_code":
		granted = w.codes[form.Get("code")]
		if granted.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) || granted.Get("redirect_uri") != form.Get("redirect_uri") {
			granted = nil
		}
	case "refresh_token":
		granted = w.refresh[form.Get("refresh_token")]
		delete(w.refresh, form.Get("refresh_token"))
	default:
		refresh = ""
	}
	if granted == nil || form.Get("resource") != w.url {
		send(rw, http.StatusBadRequest, object{"error": "invalid_grant", "error_description": "unknown: " + form.Get("refresh_token") + form.Get("code")})
		return
	}
	w.access[access], w.refresh[refresh] = maps.Clone(granted), granted
	send(rw, http.StatusOK, object{"access_token": access, "refresh_token": refresh, "token_type": "bearer", "expires_in": 3600})
}

// config returns a config in which crm is the world's server, with these further
// keys. In them, ISSUER stands for the world's.
func (w *world) config(keys string) *config.Config {
	return gatewaytest.Config(w.t, "servers: {crm: {server_url: %q, %s}}", w.url, strings.ReplaceAll(keys, "ISSUER", strconv.Quote(w.issuer.URL)))
}

// account stands for one process.
func (w *world) account(keys string) *oauth.Account { return w.accountFor(w.config(keys).Servers[0]) }

func (w *world) accountFor(server *config.Server) *oauth.Account {
	a, err := oauth.New(server, w.dir, slog.New(slog.DiscardHandler))
	if err != nil {
		w.t.Fatal(err)
	}
	a.SetClock(func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) })
	return a
}

func (w *world) browse(url string) int {
	resp, err := http.Get(url)
	if err != nil {
		w.t.Error(err)
		return 0
	}
	resp.Body.Close()
	return resp.StatusCode
}

func (w *world) tryLogin(a *oauth.Account, extra ...string) error {
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	_, err := a.Login(ctx, extra, func(url string) { w.browse(url) })
	return err
}

func (w *world) login(keys string, extra ...string) *oauth.Account {
	w.t.Helper()
	a := w.account(keys)
	if err := w.tryLogin(a, extra...); err != nil {
		w.t.Fatal(err)
	}
	return a
}

func (w *world) token(a *oauth.Account, rejected string) string {
	w.t.Helper()
	token, err := a.Token(w.t.Context(), rejected)
	if err != nil {
		w.t.Error(err)
	}
	return token
}

func (w *world) wantNoToken(a *oauth.Account, says ...string) {
	w.t.Helper()
	_, err := a.Token(w.t.Context(), "")
	wantError(w.t, err, says...)
}

func wantError(t testing.TB, err error, says ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one that says %q", says)
	}
	wantText(t, err.Error(), says...)
}

func wantText(t testing.TB, got string, says ...string) {
	t.Helper()
	for _, part := range says {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from: %s", part, got)
		}
	}
	if strings.Contains(got, "SECRET") {
		t.Errorf("a secret is in: %s", got)
	}
}

func want[T cmp.Ordered](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
