package netguard

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/valyala/fasthttp"
)

// exchange is one direct request's hold on a connection, and the [body] of its response.
type exchange struct {
	pool     *fasthttp.HostClient
	conn     *pooledConn
	giveBack func(reuse bool)
	reused   bool // an earlier exchange had the connection
	sent     bool // some of the request may have left

	in       *bufio.Reader
	decoded  *fasthttp.Response
	response Response
}

func (x *exchange) do(ctx context.Context, r Request) (*Response, error) {
	resp := &x.response
	resp.Request, resp.body = r, x
	resp.watch(ctx)
	err := x.conn.socket.converse(x.write) // so that slow calls do not hold a buffer each
	if err == nil {
		err = x.readHeader()
	}
	if err != nil {
		return nil, resp.end(err)
	}
	if resp.Length == 0 {
		_ = resp.end(io.EOF) // Read returns it
	}
	return resp, nil
}

func (x *exchange) write(quiet bool) error {
	if x.reused && !quiet {
		return net.ErrClosed
	}
	x.sent = true
	r, out := &x.response.Request, fasthttp.AcquireRequest()
	defer fasthttp.ReleaseRequest(out)
	out.Header.SetNoDefaultContentType(true)
	out.Header.DisableNormalizing()
	for name, values := range r.Header {
		for _, value := range values {
			out.Header.Add(name, value)
		}
	}
	out.Header.SetMethod(r.Method)
	out.Header.SetRequestURI(r.URL.RequestURI())
	if len(out.Header.Host()) == 0 {
		out.Header.SetHost(r.URL.Host)
	}
	out.SetBodyRaw(r.Body)
	w := x.pool.AcquireWriter(x.conn)
	defer x.pool.ReleaseWriter(w)
	return cmp.Or(out.Write(w), w.Flush())
}

func (x *exchange) readHeader() error {
	x.in, x.decoded = x.pool.AcquireReader(x.conn), fasthttp.AcquireResponse()
	x.decoded.StreamBody = true
	if err := x.decoded.Read(x.in); err == io.EOF { //nolint:errorlint // fasthttp's word for any failure before the first byte
		return errors.New("the server closed the connection without answering")
	} else if err != nil {
		return err
	}
	resp, header := &x.response, &x.decoded.Header
	header.SetNoDefaultContentType(true)
	resp.Status, resp.ContentType = header.StatusCode(), string(header.ContentType())
	if x.decoded.IsBodyStream() {
		resp.Length = int64(max(header.ContentLength(), -1))
	}
	if !resp.Succeeded() {
		resp.Header = http.Header{}
		for name, value := range header.All() {
			resp.Header.Add(string(name), string(value))
		}
	}
	return nil
}

func (x *exchange) Read(p []byte) (int, error) { return x.decoded.BodyStream().Read(p) }

func (x *exchange) interrupt() { x.conn.Close() }

// release keeps the connection only if exactly one response came on it.
func (x *exchange) release(whole bool) {
	x.giveBack(whole && x.in.Buffered() == 0 && !x.decoded.ConnectionClose() && x.decoded.StatusCode() >= http.StatusOK)
	if x.decoded != nil {
		fasthttp.ReleaseResponse(x.decoded)
		x.pool.ReleaseReader(x.in)
	}
}
