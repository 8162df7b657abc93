package responses

import (
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// keepAliveInterval is well within the minute of silence that proxies and SDKs allow.
	keepAliveInterval = 15 * time.Second
	// A client that takes longer than writeTimeout to read writeChunk bytes is cut off.
	writeTimeout = time.Minute
	writeChunk   = 256 << 10
)

// write sends data for as long as the client goes on reading it.
func write(w http.ResponseWriter, data []byte) error {
	for chunk := range slices.Chunk(data, writeChunk) {
		// A library user's wrapped writer may have no deadlines.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

// eventSource sends server-sent events, and a comment whenever they pause.
type eventSource struct {
	w http.ResponseWriter

	mu     sync.Mutex
	idle   *time.Timer // nil until the first send
	closed bool
}

func (e *eventSource) send(events []byte) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return nil
	}
	if e.idle == nil {
		header := e.w.Header()
		header["Content-Type"] = []string{"text/event-stream; charset=utf-8"}
		header["Cache-Control"] = []string{"no-cache"}
		header["X-Accel-Buffering"] = []string{"no"} // for nginx
		e.idle = time.AfterFunc(keepAliveInterval, func() {
			_ = e.send([]byte(": keep-alive\n\n")) // a failed write cancels the request's context
		})
	}
	defer e.idle.Reset(keepAliveInterval)
	if err := write(e.w, events); err != nil {
		return err
	}
	_ = http.NewResponseController(e.w).Flush() // if the client has gone, the next write says so
	return nil
}

// sendLast leaves the flush to the server, which ends the body in the same write.
func (e *eventSource) sendLast(events []byte) error {
	e.close()
	return write(e.w, events)
}

// close waits for a comment that is being written, and lets no other follow.
func (e *eventSource) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed = true; e.idle != nil {
		e.idle.Stop()
	}
}
