package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

// requests has one of each kind: its path, and its body if it is a POST.
var requests = map[string]string{
	"config": "", "calls": "", "server?server=crm": "", "definition?server=crm&tool=get_contact": "",
	"try?server=crm": `{"tools":["get_contact"]}`,
}

func TestOnlyTheAdminTokenOpensIt(t *testing.T) {
	r, crm := startCRM(t)
	for path, body := range requests {
		for _, credential := range []string{"", "Bearer ", "Bearer " + operatorKey, "Bearer " + supportKey, "Bearer " + adminToken + "x", adminToken} {
			equal(t, path+" with "+credential, r.ask(path, body, "Authorization", credential).Status, http.StatusUnauthorized)
		}
		equal(t, path+" from another site", r.ask(path, body, "Origin", "https://other.example").Status, http.StatusForbidden)
		equal(t, path+" under another name", r.ask(path, body, "Host", "other.example").Status, http.StatusForbidden)
	}
	equal(t, "requests to the server", len(crm.Requests()), 0)

	for path, body := range requests {
		equal(t, path, r.ask(path, body, "Origin", r.URL).Status, http.StatusOK)
	}
	equal(t, "calls", crm.Called(), nil)
	equal(t, "the token as a caller's key", r.Do(http.MethodGet, "/v1/models", "", "Authorization", "Bearer "+adminToken).Status, http.StatusUnauthorized)

	r.reload(crmYAML, crm.URL, hashOf(adminToken))
	equal(t, "once it is a profile's key", r.ask("config", "").Status, http.StatusUnauthorized)
}

func TestAbsentWithoutAToken(t *testing.T) {
	gw := gatewaytest.Start(t, crmYAML, newCRM(t).URL, hashOf(supportKey))
	for _, path := range []string{"/console", "/console/main.js", "/console/api/config"} {
		equal(t, path, gw.Do(http.MethodGet, path, "", "Authorization", "Bearer ").Status, http.StatusNotFound)
	}
}

func TestEveryAnswerIsLockedDown(t *testing.T) {
	r, _ := startCRM(t)
	for path, kind := range map[string]string{
		"": "text/html", "/": "text/html", "/main.js": "text/javascript", "/console.css": "text/css", "/api/config": "application/json",
	} {
		reply := r.Do(http.MethodGet, "/console"+path, "")
		for name, want := range map[string]string{
			"Content-Type": kind, "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff",
			"X-Frame-Options": "DENY", "Content-Security-Policy": "default-src 'none'; script-src 'self';",
		} {
			if got := reply.Header.Get(name); !strings.HasPrefix(got, want) {
				t.Errorf("/console%s has %s: %s, want %s", path, name, got, want)
			}
		}
		if strings.Contains(reply.Body, "crm") || strings.Contains(reply.Body, adminToken) {
			t.Errorf("/console%s holds data without the token", path)
		}
	}
}

func TestShowsWhatAProfileIsToldAndSees(t *testing.T) {
	r, crm := startCRM(t)
	crm.Configure(func(o *mcptest.Options) { o.Instructions = "Search first. Use delete_contact with care." })
	type reach struct {
		Name    string
		Servers []string
	}
	equal(t, "profiles", decode[struct{ Profiles []reach }](r, r.ask("config", "")).Profiles, []reach{{"", []string{"crm"}}, {"support", []string{"crm"}}})

	view := r.server("server=crm&profile=support")
	equal(t, "prompt", view.Prompt, "MCP server \"crm\", with the tools crm__search_contacts:\nRead-only CRM. Searches and shows contacts.")
	equal(t, "instructions", view.Instructions, "Read-only CRM. Searches and shows contacts.\n\nSearch first.")
	var rows []string
	for i, tool := range view.Tools {
		rows = append(rows, fmt.Sprint(tool.Name, " ", tool.Decision, " ", tool.Rule, ":", tool.Line, " ", view.Summaries[i]))
	}
	equal(t, "tools", rows, []string{
		"delete_contact deny allowed_tools:5 Delete a contact.",
		"export_data deny denied_tools:6 Export everything.",
		"get_contact deny allowed_tools:11 Get one contact.",
		"search_contacts allow allowed_tools:11 Search contacts.",
	})
	for _, path := range []string{"server?server=other", "server?server=crm&profile=other", "definition?server=crm&tool=other"} {
		equal(t, path, r.ask(path, "").Status, http.StatusNotFound)
	}
}

func TestFollowsAReload(t *testing.T) {
	r, crm := startCRM(t)
	revision := func(path string) string { return decode[struct{ Revision string }](r, r.ask(path, "")).Revision }
	before := revision("config")
	equal(t, "the revision of a poll", revision("calls"), before)

	r.reload(strings.Replace(crmYAML, "export_data", "get_contact", 1), crm.URL, hashOf(supportKey))
	if revision("calls") == before {
		t.Error("a poll does not tell of the reload")
	}
	equal(t, "allowed", r.server("server=crm").allowed(), []string{"search_contacts"})
}

func TestSaysWhyAServerIsClosedOrDown(t *testing.T) {
	crm, down := newCRM(t), newCRM(t)
	down.Stop()
	r := start(t, "servers:\n  crm: {server_url: %q, denied_tools: [delete_contacts]}\n  down: {server_url: %q}\n  saved: {catalog: missing.json}\n", crm.URL, down.URL)

	view := r.server("server=crm")
	if !strings.HasPrefix(view.Closed, "tamis.yaml:2:") || !strings.Contains(view.Closed, `did you mean "delete_contact"`) || view.allowed() != nil || len(view.Tools) != 4 {
		t.Errorf("the closed server is shown as %+v", view)
	}
	for label, want := range map[string]string{"down": "refused", "saved": "missing.json"} {
		if reply := r.ask("server?server="+label, ""); reply.Status != http.StatusFailedDependency || !strings.Contains(reply.Body, want) {
			t.Errorf("%s: %d %s", label, reply.Status, reply.Body)
		}
	}
}

func TestShowsNoSecret(t *testing.T) {
	echoing := mcptest.New(t, mcptest.Options{Intercept: func(w http.ResponseWriter, r mcptest.Request) bool {
		http.Error(w, fmt.Sprint(r.URI, r.Header), http.StatusBadRequest)
		return true
	}})
	const access = `authorization: SECRET-token, headers: {X-Key: SECRET-header}`
	r := start(t, `servers:
  crm: {server_url: "%s/SECRET-path?key=SECRET-query", `+access+`, allowed_tools: [get_contact, typo]}
  echoing: {server_url: "%s/SECRET-path?key=SECRET-query", `+access+`}
  child: {command: no-such-command, args: [SECRET-argument], env: {KEY: SECRET-variable}}
models:
  local: {provider: xai, base_url: %[1]q, api_key: SECRET-key}
`, newCRM(t).Origin, echoing.Origin)

	for _, label := range []string{"crm", "echoing", "child"} {
		for path, body := range requests {
			if reply := r.ask(strings.Replace(path, "crm", label, 1), body); strings.Contains(reply.Body, "SECRET") {
				t.Errorf("%s of %s: %s", path, label, reply.Body)
			}
		}
	}
	if strings.Contains(r.Log(), adminToken) {
		t.Error("the admin token is in the log")
	}
}

func TestAServersTextArrivesAsItIs(t *testing.T) {
	const description = "</script><img src=x onerror=alert(1)>\u202e\U000E0041"
	crm := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{
		{Name: "a&tool=b", Description: description, Schema: `{"type":"object","maximum":9007199254740993}`},
	}})
	r := start(t, "servers: {crm: {server_url: %q}}", crm.URL)
	equal(t, "summaries", r.server("server=crm").Summaries, []string{description})
	definition := decode[struct{ Definition string }](r, r.ask("definition?server=crm&tool=a%26tool%3Db", "")).Definition
	if !strings.Contains(definition, `"maximum": 9007199254740993`) {
		t.Errorf("the definition is %s", definition)
	}
}
