package upstream

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
)

// sdkServer is an independent peer, built on the official SDK.
func sdkServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, &mcp.ServerOptions{
		Instructions: "Quantities are in crates.", PageSize: 2,
		SubscribeHandler:   func(context.Context, *mcp.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *mcp.UnsubscribeRequest) error { return nil },
	})
	add := func(name, schema string, run func(context.Context, *mcp.CallToolRequest) string) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: jsontext.Value(schema)},
			func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: run(ctx, req)}}}, nil
			})
	}
	const anything = `{"type":"object"}`
	echo := func(_ context.Context, req *mcp.CallToolRequest) string { return string(req.Params.Arguments) }
	add("echo", `{"type":"object","properties":{"city":{"type":"string","x-mcp-header":"City"}}}`, echo)
	add("grow", anything, func(context.Context, *mcp.CallToolRequest) string {
		add("grown", anything, echo)
		return ""
	})
	var waiting atomic.Int32
	add("wait", anything, func(ctx context.Context, req *mcp.CallToolRequest) string {
		waiting.Add(1)
		defer waiting.Add(-1)
		req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: req.Params.GetProgressToken(), Message: "waiting"})
		<-ctx.Done()
		return ""
	})
	add("waiting", anything, func(context.Context, *mcp.CallToolRequest) string {
		return strings.Repeat("still waiting", int(waiting.Load()))
	})
	add("elicit", anything, func(ctx context.Context, req *mcp.CallToolRequest) string {
		answer, err := req.Session.Elicit(ctx, &mcp.ElicitParams{Message: "Go on?"})
		if err != nil {
			return err.Error()
		}
		return answer.Action
	})
	server.AddResource(&mcp.Resource{URI: "memo://door", Name: "door"}, nil)
	add("touch", anything, func(ctx context.Context, _ *mcp.CallToolRequest) string {
		server.ResourceUpdated(ctx, &mcp.ResourceUpdatedNotificationParams{URI: "memo://door"})
		return ""
	})
	return server
}

func TestOfficialSDK(t *testing.T) {
	serve := func(handler func(func(*http.Request) *mcp.Server) http.Handler) func(*testing.T) Endpoint {
		return func(t *testing.T) Endpoint {
			server := sdkServer()
			remote := httptest.NewServer(handler(func(*http.Request) *mcp.Server { return server }))
			t.Cleanup(func() {
				for session := range server.Sessions() {
					session.Close()
				}
				remote.Close()
			})
			return at(remote.URL)
		}
	}
	streamable := func(options mcp.StreamableHTTPOptions) func(*testing.T) Endpoint {
		return serve(func(get func(*http.Request) *mcp.Server) http.Handler {
			return mcp.NewStreamableHTTPHandler(get, &options)
		})
	}
	for _, tc := range []struct {
		name     string
		endpoint func(*testing.T) Endpoint
		revision string // "" where a slow start decides the era
	}{
		{"stateful", streamable(mcp.StreamableHTTPOptions{}), mcpwire.LatestLegacy},
		{"stateful JSON", streamable(mcp.StreamableHTTPOptions{JSONResponse: true}), mcpwire.LatestLegacy},
		{"stateless", streamable(mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}), mcpwire.Modern},
		{"HTTP+SSE", serve(func(get func(*http.Request) *mcp.Server) http.Handler { return mcp.NewSSEHandler(get, nil) }), mcpwire.LatestLegacy},
		{"stdio", func(*testing.T) Endpoint { return childPlaying("sdk") }, ""},
		{"stdio legacy", func(*testing.T) Endpoint { return childPlaying("sdk") }, mcpwire.LatestLegacy},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			endpoint := tc.endpoint(t)
			s := newPool(t, Options{}).reach(endpoint)
			s.habits.legacy = tc.name == "stdio legacy"
			info, err := s.Info(t.Context())
			if err != nil || tc.revision != "" && info.Revision != tc.revision || info.Instructions != "Quantities are in crates." {
				t.Fatalf("Info = %+v, %v", info, err)
			}
			exerciseSDK(t, s, info)
		})
	}
}

func exerciseSDK(t *testing.T, s *Server, info Info) {
	wantNames(t, s, "echo", "elicit", "grow", "touch", "wait", "waiting")
	listed, _ := s.Catalog(t.Context())
	echo := toolCall("echo", `{"city":"Tromsø","parcel":7310582946120937473}`, nil)
	echo.Schema = listed.Lookup("echo").InputSchema
	wantText(t, mustDo(t, s, echo), "Tromsø", "7310582946120937473")

	if err := tryCall(t, s, "absent"); !isAnswer(err) {
		t.Errorf("an unknown tool gave %v, want a JSON-RPC error", err)
	}

	var watched notes
	defer s.Watch(watched.notify)()
	mustCall(t, s, "grow")
	watched.await(t, toolsChanged)
	if !slices.Contains(names(t, s), "grown") {
		t.Error("the list is stale after its change was announced")
	}

	mustDo(t, s, Request{Method: "resources/subscribe", Params: object(`{"uri":"memo://door"}`)})
	mustCall(t, s, "touch")
	watched.await(t, `notifications/resources/updated {"uri":"memo://door"}`)

	if info.Revision != mcpwire.Modern {
		wantText(t, mustDo(t, s, toolCall("elicit", "{}", answering("", `{"action":"decline"}`))), "decline")
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := s.Do(ctx, toolCall("wait", "{}", &mcpwire.Peer{Progress: true, Notify: func(string, jsontext.Value) { cancel() }}))
	wantError(t, err, "canceled", "outcome is unknown")
	eventually(t, "the tool is cancelled", func() bool { return !strings.Contains(mustCall(t, s, "waiting"), "still waiting") })
}

// answering returns a client that gives one answer to every question.
func answering(client, answer string) *mcpwire.Peer {
	return &mcpwire.Peer{
		Client:       client,
		Capabilities: jsontext.Value(`{"elicitation":{},"sampling":{},"roots":{}}`),
		Ask: func(context.Context, string, jsontext.Value) (jsontext.Value, error) {
			return jsontext.Value(answer), nil
		},
	}
}
