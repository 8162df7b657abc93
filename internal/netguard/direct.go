package netguard

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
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

// NewCallClient is [NewClient] for requests that must be cheap, and sent at most
// once. It speaks HTTP/1.1 alone, since over HTTP/2 net/http repeats a POST that
// the server reset. A response's Body is not safe for concurrent use: to
// interrupt a read, end the request's context.
//
// A request is known not to have left unless [httptrace.ClientTrace.GotConn] was called.
// The goroutine that expires a host's connections outlives them by up to 90 seconds.
func NewCallClient(guarded bool, trust *tls.Config) *http.Client {
	client := NewClient(guarded)
	general := client.Transport.(*http.Transport)
	general.ForceAttemptHTTP2, general.TLSClientConfig = false, trust
	if canPeek {
		closeIdle := func(_ host, pool *fasthttp.HostClient) { pool.CloseIdleConnections() }
		pools, _ := lru.NewWithEvict(maxHosts, closeIdle) // fails only for a size below 1
		client.Transport = &direct{general, pools}
	}
	return client
}

// direct makes a round trip on the caller's goroutine, with fasthttp's pool and
// codec. net/http hands each to two more goroutines, which costs a quarter of a
// tool call. fasthttp's own Do knows no context, so its steps are taken here.
type direct struct {
	general *http.Transport // has the settings, and takes the requests that need more
	pools   *lru.Cache[host, *fasthttp.HostClient]
}

type host struct{ scheme, authority string }

func (d *direct) RoundTrip(req *http.Request) (*http.Response, error) {
	if !d.suits(req) {
		return d.general.RoundTrip(req)
	}
	trace := cmp.Or(httptrace.ContextClientTrace(req.Context()), &httptrace.ClientTrace{})
	if trace.GetConn != nil {
		trace.GetConn(req.URL.Host)
	}
	x, err := d.acquire(req.Context(), req.URL)
	if err != nil {
		return nil, err
	}
	if trace.GotConn != nil {
		trace.GotConn(httptrace.GotConnInfo{Conn: x.conn})
	}
	if err := x.write(req); err != nil {
		return nil, x.end(err)
	}
	return x.read(req)
}

// suits leaves to net/http a proxy, a cookie, which fasthttp would respell, and a
// body so large that the answer may come while it is being written.
func (d *direct) suits(req *http.Request) bool {
	if d.general.Proxy != nil {
		if proxy, err := d.general.Proxy(req); proxy != nil || err != nil {
			return false
		}
	}
	return req.Header["Cookie"] == nil && (req.Body == nil || req.ContentLength > 0 && req.ContentLength <= maxDirectBody)
}

func (d *direct) CloseIdleConnections() {
	d.general.CloseIdleConnections()
	d.pools.Purge()
}

func (d *direct) pool(u *url.URL) *fasthttp.HostClient {
	key := host{u.Scheme, u.Host}
	if pool, ok := d.pools.Get(key); ok {
		return pool
	}
	pool := &fasthttp.HostClient{
		Addr: u.Host, MaxConns: math.MaxInt32, MaxIdleConnDuration: d.general.IdleConnTimeout,
		ConnPoolStrategy: fasthttp.LIFO, ReadBufferSize: maxHeaderBytes,
		Dial: func(string) (net.Conn, error) { return new(pooledConn), nil },
	}
	if earlier, raced, _ := d.pools.PeekOrAdd(key, pool); raced {
		return earlier
	}
	return pool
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

// acquire passes over the connections that their server has closed or written to.
func (d *direct) acquire(ctx context.Context, u *url.URL) (*exchange, error) {
	for pool := d.pool(u); ctx.Err() == nil; {
		held, err := pool.AcquireConn(0, false)
		if err != nil {
			return nil, err
		}
		conn := held.Conn().(*pooledConn)
		if conn.socket == nil {
			if err := d.dial(ctx, u, conn); err != nil {
				pool.CloseConn(held)
				return nil, cmp.Or(context.Cause(ctx), err)
			}
		} else if closed, unread := conn.socket.peek(); closed || unread {
			pool.CloseConn(held)
			continue
		}
		release := func(reuse bool) {
			if reuse {
				pool.ReleaseConn(held)
			} else {
				pool.CloseConn(held)
			}
		}
		return &exchange{ctx: ctx, pool: pool, conn: conn, release: release, unwatch: context.AfterFunc(ctx, func() { conn.Close() })}, nil
	}
	return nil, context.Cause(ctx)
}

func (d *direct) dial(ctx context.Context, u *url.URL, c *pooledConn) error {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	conn, err := d.general.DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), port))
	if err != nil {
		return err
	}
	c.socket = conn.(*checkedConn)
	if c.Conn = c.socket.Conn; u.Scheme == "http" {
		return nil
	}
	config := cmp.Or(d.general.TLSClientConfig, new(tls.Config)).Clone()
	config.ServerName = u.Hostname()
	secure := tls.Client(c.Conn, config)
	c.Conn = secure
	ctx, cancel := context.WithTimeout(ctx, d.general.TLSHandshakeTimeout)
	defer cancel()
	if err = secure.HandshakeContext(ctx); errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the TLS handshake timed out")
	}
	return err
}
