package acceptance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

// eachEra runs a test against a legacy server that streams, and a modern one that does not.
func eachEra(t *testing.T, options mcptest.Options, test func(*testing.T, *mcptest.Server)) {
	for name, modern := range map[string]bool{"legacy": false, "modern": true} {
		t.Run(name, func(t *testing.T) {
			options.Modern, options.SSE = modern, !modern
			test(t, mcptest.New(t, options))
		})
	}
}

func TestEveryPageIsReadBeforeFiltering(t *testing.T) {
	pages := func(c *mcptest.Call) (string, error) {
		switch {
		case strings.Contains(c.Params, `"p/2=="`):
			return `{"tools":[],"nextCursor":"p/3=="}`, nil
		case strings.Contains(c.Params, `"p/3=="`):
			return `{"tools":[{"name":"gamma","inputSchema":{"type":"object"}}]}`, nil
		}
		return `{"tools":[{"name":"alpha","inputSchema":{"type":"object"}}],"nextCursor":"p/2=="}`, nil
	}
	eachEra(t, mcptest.Options{Tools: mcptest.Tools("gamma"), Methods: map[string]mcptest.Handler{"tools/list": pages}}, func(t *testing.T, server *mcptest.Server) {
		r := start(t, calling(t, modeltest.Call("gamma", `{}`)), "%s", allowing(server))
		r.ask(entry("s", server.URL, `"allowed_tools":["gamma"]`))
		equal(t, r.model.Last().ToolNames(), "s__gamma")
		equal(t, server.Called(), "gamma")
	})
}

func TestAChangedListIsFilteredAgain(t *testing.T) {
	eachEra(t, mcptest.Options{Tools: mcptest.Tools("draft")}, func(t *testing.T, server *mcptest.Server) {
		r := start(t, modeltest.New(t), "servers: {s: {server_url: %q, denied_tools: ['drop*']}}\nlimits: {catalog_ttl: 1h}", server.URL)
		r.ask(entry("s", ""))
		eventually(t, "the new tool is offered", func() bool {
			server.SetTools(mcptest.Tools("publish", "drop_all")...)
			r.ask(entry("s", ""))
			return slices.Equal(r.model.Last().ToolNames(), []string{"s__publish"})
		})
	})
}

func TestAServerIsUsableOnTheFirstCallAfterItIsBack(t *testing.T) {
	eachEra(t, mcptest.Options{Tools: mcptest.Tools("get")}, func(t *testing.T, server *mcptest.Server) {
		server.Stop()
		r := start(t, calling(t, modeltest.Call("get", `{}`)), "servers: {s: {server_url: %q}}", server.URL)
		r.refused(r.post(tools(entry("s", ""))), http.StatusFailedDependency, `server "s"`)
		server.Start()
		for range 3 {
			equal(t, []string{r.ask(entry("s", "")).calls()[0].Status}, "completed")
			server.Restart()
		}
		equal(t, server.Called(), "get", "get", "get")
	})
}

func TestACallThatMayHaveRunIsNeverSentAgain(t *testing.T) {
	for name, handler := range map[string]mcptest.Handler{"dropped": mcptest.Drop, "503": mcptest.Status(503), "timeout": mcptest.Hang} {
		t.Run(name, func(t *testing.T) {
			server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "send_reminder", Handler: handler}}})
			// The turn after the call is retried; the call is not.
			model := modeltest.New(t, modeltest.Call("send_reminder", `{}`), modeltest.Fail(503, "busy"), modeltest.Say("Done."))
			r := start(t, model, "servers: {s: {server_url: %q, timeout: 1s}}", server.URL)
			call := r.ask(entry("s", "")).calls()[0]
			equal(t, server.Called(), "send_reminder")
			contains(t, call.Error, "outcome is unknown")
			contains(t, model.Last().Texts("result")[0], "outcome is unknown")
		})
	}
}

func TestDigitsOrderAndUnknownMembersSurvive(t *testing.T) {
	const arguments = `{"parcel":7310582946120937473,"a":1.10}`
	const result = `{"z":{"y":1,"b":2},"content":[{"type":"text","text":"{\"parcel\":7310582946120937473}","x-new":1}],"structuredContent":{"parcel":7310582946120937473}}`
	for _, provider := range modeltest.Providers() {
		server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "track", Result: result}}})
		r := startOn(t, provider, calling(t, modeltest.Call("track", arguments)), "%s", allowing(server))
		call := r.ask(entry("s", server.URL)).calls()[0]
		equal(t, []string{server.Calls()[0].Arguments, call.Arguments, call.Output}, arguments, arguments, result)
		equal(t, append(r.model.Last().Texts("call"), r.model.Last().Texts("result")...), arguments, `{"parcel":7310582946120937473}`)
	}
}

func TestArgumentsAreCheckedBeforeTheCall(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{
		{Name: "get", Schema: `{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"]}`},
		{Name: "odd", Schema: `{"type":"object","properties":{"id":{"type":"whole number"}}}`},
	}})
	turn := modeltest.Call("get", `{"id":"7"}`).And("get", `{"id":1,"id":2}`).And("get", `{"id":`).And("odd", `{"id":7}`)
	r := start(t, calling(t, turn), "%s", allowing(server))
	r.ask(entry("s", server.URL))
	equal(t, server.Called(), "odd")
	contains(t, strings.Join(r.model.Last().Texts("result"), "\n"), "id: got string, want integer", "duplicate", "not valid JSON", "odd ok")
	contains(t, r.Log(), "cannot be compiled", "tool=odd")
}

func TestNoArgumentsAreAnEmptyObject(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("list_sites")})
	r := start(t, calling(t, modeltest.Call("list_sites", "").And("list_sites", "null")), "%s", allowing(server))
	r.ask(entry("s", server.URL))
	equal(t, []string{server.Calls()[0].Arguments, server.Calls()[1].Arguments}, "{}", "{}")
	equal(t, r.model.Last().Texts("call"), "{}", "{}")
}

func TestBinaryContentNeverReachesTheModelAsText(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "log", Result: `{"content":[{"type":"text","text":"Door log"},
		{"type":"image","mimeType":"image/png","data":"iVBORw0KGgo="},{"type":"audio","mimeType":"audio/wav","data":"UklGRgAAAABXQVZF"},
		{"type":"resource","resource":{"uri":"memo://door/3","mimeType":"text/plain","text":"Opened at 06:10"}},
		{"type":"resource_link","uri":"memo://door/all","name":"Full log"}]}`}}})
	for provider, media := range map[string][]string{"openai": {"data:image/png;base64,iVBORw0KGgo="}, "llama.cpp": nil} {
		r := startOn(t, provider, calling(t, modeltest.Call("log", `{}`)), "%s", allowing(server))
		r.ask(entry("s", server.URL))
		result := r.model.Last().Result("call_1_1")
		equal(t, result.Media, media...)
		lacks(t, result.Text, "iVBOR", "UklGR")
		rest := result.Text
		for _, part := range []string{"Door log", "audio/wav", "Opened at 06:10", "Full log", "memo://door/all"} {
			contains(t, rest, part)
			_, rest, _ = strings.Cut(rest, part)
		}
	}
}

func TestAToolsErrorIsAFailedCall(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "book", Result: `{"isError" : true,"content":[{"type":"text","text":"Room 4 is already booked"}]}`}}})
	r := start(t, calling(t, modeltest.Call("book", `{}`)), "%s", allowing(server))
	out := r.ask(entry("s", server.URL))
	equal(t, []string{out.calls()[0].Status, out.calls()[0].Error}, "failed", "[book] Room 4 is already booked")
	equal(t, r.model.Last().Texts("result"), "Error: Room 4 is already booked")
	contains(t, string(out.Usage), `"mcp_calls":0`)
	contains(t, r.Log(), "call failed", "tool_error")
}

func TestAHugeResultIsCutForTheModelAndWholeForTheCaller(t *testing.T) {
	log := strings.Repeat("blåbær 東京 ok\n", 40_000)
	server := mcptest.New(t, mcptest.Options{Tools: []mcptest.Tool{{Name: "read_log", Result: mcptest.Text(log)}}})
	r := start(t, modeltest.New(t, modeltest.Call("read_log", `{}`), modeltest.Say("Done.")), "%s", allowing(server))
	e := entry("s", server.URL)

	first := r.ask(e)
	equal(t, []string{first.calls()[0].Output}, mcptest.Text(log))
	r.post(`"previous_response_id":` + quote(first.ID) + "," + tools(e))
	r.post(`"tools":[` + e + `],"input":[{"role":"user","content":"Go."},{"type":"mcp_call","id":"mcp_1","server_label":"s","name":"read_log","arguments":"{}","output":` +
		quote(first.calls()[0].Output) + `},{"role":"user","content":"More."}]`)

	turns := r.model.Requests()
	if len(turns) != 4 {
		t.Fatalf("%d turns", len(turns))
	}
	for _, turn := range turns[1:] {
		shown, note, _ := strings.Cut(turn.Texts("result")[0], "\n[Result truncated: ")
		if len(turn.Body) > 256<<10 || !strings.HasPrefix(log, shown) || !strings.HasPrefix(note, fmt.Sprint(len(log)-len(shown), " more bytes")) {
			t.Errorf("turn %d: %d bytes, of which %d of the log, then %q", turn.Number, len(turn.Body), len(shown), note)
		}
	}
}
