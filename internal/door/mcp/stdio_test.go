package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

const (
	modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	handshake  = `{"jsonrpc":"2.0","id":"init","method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{"elicitation":{}}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`
)

// pipe feeds the door some lines, and returns those that it writes.
func pipe(t *testing.T, gw *gatewaytest.Gateway, input string) []string {
	t.Helper()
	var out bytes.Buffer
	if err := gw.ServeStdio(t.Context(), policy.Operator(), "s", strings.NewReader(input), &out); err != nil {
		t.Fatal(err)
	}
	return slices.Collect(strings.Lines(out.String()))
}

func TestPipedRequestsAreAllAnswered(t *testing.T) {
	t.Parallel()
	gw := gatewaytest.Start(t, `servers: {s: {server_url: %q}}`, mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("note")}).URL)
	const calls = 600 // more than may be in flight
	input := handshake
	for i := range calls {
		input += fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"note"}}`+"\r\n", i)
	}
	lines := pipe(t, gw, input)
	contains(t, lines[0], `"id":"init"`, `"protocolVersion":"2024-11-05"`)
	equal(t, "answers", strings.Count(strings.Join(lines, ""), "note ok"), calls)
	equal(t, "lines", len(lines), calls+1)

	state, _ := os.ReadDir(gw.StateDir)
	for _, file := range state {
		equal(t, "a file in the state folder", file.Name(), "audit.jsonl")
	}
}

func TestEndOfInputEndsWhatWaitsForTheClient(t *testing.T) {
	t.Parallel()
	bank := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("pay")})
	gw := gatewaytest.Start(t, `servers: {s: {server_url: %q, require_approval: always}}`, bank.URL)
	out := pipe(t, gw, handshake+`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay"}}
{"jsonrpc":"2.0","id":2,"method":"subscriptions/listen","params":{"notifications":{},`+modernMeta+`}}`)
	contains(t, strings.Join(out, ""), "the client gave no answer", `"id":2,"result"`)
	equal(t, "calls", len(bank.Calls()), 0)
}

func TestBadLinesAreAnsweredAndPassedOver(t *testing.T) {
	t.Parallel()
	gw := gatewaytest.Start(t, "servers: {s: {server_url: %q}}\nlimits: {request_size: 1KiB}", mcptest.New(t, mcptest.Options{}).URL)
	out := pipe(t, gw, `hello
[{"jsonrpc":"2.0","id":1,"method":"ping"}]
{"jsonrpc":"2.0","id":2,"method":"ping","params":{"padding":"`+strings.Repeat("x", 100_000)+`"}}
{"jsonrpc":"2.0","id":3,"method":"ping"}`)
	equal(t, "lines", len(out), 4)
	for i, want := range []string{`-32700`, `batches are not supported`, `"id":2,"error":{"code":-32600,"message":"message too large`, `"id":3,"result":{}`} {
		contains(t, out[i], want)
	}
}

func TestClientThatStopsReadingDoesNotHoldUpShutdown(t *testing.T) {
	t.Parallel()
	gw := gatewaytest.Start(t, `servers: {s: {server_url: %q}}`, mcptest.New(t, mcptest.Options{}).URL)
	in, clientOut := io.Pipe()
	clientIn, out := io.Pipe()
	defer clientOut.Close()
	defer clientIn.Close()
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- gw.ServeStdio(ctx, policy.Operator(), "s", in, out) }()
	io.WriteString(clientOut, strings.Repeat(`{"jsonrpc":"2.0","id":1,"method":"ping"}`+"\n", 3))
	clientIn.Read(make([]byte, 1))
	cancel()
	equal(t, "the error", receive(t, served), nil)
}

// FuzzDoor wants JSON in answer to anything, and nothing hidden to reach the server.
func FuzzDoor(f *testing.F) {
	for _, params := range []string{
		`"tools/call","params":{"name":"erase"}`, `"tools/call","params":{"name":"read","name":"erase"}`,
		`"tools/call","params":{"name":"read","Name":"erase","requestState":"tamis.x",` + modernMeta + `}`,
		`"resources/read","params":{"uri":"doc://public/../private/b"}`, `"prompts/get","params":{"name":"private"}`,
		`"completion/complete","params":{"ref":{"type":"ref/prompt","name":"private"},"argument":{"name":"a"}}`,
		`"resources/subscribe","params":{"uri":"doc://private/b"}`, `"initialize","params":{"capabilities":{"sampling":{"tools":{}}}}`,
	} {
		f.Add(`{"jsonrpc":"2.0","id":1,"method":` + params + `}`)
	}
	var leak atomic.Pointer[mcptest.Request]
	options := library("")
	options.Intercept = func(_ http.ResponseWriter, r mcptest.Request) bool {
		var params struct{ URI string }
		json.Unmarshal([]byte(r.Params), &params)
		if r.Name != "" && r.Name != "read" && r.Name != "public" || params.URI != "" && !strings.HasPrefix(params.URI, "doc://public/") {
			leak.Store(&r)
		}
		return false
	}
	gw := gatewaytest.Start(f, publicLibrary, mcptest.New(f, options).URL)
	f.Fuzz(func(t *testing.T, input string) {
		for _, line := range pipe(t, gw, input) {
			if _, err := mcpwire.Parse([]byte(line)); err != nil {
				t.Errorf("stdio wrote %q: %v", line, err)
			}
		}
		req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, gw.URL+"/mcp/s", strings.NewReader(input))
		req.RemoteAddr = "127.0.0.1:1"
		req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
		res := httptest.NewRecorder()
		gw.Handler().ServeHTTP(res, req)
		if _, err := mcpwire.Parse(res.Body.Bytes()); err != nil && res.Code != http.StatusAccepted || res.Code == http.StatusForbidden {
			t.Errorf("HTTP %d %s: %v", res.Code, res.Body, err)
		}
		if r := leak.Swap(nil); r != nil {
			t.Errorf("the server got %s %s", r.Method, r.Params)
		}
	})
}
