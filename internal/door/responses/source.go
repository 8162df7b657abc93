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
	// Events that follow a flush within gatherTime share the next, up to gatherBytes:
	// a flush costs several times what a word does.
	gatherTime  = 5 * time.Millisecond
	gatherBytes = 32 << 10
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

	mu       sync.Mutex
	gathered []byte
	flushed  time.Time
	due      *time.Timer // of gathered, or else of a comment; nil until the first flush
	closed   bool
}

// send may keep events back for [gatherTime], unless they are urgent.
func (e *eventSource) send(events []byte, urgent bool) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	wait := gatherTime - time.Since(e.flushed)
	if urgent || e.due == nil || wait <= 0 || len(e.gathered)+len(events) > gatherBytes {
		return e.flush(events)
	}
	if len(e.gathered) == 0 {
		e.due.Reset(wait)
	}
	e.gathered = append(e.gathered, events...)
	return nil
}

// flush needs the lock.
func (e *eventSource) flush(events []byte) error {
	if e.due == nil {
		header := e.w.Header()
		header["Content-Type"] = []string{"text/event-stream; charset=utf-8"}
		header["Cache-Control"] = []string{"no-cache"}
		header["X-Accel-Buffering"] = []string{"no"} // for nginx
		e.due = time.AfterFunc(keepAliveInterval, e.catchUp)
	}
	err := e.write(events)
	_ = http.NewResponseController(e.w).Flush() // if the client has gone, the next write says so
	e.flushed = time.Now()
	e.due.Reset(keepAliveInterval)
	return err
}

func (e *eventSource) write(events []byte) error {
	gathered := e.gathered
	e.gathered = e.gathered[:0]
	if err := write(e.w, gathered); err != nil {
		return err
	}
	return write(e.w, events)
}

// catchUp has nobody to tell of a failed write, but that cancels the request's context.
func (e *eventSource) catchUp() {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.closed:
	case len(e.gathered) > 0:
		_ = e.flush(nil)
	case time.Since(e.flushed) >= keepAliveInterval:
		_ = e.flush([]byte(": keep-alive\n\n"))
	}
}

// sendLast leaves the flush to the server, which ends the body in the same write.
func (e *eventSource) sendLast(events []byte) error {
	e.close()
	return e.write(events)
}

// close waits for a flush that is under way, and lets no other follow.
func (e *eventSource) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed = true; e.due != nil {
		e.due.Stop()
	}
}
