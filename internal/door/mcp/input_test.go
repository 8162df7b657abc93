package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tamis-mcp/tamis/internal/auth"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

// inquisitive is a server of the official SDK whose one tool needs a name and a
// sample. The SDK asks for them in whichever way its era has.
//
//nolint:staticcheck // sampling is deprecated, and still has to be relayed
func inquisitive() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "inquisitive", Version: "1"}, nil)
	tool := &sdk.Tool{Name: "greet", InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(tool, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if len(r.Params.InputResponses) == 0 {
			return &sdk.CallToolResult{RequestState: "asked", InputRequests: sdk.InputRequestMap{
				"who": &sdk.ElicitParams{Message: "Who?", RequestedSchema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"}}}`)},
				"how": &sdk.CreateMessageParams{MaxTokens: 9, Messages: []*sdk.SamplingMessage{{Role: "user", Content: &sdk.TextContent{Text: "Greet."}}}},
			}}, nil
		}
		who := r.Params.InputResponses["who"].(*sdk.ElicitResult).Content["name"]
		how := r.Params.InputResponses["how"].(*sdk.CreateMessageWithToolsResult).Content[0].(*sdk.TextContent).Text
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprint(how, " ", who, " ", r.Params.RequestState)}}}, nil
	})
	return server
}

// person answers approvals with action, and anything else as Ada.
//
//nolint:staticcheck // sampling is deprecated, and still has to be relayed
func person(action string, approvals chan<- string) *sdk.ClientOptions {
	return &sdk.ClientOptions{
		ElicitationHandler: func(_ context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			if r.Params.Message == "Who?" {
				return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"name": "Ada"}}, nil
			}
			approvals <- r.Params.Message
			return &sdk.ElicitResult{Action: action}, nil
		},
		CreateMessageHandler: func(context.Context, *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) {
			return &sdk.CreateMessageResult{Role: "assistant", Model: "m", Content: &sdk.TextContent{Text: "Hello"}}, nil
		},
	}
}

func TestServerQuestionsReachTheClient(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		gw := gatewaytest.Start(t, `servers: {s: {server_url: %q}}`, w.sdkServer(t, inquisitive()))
		equal(t, "the result", call(t, w.connect(t, gw, "", person("", nil)), "s__greet", `{}`), "Hello Ada asked")
		contains(t, call(t, w.connect(t, gw, "", nil), "s__greet", `{}`), "-3", "client")
	})
}

func TestApprovalLastsThroughTheServersQuestions(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		gw := gatewaytest.Start(t, `servers: {s: {server_url: %q, require_approval: always}}`, w.sdkServer(t, inquisitive()))
		approvals := make(chan string, 8)
		equal(t, "the result", call(t, w.connect(t, gw, "s", person("accept", approvals)), "greet", `{}`), "Hello Ada asked")
		equal(t, "approvals asked for", len(approvals), 1)
	})
}

func TestApproval(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		bank := w.server(t, mcptest.Options{Tools: mcptest.Tools("pay")})
		gw := gatewaytest.Start(t, `servers: {bank: {server_url: %q, require_approval: [pay]}}`, bank.URL)
		const arguments = `{"to":"\u0045ve\u202e","cents":7310582946120937473}`
		approvals := make(chan string, 8)

		contains(t, call(t, w.connect(t, gw, "", nil), "bank__pay", arguments), "isError", "this client cannot ask")
		for _, action := range []string{"decline", "cancel"} {
			contains(t, call(t, w.connect(t, gw, "", person(action, approvals)), "bank__pay", arguments), "isError", "declined")
		}
		equal(t, "calls without approval", len(bank.Calls()), 0)
		equal(t, "the approved call", call(t, w.connect(t, gw, "", person("accept", approvals)), "bank__pay", arguments), "pay ok")
		equal(t, "calls with approval", len(bank.Calls()), 1)
		equal(t, "the question", receive(t, approvals),
			"Allow this call?\n\nServer: \"bank\"\nTool: \"pay\"\nArguments: {\n  \"to\": \"Eve\\u202e\",\n  \"cents\": 7310582946120937473\n}")
	})
}

// twoProfiles serves one server to two callers, and returns a client for each.
func twoProfiles(t *testing.T, server string) (gw *gatewaytest.Gateway, ann, bob wire) {
	annKey, annHash := auth.NewKey()
	bobKey, bobHash := auth.NewKey()
	gw = gatewaytest.Start(t, `
servers: {s: %s, t: %[1]s}
profiles: {ann: {keys: [%q], servers: {s: {}, t: {}}}, bob: {keys: [%q], servers: {s: {}}}}`, server, annHash, bobHash)
	return gw, wire{gw, "/mcp/s", []string{"Authorization", "Bearer " + annKey}}, wire{gw, "/mcp/s", []string{"Authorization", "Bearer " + bobKey}}
}

// retry returns the members with which a client accepts what a reply asks.
func retry(t *testing.T, reply gatewaytest.Reply) string {
	t.Helper()
	var body struct {
		Result struct {
			InputRequests map[string]any
			RequestState  string
		}
	}
	json.Unmarshal([]byte(reply.Body), &body)
	for key := range body.Result.InputRequests {
		return fmt.Sprintf(`"requestState":%q,"inputResponses":{%q:{"action":"accept"}}`, body.Result.RequestState, key)
	}
	t.Fatalf("no question in %s", reply.Body)
	return ""
}

func asking(c *mcptest.Call) (string, error) {
	answer, err := c.Ask("elicitation/create", `{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}`)
	return mcptest.Text("pay ok " + answer), err
}

func TestRequestStateServesOneCallerOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		setting string
		handler mcptest.Handler
		spent   string
	}{
		"approval":    {"require_approval: always", nil, "already been answered"},
		"parked call": {"", asking, "has been used"},
	} {
		t.Run(name, func(t *testing.T) {
			bank := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "pay", Handler: c.handler}}})
			_, ann, bob := twoProfiles(t, fmt.Sprintf("{server_url: %q, %s}", bank.URL, c.setting))
			const arguments = `"arguments":{"cents":1}`
			first := retry(t, ann.modernCall("pay", arguments))
			unanswered, _, _ := strings.Cut(first, `,"inputResponses"`)
			again := "," + retry(t, ann.modernCall("pay", arguments+","+unanswered))

			elsewhere := ann
			elsewhere.path = "/mcp/t"
			for _, reply := range []gatewaytest.Reply{
				bob.modernCall("pay", arguments+again),
				elsewhere.modernCall("pay", arguments+again),
				ann.modernCall("pay", `"arguments":{"cents":1000}`+again),
				ann.modernCall("pay", arguments+strings.Replace(again, "tamis.", "tamis.AAAA", 1)),
			} {
				contains(t, reply.Body, "-32602", "was not issued")
			}
			contains(t, ann.modernCall("pay", arguments+again).Body, "pay ok")
			contains(t, ann.modernCall("pay", arguments+again).Body, c.spent)
			equal(t, "calls", len(bank.Calls()), 1)
		})
	}
}

func TestAcceptingUnaskedApprovesNothing(t *testing.T) {
	t.Parallel()
	bank := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("pay")})
	client := wire{gw: gatewaytest.Start(t, `servers: {s: {server_url: %q, require_approval: always}}`, bank.URL), path: "/mcp/s"}
	contains(t, client.modernCall("pay", `"requestState":"x","inputResponses":{"approval":{"action":"accept"}}`).Body, "input_required")

	accept := retry(t, client.modernCall("pay", `"arguments":{}`))
	contains(t, client.modernCall("pay", strings.Replace(accept, "accept", "decline", 1)).Body, "declined")
	contains(t, client.modernCall("pay", accept).Body, "already been answered")
	equal(t, "calls", len(bank.Calls()), 0)
}

func TestParkedCallEndsWhenItsToolIsRevoked(t *testing.T) {
	t.Parallel()
	ended := make(chan error, 1)
	bank := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "view"}, {Name: "pay", Handler: func(c *mcptest.Call) (string, error) {
		result, err := asking(c)
		ended <- err
		return result, err
	}}}})
	client := wire{gw: gatewaytest.Start(t, `servers: {s: {server_url: %q}}`, bank.URL), path: "/mcp/s"}
	accept := retry(t, client.modernCall("pay", `"arguments":{}`))
	if err := client.gw.Reload(gatewaytest.Config(t, `servers: {s: {server_url: %q, allowed_tools: [view]}}`, bank.URL)); err != nil {
		t.Fatal(err)
	}
	contains(t, client.modernCall("pay", accept).Body, "unknown tool")
	if receive(t, ended) == nil {
		t.Error("the server got the answer")
	}
}

func TestParkedCallsAreBounded(t *testing.T) {
	t.Parallel()
	options := mcptest.Options{Tools: []mcptest.Tool{{Name: "pay", Handler: asking}}}
	gw := gatewaytest.Start(t, `servers: {s: {server_url: %q}, t: {server_url: %q}}`, mcptest.New(t, options).URL, mcptest.New(t, options).URL)
	client := wire{gw: gw, path: "/mcp"}
	for i := range 256 {
		retry(t, client.modernCall([]string{"s__pay", "t__pay"}[i%2], `"arguments":{}`))
	}
	reply := client.modernCall("s__pay", `"arguments":{}`)
	equal(t, "status", reply.Status, http.StatusOK)
	contains(t, reply.Body, "too many calls are waiting")
}

func TestServerThatNeverStopsAskingIsGivenUp(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, mcptest.Options{Modern: true, Tools: []mcptest.Tool{{Name: "loop", Result: `{"resultType":"input_required","requestState":"again"}`}}})
	client := wire{gw: gatewaytest.Start(t, `servers: {s: {server_url: %q}}`, server.URL), path: "/mcp/s"}
	contains(t, client.legacy("tools/call", `{"name":"loop"}`).Body, "-32603", "after 32 rounds")
}
