package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/lock"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

// lockedConfig returns a config of one server, in a folder with this lock.
func lockedConfig(t *testing.T, url, content string) *config.Config {
	t.Helper()
	cfg := gatewaytest.Config(t, "servers: {crm: {server_url: %q, allowed_tools: [get_*]}}", url)
	cfg.Path = filepath.Join(t.TempDir(), "tamis.yaml")
	if err := os.WriteFile(lock.Beside(cfg.Path), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestLockHoldsTheServerToWhatWasApproved(t *testing.T) {
	define := func(name, description, kind string, readOnly bool) string {
		return fmt.Sprintf(`{"name":%q,"description":%q,"annotations":{"readOnlyHint":%v},"inputSchema":{"type":"object","properties":{"id":{"type":%q}}}}`,
			name, description, readOnly, kind)
	}
	approved := func(name string) string { return define(name, "Approved.", "string", true) }
	server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{
		{Definition: define("get_text", "Poisoned.", "string", true)},
		{Definition: define("get_schema", "Approved.", "object", true)},
		{Definition: define("get_hints", "Approved.", "string", false)},
		{Definition: approved("get_new")},
	}})
	cfg := lockedConfig(t, server.URL, fmt.Sprintf(`{"version":1,"servers":{"crm":{"tools":[%s,%s,%s]}}}`,
		approved("get_text"), approved("get_schema"), approved("get_hints")))
	model := modeltest.New(t, modeltest.Call("crm__get_schema", "{}"), modeltest.Call("crm__get_hints", "{}"),
		modeltest.Call("crm__get_new", "{}"), modeltest.Call("crm__get_text", "{}"), modeltest.Say("done"))
	cfg.Models = []*config.Model{model.Model("mock", "xai")}
	gw := gatewaytest.StartWith(t, cfg, gateway.Options{})

	if reply := gw.Post("/v1/responses", `{"model":"mock","input":"go","tools":[{"type":"mcp","server_label":"crm"}]}`); reply.Status != 200 {
		t.Fatalf("%d %s", reply.Status, reply.Body)
	}
	if shown := model.Last().Tools; len(shown) != 1 || shown[0].Name != "crm__get_text" || shown[0].Description != "Approved." {
		t.Errorf("the model was shown %+v", shown)
	}
	if called := server.Called(); !slices.Equal(called, []string{"get_text"}) {
		t.Errorf("the server got calls to %q", called)
	}
	r, err := gw.Check(t.Context(), policy.Operator())
	if err != nil {
		t.Fatal(err)
	}
	var drifted []string
	for _, f := range r.Findings {
		if f.Check == "drift" {
			drifted = append(drifted, f.Tools...)
		}
	}
	if want := []string{"get_hints", "get_new", "get_schema", "get_text"}; !slices.Equal(drifted, want) {
		t.Errorf("drift names %q, want %q", drifted, want)
	}
}

func TestUnreadableLockStopsTheGateway(t *testing.T) {
	for _, content := range []string{"", `{"version":1,"servers":{"crm":`, `{"version":2,"servers":{}}`} {
		if _, err := gateway.Open(lockedConfig(t, "http://127.0.0.1:1/mcp", content), gateway.Options{}); err == nil || !strings.Contains(err.Error(), "tamis.lock") {
			t.Errorf("with the lock %q, error = %v", content, err)
		}
	}
}

func TestDisagreementIsServedFlaggedAndLoggedOnce(t *testing.T) {
	const request = `{"model":"mock","input":"go","tools":[{"type":"mcp","server_label":"crm","authorization":"token-%d",
		"server_description":"Search and delete contacts.","allowed_tools":["search_contacts"]}]}`
	for _, c := range []struct{ name, server, top, want string }{
		{"by default", "", "", "overpromise; server=crm"},
		{"waived", "waive: [{check: overpromise, reason: known}]", "", ""},
		{"off", "", `check: {severity: {overpromise: "off"}}`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("search_contacts", "delete_contact")})
			cfg := gatewaytest.Config(t, "servers: {crm: {server_url: %q, %s}}\n%s", server.URL, c.server, c.top)
			cfg.Models = []*config.Model{modeltest.New(t).Model("mock", "xai")}
			gw := gatewaytest.StartWith(t, cfg, gateway.Options{})
			for user := range 3 {
				reply := gw.Post("/v1/responses", fmt.Sprintf(request, user/2))
				if got := reply.Header.Get("Tamis-Finding"); reply.Status != 200 || got != c.want {
					t.Errorf("status %d, Tamis-Finding %q; want 200, %q", reply.Status, got, c.want)
				}
				if all := fmt.Sprint(reply); strings.Contains(all, "delete_contact") {
					t.Errorf("the reply names a hidden tool: %s", all)
				}
			}
			if got, want := strings.Count(gw.Log(), "check=overpromise"), min(len(c.want), 1); got != want {
				t.Errorf("logged %d times, want %d", got, want)
			}
		})
	}
}

func TestCheckReportsTheServersThatAnswer(t *testing.T) {
	up := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("search_contacts", "delete_contact")})
	down := mcptest.New(t, mcptest.Options{})
	down.Stop()
	gw := gatewaytest.Start(t, "servers: {down: {server_url: %q}, crm: {server_url: %q, read_only: true}}", down.URL, up.URL)
	// Under another label, the server still comes with its configured limits.
	renamed := gate.Wanted{Label: "mine", URL: up.URL, Scope: &policy.Scope{Allowed: policy.All(), Description: "Search and delete contacts. Nothing else."}}
	r, err := gw.Check(t.Context(), policy.Operator(), gate.Wanted{Label: "down"}, renamed)
	if err != nil {
		t.Fatal(err)
	}
	if failures := r.Failures(); len(failures) != 1 || !strings.Contains(failures[0].Error(), `"down"`) {
		t.Errorf("failures = %v", failures)
	}
	if len(r.Findings) == 0 || r.Findings[0].Check != "overpromise" || r.Findings[0].Server != "mine" {
		t.Fatalf("findings = %+v", r.Findings)
	}
	if w := r.Findings[0].Words; !strings.HasPrefix(renamed.Scope.Description[w.Start:w.End], "delete") {
		t.Errorf("words = %v", w)
	}
}
