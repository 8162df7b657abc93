package oauth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/netguard"
)

func parse(t *testing.T, raw string) *url.URL {
	t.Helper()
	u, err := netguard.ParseURL(raw)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

// These tests judge values. Nothing is dialled.
func TestWhatAServerMayName(t *testing.T) {
	const public, private = "93.184.216.34:443", "10.0.0.5:443"
	for _, c := range []struct {
		server   string
		answered []string
		named    string
		want     bool
	}{
		{"https://crm.example.com/mcp", []string{public}, "https://id.example.com/token", true},
		{"https://crm.example.com/mcp", []string{public}, "http://id.example.com/token", false},
		{"https://crm.example.com/mcp", []string{public}, "https://10.0.0.7/token", false},
		{"https://crm.example.com/mcp", []string{public}, "https://localhost/token", false},
		{"https://crm.example.com/mcp", []string{public}, "https://[::ffff:127.0.0.1]/token", false},
		{"https://crm.example.com/mcp", []string{public}, "https://me@id.example.com/token", false},
		{"https://crm.example.com/mcp", nil, "http://127.0.0.1/token", false},
		{"http://crm.example.com/mcp", []string{public}, "http://crm.example.com/token", false},
		{"http://crm.example.com/mcp", []string{private, public}, "http://10.0.0.7/token", false},
		{"http://crm.example.com/mcp", []string{private}, "http://10.0.0.7/token", true},
		{"http://127.0.0.1:3001/mcp", nil, "http://keycloak:8080/token", true},
		{"http://127.0.0.1:3001/mcp", nil, "javascript:alert(1)", false},
		{"http://127.0.0.1:3001/mcp", nil, "file:///token", false},
	} {
		r := newReach(parse(t, c.server), nil)
		for _, address := range c.answered {
			r.answeredBy(address)
		}
		if _, err := r.admit(c.named); (err == nil) != c.want {
			t.Errorf("%s, answered by %v, naming %s: got %v", c.server, c.answered, c.named, err)
		}
	}
}

// route is a transport that only says that it was chosen.
type route string

func (r route) RoundTrip(req *http.Request) (*http.Response, error) {
	return nil, errors.New(string(r) + req.Header.Get("X-Key"))
}

func TestAPublicServersIssuerIsReachedThroughTheGuardAndWithoutItsHeaders(t *testing.T) {
	for _, c := range [][3]string{
		{"https://crm.example.com/mcp", "https://crm.example.com/meta", "open with the key"},
		{"https://crm.example.com/mcp", "https://id.example.com/token", "guarded"},
		{"https://crm.example.com/mcp", "https://crm.example.com:8443/token", "guarded"},
		{"http://localhost:3001/mcp", "http://localhost:3002/token", "open"},
	} {
		r := newReach(parse(t, c[0]), http.Header{"X-Key": {" with the key"}})
		r.open.Transport, r.guarded.Transport = route("open"), route("guarded")
		r.proxy = http.ProxyURL(nil)
		if _, err := r.RoundTrip(&http.Request{URL: parse(t, c[1]), Header: http.Header{}}); err.Error() != c[2] { //nolint:bodyclose // there is no response
			t.Errorf("%s to %s went %q, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestAnIssuerIsReachedThroughAProxyOnlyIfItIsPublicOrConfigured(t *testing.T) {
	for _, c := range []struct{ resolves, configured, want string }{
		{"93.184.216.34 2606:2800:220:1::1", "", "open"},
		{"93.184.216.34 10.0.0.7", "", "not public"},
		{"::1", "", "not public"},
		{"", "", "set oauth.issuer"},
		{"", "https://id.example.com", "open"},
	} {
		r := newReach(parse(t, "https://crm.example.com/mcp"), nil)
		r.open.Transport, r.guarded.Transport = route("open"), route("guarded")
		r.proxy = http.ProxyURL(parse(t, "http://proxy.example.com"))
		r.lookUp = func(context.Context, string) ([]string, error) {
			if c.resolves == "" {
				return nil, errors.New("no such host")
			}
			return strings.Fields(c.resolves), nil
		}
		r.vouchFor(c.configured)
		if _, err := r.RoundTrip(&http.Request{URL: parse(t, "https://id.example.com/token")}); !strings.Contains(err.Error(), c.want) { //nolint:bodyclose // there is no response
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAConfiguredIssuerMayBePrivateButNotDropToHTTP(t *testing.T) {
	r := newReach(parse(t, "https://crm.example.com/mcp"), nil)
	r.vouchFor("https://10.0.0.7")
	for named, want := range map[string]bool{"https://10.0.0.7/token": true, "http://10.0.0.7/token": false, "http://id.example.com/token": false} {
		if _, err := r.admit(named); (err == nil) != want {
			t.Errorf("%s: got %v", named, err)
		}
	}
}

func TestAResourceCoversOnlyWhatIsBelowIt(t *testing.T) {
	server := parse(t, "https://crm.example.com/team/mcp?region=eu")
	for resource, want := range map[string]bool{
		"https://CRM.example.com:443/team/mcp/":      true,
		"https://crm.example.com/team/mcp?region=eu": true,
		"https://crm.example.com":                    true,
		"https://crm.example.com/te":                 false,
		"https://crm.example.com/team/mcp/more":      false,
		"https://crm.example.com/team/mcp?region=us": false,
		"https://other.example.com/team/mcp":         false,
		"":                                           false,
	} {
		if covers(resource, server) != want {
			t.Errorf("%q: want %v", resource, want)
		}
	}
}
