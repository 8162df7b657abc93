package netguard

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
)

// Request is what a [CallClient] sends. Nothing in it is modified.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
	// Follow allows redirects within the origin, which send the body again.
	Follow bool
}

// Response is an answer, and its body. It is not safe for concurrent use: to
// interrupt a read, end the request's context.
type Response struct {
	Request     Request // with the URL that answered
	Status      int
	ContentType string
	Length      int64 // -1 if unknown
	// Header may be nil for a success, unless the request had Follow.
	Header http.Header

	ctx     context.Context
	body    body
	unwatch func() bool
	ended   error // io.EOF if all went well
}

// body is a response's hold on its connection.
type body interface {
	io.Reader
	// interrupt fails a read, from any goroutine.
	interrupt()
	// release lets go of the connection, which may be used again only if the body was read whole.
	release(whole bool)
}

// UnsentError is the failure of a request that is known not to have left.
type UnsentError struct{ error }

func (e *UnsentError) Unwrap() error { return e.error }

// CallClient is [NewClient] for requests that must be cheap, and sent at most once.
// It speaks HTTP/1.1 alone, since over HTTP/2 net/http repeats a POST that the server reset.
type CallClient struct {
	general *http.Client
	direct  direct
	life    context.Context
	close   context.CancelFunc
}

// NewCallClient returns a client that trusts the system's authorities if trust is nil.
func NewCallClient(guarded bool, trust *tls.Config) *CallClient {
	life, end := context.WithCancel(context.Background())
	client := NewClient(guarded)
	transport := client.Transport.(*http.Transport)
	transport.ForceAttemptHTTP2, transport.TLSClientConfig = false, trust
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err == nil {
			conn.(*checkedConn).closeWith(life)
		}
		return conn, err
	}
	return &CallClient{client, newDirect(transport), life, end}
}

// Close ends every connection, those in use too. The goroutine that expires a
// host's connections outlives them by up to 90 seconds.
func (c *CallClient) Close() {
	c.close()
	c.general.CloseIdleConnections()
	c.direct.hosts.Purge()
}

// Do sends r. Its errors hold no URL, and are [*UnsentError] if r is known not to have left.
func (c *CallClient) Do(ctx context.Context, r Request) (*Response, error) {
	if c.life.Err() != nil {
		return nil, &UnsentError{net.ErrClosed}
	}
	if host := c.direct.route(r); host != nil {
		return host.do(ctx, r)
	}
	return c.doGenerally(ctx, r)
}

func (c *CallClient) doGenerally(ctx context.Context, r Request) (*Response, error) {
	connected := false
	life, abort := context.WithCancel(context.Background()) // not ctx, which Rebind may replace
	req := (&http.Request{Method: r.Method, URL: r.URL, Host: r.Header.Get("Host"), Header: r.Header}).WithContext(
		httptrace.WithClientTrace(life, &httptrace.ClientTrace{
			GetConn: func(string) { connected = false },
			GotConn: func(httptrace.GotConnInfo) { connected = true },
		}))
	if r.Body != nil {
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(r.Body)), nil }
		req.Body, _ = req.GetBody()
		req.ContentLength = int64(len(r.Body))
	}
	do := c.general.Transport.RoundTrip
	if r.Follow {
		do = c.general.Do
	}
	if ctx.Err() != nil {
		abort()
	}
	body := &generalBody{http.NoBody, abort}
	resp := &Response{Request: r, body: body}
	resp.watch(ctx)
	got, err := do(req) //nolint:bodyclose // by release
	if err != nil {
		err = resp.end(Redact(err))
		// That text is net/http's word for a connection found closed before the write.
		if !connected || err.Error() == "http: server closed idle connection" {
			err = &UnsentError{err}
		}
		return nil, err
	}
	body.ReadCloser, resp.Request.URL = got.Body, got.Request.URL
	resp.Status, resp.ContentType, resp.Length, resp.Header = got.StatusCode, got.Header.Get("Content-Type"), got.ContentLength, got.Header
	return resp, nil
}

type generalBody struct {
	io.ReadCloser
	abort context.CancelFunc
}

func (b *generalBody) interrupt() { b.abort() }

func (b *generalBody) release(bool) {
	b.Close()
	b.abort()
}

// Succeeded reports whether the status is 2xx.
func (r *Response) Succeeded() bool { return r.Status/100 == 2 }

// Ended reports whether the body has been read to its end, or has failed.
func (r *Response) Ended() bool { return r.ended != nil }

// Rebind puts the rest of the body under ctx, in place of the request's context.
func (r *Response) Rebind(ctx context.Context) {
	if r.ended == nil && r.unwatch() {
		r.watch(ctx)
	}
}

func (r *Response) watch(ctx context.Context) {
	r.ctx, r.unwatch = ctx, context.AfterFunc(ctx, r.body.interrupt)
}

func (r *Response) Read(p []byte) (int, error) {
	if r.ended != nil {
		return 0, r.ended
	}
	n, err := r.body.Read(p)
	if err != nil {
		err = r.end(err)
	}
	return n, err
}

// Close gives up the connection, unless the body was read to its end.
func (r *Response) Close() {
	if r.ended == nil {
		_ = r.end(http.ErrBodyReadAfterClose) // Read returns it
	}
}

func (r *Response) end(err error) error {
	whole, uninterrupted := err == io.EOF, r.unwatch() //nolint:errorlint // as io.Reader has it
	r.body.release(whole && uninterrupted)
	if r.ended = err; !whole && r.ctx.Err() != nil {
		r.ended = context.Cause(r.ctx)
	}
	return r.ended
}
