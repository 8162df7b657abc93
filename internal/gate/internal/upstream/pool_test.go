package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

func TestKeyTellsEndpointsApart(t *testing.T) {
	endpoints := []Endpoint{
		{}, {Partition: "a"}, {Transport: "sse"}, {Guarded: true}, {Command: "a"}, {Dir: "a"},
		{Args: []string{"a", "b"}}, {Args: []string{"ab"}}, {Args: []string{"env", "a", "b"}},
		{Env: map[string]string{"a": "b"}}, {Env: map[string]string{"ab": ""}},
		{Header: http.Header{"A": {"b"}}}, {Header: http.Header{"A": {"c"}}},
		{Token: func(context.Context, string) (string, error) { return "", nil }},
		at("http://host.invalid/mcp"), at("http://host.invalid/mcp?key=1"), at("http://u:p@host.invalid/mcp"),
	}
	seen := make(map[Key]int)
	for i, e := range endpoints {
		if j, ok := seen[e.Key()]; ok {
			t.Errorf("endpoints %d and %d share a key", j, i)
		}
		seen[e.Key()] = i
	}
	if (Endpoint{Label: "a"}).Key() != (Endpoint{Label: "b"}).Key() {
		t.Error("the label changes the key")
	}
}

func deletes(remote *mcptest.Server) int {
	return len(slices.DeleteFunc(remote.Requests(""), func(r mcptest.Request) bool { return r.HTTPMethod != http.MethodDelete }))
}

func TestPoolIsBounded(t *testing.T) {
	const credentials, kept = 20, 4
	remote := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	pool := newPool(t, Options{})
	pool.bounds.sessions = kept
	as := func(i int) *Server {
		e := at(remote.URL)
		e.Header = http.Header{"Authorization": {fmt.Sprint(i)}}
		return pool.reach(e)
	}
	held := as(0)
	for i := range credentials {
		mustCall(t, as(i), "get")
	}
	eventually(t, "old sessions are closed and forgotten", func() bool {
		runtime.GC()
		pool.mu.Lock()
		defer pool.mu.Unlock()
		return deletes(remote) >= credentials-kept && len(pool.servers) <= kept+1
	})
	if as(0) != held {
		t.Error("one key has two servers")
	}
	mustCall(t, held, "get")
}

func TestIdleSessionIsClosedButNotABusyOne(t *testing.T) {
	remote, s := start(t, mcptest.Options{Tools: mcptest.Tools("get")})
	s.pool.bounds.idle = 4 * time.Millisecond
	stop := s.Watch(new(notes).notify)
	mustCall(t, s, "get")
	if s.retire(s.live(), 0) {
		t.Error("a watched session was retired")
	}
	stop()
	eventually(t, "the session is closed", func() bool { return deletes(remote) == 1 })
	mustCall(t, s, "get")
}

func TestCloseFailsCallsInFlight(t *testing.T) {
	remote, s := start(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "hang", Handler: mcptest.Hang}}})
	failed := make(chan error)
	go func() { failed <- tryCall(t, s, "hang") }()
	eventually(t, "the call arrives", func() bool { return len(remote.Calls()) == 1 })
	s.pool.Close()
	if err := <-failed; !errors.Is(err, ErrOutcomeUnknown) {
		t.Errorf("got %v, want an unknown outcome", err)
	}
	wantError(t, tryCall(t, s, "hang"), "shutting down")
	wantError(t, tryCall(t, s.pool.reach(childPlaying("plain")), "pid"), "shutting down")
}

// BenchmarkDo includes the recording server, which shares the process.
func BenchmarkDo(b *testing.B) {
	large := mcptest.Text(strings.Repeat("0123456789abcdef", 1<<16))
	for _, bc := range []struct {
		name    string
		options mcptest.Options
		result  string
	}{
		{"legacy", mcptest.Options{}, ""},
		{"modern", mcptest.Options{Modern: true}, ""},
		{"SSE", mcptest.Options{SSE: true}, ""},
		{"1MiB/JSON", mcptest.Options{}, large},
		{"1MiB/SSE", mcptest.Options{SSE: true}, large},
	} {
		b.Run(bc.name, func(b *testing.B) {
			bc.options.Tools = []mcptest.Tool{{Name: "get", Result: bc.result}}
			_, s := start(b, bc.options)
			req := toolCall("get", `{"id":"c-17"}`, nil)
			b.SetBytes(int64(len(mustDo(b, s, req))))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := s.Do(b.Context(), req); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
