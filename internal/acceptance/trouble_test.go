package acceptance

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/loop"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestAServerThatAsksForNothingIsNotCalledAgain(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Modern: true, Tools: []mcptest.Tool{{Name: "send", Result: `{"resultType":"input_required"}`}}})
	r := start(t, calling(t, modeltest.Call("send", `{}`)), "servers: {s: {server_url: %q}}", server.URL)

	contains(t, r.ask(entry("s", "")).calls()[0].Error, "not repeated")
	contains(t, r.Post("/mcp/s", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"send"}}`).Body, "not repeated")
	equal(t, server.Called(), "send", "send")
}

func TestACallThatTimesOutNamesTheSetting(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "send", Handler: mcptest.Hang}}})
	for setting, yaml := range map[string]string{
		"limits.call_timeout":  "servers: {s: {server_url: %q}}\nlimits: {call_timeout: 100ms}",
		"the server's timeout": "servers: {s: {server_url: %q, timeout: 100ms}}",
	} {
		r := start(t, calling(t, modeltest.Call("send", `{}`)), yaml, server.URL)
		contains(t, r.ask(entry("s", "")).calls()[0].Error, "100ms", setting)
	}
}

func TestACallersOwnDeadlineIsNotBlamedOnTheModel(t *testing.T) {
	r := start(t, modeltest.New(t, modeltest.Turn{Wait: make(chan struct{})}), "")
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	req := &loop.Request{Caller: policy.Operator()}
	req.Model, req.Items = "mock", []convo.Item{convo.Say(convo.User, "Go.")}

	if _, err := r.Loop.Respond(ctx, req); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error = %v", err)
	}
}

func TestAnImageGoesUnderTheTypeOfItsBytes(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "look", Result: `{"content":[
		{"type":"image","mimeType":"image/png","data":"/9j/4AAQSkZJRg=="},
		{"type":"image","mimeType":"image/png","data":"PGh0bWw+Tm90IGZvdW5k"},
		{"type":"image","mimeType":"image/png","data":"data:image/png;base64,iVBORw0KGgo="}]}`}}})
	r := startOn(t, "anthropic", calling(t, modeltest.Call("look", `{}`)), "servers: {s: {server_url: %q}}", server.URL)

	r.ask(entry("s", ""))

	contains(t, r.model.Last().Body, `"image/jpeg"`, "not shown")
	lacks(t, r.model.Last().Body, `"image/png"`, "PGh0bWw", "iVBOR")
}

func TestAReloadIsNotHeldUpByAVariableThatWasNeverNeeded(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get", "put")})
	const yaml = "servers: {s: {server_url: %q, allowed_tools: [%s]}}\nmodels: {grok: {provider: xai, api_key: \"${UNSET}\"}}"
	g := gatewaytest.Start(t, yaml, server.URL, "get, put")

	if err := g.Reload(gatewaytest.Config(t, yaml, server.URL, "get")); err != nil {
		t.Fatal(err)
	}
	lacks(t, g.Post("/mcp/s", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Body, `"put"`)
}

func TestAPanicInOneCallFailsOnlyThatCall(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get", "put")})
	model := calling(t, modeltest.Call("get", `{}`).And("put", `{}`))
	cfg := gatewaytest.Config(t, "%sservers: {s: {server_url: %q}}", modelYAML(model, "xai"), server.URL)
	r := &rig{t: t, model: model, Gateway: gatewaytest.StartWith(t, cfg, gateway.Options{
		Rehearse: func(_, tool string, _ jsontext.Value) jsontext.Value {
			if tool == "put" {
				panic("out of range")
			}
			return jsontext.Value(mcptest.Text("ok"))
		},
	})}

	out := r.ask(entry("s", ""))

	equal(t, []string{out.calls()[0].Status, out.calls()[1].Status}, "completed", "failed")
	lacks(t, out.Body, "out of range")
	contains(t, r.Log(), "level=ERROR", "out of range", "trouble_test.go")
}

func TestACallWaitsForItsServerAmongOthersWhenItIsSlowToComeBack(t *testing.T) {
	other := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	slow := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get"), Intercept: func(_ http.ResponseWriter, r mcptest.Request) bool {
		if r.Method == "tools/list" {
			time.Sleep(700 * time.Millisecond) // longer than a listing waits for a server that was down
		}
		return false
	}})
	g := gatewaytest.Start(t, "servers: {other: {server_url: %q}, slow: {server_url: %q}}", other.URL, slow.URL)
	slow.Stop()
	lacks(t, g.Post("/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Body, "slow__get")
	slow.Start()

	contains(t, g.Post("/mcp", `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"slow__get"}}`).Body, "get ok")
}

func TestAModelsRefusalIsItsAnswer(t *testing.T) {
	r := start(t, modeltest.New(t, modeltest.Turn{Raw: `{"choices":[{"message":{"refusal":"I cannot help."},"finish_reason":"stop"}]}`}), "")
	req := &loop.Request{Caller: policy.Operator()}
	req.Model, req.Items = "mock", []convo.Item{convo.Say(convo.User, "Go.")}

	response, err := r.Loop.Respond(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []string{response.Answer()}, "I cannot help.")
}

func TestARequestsToolsAreBounded(t *testing.T) {
	r := start(t, modeltest.New(t), "")
	many := "[" + strings.Repeat(`{"type":"function","name":"f"},`, 4096) + `{"type":"function","name":"f"}]`

	r.refused(r.post(`"input":"Go.","tools":`+many), http.StatusBadRequest, "tools:", "4096")
	r.refused(r.post(`"input":"Go.","tool_choice":{"type":"allowed_tools","tools":`+many+"}"), http.StatusBadRequest, "tool_choice.tools:", "4096")
}
