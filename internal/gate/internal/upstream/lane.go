package upstream

import (
	"context"
	"io"

	"golang.org/x/sync/semaphore"
)

// Only a few messages of more than largeMessage are read from one server at a
// time. The rest wait in their sockets, so that many calls to a server that never
// ends its answers take no more memory than a few.
const (
	largeMessage = 1 << 20
	maxLanes     = 4
)

// laneReader takes one of its server's lanes when a message grows large.
type laneReader struct {
	ctx   context.Context
	body  io.Reader
	lanes *semaphore.Weighted
	size  int64 // of the message so far
	held  bool
}

func (s *Server) inLane(ctx context.Context, body io.Reader) *laneReader {
	return &laneReader{ctx: ctx, body: body, lanes: s.lanes}
}

func (r *laneReader) Read(p []byte) (int, error) {
	if err := r.makeWay(r.size); err != nil {
		return 0, err
	}
	n, err := r.body.Read(p)
	r.size += int64(n)
	return n, err
}

// makeWay waits until a message of this size may be read.
func (r *laneReader) makeWay(size int64) error {
	if r.held || size <= largeMessage {
		return nil
	}
	err := r.lanes.Acquire(r.ctx, 1)
	r.held = err == nil
	return err
}

func (r *laneReader) endMessage() {
	if r.held {
		r.lanes.Release(1)
	}
	r.size, r.held = 0, false
}
