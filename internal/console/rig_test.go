package console_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/inventory"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

const (
	adminToken  = "the-admin-token"
	operatorKey = "the-operator-key"
	supportKey  = "the-support-key"
)

// crmYAML takes the server's URL and the hash of the profile's key. Tests name its lines.
const crmYAML = `servers:
  crm:
    server_url: %s
    server_description: Read-only CRM. Searches and shows contacts.
    allowed_tools: [search_contacts, get_contact]
    denied_tools: [export_data]
profiles:
  support:
    keys: [%s]
    servers:
      crm: {allowed_tools: [search_contacts]}
`

func hashOf(key string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(key))) }

func newCRM(t testing.TB) *mcptest.Server {
	return mcptest.New(t, mcptest.Options{
		Tools: []mcptest.Tool{
			{Name: "search_contacts", Description: "Search contacts."},
			{Name: "get_contact", Description: "Get one contact."},
			{Name: "delete_contact", Description: "Delete a contact."},
			{Name: "export_data", Description: "Export everything."},
		},
	})
}

type rig struct {
	*gatewaytest.Gateway
	t testing.TB
}

func start(t testing.TB, yaml string, args ...any) rig {
	t.Helper()
	return rig{gatewaytest.StartWith(t, gatewaytest.Config(t, yaml, args...), gateway.Options{AdminToken: adminToken, APIKey: operatorKey}), t}
}

func startCRM(t testing.TB) (rig, *mcptest.Server) {
	crm := newCRM(t)
	return start(t, crmYAML, crm.URL, hashOf(supportKey)), crm
}

// ask makes a request as the page does: a POST if it has a body.
func (r rig) ask(path, body string, headers ...string) gatewaytest.Reply {
	r.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	return r.Do(method, "/console/api/"+path, body, append([]string{"Authorization", "Bearer " + adminToken}, headers...)...)
}

func decode[T any](r rig, reply gatewaytest.Reply) (answer T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(reply.Body), &answer); err != nil || reply.Status != http.StatusOK {
		r.t.Fatalf("%d %.500s: %v", reply.Status, reply.Body, err)
	}
	return answer
}

type serverView struct {
	inventory.Server
	Prompt, Instructions, Closed string
	Summaries                    []string
}

func (r rig) server(query string) serverView {
	r.t.Helper()
	return decode[serverView](r, r.ask("server?"+query, ""))
}

func (r rig) reload(yaml string, args ...any) {
	r.t.Helper()
	if err := r.Reload(gatewaytest.Config(r.t, yaml, args...)); err != nil {
		r.t.Fatal(err)
	}
}

func (v serverView) allowed() (names []string) {
	for _, tool := range v.Tools {
		if tool.Allowed {
			names = append(names, tool.Name)
		}
	}
	return names
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
