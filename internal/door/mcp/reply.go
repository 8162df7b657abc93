package mcp

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
)

const (
	// writeTimeout is how long a client may take to read one message.
	writeTimeout = time.Minute
	// A response this small fits in the socket's buffer, and needs no deadline.
	smallResponse = 4 << 10
)

// reply is an HTTP response. It is plain JSON unless something is sent ahead of
// the result, which turns it into an event stream.
type reply struct {
	mu        sync.Mutex
	w         http.ResponseWriter
	streaming bool
}

func (r *reply) send(m mcpwire.Message) error {
	return r.stream(func() error { return mcpwire.WriteEvent(r.w, m) })
}

// comment opens the stream, or shows that it is alive.
func (r *reply) comment() error {
	return r.stream(func() error {
		_, err := io.WriteString(r.w, ":\n\n")
		return err
	})
}

func (r *reply) stream(write func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.streaming {
		r.streaming = true
		mcpwire.SetEventHeaders(r.w.Header())
	}
	r.setDeadline(time.Now().Add(writeTimeout))
	defer r.setDeadline(time.Time{}) // or HTTP/2 would reset a quiet stream
	if err := write(); err != nil {
		return err
	}
	return http.NewResponseController(r.w).Flush()
}

func (r *reply) setDeadline(t time.Time) {
	_ = http.NewResponseController(r.w).SetWriteDeadline(t) // an embedder's writer may have none
}

// finish sends the response, once nothing else is sending. A client that has left needs none.
func (r *reply) finish(status int, m mcpwire.Message) {
	if r.streaming {
		_ = r.send(m)
		return
	}
	if m.Error != nil || len(m.Result) > smallResponse {
		r.setDeadline(time.Now().Add(writeTimeout))
	}
	r.w.Header()["Content-Type"] = []string{"application/json"}
	r.w.WriteHeader(status)
	_ = mcpwire.WriteLine(r.w, m)
}

// refuse turns down a request that the transport cannot carry.
func (r *reply) refuse(status int, message string) {
	r.finish(status, mcpwire.Message{Error: &mcpwire.Error{Code: mcpwire.CodeInvalidRequest, Message: message}})
}
