package oauth_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/gate"
	"github.com/tamis-mcp/tamis/internal/gateway"
	"github.com/tamis-mcp/tamis/internal/policy"
	"github.com/tamis-mcp/tamis/internal/testing/gatewaytest"
)

const callersKey = "callers-own-key"

func (w *world) serve(cfg *config.Config) *gatewaytest.Gateway {
	g := gatewaytest.StartWith(w.t, cfg, gateway.Options{StateDir: w.dir, APIKey: callersKey})
	w.t.Cleanup(func() {
		wantText(w.t, g.Log())
		for _, r := range w.mcp.Requests() {
			if strings.Contains(fmt.Sprint(r), callersKey) {
				w.t.Errorf("the caller's key went upstream in %v", r)
			}
		}
	})
	return g
}

func call(g *gatewaytest.Gateway, label string) string {
	return g.Post("/mcp/"+label, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get","_meta":{
		"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`,
		"Authorization", "Bearer "+callersKey, "Accept", "application/json, text/event-stream",
		"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "get").Body
}

func (w *world) lastBearer() string {
	calls := w.mcp.Calls()
	return strings.TrimPrefix(calls[len(calls)-1].Header.Get("Authorization"), "Bearer ")
}

func TestARunningGatewayFollowsTheSignIn(t *testing.T) {
	for _, keys := range []string{"", "oauth: {}"} {
		t.Run(keys, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			g := w.serve(w.config(keys))
			wantText(t, call(g, "crm"), "run `tamis login crm`")
			a := w.login(keys)
			wantText(t, call(g, "crm"), "get ok")

			w.change(func() { clear(w.access) })
			wantText(t, call(g, "crm"), "get ok")
			want(t, "calls that ran", len(w.mcp.Calls()), 2)

			w.change(func() { w.needs = "write" })
			wantText(t, call(g, "crm"), "run `tamis login crm --scope write`")
			w.login(keys, "write")
			wantText(t, call(g, "crm"), "get ok")

			a.Forget(t.Context())
			for deadline := time.Now().Add(30 * time.Second); !strings.Contains(call(g, "crm"), "tamis login crm"); time.Sleep(100 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("the forgotten token is still in use")
				}
			}
		})
	}
}

func TestAdviceIsSafeToPaste(t *testing.T) {
	w := newWorld(t)
	w.url = w.mcp.Origin + "/accounts/mcp"
	w.resource["resource"], w.needs = w.url, "a;b $(c)"
	cfg := gatewaytest.Config(t, "servers: {accounts: {server_url: %q}}", w.url)
	if err := w.tryLogin(w.accountFor(cfg.Servers[0])); err != nil {
		t.Fatal(err)
	}
	wantText(t, call(w.serve(cfg), "accounts"), "`tamis login accounts --scope '$(c) a;b'`")
}

func TestAServerThatRejectsEveryTokenDoesNotFloodItsIssuer(t *testing.T) {
	w := newWorld(t)
	a := w.login("")
	token := w.token(a, "")
	frozen := time.Now()
	a.SetClock(func() time.Time { return frozen })
	sent := &http.Request{Header: http.Header{"Authorization": {"Bearer " + token}}}
	wantText(t, a.Advise(&http.Response{StatusCode: http.StatusUnauthorized, Request: sent}), "`tamis login crm`")
	want(t, "token", w.token(a, token), token)
	if frozen = frozen.Add(time.Minute); w.token(a, token) == token {
		t.Error("the token is never renewed again")
	}
}

func TestTwoLabelsOnOneURLKeepTheirOwnClients(t *testing.T) {
	w := newWorld(t)
	const yaml = `servers:
  reader: {server_url: %[1]q, oauth: {grant: client_credentials, client_id: reader, client_secret: %[2]s, issuer: %[3]q}}
  writer: {server_url: %[1]q, oauth: {grant: client_credentials, client_id: writer, client_secret: %[2]s, issuer: %[3]q}}`
	g := w.serve(gatewaytest.Config(t, yaml, w.url, "SECRET-1", w.issuer.URL))
	calledAs := func(label string) (client string) {
		wantText(t, call(g, label), "get ok")
		bearer := w.lastBearer()
		w.change(func() { client = w.access[bearer].Get("basic") })
		return client
	}
	want(t, "client", calledAs("writer"), "writer:SECRET-1")
	want(t, "client", calledAs("reader"), "reader:SECRET-1")

	if err := g.Reload(gatewaytest.Config(t, yaml, w.url, "SECRET-2", w.issuer.URL)); err != nil {
		t.Fatal(err)
	}
	w.change(func() { clear(w.access) })
	want(t, "client after a reload", calledAs("reader"), "reader:SECRET-2")
}

func TestARequestMayBringCredentialsUntilSomeoneSignsIn(t *testing.T) {
	w := newWorld(t)
	w.anonymous = true
	g := w.serve(w.config(""))
	own := gate.Wanted{Label: "crm", Authorization: "requests-own"}
	if _, err := g.Gate.Inspect(t.Context(), policy.Operator(), own); err != nil {
		t.Fatal(err)
	}
	want(t, "authorization", w.mcp.Requests("tools/list")[0].Header.Get("Authorization"), "Bearer requests-own")

	w.change(func() { w.anonymous = false })
	w.login("")
	_, err := g.Gate.Inspect(t.Context(), policy.Operator(), own)
	wantError(t, err, "its own access")
}

func TestAConfiguredAuthorizationOutranksAnOldSignIn(t *testing.T) {
	w := newWorld(t)
	w.login("")
	w.change(func() { w.anonymous = true })
	wantText(t, call(w.serve(w.config("authorization: configured")), "crm"), "get ok")
	want(t, "token", w.lastBearer(), "configured")
}
