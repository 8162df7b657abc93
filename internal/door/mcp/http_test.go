package mcp_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tamis-mcp/tamis/internal/auth"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

var update = flag.Bool("update", false, "rewrite the transcripts")

// depot is the server behind the transcripts.
func depot(modern bool) mcptest.Options {
	era := ""
	if modern {
		era = `,"resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":{"name":"depot","version":"1"},"shelf":3}`
	}
	options := library("")
	options.Modern = modern
	options.Tools = []mcptest.Tool{
		{Name: "erase"},
		{
			Name: "track", Schema: `{"type":"object","properties":{"parcel":{"type":"integer"},"region":{"type":"string","x-mcp-header":"Region"}}}`,
			Result: `{"content":[],"structuredContent":{"parcel":7310582946120937473,"resultType":"kept"},"unheardOf":1.50` + era + `}`,
		},
		{Name: "door_log", Handler: func(c *mcptest.Call) (string, error) {
			c.Progress(1, 2)
			return `{"content":[{"type":"text","text":"Door log \ud83d"},{"type":"image","mimeType":"image/png","data":"iVBORw0KGgo="},` +
				`{"type":"audio","mimeType":"audio/wav","data":"UklGRgAAAABXQVZF"},{"type":"resource","resource":{"uri":"memo://door/3","text":"Opened"}},` +
				`{"type":"resource_link","uri":"doc://private/b","name":"Full log"}]}`, nil
		}},
	}
	return options
}

// TestTranscripts replays each file against a server of each era. A line that
// starts with "+" is a header for the next message, and ">" is that message. The
// door's reply follows "<", and what reached the server "=". META stands for the
// two members of _meta that a modern request needs.
func TestTranscripts(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			got := replay(t, string(want), strings.HasSuffix(file, "to-modern.txt"))
			if *update {
				os.WriteFile(file, []byte(got), 0o644)
			} else if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func replay(t *testing.T, transcript string, modernServer bool) string {
	server := mcptest.New(t, depot(modernServer))
	start := wire{path: "/mcp/depot", gw: gatewaytest.Start(t, `servers:
  depot: {server_url: %q, server_description: Parcels., denied_tools: [erase], allowed_resources: ["doc://public/*"]}`, server.URL)}
	const meta = `"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}`
	var out strings.Builder
	client, relayed := start, 0
	for line := range strings.Lines(transcript) {
		mark, rest := line[0], strings.TrimSpace(line[1:])
		if mark != '<' && mark != '=' {
			out.WriteString(line)
		}
		switch mark {
		case '+':
			name, value, _ := strings.Cut(rest, ": ")
			client = client.with(name, value)
		case '>':
			reply := client.post(strings.ReplaceAll(rest, "META", meta))
			if id := reply.Header.Get(mcpwire.HeaderSessionID); id != "" {
				start = start.with(mcpwire.HeaderSessionID, id)
			}
			requests := server.Requests("tools/call", "resources/read")
			for _, r := range requests[relayed:] {
				fmt.Fprintln(&out, "=", r.Method, strings.ReplaceAll(r.Params, meta, "META"))
			}
			for line := range strings.Lines(fmt.Sprintln(reply.Status, reply.Header.Get("Content-Type")) + reply.Body) {
				if line = strings.TrimSpace(line); line != "" {
					fmt.Fprintln(&out, "<", line)
				}
			}
			client, relayed = start, len(requests)
		}
	}
	return out.String()
}

func TestSessionBelongsToOneCallerAndMount(t *testing.T) {
	t.Parallel()
	gw, ann, bob := twoProfiles(t, fmt.Sprintf("{server_url: %q}", mcptest.New(t, mcptest.Options{}).URL))
	session := ann.initialize(`{}`)
	id := session.headers[len(session.headers)-1]
	equal(t, "its owner", session.legacy("ping", `{}`).Status, http.StatusOK)

	elsewhere := session
	elsewhere.path = "/mcp/t"
	for who, client := range map[string]wire{
		"another caller": bob.with(mcpwire.HeaderSessionID, id),
		"another mount":  elsewhere,
		"a made-up id":   ann.with(mcpwire.HeaderSessionID, "first"),
		"an altered id":  ann.with(mcpwire.HeaderSessionID, "AAAA"+id[4:]),
	} {
		equal(t, who, client.legacy("ping", `{}`).Status, http.StatusNotFound)
		equal(t, who+" deleting", gw.Do(http.MethodDelete, client.path, "", client.headers...).Status, http.StatusNotFound)
	}
	equal(t, "no key", wire{gw: gw, path: "/mcp/s"}.with(mcpwire.HeaderSessionID, id).legacy("ping", `{}`).Status, http.StatusUnauthorized)
	equal(t, "deleting", gw.Do(http.MethodDelete, "/mcp/s", "", session.headers...).Status, http.StatusNoContent)
	equal(t, "once deleted", session.legacy("ping", `{}`).Status, http.StatusNotFound)
	equal(t, "GET with no session", gw.Do(http.MethodGet, "/mcp/s", "", ann.headers...).Status, http.StatusMethodNotAllowed)
}

func TestHiddenServerIsUnknown(t *testing.T) {
	t.Parallel()
	_, _, bob := twoProfiles(t, fmt.Sprintf("{server_url: %q}", mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("a")}).URL))
	ask := func(label string) string {
		one, all := wire{bob.gw, "/mcp/" + label, bob.headers}, wire{bob.gw, "/mcp", bob.headers}
		mounted, called := one.legacy("tools/list", `{}`), all.legacy("tools/call", `{"name":"`+label+`__a"}`)
		return strings.ReplaceAll(fmt.Sprint(mounted.Status, mounted.Body, called.Status, called.Body), `\"`+label, "LABEL")
	}
	equal(t, "a hidden server", ask("t"), ask("u"))
	contains(t, ask("t"), "404", "unknown tool")
}

func TestSessionAndApprovalSurviveARestart(t *testing.T) {
	t.Parallel()
	bank := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("pay")})
	cfg := gatewaytest.Config(t, `servers: {s: {server_url: %q, require_approval: always}}`, bank.URL)
	client := wire{gw: gatewaytest.StartWith(t, cfg, gateway.Options{}), path: "/mcp/s"}
	session, accept := client.initialize(`{}`), retry(t, client.modernCall("pay", `"arguments":{}`))
	client.gw.Stop()

	client.gw = gatewaytest.StartWith(t, cfg, gateway.Options{StateDir: client.gw.StateDir})
	session.gw = client.gw
	contains(t, session.legacy("tools/list", `{}`).Body, `"pay"`)
	contains(t, client.modernCall("pay", accept).Body, "pay ok")
}

// open sends a request whose reply is a stream, and returns once that has begun.
func (c wire) open(t *testing.T, method, body string) io.Reader {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	req, _ := http.NewRequestWithContext(ctx, method, c.gw.URL+c.path, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(c.headers); i += 2 {
		req.Header.Set(c.headers[i], c.headers[i+1])
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { res.Body.Close() })
	equal(t, "the content type", res.Header.Get("Content-Type"), "text/event-stream")
	return res.Body
}

func TestStreamsEndOnShutdown(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("pay")})
	client := wire{gw: gatewaytest.Start(t, `servers: {s: {server_url: %q, require_approval: always}}`, server.URL), path: "/mcp/s"}
	session := client.initialize(`{"elicitation":{}}`)
	streams := map[string]io.Reader{
		":":                         session.open(t, http.MethodGet, ""),
		"the client gave no answer": session.open(t, http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay"}}`),
		`"id":7,"result":{"_meta":{"io.modelcontextprotocol/subscriptionId":7`: client.with(mcpwire.HeaderProtocolVersion, mcpwire.Modern, mcpwire.HeaderMethod, "subscriptions/listen").
			open(t, http.MethodPost, `{"jsonrpc":"2.0","id":7,"method":"subscriptions/listen","params":{"notifications":{"toolsListChanged":true},`+modernMeta+`}}`),
	}
	client.gw.Stop()
	for want, stream := range streams {
		rest, err := io.ReadAll(stream)
		equal(t, "how the stream ends", err, nil)
		contains(t, string(rest), want)
	}
	equal(t, "calls", len(server.Calls()), 0)
}

func TestStreamEndsWithItsKey(t *testing.T) {
	t.Parallel()
	server := mcptest.New(t, mcptest.Options{})
	gw, ann, _ := twoProfiles(t, fmt.Sprintf("{server_url: %q}", server.URL))
	stream := ann.initialize(`{}`).open(t, http.MethodGet, "")
	_, hash := auth.NewKey()
	if err := gw.Reload(gatewaytest.Config(t, "servers: {s: {server_url: %q}}\nprofiles: {ann: {keys: [%q], servers: {s: {}}}}", server.URL, hash)); err != nil {
		t.Fatal(err)
	}
	_, err := io.ReadAll(stream)
	equal(t, "how the stream ends", err, nil)
}

func TestNotificationCancelsOnlyItsOwnSessionsRequest(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "slow", Handler: func(c *mcptest.Call) (string, error) {
		c.Progress(0, 1)
		select {
		case <-release:
		case <-c.Context.Done():
		}
		return mcptest.Text("finished"), nil
	}}}})
	client := wire{gw: gatewaytest.Start(t, `servers: {s: {server_url: %q}}`, server.URL), path: "/mcp/s"}
	const slow = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"slow","_meta":{"progressToken":1}}}`
	quitter := client.initialize(`{}`)
	cancelled, kept := quitter.open(t, http.MethodPost, slow), client.initialize(`{}`).open(t, http.MethodPost, slow)

	quitter.post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	rest, _ := io.ReadAll(cancelled)
	contains(t, string(rest), `"error"`)
	close(release)
	rest, _ = io.ReadAll(kept)
	contains(t, string(rest), "finished")
}
