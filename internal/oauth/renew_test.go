package oauth_test

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/config"
	"github.com/tamis-mcp/tamis/internal/oauth"
)

const machine = "oauth: {grant: client_credentials, client_id: mine, client_secret: SECRET-mine, issuer: ISSUER}"

func TestATokenIsRenewedAheadOfItsExpiry(t *testing.T) {
	w := newWorld(t)
	a := w.login("")
	first := w.token(a, "")
	w.pass(54 * time.Minute)
	want(t, "with 6 minutes left", w.token(a, ""), first)
	w.pass(2 * time.Minute)
	if w.token(a, "") == first {
		t.Error("with 4 minutes left, the token was not renewed")
	}
}

func TestManyCallersInManyProcessesSpendEachRefreshTokenOnce(t *testing.T) {
	w := newWorld(t)
	processes := []*oauth.Account{w.login(""), w.account(""), w.account("")}
	token := w.token(processes[0], "")
	for round := range 4 {
		rejected := token
		if round%2 == 1 {
			rejected = ""
			w.pass(2 * time.Hour)
		} else {
			w.pass(time.Second)
		}
		got := make([]string, 30)
		var callers sync.WaitGroup
		for i := range got {
			callers.Go(func() { got[i] = w.token(processes[i%len(processes)], rejected) })
		}
		callers.Wait()
		for _, renewed := range got {
			if renewed == token || renewed != got[0] {
				t.Fatalf("round %d: %s became %v", round, token, got)
			}
		}
		token = got[0]
		want(t, "token requests", len(w.seen("/token")), round+2)
	}
}

func TestACallerThatLeavesDoesNotLoseTheRotatedToken(t *testing.T) {
	w := newWorld(t)
	a := w.login("")
	first := w.token(a, "")
	ctx, leave := context.WithCancel(t.Context())
	w.change(func() { w.onToken = func(http.ResponseWriter, *http.Request) bool { leave(); return false } })
	a.Token(ctx, first)
	if w.token(w.account(""), "") == first {
		t.Error("the renewed token was not stored")
	}
}

func TestAnIssuersOutageCostsNeitherTheTokenNorTheSignIn(t *testing.T) {
	w := newWorld(t)
	a := w.login("")
	first := w.token(a, "")
	w.change(func() {
		w.onToken = func(rw http.ResponseWriter, r *http.Request) bool {
			http.Error(rw, r.Form.Encode(), http.StatusBadGateway)
			return true
		}
	})
	w.pass(58 * time.Minute)
	want(t, "while it lasts", w.token(a, ""), first)
	w.pass(time.Hour)
	for range 5 {
		w.wantNoToken(a, "HTTP 502")
	}
	want(t, "token requests", len(w.seen("/token")), 3)

	w.change(func() { w.onToken = nil })
	w.pass(time.Minute)
	if w.token(a, "") == first {
		t.Error("the token was not renewed once the issuer was back")
	}
}

func TestARevokedSignInIsTriedOnce(t *testing.T) {
	w := newWorld(t)
	a := w.login("")
	w.change(func() { clear(w.refresh) })
	w.pass(2 * time.Hour)
	w.wantNoToken(a, "invalid_grant", "`tamis login crm`")
	w.pass(time.Hour)
	w.wantNoToken(w.account(""), "has ended", "`tamis login crm`")
	want(t, "token requests", len(w.seen("/token")), 2)
}

func TestNoSecretFollowsAServerToAnotherIssuer(t *testing.T) {
	w, other := newWorld(t), newWorld(t)
	const registered = "oauth: {client_id: mine}"
	person, known, service := w.login(""), w.login(registered), w.account(machine)
	w.token(service, "")
	w.change(func() { w.resource["authorization_servers"] = []string{other.issuer.URL} })
	w.pass(2 * time.Hour)

	w.wantNoToken(person, "has moved", "`tamis login crm`")
	w.wantNoToken(service, other.issuer.URL, "not oauth.issuer")
	w.wantNoToken(known, "another authorisation server", "--forget")
	wantError(t, w.tryLogin(known), "another authorisation server", "--forget")
	want(t, "requests to the new issuer", len(other.seen("/token"))+len(other.seen("/authorize")), 0)
}

func TestASecretGoesOnlyToTheConfiguredIssuer(t *testing.T) {
	w, other := newWorld(t), newWorld(t)
	w.resource["authorization_servers"] = []string{other.issuer.URL}
	imported := w.config(machine).Servers[0]
	imported.OAuth.Issuer = config.Value{} // as a client's file may leave it
	w.wantNoToken(w.accountFor(imported), "set oauth.issuer", other.issuer.URL)
	imported.OAuth.ClientCredentials = false
	wantError(t, w.tryLogin(w.accountFor(imported)), "set oauth.issuer")
	w.wantNoToken(w.account(machine), "not oauth.issuer")

	w.change(func() { w.resource["authorization_servers"] = []string{w.url} })
	w.wantNoToken(w.account(machine), "cannot be shown")

	w.change(func() { w.resource["authorization_servers"] = []string{other.issuer.URL, w.issuer.URL + "/"} })
	w.token(w.account(machine), "")
	want(t, "requests to the other issuer", len(other.requests), 0)
}

func TestClientCredentials(t *testing.T) {
	w := newWorld(t)
	w.onToken = func(rw http.ResponseWriter, r *http.Request) bool {
		refused := r.Form.Get("client_secret") != "SECRET-mine" // this client was registered for client_secret_post
		if refused {
			send(rw, http.StatusUnauthorized, object{"error": "invalid_client", "error_description": r.Form.Encode()})
		}
		return refused
	}
	w.dir = ""
	a := w.account(machine)
	first := w.token(a, "")
	want(t, "scope", w.last("/token").Get("scope"), "read")
	w.pass(time.Minute)
	want(t, "cached", w.token(a, ""), first)
	if w.pass(time.Hour); w.token(a, "") == first {
		t.Error("an expired token was given")
	}
	w.wantNoToken(w.account("oauth: {grant: client_credentials, client_id: mine, client_secret: SECRET-wrong, issuer: ISSUER}"), "invalid_client", "check client_id")
}

func TestAnAnswerThatIsNoBearerTokenIsRefused(t *testing.T) {
	for says, answer := range map[string]object{
		"holds no token":     {"refresh_token": "SECRET"},
		"not a bearer token": {"access_token": "SECRET", "token_type": "DPoP"},
		"the only kind":      {"access_token": "SECRET\r\nX-Role: admin"},
	} {
		w := newWorld(t)
		w.onToken = func(rw http.ResponseWriter, _ *http.Request) bool { send(rw, http.StatusOK, answer); return true }
		w.wantNoToken(w.account(machine), says)
	}
}

func BenchmarkToken(b *testing.B) {
	a := newWorld(b).login("")
	b.ReportAllocs()
	for b.Loop() {
		a.Token(b.Context(), "")
	}
}
