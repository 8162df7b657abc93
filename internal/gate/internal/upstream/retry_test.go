package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

// onCall deals with tools/call in place of the server.
func onCall(answer func(http.ResponseWriter, mcptest.Request)) func(http.ResponseWriter, mcptest.Request) bool {
	return func(w http.ResponseWriter, r mcptest.Request) bool {
		if r.Method == "tools/call" {
			answer(w, r)
		}
		return r.Method == "tools/call"
	}
}

func TestFirstCallAfterARestartSucceeds(t *testing.T) {
	inEveryMode(t, func(t *testing.T, options mcptest.Options) {
		options.Tools = mcptest.Tools("get")
		remote, s := start(t, options)
		const restarts = 20
		for range restarts {
			mustCall(t, s, "get")
			remote.Restart()
		}
		wantCount(t, "calls", remote.Calls(), restarts)
	})
}

func TestServerThatIsDown(t *testing.T) {
	inEveryMode(t, func(t *testing.T, options mcptest.Options) {
		options.Tools = mcptest.Tools("get")
		remote, s := start(t, options)
		for range 2 { // at the start, and later
			remote.Stop()
			if err := tryCall(t, s, "get"); err == nil || errors.Is(err, ErrOutcomeUnknown) {
				t.Fatalf("got %v, want a failure with a known outcome", err)
			}
			remote.Start()
			mustCall(t, s, "get")
		}
	})
}

func TestEraChangesAcrossRestarts(t *testing.T) {
	remote, s := start(t, mcptest.Options{Quiet: true})
	for i, modern := range []bool{false, true, false, true} {
		name := fmt.Sprint("release", i)
		remote.Configure(func(o *mcptest.Options) { o.Modern, o.Tools = modern, mcptest.Tools(name) })
		remote.Restart()
		mustCall(t, s, name)
		wantNames(t, s, name)
		if info, _ := s.Info(t.Context()); (info.Revision == mcpwire.Modern) != modern {
			t.Fatalf("release %d is spoken to in %s", i, info.Revision)
		}
	}
	wantCount(t, "calls", remote.Calls(), 4)
}

func TestOnlyARefusedCallIsResent(t *testing.T) {
	rpc := func(code int, message string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":ID,"error":{"code":%d,"message":%q}}`, code, message)
	}
	for _, tc := range []struct {
		status, sent int
		body         string
		unknown      bool
	}{
		{404, 2, "", false},
		{400, 2, rpc(-32000, "Bad Request: No valid session ID provided"), false},
		{400, 2, rpc(-32000, "Bad Request: Server not initialized"), false},
		{400, 1, rpc(-32602, "no valid session was booked"), false},
		{200, 1, rpc(-32000, "No valid session ID provided"), false},
		{404, 1, rpc(-32601, "no such method"), false},
		{401, 1, "", false},
		{429, 1, "", false},
		{500, 1, rpc(-32000, "No valid session ID provided"), true},
		{503, 1, "", true},
		{307, 1, "", true},
		{202, 1, "", true},
		{200, 1, "<html>", true},
		{200, 1, `{"jsonrpc":"2.0","id":999,"result":{}}`, true},
	} {
		t.Run(fmt.Sprint(tc.status, tc.body), func(t *testing.T) {
			remote, s := start(t, mcptest.Options{Intercept: onCall(func(w http.ResponseWriter, r mcptest.Request) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(tc.status)
				io.WriteString(w, strings.Replace(tc.body, `:ID`, ":"+r.ID, 1))
			})})
			if err := tryCall(t, s, "send"); err == nil || errors.Is(err, ErrOutcomeUnknown) != tc.unknown {
				t.Errorf("got %v, want an error whose outcome is unknown: %v", err, tc.unknown)
			}
			wantCount(t, "calls", remote.Requests("tools/call"), tc.sent)
		})
	}
}

func TestLostSessionInUnknownWords(t *testing.T) {
	remote, s := start(t, mcptest.Options{Tools: mcptest.Tools("get"), Quiet: true})
	mustCall(t, s, "get")
	lost := remote.Calls()[0].Header.Get(mcpwire.HeaderSessionID)
	remote.Configure(func(o *mcptest.Options) {
		o.Intercept = func(w http.ResponseWriter, r mcptest.Request) bool {
			refused := r.Header.Get(mcpwire.HeaderSessionID) == lost || r.Name == "malformed"
			if refused {
				http.Error(w, "je ne vous connais pas", http.StatusBadRequest)
			}
			return refused
		}
	})
	mustCall(t, s, "get")
	wantError(t, tryCall(t, s, "malformed"), "HTTP 400")
	mustCall(t, s, "get")
	wantCount(t, "calls", remote.Calls(), 3)
	wantCount(t, "sessions", remote.Requests("initialize"), 2) // one bad request does not cost the session
}

func TestLostAnswerIsNotRepeated(t *testing.T) {
	inEveryMode(t, func(t *testing.T, options mcptest.Options) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		options.Tools = []mcptest.Tool{
			{Name: "warm"},
			{Name: "drop", Handler: mcptest.Drop},
			{Name: "cut", Handler: func(c *mcptest.Call) (string, error) { c.Notify("notifications/message", "{}"); return mcptest.Drop(c) }},
			{Name: "hang", Handler: func(c *mcptest.Call) (string, error) { cancel(); return mcptest.Hang(c) }},
		}
		remote := mcptest.New(t, options)
		e := at(remote.URL)
		e.Header = http.Header{"Idempotency-Key": {"1"}, "X-Idempotency-Key": {"1"}}
		s := newPool(t, Options{}).reach(e)
		for _, name := range []string{"drop", "cut", "hang"} {
			mustCall(t, s, "warm")
			if _, err := s.Do(ctx, toolCall(name, "{}", nil)); !errors.Is(err, ErrOutcomeUnknown) {
				t.Errorf("%s: got %v, want an unknown outcome", name, err)
			}
		}
		if got := strings.Join(remote.Called(), " "); got != "warm drop warm cut warm hang" {
			t.Errorf("the server ran: %s", got)
		}
		if !options.Modern {
			eventually(t, "the cancellation arrives", func() bool { return len(remote.Requests("notifications/cancelled")) == 1 })
			wantText(t, remote.Requests("notifications/cancelled")[0].Params, `"requestId":`+remote.Calls()[5].ID)
		}
	})
}

func TestClosedStreamIsResumed(t *testing.T) {
	ids := make(chan string, 1)
	remote, s := start(t, mcptest.Options{Intercept: func(w http.ResponseWriter, r mcptest.Request) bool {
		switch {
		case r.Method == "tools/call":
			ids <- r.ID
			mcpwire.SetEventHeaders(w.Header())
			io.WriteString(w, "id: e1\nretry: 5\ndata:\n\n")
		case r.Header.Get("Last-Event-ID") == "e1":
			mcpwire.SetEventHeaders(w.Header())
			fmt.Fprintf(w, "id: e2\ndata: {\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{\"done\":true}}\n\n", <-ids)
		default:
			return false
		}
		return true
	}})
	wantText(t, mustCall(t, s, "slow"), "done")
	wantCount(t, "calls", remote.Requests("tools/call"), 1)
}

func TestEndlessAnswersAreBounded(t *testing.T) {
	for _, contentType := range []string{"application/json", "text/event-stream"} {
		trickle := func(w http.ResponseWriter, chunk string) {
			w.Header().Set("Content-Type", contentType)
			for err := error(nil); err == nil; time.Sleep(time.Millisecond) {
				io.WriteString(w, chunk)
				err = http.NewResponseController(w).Flush()
			}
		}
		remote := mcptest.New(t, mcptest.Options{Intercept: func(w http.ResponseWriter, r mcptest.Request) bool {
			switch {
			case r.Name == "flood":
				trickle(w, strings.Repeat("x", 64<<10))
			case r.Method == "tools/list", r.Name == "trickle":
				trickle(w, "\n")
			default:
				return false
			}
			return true
		}})
		pool := newPool(t, Options{MaxMessageBytes: 1 << 20})
		pool.bounds.list = 50 * time.Millisecond
		s := pool.reach(at(remote.URL))
		wantError(t, tryCall(t, s, "flood"), "too large", "1048576")
		_, err := s.Catalog(t.Context())
		wantError(t, err, "listing tools", "no answer within 50ms")

		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if _, err := s.Do(ctx, toolCall("trickle", "{}", nil)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the caller's deadline", err)
		}
		cancel()
	}
}

func TestConnectingIsBounded(t *testing.T) {
	_, s := start(t, mcptest.Options{Methods: map[string]mcptest.Handler{"initialize": mcptest.Hang}})
	s.pool.bounds.connectHTTP = 50 * time.Millisecond
	err := tryCall(t, s, "get")
	wantError(t, err, "connecting", "no answer within 50ms")
	if errors.Is(err, ErrOutcomeUnknown) {
		t.Error("a call that was never sent has an unknown outcome")
	}
}
