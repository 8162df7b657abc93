package acceptance

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
	"github.com/tamis-mcp/tamis/internal/testing/modeltest"
)

func TestProfilesUnderLoadShareNothing(t *testing.T) {
	const clients, rounds = 8, 4
	others := map[string]string{"north": "south", "south": "north"}
	server := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get_north", "get_south", "pay")})
	model := modeltest.NewFunc(t, func(r *modeltest.Request) modeltest.Turn {
		last := r.Steps[len(r.Steps)-1]
		if last.Kind != "user" {
			return modeltest.Say("Done.")
		}
		lacks(t, r.Body, others[last.Text])
		return modeltest.Call("pay", fmt.Sprintf(`{"for":%q}`, last.Text))
	})
	r := start(t, model, `servers: {crm: {server_url: %q, require_approval: [pay]}}
profiles:
  north: {keys: ['sha256:%x'], servers: {crm: {allowed_tools: [get_north, pay], server_description: For the north.}}}
  south: {keys: ['sha256:%x'], servers: {crm: {allowed_tools: [get_south, pay], server_description: For the south.}}}`,
		server.URL, sha256.Sum256([]byte("north")), sha256.Sum256([]byte("south")))

	var load sync.WaitGroup
	for me, other := range others {
		for range clients {
			load.Go(func() {
				for range rounds {
					keepsItsSession(r, me, other)
					keepsItsResponseAndApproval(r, me, other)
				}
			})
		}
	}
	load.Wait()

	owners := map[string]string{} // of the server's sessions
	for _, call := range server.Calls() {
		session := call.Header.Get("Mcp-Session-Id")
		if owner, known := owners[session]; known && owner != call.Arguments {
			t.Fatalf("one session of the server served %s and %s", owner, call.Arguments)
		}
		owners[session] = call.Arguments
		lacks(t, call.Name, others[strings.Split(call.Arguments, `"`)[3]])
	}
	if got, want := len(server.Calls()), len(others)*clients*rounds*2; got != want {
		t.Errorf("the server ran %d calls, want %d", got, want)
	}
}

func keepsItsSession(r *rig, me, other string) {
	hello := r.Post("/mcp/crm", `{"jsonrpc":"2.0","id":0,"method":"initialize","params":
		{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`, "Authorization", "Bearer "+me)
	send := func(key, method, params string) (int, string) {
		out := r.Post("/mcp/crm", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params),
			"Authorization", "Bearer "+key, "Mcp-Session-Id", hello.Header.Get("Mcp-Session-Id"))
		return out.Status, out.Body
	}
	if status, body := send(other, "tools/list", "{}"); status != http.StatusNotFound {
		r.t.Errorf("%s entered a session of %s: %d %s", other, me, status, body)
	}
	_, listed := send(me, "tools/list", "{}")
	_, own := send(me, "tools/call", fmt.Sprintf(`{"name":"get_%s","arguments":{"for":%[1]q}}`, me))
	_, foreign := send(me, "tools/call", fmt.Sprintf(`{"name":"get_%s","arguments":{"for":%q}}`, other, me))
	contains(r.t, hello.Body+listed+own+foreign, "For the "+me, `"get_`+me+`"`, "get_"+me+" ok", "-32602")
	lacks(r.t, hello.Body+listed, other)
}

func keepsItsResponseAndApproval(r *rig, me, other string) {
	offer := `"tools":[` + entry("crm", "", `"require_approval":"always"`) + `]`
	asked := r.post(offer+`,"input":`+quote(me), "Authorization", "Bearer "+me)
	if len(asked.Output) != 1 {
		r.t.Errorf("no request for approval: %s", asked.Body)
		return
	}
	request := asked.Output[0]
	answer := fmt.Sprintf(`{"type":"mcp_approval_response","approval_request_id":%q,"approve":true}`, request.ID)
	chained := fmt.Sprintf(`%s,"previous_response_id":%q,"input":[%s]`, offer, asked.ID, answer)
	replayed := fmt.Sprintf(`%s,"input":[{"role":"user","content":"Go."},{"type":"mcp_approval_request","id":%q,"server_label":"crm","name":"pay","arguments":%q},%s]`,
		offer, request.ID, request.Arguments, answer)

	stranger := []string{"Authorization", "Bearer " + other}
	for _, method := range []string{"GET", "DELETE"} {
		if out := r.Do(method, "/v1/responses/"+asked.ID, "", stranger...); out.Status != http.StatusNotFound {
			r.t.Errorf("%s by %s of a response of %s: %d", method, other, me, out.Status)
		}
	}
	r.refused(r.post(chained, stranger...), http.StatusNotFound)
	r.refused(r.post(replayed, stranger...), http.StatusBadRequest, "no such approval")
	contains(r.t, r.post(chained, "Authorization", "Bearer "+me).Body, "pay ok")
}
