package acceptance

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestParallelCallsRunTogetherAndReturnInTheModelsOrder(t *testing.T) {
	corkDone := make(chan struct{})
	server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "get_tide", Handler: func(c *mcptest.Call) (string, error) {
		if strings.Contains(c.Arguments, "Cork") {
			defer close(corkDone)
			return mcptest.Text("low"), nil
		}
		<-corkDone
		return mcptest.Text("high"), nil
	}}}})
	// The calls share an index, as some servers stream them.
	var stream string
	for _, delta := range []string{
		`{"index":0,"id":"call_a","function":{"name":"sea__get_tide","arguments":"{\"port\":"}}`,
		`{"index":0,"function":{"arguments":"\"Bergen\"}"}}`,
		`{"index":0,"id":"call_b","function":{"name":"sea__get_tide","arguments":"{\"port\":\"Cork\"}"}}`,
	} {
		stream += `data:{"choices":[{"delta":{"tool_calls":[` + delta + "]}}]}\r\n\r\n: still here\r\n\r\n"
	}
	stream += "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n"
	r := start(t, calling(t, modeltest.Turn{Raw: stream}), "%s", allowing(server))

	r.ask(entry("sea", server.URL))

	last := r.model.Last()
	equal(t, append(last.Texts("result"), last.Result("call_a").Text, last.Result("call_b").Text), "high", "low", "high", "low")
}

func TestUsageIsSummedOverTheTurns(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	for _, provider := range modeltest.Providers() {
		for _, stream := range []string{"true", "false"} {
			turns := []modeltest.Turn{modeltest.Call("get", `{}`), modeltest.Call("get", `{}`), modeltest.Say("Done.")}
			turns[0].Usage = convo.Usage{Input: 100, Output: 20}
			turns[1].Usage = convo.Usage{Input: 150, Output: 15, Cached: 90}
			turns[2].Usage = convo.Usage{Input: 210, Output: 40, Reasoning: 12}
			r := startOn(t, provider, modeltest.New(t, turns...), "%s", allowing(server))
			body := r.post(`"stream":` + stream + "," + tools(entry("s", server.URL))).Body
			contains(t, body, `"input_tokens":460`, `"output_tokens":75`, `"total_tokens":535`, `"cached_tokens":90`, `"mcp_calls":2`)
			if provider != "anthropic" { // it does not count reasoning apart
				contains(t, body, `"reasoning_tokens":12`)
			}
		}
	}
}

func TestAFailureAfterACallEndsTheStreamAndForbidsARetry(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("send")})
	r := start(t, modeltest.NewFunc(t, func(r *modeltest.Request) modeltest.Turn {
		if len(r.Steps) == 1 {
			return modeltest.Call("send", `{}`)
		}
		return modeltest.FailMidway("So far", "the GPU fell over")
	}), "%s", allowing(server))

	stream := r.post(`"stream":true,` + tools(entry("s", server.URL))).Body
	contains(t, stream, "event: response.failed", "the GPU fell over", `"input_tokens":10`)
	lacks(t, stream, "event: response.completed")

	plain := r.post(tools(entry("s", server.URL)))
	r.refused(plain, http.StatusBadGateway, "the GPU fell over")
	equal(t, plain.Header["X-Should-Retry"], "false")
	equal(t, server.Called(), "send", "send")
}

func TestAtTheLimitOnTurnsTheModelIsAskedToAnswer(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	stubborn := modeltest.Call("s__get", `{}`)
	stubborn.Text = "Still looking."
	r := startOn(t, "xai", modeltest.New(t, stubborn), "%s\nlimits: {max_turns: 3}", allowing(server))

	for asked, want := range map[string]int{"2": 2, "50": 3} {
		before := len(server.Calls())
		out := r.post(`"max_turns":` + asked + "," + tools(entry("s", server.URL)))
		if made := len(server.Calls()) - before; out.State != "completed" || made != want || len(out.calls()) != want || r.model.Last().Choice != "none" {
			t.Errorf("max_turns %s: %d calls, %s", asked, made, out.Body)
		}
	}
}

func TestToolChoice(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get", "put", "drop")})
	r := start(t, calling(t, modeltest.Call("s__put", `{}`)), "%s", allowing(server))
	choose := func(choice string) (reply, []*modeltest.Request) {
		before := len(r.model.Requests())
		out := r.post(`"tool_choice":` + choice + "," + tools(entry("s", server.URL, `"allowed_tools":["get","put"]`)))
		return out, r.model.Requests()[before:]
	}

	choose(`"none"`)
	choose(`{"type":"allowed_tools","mode":"auto","tools":[{"type":"mcp","server_label":"s","name":"get"}]}`)
	equal(t, r.model.Last().ToolNames(), "s__get")
	equal(t, server.Called())

	for choice, want := range map[string]string{`"required"`: "required", `{"type":"mcp","server_label":"s","name":"put"}`: "s__put"} {
		_, turns := choose(choice)
		equal(t, []string{turns[0].Choice, turns[1].Choice}, want, "")
	}
	hidden, _ := choose(`{"type":"mcp","server_label":"s","name":"drop"}`)
	missing, _ := choose(`{"type":"mcp","server_label":"s","name":"nope"}`)
	r.refused(hidden, http.StatusBadRequest, "tool_choice", missing.Error.Message)
}

func TestOneAwkwardSchemaNeverFailsARequest(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{
		{Definition: `{"name":"current_shift","inputSchema":{"type":"object"}}`},
		{Name: "save_folder", Schema: `{"type":"object","properties":{"root":{"$ref":"#/$defs/Folder"}},
			"$defs":{"Folder":{"type":"object","properties":{"title":{"type":"string"},"children":{"type":"array","items":{"$ref":"#/$defs/Folder"}}}}}}`},
		{Name: "make_labels", Schema: `{"type":"object","properties":{"words":{"type":"array","maxItems":5},"minLength":{"type":"integer"}}}`},
		{Name: "set_zone", Schema: `{"type":"object","properties":{"zone":{"type":"string","enum":["Europe/Oslo","UTC"]},"style":{"enum":["short","long"]}}}`},
	}})
	r := startOn(t, "xai", calling(t, modeltest.Call("set_zone", `{"zone":"Europe/Oslo"}`).And("set_zone", `{"zone":"Mars/Base"}`)), "%s", allowing(server))
	r.ask(entry("s", server.URL))
	sent := r.model.Last()

	contains(t, sent.Offered("current_shift").Schema, `"type":"object"`, `"properties":{}`)
	lacks(t, sent.Offered("save_folder").Schema, "$ref")
	lacks(t, sent.Offered("make_labels").Schema, `"maxItems":`)
	contains(t, sent.Offered("make_labels").Schema, `"minLength":{`, "5")
	lacks(t, sent.Offered("set_zone").Schema, `"enum":["Europe`)
	contains(t, sent.Offered("set_zone").Schema, "Europe/Oslo", `"enum":["short","long"]`)
	// What the provider was spared is still enforced.
	if calls := server.Calls(); len(calls) != 1 || calls[0].Arguments != `{"zone":"Europe/Oslo"}` {
		t.Errorf("the server got %+v", calls)
	}
}

func TestAReloadReachesARunningLoop(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get", "put")})
	for name, after := range map[string]string{
		"the tool is revoked":   "servers: {s: {server_url: " + server.URL + ", allowed_tools: [get]}}",
		"the server is removed": allowing(server),
	} {
		t.Run(name, func(t *testing.T) {
			var r *rig
			r = start(t, modeltest.NewFunc(t, func(req *modeltest.Request) modeltest.Turn {
				if req.Number > 1 {
					return modeltest.Say("Done.")
				}
				if err := r.Reload(gatewaytest.Config(t, "%s", after)); err != nil {
					t.Error(err)
				}
				return modeltest.Call("put", `{}`)
			}), "servers: {s: {server_url: %q}}", server.URL)

			r.ask(entry("s", server.URL))
			equal(t, r.model.Last().Texts("result"), `Error: unknown tool "s__put"`)
			equal(t, server.Called())
		})
	}
}
