package oauth

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// The name and the content are both part of the format.
func TestVersionOneIsStillRead(t *testing.T) {
	const name = "48b4c91289360209e9a9f221218555fa5b8cdaa47588cdef7e975abf2250b8b9.json"
	dir := t.TempDir()
	fixture, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	os.Mkdir(filepath.Join(dir, "tokens"), 0o700)
	os.WriteFile(filepath.Join(dir, "tokens", name), fixture, 0o600)
	a, err := New(&config.Server{Label: "crm", URL: config.Literal("https://crm.example.com/mcp")}, dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	issued := time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	want := &grant{
		Version: 1, Issuer: (&issuer{AuthServerMeta: oauthex.AuthServerMeta{Issuer: "https://id.example.com/"}}).digest(),
		Client: client{"client-1", "SECRET-client", secretBasic}, Scopes: []string{"offline_access", "read"},
		AccessToken: "SECRET-access", RefreshToken: "SECRET-refresh", Issued: issued, Expires: issued.Add(time.Hour),
	}
	got, err := a.file.read()
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%s: %v\n%s", filepath.Base(string(a.file)), err, diff)
	}
}

func TestAnUnreadableGrantSaysWhy(t *testing.T) {
	for data, want := range map[string]string{
		`{"version":2,"access_token":{}}`:         "newer Tamis",
		`{"version":1,"access_token":"SECRET`:     "damaged",
		`{"version":1,"expires":"SECRET"}`:        "damaged",
		`{"access_token":"SECRET","issued":null}`: "damaged",
	} {
		if _, err := parseGrant([]byte(data)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v, want %q", data, err, want)
		}
	}
}

func FuzzParseGrant(f *testing.F) {
	fixture, _ := os.ReadFile("testdata/version1.json")
	f.Add(fixture)
	f.Fuzz(func(t *testing.T, data []byte) {
		g, err := parseGrant(data)
		if err != nil {
			return
		}
		if again, err := parseGrant(rawjson.Of(g)); err != nil || again.AccessToken != g.AccessToken || again.RefreshToken != g.RefreshToken {
			t.Errorf("%q does not survive being written: %v", data, err)
		}
	})
}
