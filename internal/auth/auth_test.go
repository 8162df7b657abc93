package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/fault"
)

func build(t testing.TB, cfg config.Config, apiKey string) *Authenticator {
	t.Helper()
	a, err := New(&cfg, apiKey, nil)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func profile(name, key string) *config.Profile {
	return &config.Profile{Name: name, KeyHashes: [][32]byte{sha256.Sum256([]byte(key))}}
}

// verdict returns the caller's owner, or the status and message of its refusal.
func verdict(a *Authenticator, r *http.Request) string {
	caller, err := a.Admit(r)
	if err != nil {
		statuses := map[fault.Kind]int{fault.Unauthenticated: 401, fault.Forbidden: 403, fault.RateLimited: 429, fault.Internal: 500}
		return fmt.Sprint(statuses[fault.From(err).Kind], " ", err)
	}
	return caller.Owner()
}

func withHeaders(r *http.Request, headers []string) *http.Request {
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			r.Host = value
		} else {
			r.Header.Add(name, value)
		}
	}
	return r
}

// request stands for one that arrived from peer at the address local.
func request(peer, local string, headers ...string) *http.Request {
	ctx := context.WithValue(context.Background(), http.LocalAddrContextKey, &net.TCPAddr{IP: net.ParseIP(local), Port: 8787})
	r := httptest.NewRequestWithContext(ctx, "POST", "http://localhost:8787/mcp/crm", nil)
	r.RemoteAddr = net.JoinHostPort(peer, "50000")
	return withHeaders(r, headers)
}

func withKey(key string) *http.Request { return request("::1", "::1", "Authorization: Bearer "+key) }

func wantVerdict(t *testing.T, a *Authenticator, r *http.Request, want string) {
	t.Helper()
	if got := verdict(a, r); !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q…", got, want)
	}
}

// overSocket sends each case, its headers separated by " | ", to a server on loopback.
func overSocket(t *testing.T, a *Authenticator, cases map[string]string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, verdict(a, r)) }))
	defer server.Close()
	for headers, want := range cases {
		r, _ := http.NewRequest("POST", server.URL, nil)
		response, err := server.Client().Do(withHeaders(r, strings.Split(strings.ReplaceAll(headers, "SELF", server.URL), " | ")))
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.HasPrefix(string(got), want) {
			t.Errorf("%s: got %q, want %q…", headers, got, want)
		}
	}
}

func TestWithNoKeyOnlyThisMachineIsServed(t *testing.T) {
	a := build(t, config.Config{AllowHosts: []string{"Tamis.test:80"}, AllowOrigins: []string{"https://App.test:443/"}}, "")
	const elsewhere = "403 this gateway has no key"
	overSocket(t, a, map[string]string{
		"Authorization: Bearer whatever": "operator",
		"Host: LOCALHOST.:1":             "operator",
		"Host: [::1]":                    "operator",
		"Host: tamis.test:8787":          "operator",
		"Host: other.test":               `403 the Host "other.test" is not allowed; add it to allow_hosts`,
		"Host: 127.0.0.1.other.test":     "403 the Host",
		"Host: 0.0.0.0:8787":             "403 the Host",

		"Origin: SELF":                                 "operator",
		"Origin: https://app.test":                     "operator",
		"Origin: http://app.test":                      `403 the Origin "http://app.test" is not allowed; add it to allow_origins`,
		"Origin: http://127.0.0.1:1":                   "403 the Origin",
		"Origin: null":                                 "403 the Origin",
		"Origin: SELF | Origin: http://a.b":            "403 the Origin",
		"Host: other.test | Origin: http://other.test": "403 the Host",

		"X-Forwarded-For: 127.0.0.1, ::1 | Via: 1.1 proxy": "operator",
		`Forwarded: proto=http;For="[::1]:4711"`:           "operator",
		"X-Forwarded-For: 127.0.0.1, 192.0.2.1":            elsewhere,
		"Forwarded: for=127.0.0.1, for=_hidden":            elsewhere,
		"X-Real-IP: 192.0.2.1":                             elsewhere,
		"Via: 1.1 proxy":                                   elsewhere,
	})
	wantVerdict(t, a, request("192.0.2.1", "192.0.2.2", "X-Forwarded-For: 127.0.0.1"), elsewhere)
	wantVerdict(t, a, request("::ffff:127.0.0.1", "::1"), "operator")
	if a.RequiresKey() {
		t.Error("RequiresKey with nothing configured")
	}
}

func TestAnyCredentialMakesEveryCallerNeedOne(t *testing.T) {
	for _, a := range []*Authenticator{
		build(t, config.Config{}, "key"),
		build(t, config.Config{Profiles: []*config.Profile{{Name: "keyless"}}}, ""),
		build(t, config.Config{OIDC: &config.OIDC{Issuer: "http://issuer.invalid", Audience: "tamis"}}, ""),
	} {
		overSocket(t, a, map[string]string{"Accept: */*": "401", "Authorization: Bearer ": "401", "Authorization: Bearer whatever": "401"})
		if !a.RequiresKey() {
			t.Error("RequiresKey is false")
		}
	}
}

func TestKeysNameTheirCaller(t *testing.T) {
	key, hash := NewKey()
	if other, _ := NewKey(); other == key || hash != fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(key))) {
		t.Errorf("NewKey gave %s, %s and then %s", key, hash, other)
	}
	overSocket(t, build(t, config.Config{Profiles: []*config.Profile{profile("support", key)}}, "root\n"), map[string]string{
		"Authorization: Bearer root":                              "operator",
		"Authorization: Bearer root | X-Forwarded-For: 192.0.2.1": "operator",
		"Authorization: bearer  " + key:                           `profile "support" ""`,
		"Authorization: Bearer " + hash:                           "401 the key is not valid",
		"Authorization: Bearer a.b.c":                             "401 the key is not valid",
		"Authorization: Basic root":                               "401 a key is required",
		"Authorization: Bearer root | Authorization: Bearer x":    "401 a key is required",
		"Authorization: Bearer root | Host: tamis.test":           "403 the Host",
		"Authorization: Bearer root | Origin: https://app.test":   "403 the Origin",
	})
}

func TestOverTheNetworkAnyHostIsFineUntilSomeAreListed(t *testing.T) {
	from := func(headers ...string) *http.Request {
		return request("192.0.2.1", "192.0.2.2", append(headers, "Authorization: Bearer root")...)
	}
	open, listed := build(t, config.Config{}, "root"), build(t, config.Config{AllowHosts: []string{"tamis.test"}}, "root")
	wantVerdict(t, open, from("Host: other.test"), "operator")
	wantVerdict(t, listed, from("Host: other.test"), "403 the Host")
	wantVerdict(t, listed, from("Host: tamis.test", "Origin: https://tamis.test"), "operator")
	wantVerdict(t, listed, from("Host: tamis.test", "Origin: http://tamis.test", "X-Forwarded-Proto: https"), "403 the Origin")
}

func TestAmbiguousSettingsAreRefused(t *testing.T) {
	for want, c := range map[string]struct {
		cfg    config.Config
		apiKey string
	}{
		"share a key":           {cfg: config.Config{Profiles: []*config.Profile{profile("a", "k"), profile("b", "k")}}},
		"is also TAMIS_API_KEY": {config.Config{Profiles: []*config.Profile{profile("a", "k")}}, "k"},
		"is blank":              {apiKey: " "},
		"issuer and audience":   {cfg: config.Config{OIDC: &config.OIDC{Issuer: "http://issuer.invalid"}}},
		"allow_hosts":           {cfg: config.Config{AllowHosts: []string{"*.test"}}},
		"allow_origins":         {cfg: config.Config{AllowOrigins: []string{"*"}}},
	} {
		if _, err := New(&c.cfg, c.apiKey, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARateLimitIsPerProfileAndOutlastsAReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cfg := config.Config{Profiles: []*config.Profile{profile("a", "ka"), profile("b", "kb")}}
		for _, p := range cfg.Profiles {
			p.RateLimit = config.Rate{Requests: 2, Per: time.Minute}
		}
		old := build(t, cfg, "")
		wantVerdict(t, old, withKey("ka"), "profile")
		wantVerdict(t, old, withKey("ka"), "profile")

		a := build(t, cfg, "")
		a.Inherit(old)
		_, err := a.Admit(withKey("ka"))
		if e, ok := errors.AsType[*fault.Error](err); !ok || e.Kind != fault.RateLimited || e.RetryAfter != 30*time.Second {
			t.Fatalf("got %#v", err)
		}
		wantVerdict(t, a, withKey("kb"), "profile")
		time.Sleep(30 * time.Second)
		wantVerdict(t, a, withKey("ka"), "profile")
		wantVerdict(t, a, withKey("ka"), "429")
	})
}

func TestCORSAnswersListedOriginsOnly(t *testing.T) {
	handler := build(t, config.Config{AllowOrigins: []string{"https://app.test"}}, "root").CORS(http.NotFoundHandler())
	for _, c := range []struct{ method, origin, want string }{
		{"OPTIONS", "https://app.test", "204 [https://app.test] [authorization]"},
		{"POST", "https://app.test", "404 [https://app.test] []"},
		{"OPTIONS", "https://other.test", "404 [] []"},
	} {
		r := request("::1", "::1", "Origin: "+c.origin, "Access-Control-Request-Method: POST", "Access-Control-Request-Headers: authorization")
		r.Method = c.method
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		if got := fmt.Sprint(w.Code, w.Header()["Access-Control-Allow-Origin"], w.Header()["Access-Control-Allow-Headers"]); got != c.want {
			t.Errorf("%s from %s: got %s, want %s", c.method, c.origin, got, c.want)
		}
	}
}

func FuzzNoHeaderHidesARemoteHop(f *testing.F) {
	f.Add("localhost", "http://localhost", `for="[::1]";by=x`)
	a := build(f, config.Config{}, "")
	f.Fuzz(func(t *testing.T, host, origin, forwarded string) {
		wantVerdict(t, a, request("::1", "::1", "Host: "+host, "Origin: "+origin, "Forwarded: "+forwarded+", for=192.0.2.1"), "403")
	})
}

func BenchmarkAdmit(b *testing.B) {
	for name, apiKey := range map[string]string{"loopback": "", "key": "root"} {
		b.Run(name, func(b *testing.B) {
			a, r := build(b, config.Config{}, apiKey), request("127.0.0.1", "127.0.0.1", "Host: 127.0.0.1:8787", "Authorization: Bearer root")
			for b.Loop() {
				if _, err := a.Admit(r); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAnIssuerWithAMissingVariableAdmitsNobody(t *testing.T) {
	cfg, err := config.Parse("tamis.yaml", []byte(`oidc: {issuer: "${ISSUER}", audience: tamis}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	a := build(t, *cfg, "")
	for credential, want := range map[string]string{"": "a key is required", "a.b.c": "a variable under oidc is not set"} {
		r := httptest.NewRequest(http.MethodGet, "http://localhost/mcp", nil)
		r.RemoteAddr = "127.0.0.1:1"
		r.Header.Set("Authorization", "Bearer "+credential)
		if _, err := a.Admit(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", credential, err, want)
		}
	}
}
