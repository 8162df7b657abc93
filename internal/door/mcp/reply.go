package mcp

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tamis-mcp/tamis/internal/door"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
)

// A response this small fits in the socket's buffer, and needs no deadline.
const smallResponse = 4 << 10

// reply is an HTTP response. It is plain JSON unless something is sent ahead of
// the result, which turns it into an event stream.
type reply struct {
	mu        sync.Mutex
	w         http.ResponseWriter
	to        *http.Request
	streaming bool
}

func (r *reply) send(m mcpwire.Message) error {
	return r.stream(len(m.Params)+len(m.Result), func() error { return mcpwire.WriteEvent(r.w, m) })
}

// comment opens the stream, or shows that it is alive.
func (r *reply) comment() error {
	return r.stream(0, func() error {
		_, err := io.WriteString(r.w, ":\n\n")
		return err
	})
}

func (r *reply) stream(size int, write func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.streaming {
		r.streaming = true
		mcpwire.SetEventHeaders(r.w.Header())
	}
	control := http.NewResponseController(r.w)
	defer door.Sending(r.w, r.to, size)()
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }() // or HTTP/2 would reset a quiet stream
	if err := write(); err != nil {
		return err
	}
	return control.Flush()
}

// finish sends the response, once nothing else is sending. A client that has left needs none.
func (r *reply) finish(status int, m mcpwire.Message) {
	if r.streaming {
		_ = r.send(m)
		return
	}
	if m.Error != nil || len(m.Result) > smallResponse {
		defer door.Sending(r.w, r.to, len(m.Result))()
	}
	r.w.Header()["Content-Type"] = []string{"application/json"}
	r.w.WriteHeader(status)
	_ = mcpwire.WriteLine(r.w, m)
}

// refuse turns down a request that the transport cannot carry.
func (r *reply) refuse(status int, message string) {
	r.finish(status, mcpwire.Message{Error: &mcpwire.Error{Code: mcpwire.CodeInvalidRequest, Message: message}})
}
