package acceptance

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

// asking is the tools of a request whose every call waits for approval.
func asking(members ...string) string {
	return `"tools":[` + entry("s", "", append(members, `"require_approval":"always"`)...) + `]`
}

func approving(id string) string {
	return fmt.Sprintf(`{"type":"mcp_approval_response","approval_request_id":%q,"approve":true}`, id)
}

func TestAnApprovalRequestCanBeNamedByReference(t *testing.T) {
	for name, before := range map[string]func(first reply) string{
		"alone":               func(reply) string { return `"input":[{"role":"user","content":"Go."},` },
		"beside its response": func(first reply) string { return `"previous_response_id":` + quote(first.ID) + `,"input":[` },
	} {
		t.Run(name, func(t *testing.T) {
			server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("send")})
			r := start(t, calling(t, modeltest.Call("send", `{}`)), "servers: {s: {server_url: %q}}", server.URL)
			first := r.post(`"input":"Go.",` + asking())
			id := first.Output[0].ID
			if len(id) > 64 {
				t.Errorf("%s is longer than an item's id may be", id)
			}

			out := r.post(before(first) + `{"type":"item_reference","id":` + quote(id) + "}," + approving(id) + "]," + asking())

			if out.State != "completed" {
				t.Fatal(out.Body)
			}
			equal(t, server.Called(), "send")
			equal(t, r.model.Last().Texts("result"), "send ok")
		})
	}
}

func TestAModelIsNeverToldThatACallWhichRanWasNotMade(t *testing.T) {
	for store, want := range map[string]string{"true": "send ok", "false": "may have run"} {
		server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("send")})
		r := start(t, modeltest.New(t, modeltest.Call("send", `{}`), modeltest.Fail(http.StatusBadRequest, "no"), modeltest.Say("Done.")),
			"servers: {s: {server_url: %q}}", server.URL)
		first := r.post(`"input":"Go.",` + asking())
		next := `"previous_response_id":` + quote(first.ID) + "," + asking()

		// The call runs, and the response that holds its outcome fails.
		r.refused(r.post(next+`,"store":`+store+`,"input":[`+approving(first.Output[0].ID)+"]"), http.StatusBadRequest)
		r.post(next + `,"input":"Did that work?"`)

		equal(t, server.Called(), "send")
		told := strings.Join(r.model.Last().Texts("result"), "|")
		contains(t, told, want)
		lacks(t, told, "not made")
	}
}

func TestACallWrappedTwiceIsNotPutToAPersonUnderAnotherName(t *testing.T) {
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("send")})
	r := start(t, calling(t, modeltest.Call("call_tool", `{"name":"call_tool","arguments":{"name":"s__send"}}`)),
		"servers: {s: {server_url: %q}}", server.URL)

	lacks(t, r.post(`"input":"Go.",`+asking(`"defer_loading":true`)).Body, "mcp_approval_request")
	equal(t, server.Called())
}
