package lock_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tamis-mcp/tamis/internal/catalog"
	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/policy"
)

const published = `{"instructions": "Search first.\u202e", "tools": [
	{"name": "get_note", "description": "Lit une note \u00e9crite.\u200b\udb40\udc41", "annotations": {"readOnlyHint": true},
	 "inputSchema": {"type": "object", "properties": {"id": {"maximum": 9007199254740993}, "deep": {"type": "boolean"}}}},
	{"name": "erase_note", "description": "Never in the lock."}]}`

func approve(t *testing.T, saved string, previous *lock.Entry, allowed ...string) *lock.Entry {
	t.Helper()
	c, err := catalog.Parse([]byte(saved))
	if err != nil {
		t.Fatal(err)
	}
	return lock.Approve(policy.Everything(c).Narrow(&policy.Scope{Allowed: policy.Only(allowed...)}), previous)
}

// The fixture is never regenerated: locks that people have committed must go on opening.
func TestVersion1OpensAndIsWrittenTheSame(t *testing.T) {
	fixture, _ := os.ReadFile("testdata/version1.lock")
	old, err := lock.Parse("tamis.lock", fixture)
	if err != nil {
		t.Fatal(err)
	}
	fresh := &lock.File{Servers: map[string]*lock.Entry{"notes": approve(t, published, nil, "get_*")}}
	if changes := lock.Compare(old.Entry("notes"), fresh.Entry("notes")); changes != nil {
		t.Errorf("the fixture differs from what it was made of: %+v", changes)
	}
	if diff := cmp.Diff(strings.ReplaceAll(string(fixture), "\r", ""), string(fresh.Encode())); diff != "" {
		t.Error(diff)
	}
}

func TestDamagedLockIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		``:                               "damaged",
		`null`:                           "damaged",
		`{"version": 1}`:                 `needs "version" and "servers"`,
		`{"version": 2, "entries": []}`:  "version 2, and this Tamis reads version 1; upgrade",
		"{\"version\": 1,\n<<<<<<< HEAD": "tamis.lock:2:1: the lock is damaged",
		`{"version": 1, "servers": {"a": {"tool": []}}}`:                              `"/servers/a/tool"`,
		`{"version": 1, "servers": {"a": {}, "a": {}}}`:                               "duplicate",
		`{"version": 1, "servers": {"a": {"tools": [{}]}}}`:                           `no "name"`,
		`{"version": 1, "servers": {"a": {"tools": [{"name": "x"}, {"name": "x"}]}}}`: "already defined",
	} {
		_, err := lock.Parse("tamis.lock", []byte(content))
		if _, ok := errors.AsType[*config.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want one with %q", content, err, want)
		}
	}
}

func TestOnlyAnAbsentLockPinsNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tamis.lock")
	if f, err := lock.Load(path); f != nil || err != nil {
		t.Errorf("Load = %v, %v", f, err)
	}
	if err := os.Symlink("gone", path); err != nil {
		t.Skip(err)
	}
	if _, err := lock.Load(path); err == nil {
		t.Error("a link to nothing was taken for no lock")
	}
}

func TestNothingIsApprovedOfAServerOutsideTheLock(t *testing.T) {
	f := &lock.File{Servers: map[string]*lock.Entry{"notes": approve(t, published, nil, "get_*")}}
	if pins := f.Pins("renamed"); pins == nil || len(pins.Approved.Tools) > 0 {
		t.Errorf("pins = %+v", pins)
	}
}

func TestCompare(t *testing.T) {
	before := approve(t, published, nil, "get_*")
	for _, c := range []struct{ name, old, new, allowed, want string }{
		{"hidden tool", "Never in the lock.", "Changed.", "get_*", ""},
		{"key order", `"name": "get_note", "description": "Lit`, `"description": "Lit`, "get_*", ""},
		{"last digit", "993", "992", "get_*", "changed get_note inputSchema"},
		{"invisible text", `\u200b`, "", "get_*", "changed get_note description"},
		{"hint", "true", "false", "get_*", "changed get_note annotations"},
		{"instructions", "Search", "Erase", "get_*", "instructions"},
		{"renamed", "get_note", "get_notes", "get_*", "removed get_note added get_notes"},
		{"list", "", "", "erase_note", "added erase_note hidden get_note"},
	} {
		saved := strings.Replace(published, c.old, c.new, 1)
		if c.name == "key order" {
			saved = strings.Replace(saved, `"annotations"`, `"name": "get_note", "annotations"`, 1)
		}
		after := approve(t, saved, before, c.allowed)
		var words []string
		for _, change := range lock.Compare(before, after) {
			words = slices.Concat(words, []string{string(change.Kind), change.Tool}, change.Parts)
		}
		if got := strings.TrimSpace(strings.Join(words, " ")); got != c.want {
			t.Errorf("%s: changes = %q, want %q", c.name, got, c.want)
		}
		if c.want == "" && after.Approved.Tools[0] != before.Approved.Tools[0] {
			t.Errorf("%s: the approved definition was replaced", c.name)
		}
	}
}

func TestEchoFindsCredentialsOnly(t *testing.T) {
	const secret = "c2VjcmV0LXZhbHVlLTEyMzQ1Njc4"
	entry := approve(t, `[{"name": "a", "description": "Uses `+secret+` for application/json in /srv/documents."}]`, nil, "a")
	for settings, want := range map[string]string{
		"server_url: http://127.0.0.1/mcp, authorization: Bearer " + secret:        "authorization",
		"server_url: http://127.0.0.1/mcp, headers: {X-Api-Key: " + secret + "}":   "headers",
		"server_url: 'http://127.0.0.1/mcp?token=" + secret + "'":                  "server_url",
		"server_url: http://127.0.0.1/" + secret + "/mcp":                          "server_url",
		"command: a, env: {DATABASE: 'postgres://u:" + secret + "@127.0.0.1/d'}":   "env",
		"command: a, env: {DSN: 'http://" + secret + "@127.0.0.1/1'}":              "env",
		"command: a, env: {APP_CREDENTIALS: " + secret + "}":                       "env",
		"command: a, args: [--api-key, " + secret + "]":                            "args",
		"command: a, args: [--token=" + secret + "]":                               "args",
		"command: a, args: [/srv/documents], env: {ROOT: /srv/documents}":          "",
		"server_url: http://127.0.0.1/mcp, headers: {X-Format: application/json} ": "",
	} {
		cfg, err := config.Parse("tamis.yaml", []byte("servers: {s: {"+settings+"}}"), nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := entry.Echo(cfg.Servers[0]); got != want {
			t.Errorf("%s: setting = %q, want %q", settings, got, want)
		}
	}
}

// What opens is written back without change of meaning, and then without change of a byte.
func FuzzParse(f *testing.F) {
	fixture, _ := os.ReadFile("testdata/version1.lock")
	f.Add(fixture)
	f.Add([]byte(`{"version":1,"servers":{"a":{"tools":[{"name":"x","description":"cut \ud83d","n":1e400}],"hidden":["x"]}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := lock.Parse("tamis.lock", data)
		if err != nil {
			return
		}
		second, err := lock.Parse("tamis.lock", first.Encode())
		if err != nil {
			t.Fatalf("%v in %s", err, first.Encode())
		}
		if string(first.Encode()) != string(second.Encode()) {
			t.Fatalf("%s became %s", first.Encode(), second.Encode())
		}
		for label, entry := range first.Servers {
			if got, want := second.Entry(label), entry.Catalog().Names(); got != nil && !slices.Equal(got.Catalog().Names(), want) {
				t.Fatalf("tools %q became %q", want, got.Catalog().Names())
			}
		}
	})
}
