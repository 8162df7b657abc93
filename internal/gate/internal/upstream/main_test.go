package upstream

import (
	"bytes"
	"context"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
	"github.com/tamis-mcp/tamis/internal/testing/leaktest"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		playChild(role)
		return
	}
	leaktest.Main(m)
}

// logBuffer collects a pool's log at every level.
type logBuffer struct {
	mu  sync.Mutex
	log bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.log.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.log.String()
}

func (b *logBuffer) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(b, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func newPool(t testing.TB, options Options) *Pool {
	pool := NewPool(options)
	t.Cleanup(func() { pool.Close() })
	return pool
}

func at(rawURL string) Endpoint {
	u, err := url.Parse(rawURL)
	if err != nil {
		panic(err)
	}
	return Endpoint{Label: "test", URL: u}
}

func (p *Pool) reach(e Endpoint) *Server { return p.Server(e.Key(), e) }

// start returns a recording server and a client of it.
func start(t testing.TB, options mcptest.Options) (*mcptest.Server, *Server) {
	remote := mcptest.New(t, options)
	return remote, newPool(t, Options{}).reach(at(remote.URL))
}

// inEveryMode runs test in both eras, with JSON and with streamed answers.
func inEveryMode(t *testing.T, test func(*testing.T, mcptest.Options)) {
	for name, options := range map[string]mcptest.Options{
		"legacy JSON": {}, "legacy SSE": {SSE: true}, "modern JSON": {Modern: true}, "modern SSE": {Modern: true, SSE: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, options)
		})
	}
}

func object(text string) rawjson.Object {
	members, _ := rawjson.ParseObject([]byte(text), rawjson.Lenient)
	return members
}

func toolCall(name, arguments string, peer *mcpwire.Peer) Request {
	return Request{Method: "tools/call", Peer: peer, Params: rawjson.Object{
		{Name: "name", Value: rawjson.Quote(name)}, {Name: "arguments", Value: jsontext.Value(arguments)},
	}}
}

func mustDo(t testing.TB, s *Server, req Request) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	answer, err := s.Do(ctx, req)
	result := answer.Raw
	if err != nil {
		t.Fatalf("%s: %v", req.Method, err)
	}
	return string(result)
}

func mustCall(t testing.TB, s *Server, name string) string {
	t.Helper()
	return mustDo(t, s, toolCall(name, "{}", nil))
}

func tryCall(t testing.TB, s *Server, name string) error {
	_, err := s.Do(t.Context(), toolCall(name, "{}", nil))
	return err
}

func names(t testing.TB, s *Server) []string {
	t.Helper()
	c, err := s.Catalog(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return c.Names()
}

func wantNames(t testing.TB, s *Server, want ...string) {
	t.Helper()
	if got := names(t, s); !slices.Equal(got, want) {
		t.Fatalf("tools = %q, want %q", got, want)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	wantText(t, err.Error(), parts...)
}

func wantText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("got %q, want it to hold %q", got, part)
		}
	}
}

func wantCount[T any](t testing.TB, what string, got []T, want int) {
	t.Helper()
	if len(got) != want {
		t.Fatalf("%d %s, want %d: %v", len(got), what, want, got)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// notes records notifications as "method params".
type notes struct{ logBuffer }

func (n *notes) notify(method string, params jsontext.Value) {
	n.Write([]byte(method + " " + string(params) + "\n"))
}

func (n *notes) await(t testing.TB, text string) {
	t.Helper()
	eventually(t, "notified of "+text, func() bool { return strings.Contains(n.String(), text) })
}
