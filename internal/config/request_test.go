package config

import (
	"strings"
	"testing"
)

func TestASavedRequestKeepsItsPlaces(t *testing.T) {
	r, err := ParseRequest("request.json", []byte(`{"model": "grok-4", "input": "${hello", "tools": [
{"type": "function", "name": "f"},
{"type": "mcp", "server_label": "crm", "server_url": "https://crm.example.com/mcp", "authorization": "Bearer $TOKEN",
"allowed_tool_names": ["search"], "headers": null},
{"type": "mcp", "server_label": "wiki", "allowed_tools": null}]}`), fixtureEnvironment())
	if err != nil || r.Model != "grok-4" || len(r.Servers) != 2 {
		t.Fatalf("got %+v, %v", r, err)
	}
	crm, wiki := r.Servers[0], r.Servers[1]
	token, _ := crm.Authorization.Resolve()
	if crm.Scope.At.String() != "request.json:3:33" || crm.Scope.Allowed.Patterns[0].At.String() != "request.json:4:24" || token != "Bearer tok-9" {
		t.Errorf("got %+v with %q", crm, token)
	}
	if wiki.Label != "wiki" || wiki.URL.IsSet() || !wiki.Scope.Allowed.Admits("anything") {
		t.Errorf("got %+v", wiki)
	}
}

func TestASavedRequestsMistakes(t *testing.T) {
	for entries, want := range map[string]string{
		`{"type": "web_search"}`: "not a request with an MCP server",
		`{"type": "mcp"}`:        "needs server_label",
		`{"type": "mcp", "server_label": "a", "allowed_tools": []}`:                  "to allow none, remove the entry",
		`{"type": "mcp", "server_label": "a", "allowedTools": ["a"]}`:                `did you mean "allowed_tools"`,
		`{"type": "mcp", "server_label": "a", "command": "run"}`:                     `unknown key "command"`,
		`{"type": "mcp", "server_label": "a"}, {"type": "mcp", "server_label": "a"}`: `is also called "a"`,
	} {
		if _, err := ParseRequest("request.json", []byte(`{"tools": [`+entries+`]}`), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entries, err, want)
		}
	}
}

func FuzzParseRequest(f *testing.F) {
	f.Add(`{"model":"m","tools":[{"type":"mcp","server_label":"crm","server_url":"https://crm.example/mcp","authorization":"$TOKEN","allowed_tools":["a"]}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		if r, err := ParseRequest("request.json", []byte(body), fixtureEnvironment()); err == nil && len(r.Servers) == 0 {
			t.Fatal("a request with nothing to check was accepted")
		}
	})
}
