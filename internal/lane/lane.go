// Package lane bounds the memory that one peer's messages take together. Only a
// few large ones are read at a time. The rest wait in their sockets, so that many
// requests to a peer that never ends its answers cost little more than a few.
package lane

import (
	"context"
	"io"
	"net/http"

	"golang.org/x/sync/semaphore"
)

// A message of more than Large bytes needs one of its peer's Count lanes.
const (
	Large = 1 << 20
	Count = 4
)

// Set is the lanes of one peer. It is safe for concurrent use.
type Set struct{ free *semaphore.Weighted }

// NewSet returns a Set whose lanes are all free.
func NewSet() Set { return Set{semaphore.NewWeighted(Count)} }

// ReadBody reads a body that is one message, into one allocation unless its length is
// unknown, which is -1. Past limit, the error is an [http.MaxBytesError].
func (s Set) ReadBody(ctx context.Context, body io.Reader, length, limit int64) ([]byte, error) {
	if length > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	if length < 0 {
		r := s.Reader(ctx, http.MaxBytesReader(nil, io.NopCloser(body), limit))
		defer r.Release()
		return io.ReadAll(r)
	}
	r := Reader{ctx: ctx, lanes: s, size: length}
	defer r.Release()
	if err := r.makeWay(); err != nil {
		return nil, err
	}
	message := make([]byte, length)
	_, err := io.ReadFull(body, message)
	return message, err
}

// Reader waits for a lane once its consumer holds more than [Large] bytes.
type Reader struct {
	ctx   context.Context
	body  io.Reader
	lanes Set
	size  int64 // kept from earlier messages, and read of this one
	held  bool
}

// Reader returns a reader of body, which the caller must release.
func (s Set) Reader(ctx context.Context, body io.Reader) *Reader {
	return &Reader{ctx: ctx, body: body, lanes: s}
}

func (r *Reader) Read(p []byte) (int, error) {
	if err := r.makeWay(); err != nil {
		return 0, err
	}
	n, err := r.body.Read(p)
	r.size += int64(n)
	return n, err
}

func (r *Reader) makeWay() error {
	if r.held || r.size <= Large {
		return nil
	}
	err := r.lanes.free.Acquire(r.ctx, 1)
	r.held = err == nil
	return err
}

// Keep ends a message. Of all that has been read, the consumer keeps size bytes.
func (r *Reader) Keep(size int64) {
	if r.size = size; r.held && size <= Large {
		r.lanes.free.Release(1)
		r.held = false
	}
}

// Release ends a message of which nothing is kept.
func (r *Reader) Release() { r.Keep(0) }
