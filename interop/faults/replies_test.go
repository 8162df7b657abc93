//go:build faults

package faults

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
	"github.com/tamis-mcp/tamis/internal/testing/socket"
)

const (
	asJSON   = "application/json"
	asEvents = "text/event-stream"
)

// misbehaviour answers a request until its client leaves.
type misbehaviour func(http.ResponseWriter)

func flood(contentType, start, repeated string) misbehaviour {
	block := endless(strings.Repeat(repeated, max(1, 16<<10/len(repeated))))
	return func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", contentType)
		for _, err := io.WriteString(w, start); err == nil; {
			_, err = io.WriteString(w, string(block))
		}
	}
}

func trickle(contentType, drop string) misbehaviour {
	return func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", contentType)
		for err := error(nil); err == nil; time.Sleep(20 * time.Millisecond) {
			io.WriteString(w, drop)
			err = http.NewResponseController(w).Flush()
		}
	}
}

// bomb expands without end: gzip streams may be joined.
func bomb() misbehaviour {
	packed := flood(asJSON, "", string(compress(io.LimitReader(endless(strings.Repeat(" ", 1<<15)), 16<<20))))
	return func(w http.ResponseWriter) {
		w.Header().Set("Content-Encoding", "gzip")
		packed(w)
	}
}

func promise(length int64) misbehaviour {
	return func(w http.ResponseWriter) {
		w.Header().Set("Content-Length", fmt.Sprint(length))
		trickle(asJSON, " ")(w)
	}
}

// misbehaving is a server whose every call is answered so.
func misbehaving(t *testing.T, answer misbehaviour) *mcptest.Server {
	return mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get"), Intercept: func(w http.ResponseWriter, r mcptest.Request) bool {
		if r.Method == "tools/call" {
			answer(w)
		}
		return r.Method == "tools/call"
	}})
}

// serveBeside serves a sound server, crm, and bad with these settings.
func serveBeside(t *testing.T, bad string, args ...any) *gateway {
	crm := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	return serve(t, "%sservers: {crm: {server_url: %q}, bad: {%s}}", modelYAML(obedient(t).URL), crm.URL, fmt.Sprintf(bad, args...))
}

func (g *gateway) survives(name string, send func() reply, says ...string) {
	g.t.Helper()
	refuses(g.t, name, send, says...)
	g.stillServes()
	g.staysUnder(capForOne)
	g.kill()
}

func TestServersThatNeverFinishACall(t *testing.T) {
	const notification = `data: {"jsonrpc":"2.0","method":"notifications/%s","params":{"level":"error","data":"x"}}` + "\n\n"
	tooLarge := fmt.Sprint(resultSize)
	for _, c := range []struct {
		name    string
		answer  misbehaviour
		timeout string
		says    string
	}{
		{"a body", flood(asJSON, `{"result":"`, "x"), "1m", tooLarge},
		{"a line", flood(asEvents, "data: ", "x"), "1m", tooLarge},
		{"an event", flood(asEvents, "", "data: "+filler(100)+"\n"), "1m", tooLarge},
		{"a compression bomb", bomb(), "1m", tooLarge},
		{"a terabyte promised", promise(1 << 40), "1m", tooLarge},
		{"log messages", flood(asEvents, "", fmt.Sprintf(notification, "message")), "500ms", "outcome is unknown"},
		{"list changes", flood(asEvents, "", fmt.Sprintf(notification, "tools/list_changed")), "500ms", "outcome is unknown"},
		{"questions", flood(asEvents, "", `data: {"jsonrpc":"2.0","id":7,"method":"ping"}`+"\n\n"), "500ms", "outcome is unknown"},
		{"a trickle of JSON", trickle(asJSON, " "), "500ms", "outcome is unknown"},
		{"a trickle of comments", trickle(asEvents, ":\n\n"), "500ms", "outcome is unknown"},
	} {
		g := serveBeside(t, "server_url: %q, timeout: %s", misbehaving(t, c.answer).URL, c.timeout)
		g.survives(c.name, func() reply { return g.call("bad__get", "{}") }, `server \"bad\"`, c.says)
	}
}

func TestServersThatNeverFinishAList(t *testing.T) {
	paging := func(tools string) *mcptest.Server {
		return mcptest.New(t, mcptest.Options{Methods: map[string]mcptest.Handler{"tools/list": func(c *mcptest.Call) (string, error) {
			return fmt.Sprintf(`{"tools":[%s],"nextCursor":"after %s"}`, tools, strings.Trim(c.ID, `"`)), nil
		}}})
	}
	for _, c := range []struct{ name, settings, says string }{
		{"pages", "server_url: " + paging("").URL, "10000 pages"},
		{"tools", "server_url: " + paging(list(1000, `{"name":"t%d"}`)).URL, "50000 tools"},
		{"definitions", "server_url: " + paging(`{"name":"t","description":"`+filler(4<<20)+`"}`).URL, "64 MiB"},
		{"a page of twenty million tools", "server_url: " + paging(strings.Repeat("{},", 20e6)+"{}").URL, "50000 tools"},
		{"a line on stdio", `command: cat, args: [/dev/zero]`, fmt.Sprint(resultSize)},
	} {
		g := serveBeside(t, "%s", c.settings)
		g.survives(c.name, func() reply {
			return g.respond(`"input":"Go.","tools":[{"type":"mcp","server_label":"bad"}]`).reply
		}, "424", c.says)
	}
}

func TestModelsThatNeverFinish(t *testing.T) {
	delta := func(members string) string { return `data: {"choices":[{"delta":{` + members + "}}]}\n\n" }
	crm := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	run := func(name, url, timeout string, says ...string) {
		g := serve(t, "%sservers: {crm: {server_url: %q}}\nlimits: {model_timeout: %s}", modelYAML(url), crm.URL, timeout)
		g.survives(name, func() reply { return g.respond(`"input":"Go.",%s`, crmTools).reply }, says...)
	}
	for _, c := range []struct {
		name    string
		answer  misbehaviour
		timeout string
		says    string
	}{
		{"a body", flood(asJSON, `{"choices":"`, "x"), "1m", "MiB"},
		{"a line", flood(asEvents, "data: ", "x"), "1m", "MiB"},
		{"text", flood(asEvents, "", delta(`"content":"`+filler(1<<16)+`"`)), "1m", "MiB"},
		{"a compression bomb", bomb(), "1m", "MiB"},
		{"a trickle", trickle(asEvents, delta(`"content":"x"`)), "500ms", "limits.model_timeout"},
	} {
		model := socket.New(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { c.answer(w) }))
		run(c.name, model.Origin, c.timeout, "502", c.says)
	}

	var turn modeltest.Turn
	for range 257 {
		turn = turn.And("get", "{}")
	}
	run("calls in one turn", modeltest.New(t, turn, modeltest.Say("Done.")).URL, "1m", "200 ", "a turn may make 256 calls")
	before := len(crm.Calls())
	run("turns", modeltest.New(t, modeltest.Call("get", "{}")).URL, "1m", "200 {")
	if calls := len(crm.Calls()) - before - 1; calls != 25 { // one more shows that the gateway still serves
		t.Errorf("a model that never stops calling made %d calls", calls)
	}
}

func TestHundredsOfEndlessRepliesAtOnce(t *testing.T) {
	for name, answer := range map[string]misbehaviour{"bodies": flood(asJSON, `{"result":"`, "x"), "events": flood(asEvents, "data: ", "x")} {
		t.Run(name, func(t *testing.T) {
			g := serveBeside(t, "server_url: %q, timeout: 4s", misbehaving(t, answer).URL)
			var beside sync.WaitGroup
			beside.Go(g.stillServes)
			crowd(t, 200, func() reply { return g.call("bad__get", "{}") }, "", `server \"bad\"`)
			beside.Wait()
			g.staysUnder(capForCrowd)
		})
	}
}

func TestHundredsOfEndlessModelRepliesAtOnce(t *testing.T) {
	answer := flood(asJSON, `{"choices":"`, "x")
	model := socket.New(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { answer(w) }))
	crm := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
	g := serve(t, "%sservers: {crm: {server_url: %q}}\nlimits: {model_timeout: 4s}", modelYAML(model.Origin), crm.URL)
	crowd(t, 200, func() reply { return g.respond(`"input":"Go."`).reply }, "", "limit") // of size, or of time
	g.stillServes()
	g.staysUnder(capForCrowd)
}

func TestLargeResultsThatNobodyReads(t *testing.T) {
	const clients, size = 60, 32 << 20
	result := `{"content":[{"type":"text","text":"` + filler(size) + `"}]}`
	var answered atomic.Int64
	// The pace is that of a gigabit network, and bounds what can arrive while a client has its two seconds.
	pace := time.Tick(time.Second * size / (125 << 20))
	g, _ := serveCRM(t, mcptest.Tool{Name: "export", Handler: func(*mcptest.Call) (string, error) {
		<-pace
		answered.Add(1)
		return result, nil
	}})
	call := toolCall("crm__export", "{}")
	for range clients {
		g.connect(t, head+"Content-Length: %d\r\n\r\n%s", "/mcp", len(call), call)
	}
	eventually(t, "every call is answered, and the clients past the budget are dropped", func() bool {
		return answered.Load() == clients && metric(t, g.get("/metrics").body, "tamis_requests_in_flight") <= 1+256<<20/size
	})
	g.stillServes()
	g.staysUnder(clients * size >> 20)
}
