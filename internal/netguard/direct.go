package netguard

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"net/http"
	"net/url"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/valyala/fasthttp"
)

const (
	maxHosts       = 1024
	maxHeaderBytes = 32 << 10 // twice what Node's clients accept
	// A body of this size is in the socket's buffer before a server can refuse it.
	maxDirectBody = 64 << 10
)

// direct makes a round trip on the caller's goroutine, with fasthttp's pool and
// codec. net/http hands each to two more goroutines, which costs a quarter of a
// tool call. fasthttp's own Do knows no context, so its steps are taken here.
type direct struct {
	settings *http.Transport
	hosts    *lru.Cache[origin, *host]
}

type origin struct{ scheme, authority string }

// host is the connections to one origin.
type host struct {
	settings *http.Transport
	pool     fasthttp.HostClient
	proxied  bool
}

func newDirect(settings *http.Transport) direct {
	hosts, _ := lru.NewWithEvict(maxHosts, func(_ origin, h *host) { h.pool.CloseIdleConnections() }) // fails only for a size below 1
	return direct{settings, hosts}
}

// route returns nil for what is left to net/http: a redirect, a proxy, a cookie, which
// fasthttp would respell, and a body so large that the answer may come while it is being written.
func (d direct) route(r Request) *host {
	if !canPeek || r.Follow || r.Header["Cookie"] != nil || len(r.Body) > maxDirectBody {
		return nil
	}
	if h := d.host(r.URL); !h.proxied {
		return h
	}
	return nil
}

func (d direct) host(u *url.URL) *host {
	key := origin{u.Scheme, u.Host}
	if h, ok := d.hosts.Get(key); ok {
		return h
	}
	h := &host{settings: d.settings, pool: fasthttp.HostClient{
		Addr: u.Host, MaxConns: math.MaxInt32, MaxIdleConnDuration: d.settings.IdleConnTimeout,
		ConnPoolStrategy: fasthttp.LIFO, ReadBufferSize: maxHeaderBytes,
		Dial: func(string) (net.Conn, error) { return new(pooledConn), nil },
	}}
	if d.settings.Proxy != nil {
		proxy, err := d.settings.Proxy(&http.Request{URL: u})
		h.proxied = proxy != nil || err != nil
	}
	if earlier, raced, _ := d.hosts.PeekOrAdd(key, h); raced {
		return earlier
	}
	return h
}

// pooledConn is empty at first, so that it is dialled under a request's context.
type pooledConn struct {
	net.Conn
	socket *checkedConn // beneath any TLS
}

func (c *pooledConn) Close() error {
	if c.socket == nil {
		return nil
	}
	return c.socket.Close() // a TLS goodbye could block
}

// do passes over the connections that their server has closed or written to.
func (h *host) do(ctx context.Context, r Request) (*Response, error) {
	for ctx.Err() == nil {
		x, err := h.acquire(ctx, r.URL)
		if err != nil {
			return nil, &UnsentError{cmp.Or(context.Cause(ctx), err)}
		}
		resp, err := x.do(ctx, r)
		if x.sent {
			return resp, err
		} else if !x.reused {
			return nil, &UnsentError{err}
		}
	}
	return nil, &UnsentError{context.Cause(ctx)}
}

func (h *host) acquire(ctx context.Context, u *url.URL) (*exchange, error) {
	held, err := h.pool.AcquireConn(0, false)
	if err != nil {
		return nil, err
	}
	conn := held.Conn().(*pooledConn)
	x := &exchange{pool: &h.pool, conn: conn, reused: conn.socket != nil}
	x.giveBack = func(reuse bool) { // the type of held cannot be named
		if reuse {
			h.pool.ReleaseConn(held)
		} else {
			h.pool.CloseConn(held)
		}
	}
	if !x.reused {
		if err := h.dial(ctx, u, conn); err != nil {
			x.giveBack(false)
			return nil, err
		}
	}
	return x, nil
}

func (h *host) dial(ctx context.Context, u *url.URL, c *pooledConn) error {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	conn, err := h.settings.DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), port))
	if err != nil {
		return err
	}
	c.socket = conn.(*checkedConn)
	if c.Conn = c.socket.Conn; u.Scheme == "http" {
		return nil
	}
	config := cmp.Or(h.settings.TLSClientConfig, new(tls.Config)).Clone()
	config.ServerName = u.Hostname()
	secure := tls.Client(c.Conn, config)
	c.Conn = secure
	ctx, cancel := context.WithTimeout(ctx, h.settings.TLSHandshakeTimeout)
	defer cancel()
	if err = secure.HandshakeContext(ctx); errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the TLS handshake timed out")
	}
	return err
}
