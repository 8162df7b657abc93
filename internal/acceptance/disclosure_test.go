package acceptance

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/auth"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestAFindingDoesNotTellAHiddenToolFromAnAbsentOne(t *testing.T) {
	with := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("search_contacts", "zap_widget", "list_invoices", "delete_contact")})
	without := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("search_contacts")})
	findings := func(server *mcptest.Server, description string) []string {
		r := start(t, modeltest.New(t), "servers: {s: {server_url: %q, allowed_tools: [search_contacts]}}", server.URL)
		return r.ask(entry("s", "", `"server_description":`+quote(description))).Header["Tamis-Finding"]
	}
	for _, description := range []string{"Search contacts. Use zap_widget.", "Search contacts and invoices.", "Search widgets."} {
		equal(t, findings(with, description), findings(without, description)...)
	}
	equal(t, findings(with, "Search and delete contacts."), "overpromise; server=s")
}

func TestAProfileIsNotToldOfOthersModels(t *testing.T) {
	key, hash := auth.NewKey()
	model := modeltest.New(t)
	r := &rig{t: t, model: model, Gateway: gatewaytest.Start(t,
		"%s  internal-large: {provider: vllm, base_url: %q}\nprofiles: {app: {keys: [%q], models: [\"mock*\"]}}", modelYAML(model, "xai"), model.URL, hash)}

	out := r.Post("/v1/responses", `{"model":"mock-2","input":"Go."}`, "Authorization", "Bearer "+key)

	if out.Status != http.StatusNotFound {
		t.Errorf("status %d", out.Status)
	}
	contains(t, out.Body, "mock-2")
	lacks(t, out.Body, "internal-large")
}

func TestAToolCalledWithoutItsPrefixIsSpelledOutOnlyIfVisible(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get", "drop")})
	g := gatewaytest.Start(t, "servers: {s: {server_url: %q, allowed_tools: [get]}}", server.URL)
	call := func(name string) string {
		return g.Post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`"}}`).Body
	}

	contains(t, call("get"), "unknown tool", "s__get")
	equal(t, []string{call("drop")}, strings.Replace(call("nope"), "nope", "drop", 1))
	equal(t, server.Called())
}
