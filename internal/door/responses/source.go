package responses

import (
	"net/http"
	"sync"
	"time"

	"github.com/tamis-mcp/tamis/internal/door"
)

const (
	// keepAliveInterval is well within the minute of silence that proxies and SDKs allow.
	keepAliveInterval = 15 * time.Second
	// Events that follow a flush within gatherTime share the next, since one costs
	// several times what a word does.
	gatherTime = 5 * time.Millisecond
)

// eventSource sends server-sent events, and a comment whenever they pause.
type eventSource struct {
	w http.ResponseWriter
	r *http.Request

	mu        sync.Mutex
	due       *time.Timer // for a flush, or else a comment; nil until the first send
	flushed   time.Time
	unflushed bool
	closed    bool
}

// send may keep events back for [gatherTime], unless they are urgent.
func (e *eventSource) send(events []byte, urgent bool) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.due == nil {
		header := e.w.Header()
		header["Content-Type"] = []string{"text/event-stream; charset=utf-8"}
		header["Cache-Control"] = []string{"no-cache"}
		header["X-Accel-Buffering"] = []string{"no"} // for nginx
		e.due = time.AfterFunc(keepAliveInterval, e.catchUp)
	}
	err := e.write(events)
	if wait := gatherTime - time.Since(e.flushed); urgent || wait <= 0 {
		e.flush()
	} else if !e.unflushed {
		e.unflushed = true
		e.due.Reset(wait)
	}
	return err
}

func (e *eventSource) write(events []byte) error {
	defer door.Sending(e.w, e.r, len(events))()
	_, err := e.w.Write(events)
	return err
}

// flush needs the lock.
func (e *eventSource) flush() {
	control := http.NewResponseController(e.w)
	_ = control.Flush()                       // if the client has gone, the next write says so
	_ = control.SetWriteDeadline(time.Time{}) // or HTTP/2 would reset a quiet stream
	e.flushed, e.unflushed = time.Now(), false
	e.due.Reset(keepAliveInterval)
}

func (e *eventSource) catchUp() {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.closed:
	case e.unflushed:
		e.flush()
	case time.Since(e.flushed) >= keepAliveInterval:
		_ = e.write([]byte(": keep-alive\n\n")) // a failed write cancels the request's context
		e.flush()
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
