package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/leaktest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

// patience bounds waits that end at once unless something is wrong.
const patience = 20 * time.Second

func TestMain(m *testing.M) { leaktest.Main(m) }

// way is how a client and a server meet the gateway.
type way struct{ stdio, modernClient, modernServer bool }

func (w way) String() string {
	era := map[bool]string{false: "legacy", true: "modern"}
	return map[bool]string{false: "http", true: "stdio"}[w.stdio] + " " + era[w.modernClient] + " to " + era[w.modernServer]
}

// everyWay runs a test on both transports and all four bridges.
func everyWay(t *testing.T, test func(*testing.T, way)) {
	var ways []way
	for i := range 8 {
		ways = append(ways, way{i&4 != 0, i&2 != 0, i&1 != 0})
	}
	theseWays(t, ways, test)
}

func theseWays(t *testing.T, ways []way, test func(*testing.T, way)) {
	t.Parallel()
	for _, w := range ways {
		t.Run(w.String(), func(t *testing.T) {
			t.Parallel()
			test(t, w)
		})
	}
}

func (w way) server(t *testing.T, options mcptest.Options) *mcptest.Server {
	options.Modern = w.modernServer
	return mcptest.New(t, options)
}

// sdkServer serves a server of the official SDK, and returns its URL.
func (w way) sdkServer(t *testing.T, server *sdk.Server) string {
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: w.modernServer})
	listening := httptest.NewServer(handler)
	t.Cleanup(func() {
		listening.CloseClientConnections()
		listening.Close()
		for session := range server.Sessions() {
			session.Close()
		}
	})
	return listening.URL
}

// connect returns the official SDK's client, connected to a label or, for "", to all servers.
func (w way) connect(t *testing.T, gw *gatewaytest.Gateway, label string, options *sdk.ClientOptions) *sdk.ClientSession {
	t.Helper()
	pool := new(http.Transport)
	t.Cleanup(pool.CloseIdleConnections)
	var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: gw.URL + "/mcp/" + label, HTTPClient: &http.Client{Transport: pool}}
	if w.stdio {
		out, in := pipes(t, gw, label)
		transport = &sdk.IOTransport{Reader: out, Writer: in}
	}
	revision := mcpwire.LatestLegacy
	if w.modernClient {
		revision = mcpwire.Modern
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, options)
	session, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	equal(t, "the revision", session.InitializeResult().ProtocolVersion, revision)
	return session
}

// pipes serves stdio until the test ends, and returns the client's ends.
func pipes(t *testing.T, gw *gatewaytest.Gateway, label string) (io.ReadCloser, io.WriteCloser) {
	doorIn, clientOut := io.Pipe()
	clientIn, doorOut := io.Pipe()
	served := make(chan error, 1)
	go func() { served <- gw.ServeStdio(context.Background(), policy.Operator(), label, doorIn, doorOut) }()
	t.Cleanup(func() {
		clientOut.Close()
		clientIn.Close()
		if err := receive(t, served); err != nil && !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("ServeStdio: %v", err)
		}
	})
	return clientIn, clientOut
}

func toolNames(t *testing.T, session *sdk.ClientSession) string {
	t.Helper()
	var names []string
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// call returns a call's text, after "isError: " if it is one, or else its JSON-RPC error.
func call(t *testing.T, session *sdk.ClientSession, name, arguments string) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return describe(err)
	}
	text := result.Content[0].(*sdk.TextContent).Text
	if result.IsError {
		return "isError: " + text
	}
	return text
}

func describe(err error) string {
	if e, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return fmt.Sprint(e.Code, " ", e.Message)
	}
	return fmt.Sprint(err)
}

func answer(result string) mcptest.Handler {
	return func(*mcptest.Call) (string, error) { return result, nil }
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func contains(t *testing.T, got string, wanted ...string) {
	t.Helper()
	if i := slices.IndexFunc(wanted, func(want string) bool { return !strings.Contains(got, want) }); i >= 0 {
		t.Errorf("%s\nlacks %s", got, wanted[i])
	}
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(patience):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never true: %s", what)
		}
	}
}

// wire is a client that writes its own JSON, over HTTP.
type wire struct {
	gw      *gatewaytest.Gateway
	path    string
	headers []string
}

func (c wire) with(headers ...string) wire {
	c.headers = slices.Concat(c.headers, headers)
	return c
}

func (c wire) post(body string) gatewaytest.Reply { return c.gw.Post(c.path, body, c.headers...) }

func (c wire) legacy(method, params string) gatewaytest.Reply {
	return c.post(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params))
}

// initialize returns the client within a new session.
func (c wire) initialize(capabilities string) wire {
	reply := c.legacy("initialize", `{"protocolVersion":"2025-11-25","capabilities":`+capabilities+`}`)
	return c.with(mcpwire.HeaderSessionID, reply.Header.Get(mcpwire.HeaderSessionID))
}

// modernCall calls a tool as a modern client that can show forms. members go into params.
func (c wire) modernCall(name, members string) gatewaytest.Reply {
	c = c.with(mcpwire.HeaderProtocolVersion, mcpwire.Modern, mcpwire.HeaderMethod, "tools/call", mcpwire.HeaderName, name)
	return c.legacy("tools/call", fmt.Sprintf(`{"name":%q,%s,"_meta":{%q:%q,%q:{"elicitation":{}}}}`,
		name, members, mcpwire.MetaProtocolVersion, mcpwire.Modern, mcpwire.MetaClientCapabilities))
}
