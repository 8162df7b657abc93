package upstream

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/netguard"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

func TestPayloadsPassAsBytes(t *testing.T) {
	const arguments = `{"z":7310582946120937473,"a":1.10}`
	const result = `{"structuredContent":{"z":7310582946120937473,"a":1e400},"content":[{"type":"new","text":"cut \ud83d"}],"x":1}`
	inEveryMode(t, func(t *testing.T, options mcptest.Options) {
		options.Tools = []mcptest.Tool{{Name: "suivi é", Result: result}}
		remote, s := start(t, options)
		if got := mustDo(t, s, toolCall("suivi é", arguments, nil)); got != result {
			t.Errorf("result = %s", got)
		}
		if got := remote.Calls()[0].Arguments; got != arguments {
			t.Errorf("arguments = %s", got)
		}
	})
}

func TestEveryLegacyRevision(t *testing.T) {
	for _, revision := range append(mcpwire.Revisions()[1:], "2019-01-01") {
		remote, s := start(t, mcptest.Options{Tools: mcptest.Tools("get"), Methods: map[string]mcptest.Handler{
			"initialize": func(*mcptest.Call) (string, error) { return `{"protocolVersion":"` + revision + `"}`, nil },
		}})
		if !mcpwire.IsLegacy(revision) {
			err := tryCall(t, s, "get")
			if wantError(t, err, revision, mcpwire.Modern); isAnswer(err) {
				t.Error("a failed handshake passes for an answer to the call")
			}
			continue
		}
		mustCall(t, s, "get")
		if got := remote.Calls()[0].Header.Get(mcpwire.HeaderProtocolVersion); got != revision {
			t.Errorf("sent %q to a server of %s", got, revision)
		}
	}
}

func TestLegacyServerMayMishandleTheProbe(t *testing.T) {
	for name, mishandle := range map[string]func(http.ResponseWriter, mcptest.Request){
		"drops it":   func(http.ResponseWriter, mcptest.Request) { panic(http.ErrAbortHandler) },
		"fails":      func(w http.ResponseWriter, _ mcptest.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"accepts it": func(w http.ResponseWriter, _ mcptest.Request) { w.WriteHeader(http.StatusAccepted) },
		"says nothing": func(w http.ResponseWriter, r mcptest.Request) {
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{}}`, r.ID)
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, s := start(t, mcptest.Options{Tools: mcptest.Tools("get"), Intercept: func(w http.ResponseWriter, r mcptest.Request) bool {
				if r.Method == "server/discover" {
					mishandle(w, r)
				}
				return r.Method == "server/discover"
			}})
			wantNames(t, s, "get")
		})
	}
}

func TestStreamLeftOpenAfterItsAnswer(t *testing.T) {
	_, s := start(t, mcptest.Options{Intercept: onCall(func(w http.ResponseWriter, r mcptest.Request) {
		mcpwire.SetEventHeaders(w.Header())
		for _, part := range []string{": still here\r", "\n\r\nevent: message\r\ndata:{\"jsonrpc\":\"2.0\",\"id\":" + r.ID + ",\"result\":{\"n\":1}}\r", "\n\r\n"} {
			io.WriteString(w, part)
			w.(http.Flusher).Flush()
		}
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		io.Copy(io.Discard, conn)
	})})
	wantText(t, mustCall(t, s, "get"), `{"n":1}`)
}

func TestRedirectIsFollowedOnceAndWithinTheOrigin(t *testing.T) {
	other := mcptest.New(t, mcptest.Options{})
	inEveryMode(t, func(t *testing.T, options mcptest.Options) {
		options.Tools = mcptest.Tools("get")
		options.Intercept = func(w http.ResponseWriter, r mcptest.Request) bool {
			location := map[string]string{"/mcp": "/mcp/", "/away": other.URL}[r.URI]
			if location != "" {
				w.Header().Set("Location", location)
				w.WriteHeader(http.StatusTemporaryRedirect)
			}
			return location != ""
		}
		remote, s := start(t, options)
		mustCall(t, s, "get")
		wantCount(t, "requests for the call", remote.Requests("tools/call"), 1)

		wantError(t, tryCall(t, s.pool.reach(at(remote.Origin+"/away")), "get"), "another origin")
		wantCount(t, "requests to the other origin", other.Requests(), 0)
	})
}

func TestSSEEndpointMustStayOnTheOrigin(t *testing.T) {
	other := mcptest.New(t, mcptest.Options{})
	remote := mcptest.New(t, mcptest.Options{Intercept: func(w http.ResponseWriter, r mcptest.Request) bool {
		if r.HTTPMethod == http.MethodPost {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return true
		}
		mcpwire.SetEventHeaders(w.Header())
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
		return true
	}})
	for _, transport := range []string{"sse", ""} {
		e := at(remote.URL)
		e.Transport = transport
		wantError(t, tryCall(t, newPool(t, Options{}).reach(e), "get"), "another origin")
	}
	wantCount(t, "requests to the other origin", other.Requests(), 0)
}

func TestTLS(t *testing.T) {
	remote := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get"), Quiet: true})
	relay := httputil.NewSingleHostReverseProxy(at(remote.Origin).URL)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 1 {
			t.Errorf("the request used %s, where net/http may repeat it", r.Proto)
		}
		relay.ServeHTTP(w, r)
	}))
	front.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	front.EnableHTTP2, front.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	front.StartTLS()
	t.Cleanup(front.Close)

	err := tryCall(t, newPool(t, Options{}).reach(at(front.URL)), "get")
	if wantError(t, err, "certificate"); errors.Is(err, ErrOutcomeUnknown) {
		t.Error("a call that was never sent has an unknown outcome")
	}
	trusting := newPool(t, Options{})
	roots := x509.NewCertPool()
	roots.AddCert(front.Certificate())
	trusting.open = netguard.NewCallClient(false, &tls.Config{RootCAs: roots})
	mustCall(t, trusting.reach(at(front.URL)), "get")
}

func TestWrongPathSaysSo(t *testing.T) {
	_, s := start(t, mcptest.Options{Intercept: func(w http.ResponseWriter, _ mcptest.Request) bool {
		http.NotFound(w, nil)
		return true
	}})
	wantError(t, tryCall(t, s, "get"), "HTTP 404", "check that the URL")
}

func TestExactlyOneAuthorization(t *testing.T) {
	token := func(context.Context, string) (string, error) { return "oauth", nil }
	for want, adjust := range map[string]func(*Endpoint){
		"Basic ZGVtbzpkZW1v": func(*Endpoint) {},
		"Bearer tok-41": func(e *Endpoint) {
			e.Header = http.Header{"authorization": {"Bearer tok-41"}, "Authorization": {"a", "b"}}
		},
		"Bearer oauth": func(e *Endpoint) { e.Header, e.Token = http.Header{"Authorization": {"a"}}, token },
	} {
		remote := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get")})
		e := at(strings.Replace(remote.URL, "//", "//demo:demo@", 1))
		adjust(&e)
		pool := newPool(t, Options{})
		names(t, pool.reach(e))
		mustCall(t, pool.reach(e), "get")
		pool.Close()
		for _, r := range remote.Requests() {
			if got := r.Header["Authorization"]; !slices.Equal(got, []string{want}) {
				t.Errorf("%s %s carried %q, want %q", r.HTTPMethod, r.Method, got, want)
			}
		}
	}
}

func TestRejectedTokenIsRenewedOnce(t *testing.T) {
	var valid, current atomic.Int32
	remote := mcptest.New(t, mcptest.Options{Tools: mcptest.Tools("get"), Quiet: true, Intercept: func(w http.ResponseWriter, r mcptest.Request) bool {
		rejected := r.Header.Get("Authorization") != fmt.Sprint("Bearer CANARY-", valid.Load())
		if rejected {
			http.Error(w, "rejected "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		}
		return rejected
	}})
	e := at(remote.URL)
	e.Token = func(_ context.Context, rejected string) (string, error) {
		if rejected != "" {
			current.Add(1)
		}
		return fmt.Sprint("CANARY-", current.Load()), nil
	}
	s := newPool(t, Options{}).reach(e)
	mustCall(t, s, "get")
	valid.Store(1)
	mustCall(t, s, "get")
	valid.Store(9)
	wantError(t, tryCall(t, s, "get"), "HTTP 401", "rejected Bearer [redacted]")
	wantCount(t, "calls", remote.Calls(), 2)
}

func TestUnusableHeadersAreRefused(t *testing.T) {
	remote := mcptest.New(t, mcptest.Options{})
	for name, value := range map[string]string{"Mcp-Session-Id": "x", "mcp-param-region": "x", "X-Key": "a\r\nb", "X Key": "x"} {
		e := at(remote.URL)
		e.Header = http.Header{name: {value}}
		wantError(t, tryCall(t, newPool(t, Options{}).reach(e), "get"), "header")
	}
	wantCount(t, "requests", remote.Requests(), 0)
}

func TestErrorsAndLogsHoldNoSecret(t *testing.T) {
	echo := func(r mcptest.Request) string {
		return fmt.Sprint("you sent ", r.URI, r.Header["Authorization"], r.Header["X-Api-Key"])
	}
	rpc := func(r mcptest.Request) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":1,"message":%[2]q,"data":%[2]q}}`, r.ID, echo(r))
	}
	for name, fail := range map[string]func(http.ResponseWriter, mcptest.Request){
		"dropped":  func(http.ResponseWriter, mcptest.Request) { panic(http.ErrAbortHandler) },
		"refused":  func(w http.ResponseWriter, r mcptest.Request) { http.Error(w, echo(r), http.StatusForbidden) },
		"answered": func(w http.ResponseWriter, r mcptest.Request) { io.WriteString(w, rpc(r)) },
		"not HTTP": func(w http.ResponseWriter, r mcptest.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			io.WriteString(conn, r.URI+"\r\n\r\n")
			conn.Close()
		},
	} {
		for _, failing := range []string{"initialize", "tools/list", "tools/call"} {
			t.Run(name+" "+failing, func(t *testing.T) {
				t.Parallel()
				remote := mcptest.New(t, mcptest.Options{Intercept: func(w http.ResponseWriter, r mcptest.Request) bool {
					if r.Method == failing {
						fail(w, r)
					}
					return r.Method == failing
				}})
				e := at(remote.Origin + "/CANARY-P/mcp?key=CANARY%2dA")
				e.Header = http.Header{"Authorization": {"Bearer CANARY-B"}, "X-Api-Key": {"CANARY-C"}}
				var log logBuffer
				s := newPool(t, Options{Logger: log.logger()}).reach(e)
				_, err := s.Catalog(t.Context())
				if err == nil {
					err = tryCall(t, s, "get")
				}
				answer, _ := errors.AsType[*mcpwire.Error](err)
				said := fmt.Sprint(err, log.String())
				if answer != nil {
					said += answer.Message + string(answer.Data)
				}
				if err == nil || strings.Contains(said, "CANARY") {
					t.Errorf("got %s", said)
				}
				wantText(t, echo(remote.Requests(failing)[0]), "CANARY-P", "CANARY%2dA", "CANARY-B", "CANARY-C")
			})
		}
	}
}
