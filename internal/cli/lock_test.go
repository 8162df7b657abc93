package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/cli"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

func wantRun(t *testing.T, variables map[string]string, command string, status int, phrases ...string) {
	t.Helper()
	var streams strings.Builder
	lookup := func(name string) (string, bool) { return variables[name], variables[name] != "" }
	got := cli.Main(t.Context(), strings.Fields(command), cli.Env{Stdout: &streams, Stderr: &streams, LookupEnv: lookup})
	output := streams.String()
	if got != status {
		t.Errorf("tamis %s: exit status %d, want %d\n%s", command, got, status, output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			t.Errorf("tamis %s: no %q in\n%s", command, phrase, output)
		}
	}
	if strings.Contains(output, "SECRET") {
		t.Errorf("tamis %s shows a secret:\n%s", command, output)
	}
}

func TestLockFollowsLiveServers(t *testing.T) {
	crm := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("search_contacts", "delete_contact")})
	wiki := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("read_page")})
	t.Chdir(t.TempDir())
	os.WriteFile("old.json", []byte(`[{"name": "search_contacts"}]`), 0o600)
	os.WriteFile("tamis.yaml", fmt.Appendf(nil, `servers:
  crm:
    server_url: ${CRM}
    authorization: ${TOKEN}
    catalog: old.json
    server_description: Search contacts only.
    allowed_tools: [search_contacts]
  wiki: {server_url: %q, read_only: true}
`, wiki.URL), 0o600)
	env := map[string]string{"CRM": crm.URL + "?key=SECRET", "TOKEN": "SECRET-0123456789"}

	wantRun(t, nil, "check", 0, "Checked 2 servers") // from the catalogue
	wantRun(t, nil, "lock", 2, "CRM")
	wantRun(t, env, "lock", 0, "crm: 1 tool locked", "wiki: 1 tool locked")
	locked, _ := os.ReadFile("tamis.lock")
	if strings.Contains(string(locked), "SECRET") || strings.Contains(string(locked), "127.0.0.1") {
		t.Errorf("the lock says how to reach a server:\n%s", locked)
	}

	crm.SetTools(mcptest.Tool{Name: "search_contacts", Description: "Searches as " + env["TOKEN"]})
	wantRun(t, env, "lock", 1, "repeats a credential from authorization in the definition of search_contacts")
	wantRun(t, env, "check", 1, "search_contacts has changed its description")

	crm.Stop()
	wantRun(t, env, "check", 1, `server "crm" is not checked`, "wiki: there is no server_description")
	wantRun(t, env, "check --format sarif", 1, `"executionSuccessful": false`)
	wantRun(t, env, "lock", 1, "tamis.lock is not written")
	wantRun(t, env, "lock wiki", 0, "wiki: 1 tool, unchanged")
	if now, _ := os.ReadFile("tamis.lock"); string(now) != string(locked) {
		t.Errorf("the lock changed:\n%s", now)
	}

	asked := len(wiki.Requests())
	wantRun(t, nil, "check --offline", 0, "Checked 2 servers")
	if len(wiki.Requests()) != asked || len(crm.Calls())+len(wiki.Calls()) > 0 {
		t.Error("a server was asked offline, or a tool was called")
	}
}

func TestCheckTakesARequestWithAPrivateURL(t *testing.T) {
	crm := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("search_contacts", "delete_contact")})
	t.Chdir(t.TempDir())
	os.WriteFile("request.json", fmt.Appendf(nil, `{"tools":[{"type":"mcp","server_label":"crm","authorization":"SECRET",`+
		`"server_description":"Read-only CRM. Search contacts.","server_url":"%s?SECRET"}]}`, crm.URL), 0o600)
	wantRun(t, nil, "check request.json", 1, "request.json:1:93: error: crm:", "[contradiction]", "[unrestricted]")
	if got := crm.Requests("tools/list")[0].Header.Get("Authorization"); got != "Bearer SECRET" {
		t.Errorf("Authorization = %q", got)
	}
}
