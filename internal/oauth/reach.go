package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/tamis-mcp/tamis/internal/netguard"
)

const (
	requestTimeout = 20 * time.Second
	maxDocument    = 1 << 20
)

// reach is the transport of one exchange with a server and its issuer. The
// operator chose the server, but the server chooses every other URL, so a public
// one may name only public https URLs.
type reach struct {
	server        *url.URL
	header        http.Header // for the server's origin alone
	open, guarded *http.Client

	// The server is judged by the addresses that answered for it. A look-up of
	// our own could get another answer than the dialer's.
	sawPrivate, sawPublic atomic.Bool
}

func newReach(server *url.URL, header http.Header) *reach {
	return &reach{server: server, header: header, open: netguard.NewClient(false), guarded: netguard.NewClient(true)}
}

func (r *reach) client() *http.Client {
	return &http.Client{Transport: r, CheckRedirect: r.open.CheckRedirect, Timeout: requestTimeout} //nolint:forbidigo // r only chooses between netguard's transports
}

func (r *reach) close() {
	r.open.CloseIdleConnections()
	r.guarded.CloseIdleConnections()
}

func (r *reach) private() bool {
	return netguard.CheckHost(r.server) != nil || r.sawPrivate.Load() && !r.sawPublic.Load()
}

// admit reads a URL that the server or its issuer has named.
func (r *reach) admit(raw string) (*url.URL, error) {
	u, err := netguard.ParseURL(raw)
	switch {
	case err != nil:
		return nil, err
	case u.User != nil:
		return nil, errors.New("the URL holds a user name")
	case r.private():
	case netguard.CheckHost(u) != nil:
		return nil, fmt.Errorf("a public server may not name %s: %w", netguard.Origin(u), netguard.ErrPrivate)
	case u.Scheme != "https":
		return nil, fmt.Errorf("a public server may not name %s, which is not https", netguard.Origin(u))
	}
	return u, nil
}

func (r *reach) RoundTrip(req *http.Request) (*http.Response, error) {
	via := r.guarded
	if netguard.Origin(req.URL) == netguard.Origin(r.server) {
		via, req = r.open, r.toServer(req)
	} else if r.private() {
		via = r.open
	}
	resp, err := via.Transport.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxDocument)
	}
	return resp, err
}

// toServer adds the configured headers, which a gateway in front of the server
// may ask for, and notes who answers.
func (r *reach) toServer(req *http.Request) *http.Request {
	req = req.Clone(r.tracing(req))
	for name, values := range r.header {
		if req.Header[name] == nil {
			req.Header[name] = values
		}
	}
	return req
}

func (r *reach) tracing(req *http.Request) context.Context {
	if proxy, err := http.ProxyFromEnvironment(req); proxy != nil || err != nil {
		return req.Context() // a proxy's address says nothing of the server's
	}
	return httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) { r.answeredBy(info.Conn.RemoteAddr().String()) },
	})
}

func (r *reach) answeredBy(address string) {
	if netguard.CheckHost(&url.URL{Host: address}) == nil {
		r.sawPublic.Store(true)
	} else {
		r.sawPrivate.Store(true)
	}
}
