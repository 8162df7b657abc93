package tamis_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis"
	"github.com/tamis-mcp/tamis/internal/testing/leaktest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestMain(m *testing.M) { leaktest.Main(m) }

func open(t *testing.T, opts tamis.Options) *tamis.Gateway {
	t.Helper()
	opts.Logger = slog.New(slog.DiscardHandler)
	gw, err := tamis.Open(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { gw.Close() })
	return gw
}

func TestOpenRefusesWhatItCannotHonour(t *testing.T) {
	for want, opts := range map[string]tamis.Options{
		"not both":            {ConfigFile: "a.yaml", Config: "servers: {}"},
		"allowed_tools":       {Config: "servers: {a: {command: a, allowedTools: [b]}}"},
		"no profile":          {Profile: "support"},
		`"ollama"`:            {Models: []tamis.Model{{Name: "m", Provider: "olama"}}},
		"needs a BaseURL":     {Models: []tamis.Model{{Name: "m", Provider: "openai-compatible"}}},
		"write http://[::1]:": {AllowURLs: []string{"http://[::1]:3001/mcp"}},
	} {
		if _, err := tamis.Open(opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}

func TestAnEmptyListIsAnError(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	gw := open(t, tamis.Options{AllowURLs: []string{server.Origin}})
	if _, err := gw.View(t.Context(), tamis.MCP{Label: "s", URL: server.URL, AllowedTools: []string{}}); err == nil || !strings.Contains(err.Error(), "make it nil") {
		t.Errorf("got %v", err)
	}
}

func TestAskStreamsAndAsksForApproval(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("send")})
	model := modeltest.New(t, modeltest.Call("send", `{"to":"a"}`).And("send", `{"to":"b"}`), modeltest.Say("One was sent."))
	gw := open(t, tamis.Options{
		Config: fmt.Sprintf("servers: {mail: {server_url: %q, require_approval: always}}", server.URL),
		Models: []tamis.Model{{Name: "m", Provider: "vllm", BaseURL: model.URL}},
	})
	var streamed string
	answer, err := gw.Ask(t.Context(), tamis.Request{
		Model: "m", Input: "Send both.",
		OnText:  func(delta string) { streamed += delta },
		Approve: func(_ context.Context, c tamis.Call) bool { return c.Tool == "send" && c.Arguments == `{"to":"b"}` },
	})
	if err != nil {
		t.Fatal(err)
	}
	want := []tamis.Call{
		{Server: "mail", Tool: "send", Arguments: `{"to":"a"}`, Error: "the call was not made: the user refused it"},
		{Server: "mail", Tool: "send", Arguments: `{"to":"b"}`, Output: "send ok"},
	}
	if !slices.Equal(answer.Calls, want) || streamed != "One was sent." || answer.Text != streamed || answer.InputTokens != 20 || len(server.Calls()) != 1 {
		t.Errorf("streamed %q, answered %+v", streamed, answer)
	}
}

func TestAReloadReachesAViewAndABadOneChangesNothing(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get", "put")})
	file := filepath.Join(t.TempDir(), "tamis.yaml")
	write := func(list string) {
		os.WriteFile(file, fmt.Appendf(nil, "servers: {s: {server_url: %q, allowed_tools: %s}}", server.URL, list), 0o600)
	}
	write("[get, put]")
	gw := open(t, tamis.Options{ConfigFile: file})
	view, err := gw.View(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		list            string
		loads, callable bool
	}{{"[]", false, true}, {"[get]", true, false}} {
		write(step.list)
		reloaded := gw.Reload()
		_, err := view.Call(t.Context(), "s__put", nil)
		if (reloaded == nil) != step.loads || errors.Is(err, tamis.ErrRefused) == step.callable {
			t.Errorf("with %s: reload: %v; call: %v", step.list, reloaded, err)
		}
	}
}

func TestTheDoorsCanBeMounted(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get", "put")})
	gw := open(t, tamis.Options{Config: fmt.Sprintf("servers: {s: {server_url: %q, allowed_tools: [get]}}", server.URL)})
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

	var out bytes.Buffer
	if err := gw.ServeStdio(t.Context(), "s", strings.NewReader(list+"\n"), &out); err != nil || !strings.Contains(out.String(), `"get"`) || strings.Contains(out.String(), `"put"`) {
		t.Errorf("stdio: %s, %v", &out, err)
	}
	// Whatever the handler is mounted on, other machines need a key.
	for peer, want := range map[string]int{"127.0.0.1:5000": http.StatusOK, "192.0.2.1:5000": http.StatusForbidden} {
		req, res := httptest.NewRequest("POST", "http://localhost/mcp/s", strings.NewReader(list)), httptest.NewRecorder()
		req.RemoteAddr, req.Header["Content-Type"] = peer, []string{"application/json"}
		if gw.Handler().ServeHTTP(res, req); res.Code != want {
			t.Errorf("from %s: %d %s", peer, res.Code, res.Body)
		}
	}
}
