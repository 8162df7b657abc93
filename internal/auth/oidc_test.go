package auth

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

type claims = map[string]any

var encode = base64.RawURLEncoding.EncodeToString

// issuer is an identity provider that publishes one key.
type issuer struct {
	*httptest.Server
	key      atomic.Pointer[ed25519.PrivateKey]
	failing  atomic.Value // the prefix of the paths that answer 503
	requests atomic.Int32
}

func newIssuer(t *testing.T) *issuer {
	i := new(issuer)
	i.rotate()
	i.failing.Store("none")
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i.requests.Add(1)
		switch {
		case strings.HasPrefix(r.URL.Path, i.failing.Load().(string)):
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/keys":
			fmt.Fprintf(w, `{"keys":[{"kty":"OKP","crv":"Ed25519","x":%q}]}`, encode(i.key.Load().Public().(ed25519.PublicKey)))
		default:
			fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":%q}`, i.URL, i.URL+"/keys")
		}
	}))
	t.Cleanup(i.Close)
	return i
}

func (i *issuer) rotate() {
	_, key, _ := ed25519.GenerateKey(nil)
	i.key.Store(&key)
}

// token returns a valid token of the support group, but for the changes.
func (i *issuer) token(changes claims) string {
	all := claims{"iss": i.URL, "aud": "tamis", "sub": "ada", "exp": time.Now().Add(10 * time.Minute).Unix(), "jti": rand.Text(), "groups": []string{"x", "support"}}
	maps.Copy(all, changes)
	payload, _ := json.Marshal(all)
	signed := encode([]byte(`{"alg":"EdDSA"}`)) + "." + encode(payload)
	return signed + "." + encode(ed25519.Sign(*i.key.Load(), []byte(signed)))
}

func (i *issuer) config() config.Config {
	return config.Config{OIDC: &config.OIDC{Issuer: i.URL, Audience: "tamis"}, Profiles: []*config.Profile{
		profile("keyed", "k.e.y"),
		{Name: "admin", Claims: map[string][]string{"realm.roles": {"admin", "root"}, "verified": {"true"}}},
		{Name: "agent", Claims: map[string][]string{"scope": {"crm:write"}}},
		{Name: "tenant", Claims: map[string][]string{"https://app.test/tenant": {"9007199254740993"}}},
		{Name: "support", Claims: map[string][]string{"groups": {"support"}}},
	}}
}

const support = `profile "support" "ada"`

func TestATokenGetsTheFirstProfileWhoseClaimsItHas(t *testing.T) {
	i := newIssuer(t)
	admin := claims{"roles": []string{"root"}}
	overSocket(t, build(t, i.config(), ""), map[string]string{
		"Authorization: Bearer k.e.y":           `profile "keyed"`,
		"Authorization: Bearer " + i.token(nil): support,
		"Authorization: Bearer " + i.token(claims{"groups": "support", "aud": []string{"other", "tamis"}}): support,
		"Authorization: Bearer " + i.token(claims{"realm": admin}):                                         support,
		"Authorization: Bearer " + i.token(claims{"realm": admin, "verified": true}):                       `profile "admin"`,
		"Authorization: Bearer " + i.token(claims{"scope": "openid crm:write"}):                            `profile "agent"`,
		"Authorization: Bearer " + i.token(claims{"https://app.test/tenant": 9007199254740993}):            `profile "tenant"`,
		"Authorization: Bearer " + i.token(claims{"https://app.test/tenant": 9007199254740992}):            support,
		"Authorization: Bearer " + i.token(claims{"groups": "not support"}):                                "403 the token is valid, but",
		"Authorization: Bearer " + i.token(claims{"groups": nil}):                                          "403 the token is valid, but",
	})
}

func TestBadTokensAreRefused(t *testing.T) {
	i := newIssuer(t)
	a := build(t, i.config(), "")
	for name, token := range map[string]string{
		"another issuer":   i.token(claims{"iss": "http://issuer.invalid"}),
		"another audience": i.token(claims{"aud": "other"}),
		"expired":          i.token(claims{"exp": time.Now().Add(-time.Minute).Unix()}),
		"not yet valid":    i.token(claims{"nbf": time.Now().Add(time.Hour).Unix()}),
		"no expiry":        i.token(claims{"exp": nil}),
		"no subject":       i.token(claims{"sub": nil}),
		"another key":      newIssuer(t).token(claims{"iss": i.URL}),
		"unsigned":         encode([]byte(`{"alg":"none"}`)) + "." + strings.Split(i.token(nil), ".")[1] + ".",
		"malformed":        "a.b.c",
	} {
		if got := verdict(a, withKey(token)); !strings.HasPrefix(got, "401 the token is not valid") || strings.Contains(got, token) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestClaimsKeepEveryDigit(t *testing.T) {
	i := newIssuer(t)
	const numbers = `[-9007199254740993,18446744073709551615,123456789012345678901234567890,1.5]`
	caller, err := build(t, i.config(), "").Admit(withKey(i.token(claims{"n": json.RawMessage(numbers)})))
	if got := rawjson.Of(caller.Claim("n")); err != nil || string(got) != numbers {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAnOutageIsNotABadTokenAndEndsByItself(t *testing.T) {
	i := newIssuer(t)
	a, token := build(t, i.config(), ""), i.token(nil)
	if i.requests.Load() != 0 {
		t.Error("New contacted the issuer")
	}
	for _, prefix := range []string{"/", "/keys"} {
		i.failing.Store(prefix)
		wantVerdict(t, a, withKey(token), "500 the token cannot be checked")
		wantVerdict(t, a, withKey("k.e.y"), `profile "keyed"`)
	}
	i.failing.Store("none")
	// The failed fetch may still be the current one for an instant.
	for deadline := time.Now().Add(time.Minute); verdict(a, withKey(token)) != support; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the token is still refused")
		}
	}
	i.failing.Store("/")
	reloaded := build(t, i.config(), "")
	reloaded.Inherit(a)
	wantVerdict(t, reloaded, withKey(token), support)
}

func TestARememberedTokenStillExpiresAndLosesItsProfile(t *testing.T) {
	i := newIssuer(t)
	a, token := build(t, i.config(), ""), i.token(nil)
	wantVerdict(t, a, withKey(token), support)

	cfg := i.config()
	cfg.Profiles = cfg.Profiles[:1]
	reloaded := build(t, cfg, "")
	reloaded.Inherit(a)
	wantVerdict(t, reloaded, withKey(token), "403")

	a.provider.now = func() time.Time { return time.Now().Add(11 * time.Minute) }
	wantVerdict(t, a, withKey(token), "401 the token is not valid: oidc: token is expired")
}

func TestAWithdrawnKeyStopsWorking(t *testing.T) {
	i := newIssuer(t)
	a, lasting := build(t, i.config(), ""), claims{"exp": time.Now().Add(24 * time.Hour).Unix()}
	wantVerdict(t, a, withKey(i.token(nil)), support)
	old := i.token(lasting)
	wantVerdict(t, a, withKey(old), support)
	i.rotate()
	a.provider.now = func() time.Time { return time.Now().Add(2 * keysLifetime) }
	wantVerdict(t, a, withKey(old), "401")
	wantVerdict(t, a, withKey(i.token(lasting)), support)
}

func TestAnMCPClientFindsTheIssuerFromTheChallenge(t *testing.T) {
	i := newIssuer(t)
	a := build(t, i.config(), "")
	gateway := httptest.NewServer(a.Metadata())
	defer gateway.Close()
	resource := gateway.URL + "/mcp/crm"
	challenges, err := oauthex.ParseWWWAuthenticate([]string{a.Challenge(httptest.NewRequest("POST", resource, nil))})
	if err != nil {
		t.Fatal(err)
	}
	got, err := oauthex.GetProtectedResourceMetadata(t.Context(), challenges[0].Params["resource_metadata"], resource, gateway.Client())
	want := &oauthex.ProtectedResourceMetadata{
		Resource: resource, AuthorizationServers: []string{i.URL}, BearerMethodsSupported: []string{"header"}, ScopesSupported: []string{"crm:write"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestWithoutOIDCClientsAreNotSentToSignIn(t *testing.T) {
	a, w := build(t, config.Config{}, "root"), httptest.NewRecorder()
	a.Metadata().ServeHTTP(w, httptest.NewRequest("GET", metadataPath, nil))
	if got := a.Challenge(withKey("wrong")); w.Code != http.StatusNotFound || got != `Bearer realm="tamis", error="invalid_token"` {
		t.Errorf("metadata answers %d, and the challenge is %s", w.Code, got)
	}
}
