package oauth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tamis-mcp/tamis/internal/netguard"
)

const (
	requestTimeout = 20 * time.Second
	maxDocument    = 1 << 20

	nameIssuer = "if you trust that issuer, set oauth.issuer"
)

// reach is the transport of one exchange with a server and its issuer. The
// operator chose the server, but the server chooses every other URL, so a public
// one may name only public https URLs, unless the operator has named its issuer.
type reach struct {
	server        *url.URL
	header        http.Header // for the server's origin alone
	open, guarded *http.Client
	proxy         func(*http.Request) (*url.URL, error)
	lookUp        func(ctx context.Context, host string) ([]string, error)

	vouched string // the scheme of the configured issuer, once it chooses the URLs

	// The server is judged by the addresses that answered for it. A look-up of
	// our own could get another answer than the dialer's.
	sawPrivate, sawPublic atomic.Bool
}

func newReach(server *url.URL, header http.Header) *reach {
	return &reach{
		server: server, header: header, open: netguard.NewClient(false), guarded: netguard.NewClient(true),
		proxy: http.ProxyFromEnvironment, lookUp: net.DefaultResolver.LookupHost,
	}
}

// vouchFor lets the configured issuer name private addresses, and http if it uses that itself.
func (r *reach) vouchFor(issuer string) { r.vouched, _, _ = strings.Cut(strings.ToLower(issuer), ":") }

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
	case r.private() || u.Scheme == r.vouched:
	case netguard.CheckHost(u) != nil:
		return nil, fmt.Errorf("a public server may not name %s: %w; %s", netguard.Origin(u), netguard.ErrPrivate, nameIssuer)
	case u.Scheme != "https":
		return nil, fmt.Errorf("a public server may not name %s, which is not https", netguard.Origin(u))
	}
	return u, nil
}

func (r *reach) RoundTrip(req *http.Request) (*http.Response, error) {
	via := r.open
	switch {
	case netguard.Origin(req.URL) == netguard.Origin(r.server):
		req = r.toServer(req)
	case r.private() || r.vouched != "":
	case !r.proxied(req):
		via = r.guarded
	default:
		if err := r.checkName(req.Context(), req.URL); err != nil {
			return nil, err
		}
	}
	resp, err := via.Transport.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxDocument)
	}
	return resp, err
}

func (r *reach) proxied(req *http.Request) bool {
	proxy, err := r.proxy(req)
	return proxy != nil || err != nil
}

// checkName stands in for the guarded dialer where a proxy dials. The proxy may get
// another answer, but the URL is https, and only the named host can pass the handshake.
func (r *reach) checkName(ctx context.Context, u *url.URL) error {
	addresses, err := r.lookUp(ctx, u.Hostname())
	if err != nil {
		return fmt.Errorf("%s does not resolve here, so it cannot be checked before it goes to the proxy; %s", netguard.Origin(u), nameIssuer)
	}
	if slices.ContainsFunc(addresses, func(ip string) bool { return !isPublic(net.JoinHostPort(ip, "443")) }) {
		return fmt.Errorf("%s: %w; %s", netguard.Origin(u), netguard.ErrPrivate, nameIssuer)
	}
	return nil
}

func isPublic(address string) bool { return netguard.CheckHost(&url.URL{Host: address}) == nil }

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
	if r.proxied(req) {
		return req.Context() // a proxy's address says nothing of the server's
	}
	return httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) { r.answeredBy(info.Conn.RemoteAddr().String()) },
	})
}

func (r *reach) answeredBy(address string) {
	if isPublic(address) {
		r.sawPublic.Store(true)
	} else {
		r.sawPrivate.Store(true)
	}
}
