package mcp_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

func TestHiddenToolIsUnknown(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		billing := w.server(t, mcptest.Options{Tools: mcptest.Tools("void_invoice", "refund", "get_invoice"), PageSize: 1})
		gw := gatewaytest.Start(t, `servers: {billing: {server_url: %q, allowed_tools: [get_invoice]}}`, billing.URL)
		for label, prefix := range map[string]string{"billing": "", "": "billing__"} {
			client := w.connect(t, gw, label, nil)
			for _, name := range []string{prefix + "void_invoice", prefix + "no_such_tool"} {
				equal(t, "a call with no listing before it", call(t, client, name, `{}`), fmt.Sprintf("-32602 unknown tool %q", name))
			}
			equal(t, "the tools", toolNames(t, client), prefix+"get_invoice")
			equal(t, "an allowed call", call(t, client, prefix+"get_invoice", `{}`), "get_invoice ok")
		}
		equal(t, "what the server got", fmt.Sprint(billing.Called()), "[get_invoice get_invoice]")
	})
}

func TestRefusalsAndFailuresAreResultsForTheModel(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		rooms := w.server(t, mcptest.Options{Tools: []mcptest.Tool{{
			Name: "book", Schema: `{"type":"object","properties":{"room":{"type":"integer"}}}`,
			Result: `{"isError":true,"content":[{"type":"text","text":"Room 4 is already booked"}]}`,
		}}})
		gw := gatewaytest.Start(t, `servers: {rooms: {server_url: %q, tools: {book: {arguments: {room: {maximum: 9}}}}}}`, rooms.URL)
		client := w.connect(t, gw, "rooms", nil)
		contains(t, call(t, client, "book", `{"room":"four"}`), "isError: the call was not made", "room")
		contains(t, call(t, client, "book", `{"room":10}`), "isError: the call was not made", "room")
		equal(t, "the server's own failure", call(t, client, "book", `{"room":4}`), "isError: Room 4 is already booked")
		equal(t, "calls that reached the server", len(rooms.Calls()), 1)
	})
}

func TestInstructionsBeginWithTheDescription(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		depot := w.server(t, mcptest.Options{Tools: mcptest.Tools("count", "purge_stock"), Instructions: "Quantities are in crates. Use purge_stock with care."})
		other := w.server(t, mcptest.Options{Tools: mcptest.Tools("count"), Instructions: "Times are in UTC."})
		gw := gatewaytest.Start(t, `servers:
  depot: {server_url: %q, server_description: Stock at the north depot, allowed_tools: [count]}
  other: {server_url: %q}`, depot.URL, other.URL)

		const own = "Stock at the north depot\n\nQuantities are in crates."
		equal(t, "one server's", w.connect(t, gw, "depot", nil).InitializeResult().Instructions, own)
		all := w.connect(t, gw, "", nil).InitializeResult().Instructions
		if contains(t, all, "Times are in UTC.", "depot__count"); !strings.HasPrefix(all, own) || strings.Contains(all, "purge_stock") {
			t.Errorf("all servers' instructions: %s", all)
		}
	})
}

func TestServerThatRestartsIsReachedAgain(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		server := w.server(t, mcptest.Options{Tools: mcptest.Tools("note")})
		client := w.connect(t, gatewaytest.Start(t, `servers: {s: {server_url: %q}}`, server.URL), "s", nil)
		equal(t, "before", call(t, client, "note", `{}`), "note ok")
		server.Restart()
		equal(t, "after", call(t, client, "note", `{}`), "note ok")
		equal(t, "runs", len(server.Calls()), 2)
	})
}

//nolint:staticcheck // logging is deprecated, and still has to be relayed
func TestProgressAndLogsReachTheClient(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		server := w.server(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "work", Handler: func(c *mcptest.Call) (string, error) {
			c.Progress(1, 2)
			c.Notify("notifications/message", `{"level":"debug","data":"too quiet"}`)
			c.Notify("notifications/message", `{"level":"error","data":"loud"}`)
			return mcptest.Text("done"), nil
		}}}})
		heard := make(chan string, 8)
		client := w.connect(t, gatewaytest.Start(t, `servers: {s: {server_url: %q}}`, server.URL), "s", &sdk.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
				heard <- fmt.Sprint(r.Params.ProgressToken, " ", r.Params.Progress)
			},
			LoggingMessageHandler: func(_ context.Context, r *sdk.LoggingMessageRequest) { heard <- fmt.Sprint(r.Params.Data) },
		})
		params := &sdk.CallToolParams{Name: "work", Meta: sdk.Meta{"progressToken": "mine"}}
		if w.modernClient {
			params.Meta["io.modelcontextprotocol/logLevel"] = "warning"
		} else if err := client.SetLoggingLevel(t.Context(), &sdk.SetLoggingLevelParams{Level: "warning"}); err != nil {
			t.Fatal(err)
		}
		if _, err := client.CallTool(t.Context(), params); err != nil {
			t.Fatal(err)
		}
		equal(t, "progress", receive(t, heard), "mine 1")
		equal(t, "the first log message", receive(t, heard), "loud")
	})
}

func TestCancellationReachesTheServer(t *testing.T) {
	everyWay(t, func(t *testing.T, w way) {
		ctx, cancel := context.WithCancel(t.Context())
		hungUp := make(chan struct{})
		server := w.server(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "quick"}, {Name: "slow", Handler: func(c *mcptest.Call) (string, error) {
			defer close(hungUp)
			cancel()
			return mcptest.Hang(c)
		}}}})
		client := w.connect(t, gatewaytest.Start(t, `servers: {s: {server_url: %q}}`, server.URL), "s", nil)
		if _, err := client.CallTool(ctx, &sdk.CallToolParams{Name: "slow"}); err == nil {
			t.Error("the cancelled call succeeded")
		}
		receive(t, hungUp)
		if !w.modernServer {
			eventually(t, "the server is told", func() bool { return len(server.Requests("notifications/cancelled")) == 1 })
		}
		equal(t, "the next call", call(t, client, "quick", `{}`), "quick ok")
	})
}
