package netguard

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// scripted serves each request by handing its raw connection to reply, which
// says whether to keep it open.
func scripted(t *testing.T, reply func(net.Conn, *http.Request) bool) (address string, dials *atomic.Int32) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	dials = new(atomic.Int32)
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			dials.Add(1)
			go func() {
				defer conn.Close()
				for in := bufio.NewReader(conn); ; {
					req, err := http.ReadRequest(in)
					if err != nil {
						return
					}
					if io.Copy(io.Discard, req.Body); !reply(conn, req) {
						return
					}
				}
			}()
		}
	}()
	return "http://" + l.Addr().String(), dials
}

func callClient(t *testing.T, trust *tls.Config) *CallClient {
	client := NewCallClient(false, trust)
	t.Cleanup(client.Close)
	return client
}

func postTo(ctx context.Context, client *CallClient, address string) (*Response, error) {
	return client.Do(ctx, request(address))
}

func request(address string) Request {
	u, _ := url.Parse(address)
	return Request{Method: http.MethodPost, URL: u, Header: http.Header{}, Body: []byte("{}")}
}

// eitherWay runs test with requests that go directly, and with those that net/http takes.
func eitherWay(t *testing.T, test func(t *testing.T, post func(address string) Request)) {
	for name, follow := range map[string]bool{"direct": false, "general": true} {
		t.Run(name, func(t *testing.T) {
			test(t, func(address string) Request {
				r := request(address)
				r.Follow = follow
				return r
			})
		})
	}
}

func bodyOf(resp *Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer resp.Close()
	body, err := io.ReadAll(resp)
	return string(body), err
}

func TestFramingsOfAResponse(t *testing.T) {
	const ok, chunked = "HTTP/1.1 200 OK\r\n", "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n"
	for name, c := range map[string]struct {
		wire, body     string
		hangsUp, fails bool
		dials          int32 // for two requests
	}{
		"a length":               {wire: ok + "Content-Length: 2\r\n\r\nhi", body: "hi", dials: 1},
		"chunks":                 {wire: chunked + "0\r\n\r\n", body: "hi", dials: 1},
		"no content":             {wire: "HTTP/1.1 204 No Content\r\n\r\n", dials: 1},
		"interim responses":      {wire: "HTTP/1.1 102 Processing\r\n\r\n" + ok + "Content-Length: 2\r\n\r\nhi", body: "hi", dials: 1},
		"a long header":          {wire: ok + "X: " + strings.Repeat("x", 20<<10) + "\r\nContent-Length: 0\r\n\r\n", dials: 1},
		"up to the hang-up":      {wire: "HTTP/1.0 200 OK\r\n\r\nhi", body: "hi", hangsUp: true, dials: 2},
		"a close announced":      {wire: ok + "Connection: close\r\nContent-Length: 0\r\n\r\n", dials: 2},
		"a second, unasked for":  {wire: ok + "Content-Length: 2\r\n\r\nhi" + ok + "Content-Length: 2\r\n\r\nno", body: "hi", dials: 2},
		"cut within its length":  {wire: ok + "Content-Length: 3\r\n\r\nhi", body: "hi", hangsUp: true, fails: true, dials: 2},
		"cut between two chunks": {wire: chunked, body: "hi", hangsUp: true, fails: true, dials: 2},
		"none, and never resent": {hangsUp: true, fails: true, dials: 2},
	} {
		t.Run(name, func(t *testing.T) {
			address, dials := scripted(t, func(conn net.Conn, _ *http.Request) bool {
				io.WriteString(conn, c.wire)
				return !c.hangsUp
			})
			client := callClient(t, nil)
			for range 2 {
				if body, err := bodyOf(postTo(t.Context(), client, address)); body != c.body || (err != nil) != c.fails {
					t.Errorf("got %q, %v", body, err)
				}
			}
			if dials.Load() != c.dials && canPeek {
				t.Errorf("%d connections, want %d", dials.Load(), c.dials)
			}
		})
	}
}

func TestARequestIsSentAsWritten(t *testing.T) {
	const target, cookie = "//a/../b%2Fc?next=http://x/&k", `a="1 2";b`
	address, _ := scripted(t, func(conn net.Conn, r *http.Request) bool {
		fmt.Fprintf(conn, "HTTP/1.0 200 OK\r\n\r\n%s %s %q %s", r.Host, r.RequestURI, r.Header["X-Key"], r.Header.Get("Cookie"))
		return false
	})
	for want, header := range map[string]http.Header{`["1" "2"] `: {"X-Key": {"1", "2"}}, `[] ` + cookie: {"Cookie": {cookie}}} {
		req := request(address + target)
		req.Header, header["Host"] = header, []string{"Other.example"}
		if got, err := bodyOf(callClient(t, nil).Do(t.Context(), req)); got != "Other.example "+target+" "+want {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestCancellingHangsUpAtEveryStage(t *testing.T) { eitherWay(t, testCancelling) }

func testCancelling(t *testing.T, post func(string) Request) {
	for _, sent := range []string{"", "HTTP/1.1 200 OK\r\nCont", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhi"} {
		ctx, cancel := context.WithCancel(t.Context())
		hungUp := make(chan struct{})
		address, _ := scripted(t, func(conn net.Conn, _ *http.Request) bool {
			io.WriteString(conn, sent)
			cancel()
			io.Copy(io.Discard, conn)
			close(hungUp)
			return false
		})
		if _, err := bodyOf(callClient(t, nil).Do(ctx, post(address))); !errors.Is(err, context.Canceled) {
			t.Errorf("after %q: got %v", sent, err)
		}
		<-hungUp
	}
}

func TestAResponseLeftUnreadIsNotTheNextOnes(t *testing.T) {
	address, dials := scripted(t, func(conn net.Conn, _ *http.Request) bool {
		io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n")
		return true
	})
	client := callClient(t, nil)
	for range 2 {
		resp, err := postTo(t.Context(), client, address)
		if err != nil {
			t.Fatal(err)
		}
		resp.Close()
	}
	if dials.Load() != 2 {
		t.Error("the connection was used again")
	}
}

func TestAConnectionThatItsServerClosedIsPassedOver(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "hi") }))
	defer server.Close()
	client := callClient(t, server.Client().Transport.(*http.Transport).TLSClientConfig)
	for range 3 {
		if body, err := bodyOf(postTo(t.Context(), client, server.URL)); body != "hi" {
			t.Fatal(err)
		}
		server.CloseClientConnections()
	}
}

func TestAProxyIsUsed(t *testing.T) {
	proxy, _ := scripted(t, func(conn net.Conn, r *http.Request) bool {
		io.WriteString(conn, "HTTP/1.0 200 OK\r\n\r\n"+r.RequestURI)
		return false
	})
	origin, dials := scripted(t, func(net.Conn, *http.Request) bool { return false })
	client := callClient(t, nil)
	client.direct.settings.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy) }
	if body, err := bodyOf(postTo(t.Context(), client, origin+"/mcp")); body != origin+"/mcp" || dials.Load() > 0 {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestOnlyARequestThatNeverLeftIsUnsent(t *testing.T) {
	eitherWay(t, func(t *testing.T, post func(string) Request) {
		address, dials := scripted(t, func(net.Conn, *http.Request) bool { return false })
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		var unsent *UnsentError
		if _, err := callClient(t, nil).Do(ended, post(address)); !errors.As(err, &unsent) || !errors.Is(err, context.Canceled) || dials.Load() > 0 {
			t.Errorf("cancelled beforehand: got %v", err)
		}
		if _, err := callClient(t, nil).Do(t.Context(), post(address)); err == nil || errors.As(err, &unsent) {
			t.Errorf("dropped by the server: got %#v", err)
		}
	})
}

func TestAReboundBodyOutlivesItsRequest(t *testing.T) {
	eitherWay(t, func(t *testing.T, post func(string) Request) {
		asking, leave := context.WithCancel(t.Context())
		address, _ := scripted(t, func(conn net.Conn, _ *http.Request) bool {
			io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n")
			<-asking.Done()
			io.WriteString(conn, "hi")
			return true
		})
		resp, err := callClient(t, nil).Do(asking, post(address))
		if err != nil {
			t.Fatal(err)
		}
		resp.Rebind(t.Context())
		leave()
		if body, err := bodyOf(resp, nil); body != "hi" || err != nil {
			t.Errorf("got %q, %v", body, err)
		}
	})
}

func TestClosingTheClientFailsItsRequests(t *testing.T) {
	eitherWay(t, func(t *testing.T, post func(string) Request) {
		client := callClient(t, nil)
		address, dials := scripted(t, func(net.Conn, *http.Request) bool {
			client.Close()
			return true
		})
		if _, err := client.Do(t.Context(), post(address)); err == nil {
			t.Error("it succeeded")
		}
		var unsent *UnsentError
		if _, err := client.Do(t.Context(), post(address)); !errors.As(err, &unsent) || dials.Load() > 1 {
			t.Errorf("a later request: %v, after %d dials", err, dials.Load())
		}
	})
}

func TestAnAnswerThatComesBeforeTheRequestIsRead(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	answered := make(chan struct{})
	go func() {
		if conn, err := l.Accept(); err == nil {
			defer conn.Close()
			io.WriteString(conn, "HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n")
			close(answered)
			io.Copy(io.Discard, conn)
		}
	}()
	client := callClient(t, nil)
	dial := client.direct.settings.DialContext
	client.direct.settings.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		defer func() { <-answered }()
		return dial(ctx, network, address)
	}
	if resp, err := postTo(t.Context(), client, "http://"+l.Addr().String()); canPeek && (err != nil || resp.Status != 503) {
		t.Errorf("got %v, %v", resp, err)
	}
}
