package acceptance

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func mcpCall(name string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `"}}`
}

func TestMetricsAreTheOperatorsAndHoldNoNameThatACallerChose(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get", "erase")})
	model := calling(t, modeltest.Call("get", `{}`).And("mine__erase", `{}`).And("invented", `{}`))
	cfg := gatewaytest.Config(t, `models: {"mo*": {provider: vllm, base_url: %q}}
servers: {crm: {server_url: %q, allowed_tools: [get]}}
profiles: {app: {keys: ['sha256:%x'], servers: [crm]}}`, model.URL, server.URL, sha256.Sum256([]byte(profileKey)))
	r := &rig{gatewaytest.StartWith(t, cfg, gateway.Options{AdminToken: "the-admin-token"}), t, model}

	r.post(tools(entry("mine", server.URL)), "Authorization", "Bearer "+profileKey)

	for key, want := range map[string]int{"": http.StatusUnauthorized, profileKey: http.StatusForbidden} {
		if got := r.Do("GET", "/metrics", "", "Authorization", "Bearer "+key).Status; got != want {
			t.Errorf("with the key %q: %d", key, got)
		}
	}
	metrics := r.Do("GET", "/metrics", "", "Authorization", "Bearer the-admin-token").Body
	contains(t, metrics,
		`tamis_requests_total{admission="admitted",door="responses",profile="app"} 1`,
		`tamis_tool_calls_total{decision="allow",outcome="ok",profile="app",server_label="crm",tool="get"} 1`,
		`tamis_tool_calls_total{decision="deny",outcome="not_sent",profile="app",server_label="crm",tool="_other"} 2`,
		`tamis_model_tokens_total{model="mo*",profile="app",provider="vllm",type="input"} 20`)
	lacks(t, metrics, "erase", "invented", "mine", "mock")
}

func TestATraceRunsFromTheCallerToTheServer(t *testing.T) {
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	model := calling(t, modeltest.Call("get", `{"q":"CANARY"}`))
	spans := tracetest.NewSpanRecorder()
	cfg := gatewaytest.Config(t, "%sservers: {crm: {server_url: %q}}", modelYAML(model, "xai"), server.URL)
	r := &rig{gatewaytest.StartWith(t, cfg, gateway.Options{Traces: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))}), t, model}

	r.post(tools(entry("crm", "")), "Traceparent", "00-"+traceID+"-00f067aa0ba902b7-01")
	r.Stop()

	var names []string
	var attributes string
	for _, span := range spans.Ended() {
		names = append(names, span.Name())
		equal(t, []string{span.SpanContext().TraceID().String()}, traceID)
		for _, a := range span.Attributes() {
			attributes += fmt.Sprintf("%s=%v ", a.Key, a.Value.AsInterface())
		}
	}
	equal(t, names, "chat mock", "tools/call get", "chat mock", "POST /v1/responses")
	contains(t, attributes, "gen_ai.provider.name=x_ai", "gen_ai.usage.input_tokens=10", "gen_ai.tool.name=get", "mcp.method.name=tools/call")
	lacks(t, attributes, "CANARY")
	contains(t, server.Calls()[0].Params, `"traceparent":"00-`+traceID+"-"+spans.Ended()[1].SpanContext().SpanID().String())
}

func TestAStuckServerHoldsUpOnlyItsOwnCalls(t *testing.T) {
	release := make(chan struct{})
	wait := func(*mcptest.Call) (string, error) { <-release; return mcptest.Text("late"), nil }
	stuck := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "wait", Handler: wait}}})
	fine := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	const yaml = "servers: {stuck: {server_url: %q}, fine: {server_url: %q}}\nlimits: {max_server_calls: 2, max_requests: %d}"
	r := start(t, modeltest.New(t), yaml, stuck.URL, fine.URL, 100)

	var held sync.WaitGroup
	for range 2 {
		held.Go(func() { contains(t, r.Post("/mcp", mcpCall("stuck__wait")).Body, "late") })
	}
	eventually(t, "both calls arrive", func() bool { return len(stuck.Calls()) == 2 })
	contains(t, r.Post("/mcp", mcpCall("stuck__wait")).Body, "max_server_calls")
	contains(t, r.Post("/mcp", mcpCall("fine__get")).Body, "get ok")

	if err := r.Reload(gatewaytest.Config(t, yaml, stuck.URL, fine.URL, 2)); err != nil {
		t.Error(err)
	}
	if busy := r.Post("/mcp", mcpCall("fine__get")); busy.Status != http.StatusTooManyRequests || busy.Header.Get("Retry-After") == "" {
		t.Errorf("past max_requests: %+v", busy)
	}
	contains(t, r.Do("GET", "/healthz", "").Body+r.Do("GET", "/readyz", "").Body, "ok\nok\n")

	// Shutting down waits for the calls in progress.
	held.Go(r.Stop)
	close(release)
	held.Wait()
}

func TestAGatewayWithoutItsStoreIsAliveButNotReady(t *testing.T) {
	gone := mcptest.New(t, mcptest.Options{})
	gone.Stop()
	r := start(t, modeltest.New(t), "database_url: postgres://tamis:CANARY@%s/tamis", gone.Origin[len("http://"):])
	if alive, ready := r.Do("GET", "/healthz", ""), r.Do("GET", "/readyz", ""); alive.Status != http.StatusOK || ready.Status != http.StatusServiceUnavailable {
		t.Errorf("healthz %d, readyz %d", alive.Status, ready.Status)
	}
	// A response that could not be stored is not acknowledged.
	out := r.post(`"input":"Go."`)
	r.refused(out, http.StatusInternalServerError, "store")
	lacks(t, out.Body+r.Log(), "CANARY")
}
