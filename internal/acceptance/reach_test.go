package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestAConfiguredServerKeepsItsLimitsHoweverItIsNamed(t *testing.T) {
	crm := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get", "delete")})
	r := start(t, modeltest.New(t), "servers: {crm: {server_url: %q, authorization: tok-crm, allowed_tools: [get]}}\n%s", crm.URL, allowing(crm))

	for _, url := range []string{crm.URL, crm.URL + "/", crm.URL + "#x", crm.Origin + "/a/../%6Dcp", strings.Replace(crm.URL, "http", "HTTP", 1)} {
		r.ask(entry("other", url, `"allowed_tools":["get","delete"]`))
		equal(t, r.model.Last().ToolNames(), "other__get")
	}
	for _, request := range crm.Requests() {
		equal(t, request.Header["Authorization"], "Bearer tok-crm")
	}
	for says, e := range map[string]string{
		"not the URL configured": entry("crm", crm.URL+"2"),
		"origin of a configured": entry("other", crm.URL+"?all=1"),
		"tools[0].authorization": entry("crm", "", `"authorization":"mine"`),
		"tools[0].headers":       entry("other", crm.URL, `"headers":{"X-Role":"admin"}`),
		"remove the credentials": entry("other", strings.Replace(crm.URL, "//", "//root:pw@", 1)),
		`did you mean "crm"`:     entry("cmr", ""),
		"command":                entry("other", "", `"command":"true"`),
		"tools[0].server_url":    entry("other", "ftp://127.0.0.1/mcp"),
		"tools[1].server_label":  entry("crm", "") + "," + entry("crm", ""),
	} {
		r.refused(r.post(tools(e)), http.StatusBadRequest, says)
	}
}

func TestAPrivateURLNeedsTheOperatorsLeave(t *testing.T) {
	private := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	allowed := mcptest.New(t, mcptest.Options{Intercept: func(w http.ResponseWriter, _ mcptest.Request) bool {
		w.Header().Set("Location", private.URL)
		w.WriteHeader(http.StatusTemporaryRedirect)
		return true
	}})
	r := start(t, modeltest.New(t), "%s", allowing(allowed))

	r.refused(r.post(tools(entry("s", private.URL))), http.StatusBadRequest, "--allow-url "+private.Origin+" ")
	r.refused(r.post(tools(entry("s", allowed.URL))), http.StatusFailedDependency, "redirect")
	if n := len(private.Requests()); n > 0 {
		t.Errorf("the private server got %d requests", n)
	}
}

func TestEachCredentialSeesItsOwnTools(t *testing.T) {
	hr := mcptest.New(t, mcptest.Options{ToolsFor: func(h http.Header) []mcptest.Tool {
		if strings.Contains(h.Get("Authorization")+h.Get("X-Team"), "finance") {
			return mcptest.Tools("view_payroll", "view_budget")
		}
		return mcptest.Tools("view_rota")
	}})
	r := start(t, modeltest.New(t), "%s", allowing(hr))
	for _, credential := range []string{`"authorization":"tok-%s"`, `"headers":{"X-Team":"%s"}`, `"extra_headers":{"X-Team":"%s"}`} {
		r.ask(entry("hr", hr.URL, fmt.Sprintf(credential, "finance"), `"allowed_tools":["view_payroll"]`))
		equal(t, r.model.Last().ToolNames(), "hr__view_payroll")
		r.ask(entry("hr", hr.URL, fmt.Sprintf(credential, "floor")))
		equal(t, r.model.Last().ToolNames(), "hr__view_rota")
		r.ask(entry("hr", hr.URL, fmt.Sprintf(credential, "finance")))
		equal(t, r.model.Last().ToolNames(), "hr__view_budget", "hr__view_payroll")
	}
	if n := len(hr.Requests("tools/list")); n != 4 {
		t.Errorf("4 credentials took %d listings", n)
	}
}

func TestTheServerGetsOneAuthorizationAndNeverTheCallersKey(t *testing.T) {
	for credential, want := range map[string][]string{
		`"authorization":"tok-41"`:                         {"Bearer tok-41"},
		`"authorization":"Bearer tok-41"`:                  {"Bearer tok-41"},
		`"headers":{"authorization":"Basic ZGVtbzpkZW1v"}`: {"Basic ZGVtbzpkZW1v"},
		`"authorization":null`:                             nil,
	} {
		server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
		model := calling(t, modeltest.Call("get", `{}`))
		cfg := gatewaytest.Config(t, "%s%s", modelYAML(model, "xai"), allowing(server))
		r := &rig{gatewaytest.StartWith(t, cfg, gateway.Options{APIKey: "the-callers-own-key"}), t, model}

		r.refused(r.post(tools(entry("s", server.URL))), http.StatusUnauthorized)
		r.post(tools(entry("s", server.URL, credential)), "Authorization", "Bearer the-callers-own-key")

		equal(t, server.Called(), "get")
		for _, request := range server.Requests() {
			equal(t, request.Header["Authorization"], want...)
		}
		equal(t, model.Last().Header["Authorization"], "Bearer "+modeltest.Key)
	}
}

func TestHeadersCannotChangeWhatTheServerReads(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{})
	r := start(t, modeltest.New(t), "%s", allowing(server))
	for _, members := range []string{
		`"headers":{"Host":"CANARY"}`, `"headers":{"mcp-name":"CANARY"}`, `"headers":{"X-A":"CANARY\r\nX-B: 1"}`,
		`"headers":{"Authorization: CANARY":""}`, `"authorization":"CANARY-1","headers":{"Authorization":"CANARY-2"}`,
	} {
		out := r.post(tools(entry("s", server.URL, members)))
		r.refused(out, http.StatusBadRequest, "tools[0].headers")
		lacks(t, out.Body, "CANARY")
	}
}

func TestSecretsReachTheirServerAndNothingElse(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "works"}, {Name: "drops", Handler: mcptest.Drop}}})
	r := startOn(t, "xai", calling(t, modeltest.Call("works", `{}`).And("drops", `{}`)), "%s", allowing(server))
	request := tools(entry("crm", server.URL+"/CANARY-P?key=CANARY-A", `"authorization":"CANARY-B","headers":{"X-Api-Key":"CANARY-C"}`))

	plain := r.post(request)
	written := plain.Body + r.post(`"stream":true,`+request).Body + r.Do("GET", "/v1/responses/"+plain.ID, "").Body
	server.Stop()
	written += r.post(strings.Replace(request, "CANARY-B", "CANARY-D", 1)).Body
	r.Stop()

	call := server.Calls()[0]
	contains(t, fmt.Sprint(call.URI, call.Header), "CANARY-P", "CANARY-A", "CANARY-B", "CANARY-C")
	contains(t, written, "works ok", "outcome is unknown", "cannot list")
	files, _ := filepath.Glob(filepath.Join(r.StateDir, "*"))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		written += string(data)
	}
	contains(t, written, "SQLite", `"decision":"allow"`)
	lacks(t, written+r.Log(), "CANARY")
	for _, turn := range r.model.Requests() {
		lacks(t, turn.Body, "CANARY", server.Origin, `"type":"mcp"`)
	}
}

func TestAWebPageCannotUseALoopbackGateway(t *testing.T) {
	r := start(t, modeltest.New(t), "")
	r.refused(r.post(`"input":"Go."`, "Origin", "https://page.example"), http.StatusForbidden, "allow_origins")
	r.refused(r.post(`"input":"Go."`, "Host", "rebound.example"), http.StatusForbidden, "allow_hosts")
	if n := len(r.model.Requests()); n > 0 {
		t.Errorf("the model was asked %d times", n)
	}
}
