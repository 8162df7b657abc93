package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/tamis-mcp/tamis/internal/eventstream"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/netguard"
)

// sse is the HTTP+SSE transport of 2024-11-05: one event stream carries all that
// the server says, beginning with the URL to which messages are posted.
type sse struct {
	session *session
	post    netguard.Request
	target  atomic.Pointer[url.URL] // where to post
}

func openSSE(ctx context.Context, s *session) error {
	base, err := s.server.baseRequest()
	if err != nil {
		return err
	}
	t := &sse{session: s, post: base}
	s.transport = t
	ready := make(chan struct{})
	s.server.pool.spawn(func() { s.end(t.read(ready)) })
	select {
	case <-ready:
		return nil
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// read holds the stream, and returns why it ended.
func (t *sse) read(ready chan<- struct{}) error {
	r := forEvents(t.post)
	r.Follow = true
	resp, err := t.session.server.openEvents(t.session.ctx, r)
	if err != nil {
		return err
	}
	defer resp.Close()
	limit := t.session.server.pool.options.MaxMessageBytes
	for event, err := range eventstream.Read(resp, limit) {
		switch {
		case errors.Is(err, eventstream.ErrTooLarge):
			return mcpwire.TooLarge(limit)
		case ready != nil && event.Type == "endpoint":
			target, err := postURL(resp.Request.URL, string(event.Data))
			if err != nil {
				return err
			}
			t.target.Store(target)
			close(ready)
			ready = nil
		case ready == nil && isMessage(event):
			if _, err := t.session.receive(event.Data, nil); err != nil {
				t.session.unreadable(event.Data, protocolError("its answer is not valid JSON"))
			}
		}
	}
	if ready != nil {
		return protocolError("its event stream names no endpoint")
	}
	return errLost
}

// postURL resolves the endpoint event. Credentials go there, so it must stay on the origin.
func postURL(stream *url.URL, endpoint string) (*url.URL, error) {
	target, err := stream.Parse(strings.TrimSpace(endpoint))
	if err != nil {
		return nil, protocolError("its endpoint event is not a URL")
	}
	if netguard.Origin(target) != netguard.Origin(stream) {
		return nil, fmt.Errorf("the server asks for messages at another origin, %s; use that origin in its URL", netguard.Origin(target))
	}
	return target, nil
}

func (t *sse) exchange(ctx context.Context, c *call, request []byte) (mcpwire.Message, error) {
	// Some servers hold the POST until they have answered, so it must end with the session.
	posting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.session.ctx, cancel)()
	if err := t.deliver(posting, request, c.req.Method == "initialize"); err != nil && len(c.reply) == 0 {
		if is[*notRun](err) && t.session.ctx.Err() != nil {
			err = &notRun{context.Cause(t.session.ctx), true}
		}
		return mcpwire.Message{}, err
	}
	return t.session.await(ctx, c)
}

func (t *sse) send(ctx context.Context, m mcpwire.Message) error {
	return t.deliver(ctx, m.Encode(), false)
}

func (t *sse) deliver(ctx context.Context, message []byte, follow bool) error {
	r := t.post
	r.URL, r.Body, r.Follow = t.target.Load(), message, follow
	resp, err := t.session.server.fetch(ctx, r)
	if err != nil {
		return err
	}
	defer resp.Close()
	if !resp.Succeeded() {
		return t.session.server.refusal(resp, nil, true)
	}
	if r.Follow {
		t.target.Store(resp.Request.URL)
	}
	if resp.Status == http.StatusAccepted {
		_, _ = io.CopyN(io.Discard, resp, maxErrorBody) // only to reuse the connection
	}
	return nil
}
