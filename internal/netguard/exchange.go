package netguard

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/valyala/fasthttp"
)

// exchange is one request's hold on a connection, and the body of its response.
type exchange struct {
	ctx     context.Context
	pool    *fasthttp.HostClient
	conn    *pooledConn
	unwatch func() bool
	release func(reuse bool)

	in       *bufio.Reader
	response *fasthttp.Response
	ended    error // io.EOF if all went well
}

func (x *exchange) write(req *http.Request) error {
	out := fasthttp.AcquireRequest()
	defer fasthttp.ReleaseRequest(out)
	out.Header.SetNoDefaultContentType(true)
	for name, values := range req.Header {
		for _, value := range values {
			out.Header.Add(name, value)
		}
	}
	out.Header.SetMethod(req.Method)
	out.Header.SetRequestURI(req.URL.RequestURI())
	out.Header.SetHost(cmp.Or(req.Host, req.URL.Host))
	if req.Body != nil {
		out.SetBodyStream(req.Body, int(req.ContentLength))
	}
	w := x.pool.AcquireWriter(x.conn)
	defer x.pool.ReleaseWriter(w)
	if err := out.Write(w); err != nil {
		return err
	}
	return w.Flush()
}

func (x *exchange) read(req *http.Request) (*http.Response, error) {
	x.conn.socket.await() // so that slow calls do not hold a buffer each
	x.in, x.response = x.pool.AcquireReader(x.conn), fasthttp.AcquireResponse()
	x.response.StreamBody = true
	if err := x.response.Read(x.in); err == io.EOF { //nolint:errorlint // fasthttp's word for any failure before the first byte
		return nil, x.end(errors.New("the server closed the connection without answering"))
	} else if err != nil {
		return nil, x.end(err)
	}
	header := &x.response.Header
	header.SetNoDefaultContentType(true)
	resp := &http.Response{
		StatusCode: header.StatusCode(), Header: make(http.Header, 4), ContentLength: int64(max(header.ContentLength(), -1)),
		Body: x, Request: req,
	}
	for name, value := range header.All() {
		resp.Header[string(name)] = append(resp.Header[string(name)], string(value))
	}
	if resp.ContentLength == 0 || !x.response.IsBodyStream() {
		resp.ContentLength = 0
		_ = x.end(io.EOF) // Read returns it
	}
	return resp, nil
}

func (x *exchange) Read(p []byte) (int, error) {
	if x.ended != nil {
		return 0, x.ended
	}
	n, err := x.response.BodyStream().Read(p)
	if err != nil {
		err = x.end(err)
	}
	return n, err
}

func (x *exchange) Close() error {
	if x.ended == nil {
		_ = x.end(http.ErrBodyReadAfterClose) // Read returns it
	}
	return nil
}

// end gives the connection back, for reuse only if exactly one response was read.
func (x *exchange) end(err error) error {
	whole, open := err == io.EOF, x.unwatch() //nolint:errorlint // as io.Reader has it
	x.release(whole && open && x.in.Buffered() == 0 && !x.response.ConnectionClose() && x.response.StatusCode() >= http.StatusOK)
	if x.response != nil {
		fasthttp.ReleaseResponse(x.response)
		x.pool.ReleaseReader(x.in)
	}
	if x.ended = err; !whole && !open {
		x.ended = context.Cause(x.ctx)
	}
	return x.ended
}
