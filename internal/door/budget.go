package door

import (
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tamis-mcp/tamis/internal/fault"
)

const (
	// freeBytes of each body are outside the budget, so that large requests never keep ordinary ones out.
	freeBytes = 64 << 10
	// valueBytes is the length of text that takes as much memory as one decoded value.
	valueBytes = 32

	// WriteTimeout is how long a client may take to read one message.
	WriteTimeout = time.Minute
	// hurriedWriteTimeout is how long it may take over one for which the budget has no room.
	hurriedWriteTimeout = 2 * time.Second
)

// Budget bounds the bytes of requests, and of answers on their way out, that are held
// at once. A request's count as they arrive, since a Content-Length costs its sender nothing.
type Budget struct{ spent atomic.Int64 }

// Share is one request's part of a [Budget].
type Share struct {
	// Request stands in for the original. Reading its body fails, with a
	// [fault.RateLimited] error, rather than overspend.
	Request http.Request

	budget  *Budget
	limit   int64
	body    metered
	read    int64
	charged int64
}

// Open returns r's share of limit bytes. Release it once r has been answered.
func (b *Budget) Open(r *http.Request, limit int64) *Share {
	s := &Share{Request: *r, budget: b, limit: limit}
	s.body = metered{r.Body, s}
	s.Request.Body = &s.body
	return s
}

// Release gives back what the request has spent.
func (s *Share) Release() {
	if s.charged > 0 {
		s.budget.spent.Add(-s.charged)
		s.charged = 0
	}
}

// cover charges for a total of size bytes. A refusal releases the share at once,
// so that of many requests that arrive together some get through.
func (s *Share) cover(size int64) error {
	more := size - freeBytes - s.charged
	if more <= 0 {
		return nil
	}
	s.charged += more
	if s.budget.spent.Add(more) <= s.limit {
		return nil
	}
	s.Release()
	return fault.New(fault.RateLimited, "the gateway is busy with %d bytes of large requests and answers (limits.in_flight_size); try again shortly", s.limit)
}

// Meter charges what is read from expanded, such as a decompressor, to r's share if it has one.
func Meter(r *http.Request, expanded io.ReadCloser) io.ReadCloser {
	if body, ok := r.Body.(*metered); ok {
		return &metered{expanded, body.share}
	}
	return expanded
}

// reserve charges r's share, if it has one, for bytes that are allocated before they arrive.
func reserve(r *http.Request, size int64) error {
	if body, ok := r.Body.(*metered); ok {
		return body.share.cover(size)
	}
	return nil
}

// ChargeValues charges a large request, once read, for decoding this many values.
// It never asks for more than the whole budget, so a request that is alone passes.
func ChargeValues(r *http.Request, values int) error {
	if body, ok := r.Body.(*metered); ok && body.share.read > freeBytes {
		return body.share.cover(min(body.share.read+int64(values)*valueBytes, body.share.limit))
	}
	return nil
}

// Sending gives the client of r its time to read a message of this size, which counts
// against the budget until sent is called. A result cannot be refused once its call has
// run, so one that does not fit gets less time, and slow readers cannot pile them up.
func Sending(w http.ResponseWriter, r *http.Request, size int) (sent func()) {
	timeout, release := WriteTimeout, func() {}
	if body, ok := r.Body.(*metered); ok && size > freeBytes {
		share := body.share
		charge, spent := min(int64(size), share.limit-share.charged), &share.budget.spent // one that is alone fits
		if spent.Add(charge) <= share.limit {
			release = func() { spent.Add(-charge) }
		} else {
			spent.Add(-charge)
			timeout = hurriedWriteTimeout
		}
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(timeout)) // an embedder's writer may have none
	return release
}

type metered struct {
	io.ReadCloser
	share *Share
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	m.share.read += int64(n)
	if busy := m.share.cover(m.share.read); busy != nil {
		return 0, busy
	}
	return n, err
}
