package upstream

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

func TestProgressAndLogsReachTheirOwnCaller(t *testing.T) {
	inEveryMode(t, func(t *testing.T, options mcptest.Options) {
		options.Tools = []mcptest.Tool{{Name: "work", Handler: func(c *mcptest.Call) (string, error) {
			c.Progress(1, 2)
			c.Notify("notifications/message", `{"level":"debug","data":"detail"}`)
			c.Notify("notifications/message", `{"level":"error","data":`+c.Arguments+`}`)
			c.Progress(2, 2)
			return "{}", nil
		}}}
		remote, s := start(t, options)
		var callers sync.WaitGroup
		for i := range 8 {
			callers.Go(func() {
				var heard notes
				req := toolCall("work", fmt.Sprintf(`{"caller":%d}`, i), &mcpwire.Peer{Progress: true, LogLevel: "info", Notify: heard.notify})
				req.Params = req.Params.With("_meta", jsontext.Value(`{"progressToken":"theirs","traceparent":"kept"}`))
				_, err := s.Do(t.Context(), req)
				lines := strings.Split(strings.TrimSpace(heard.String()), "\n")
				if err != nil || len(lines) != 3 || !strings.Contains(lines[1], fmt.Sprintf(`{"caller":%d}`, i)) || !strings.Contains(lines[2], `"progress":2`) {
					t.Errorf("caller %d heard %q, %v", i, lines, err)
				}
			})
		}
		callers.Wait()
		if params := remote.Calls()[0].Params; strings.Contains(params, "theirs") || !strings.Contains(params, `"traceparent":"kept"`) {
			t.Errorf("the server got %s", params)
		}
	})
}

// asker has a tool that puts to the client the request that its arguments name.
func asker() mcptest.Options {
	return mcptest.Options{Tools: []mcptest.Tool{{Name: "ask", Handler: func(c *mcptest.Call) (string, error) {
		result, err := c.Ask(object(c.Arguments).Text("method"), "{}")
		return mcptest.Text(fmt.Sprint(result, err)), nil
	}}}}
}

func askFor(method string, peer *mcpwire.Peer) Request {
	return toolCall("ask", fmt.Sprintf(`{"method":%q}`, method), peer)
}

func TestServerRequestsOnACallsOwnStream(t *testing.T) {
	remote, s := start(t, asker())
	var callers sync.WaitGroup
	for _, method := range []string{"elicitation/create", "sampling/createMessage", "roots/list"} {
		callers.Go(func() {
			answer, err := s.Do(t.Context(), askFor(method, answering("", fmt.Sprintf(`{"for":%q}`, method))))
			result := answer.Raw
			if err != nil || !strings.Contains(string(result), method+`\"}`) {
				t.Errorf("%s: got %s, %v", method, result, err)
			}
		})
	}
	callers.Wait()
	wantText(t, mustDo(t, s, askFor("ping", nil)), "{}<nil>")
	wantText(t, mustDo(t, s, askFor("elicitation/create", nil)), "does not support elicitation")
	wantText(t, mustDo(t, s, askFor("tasks/get", answering("", "{}"))), "does not relay tasks/get")
	if params := remote.Requests("initialize")[0].Params; strings.Contains(params, "roots") {
		t.Errorf("a shared session declared roots: %s", params)
	}
}

func TestQuestionEndsWithItsCall(t *testing.T) {
	_, s := start(t, asker())
	ctx, cancel := context.WithCancel(t.Context())
	peer, returned := answering("", ""), false
	peer.Ask = func(ctx context.Context, _ string, _ jsontext.Value) (jsontext.Value, error) {
		cancel()
		<-ctx.Done()
		returned = true
		return nil, ctx.Err()
	}
	if _, err := s.Do(ctx, askFor("elicitation/create", peer)); err == nil || !returned {
		t.Errorf("Do gave %v, and Ask had returned: %v", err, returned)
	}
}

func TestServerRequestsOnASharedChannel(t *testing.T) {
	const answer, ambiguous = `{"action":"accept"}`, "cannot tell which"
	s := newPool(t, Options{}).reach(childPlaying("plain"))
	elicit := func(client string) string {
		return mustDo(t, s, askFor("elicitation/create", answering(client, answer)))
	}
	wantText(t, elicit(""), answer)
	wantText(t, mustDo(t, s, askFor("roots/list", answering("", answer))), "has no roots")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var holder sync.WaitGroup
	var held notes
	holder.Go(func() {
		s.Do(ctx, toolCall("hold", "{}", &mcpwire.Peer{Client: "ann", Progress: true, Notify: held.notify}))
	})
	held.await(t, "progress")
	for range 2 { // while Ann's call is in flight, and just after she gave it up
		wantText(t, elicit("ann"), answer)
		wantText(t, elicit("bob"), ambiguous)
		wantText(t, elicit(""), ambiguous)
		cancel()
		holder.Wait()
	}
}

func TestSlowClientHoldsUpNobodyElse(t *testing.T) {
	s := newPool(t, Options{}).reach(childPlaying("plain"))
	ctx, cancel := context.WithCancel(t.Context())
	stuck := make(chan struct{})
	var slow sync.WaitGroup
	slow.Go(func() {
		s.Do(ctx, toolCall("hold", "{}", &mcpwire.Peer{Progress: true, Notify: func(string, jsontext.Value) { close(stuck); <-ctx.Done() }}))
	})
	<-stuck
	mustCall(t, s, "pid")
	cancel()
	slow.Wait()
}

func TestModernRequestCarriesItsClient(t *testing.T) {
	const needsInput = `{"resultType":"input_required","requestState":"opaque"}`
	remote, s := start(t, mcptest.Options{Modern: true, Tools: []mcptest.Tool{{Name: "book", Result: needsInput}}})
	req := toolCall("book", `{"region":"Québec"}`, answering("", ""))
	req.Schema = jsontext.Value(`{"properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`)
	wantText(t, mustDo(t, s, req), needsInput)
	got := remote.Calls()[0]
	wantText(t, got.Params, `clientCapabilities":{"elicitation":{},"sampling":{},"roots":{}}`, `"name":"tamis"`)
	wantText(t, got.Header.Get("Mcp-Param-Region"), "=?base64?UXXDqWJlYw==?=")
}

func TestSubscriptionsAreCountedAndRenewed(t *testing.T) {
	ok := func(*mcptest.Call) (string, error) { return "{}", nil }
	remote, s := start(t, mcptest.Options{Quiet: true, Tools: mcptest.Tools("get"),
		Methods: map[string]mcptest.Handler{"resources/subscribe": ok, "resources/unsubscribe": ok}})
	do := func(method string) { mustDo(t, s, Request{Method: method, Params: object(`{"uri":"memo://door"}`)}) }
	do("resources/subscribe")
	do("resources/subscribe")
	before := len(remote.Requests("resources/subscribe"))
	remote.Restart()
	mustCall(t, s, "get")
	wantCount(t, "subscriptions", remote.Requests("resources/subscribe"), before+1)
	for want := range 2 {
		do("resources/unsubscribe")
		wantCount(t, "unsubscriptions", remote.Requests("resources/unsubscribe"), want)
	}
}
