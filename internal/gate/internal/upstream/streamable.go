package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/eventstream"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/netguard"
)

const (
	headerLastEventID = "Last-Event-Id"

	maxFruitlessResumes = 3
	defaultResumePause  = 100 * time.Millisecond
)

// streamable is the Streamable HTTP transport: a POST for each message,
// answered with JSON or with a stream of events.
type streamable struct {
	session *session
	base    atomic.Pointer[netguard.Request] // the handshake adds the final URL, session id and revision
}

func openStreamable(_ context.Context, s *session) error {
	base, err := s.server.baseRequest()
	if err != nil {
		return err
	}
	t := &streamable{session: s}
	t.base.Store(&base)
	s.transport = t
	s.server.pool.spawn(t.leave)
	return nil
}

// leave waits for the session to end, and lets the server free it.
func (t *streamable) leave() {
	<-t.session.ctx.Done()
	r := *t.base.Load()
	if !inSession(r) || errors.Is(context.Cause(t.session.ctx), errLost) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), t.session.server.pool.bounds.grace)
	defer cancel()
	r.Method = http.MethodDelete
	if resp, err := t.session.server.fetch(ctx, r); err == nil {
		resp.Close()
	}
}

func inSession(r netguard.Request) bool { return r.Header[mcpwire.HeaderSessionID] != nil }

func (t *streamable) send(ctx context.Context, m mcpwire.Message) error {
	r := *t.base.Load()
	if m.Method == "notifications/initialized" {
		r.Header = with(r.Header, mcpwire.HeaderProtocolVersion, t.session.info.Load().Revision)
		t.base.Store(new(r))
	}
	r.Body = m.Encode()
	resp, err := t.session.server.fetch(ctx, r)
	if err != nil {
		return err
	}
	defer resp.Close()
	if !resp.Succeeded() {
		return t.session.server.refusal(resp, nil, inSession(r))
	}
	return nil
}

func (t *streamable) exchange(ctx context.Context, c *call, request []byte) (mcpwire.Message, error) {
	r := t.request(c, request)
	resp, err := t.session.server.fetch(ctx, r)
	if err != nil {
		if ctx.Err() != nil && is[*notRun](err) {
			err = &notRun{error: ctx.Err()}
		}
		return mcpwire.Message{}, err
	}
	answer, err := t.answer(ctx, c, resp)
	if err != nil {
		resp.Close()
		return mcpwire.Message{}, err
	}
	t.drain(resp)
	return *answer, nil
}

func (t *streamable) request(c *call, body []byte) netguard.Request {
	r := *t.base.Load()
	r.Body, r.Follow = body, c.opensSession()
	if c.modern {
		r.Header = maps.Clone(r.Header)
		mcpwire.SetHeaders(r.Header, c.req.Method, c.req.Params)
		mirrored, _ := mcpwire.ParseParamHeaders(c.req.Schema) // a tool that fails this is not in the catalogue
		mirrored.Set(r.Header, c.req.Params.Get("arguments"))
	}
	return r
}

func (t *streamable) answer(ctx context.Context, c *call, resp *netguard.Response) (*mcpwire.Message, error) {
	if !resp.Succeeded() {
		return nil, t.refused(ctx, c, resp)
	}
	if c.opensSession() {
		t.settle(c, resp)
	}
	if hasType(resp, "text/event-stream") {
		return t.answerFromEvents(ctx, c, resp)
	}
	body, err := t.session.server.readBody(ctx, resp)
	if err != nil {
		return nil, err
	}
	answer, err := t.session.receive(body, c)
	if err != nil || answer == nil {
		return nil, protocolError("its HTTP %d response (%s) is not a JSON-RPC answer to the request",
			resp.Status, cmp.Or(t.session.server.secrets.quote(resp.ContentType), "no content type"))
	}
	return answer, nil
}

// refused returns the error for a refusal, and ends a session that it shows to be of no more use.
func (t *streamable) refused(ctx context.Context, c *call, resp *netguard.Response) error {
	s, inSession := t.session, inSession(resp.Request)
	err := s.server.refusal(resp, c, inSession)
	switch {
	case c.opensSession() || c.opened != nil || c.req.Method == "ping" || isStale(err):
	case inSession && resp.Status == http.StatusBadRequest:
		// A server may have its own words for a lost session. If so, it has them for a ping too.
		_, pingErr := within(ctx, s.server.pool.bounds.connectHTTP, func(ctx context.Context) (Result, error) {
			return s.call(ctx, s.own("ping"))
		})
		if pingErr != nil && pingErr.Error() == err.Error() {
			return &notRun{err, true}
		}
	case resp.Status/100 == 3 || wrongTransport(err):
		s.end(errLost) // the endpoint is not what it was, so the next call starts afresh
	}
	return err
}

// settle keeps what a handshake found, so that later requests need no redirect.
func (t *streamable) settle(c *call, resp *netguard.Response) {
	for {
		old := t.base.Load()
		r := *old
		r.URL = resp.Request.URL
		if id := resp.Header.Get(mcpwire.HeaderSessionID); id != "" && !c.modern {
			r.Header = with(r.Header, mcpwire.HeaderSessionID, id)
		}
		if t.base.CompareAndSwap(old, &r) { // a late probe may race with initialize
			return
		}
	}
}

// answerFromEvents reads a call's stream. A legacy server may close it and let
// the client fetch the rest, which does not run the request again.
func (t *streamable) answerFromEvents(ctx context.Context, c *call, body io.Reader) (*mcpwire.Message, error) {
	var at position
	answer, err := t.readEvents(ctx, body, c, &at)
	if answer != nil {
		return answer, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.session.server.pool.ctx, cancel)()
	for fruitless := 0; isTransient(err) && at.id != "" && !c.modern && fruitless < maxFruitlessResumes; fruitless++ {
		if sleep(ctx, cmp.Or(at.pause, defaultResumePause)) != nil {
			break
		}
		resp, resumeErr := t.get(ctx, at.id)
		if resumeErr != nil {
			continue // its error is about the GET, and would misreport the call
		}
		before := at.id
		if answer, err = t.readEvents(ctx, resp, c, &at); at.id != before || errors.Is(err, errNoAnswer) && at.pause > 0 {
			fruitless = -1 // progress, or a server that asks to be polled
		}
		resp.Close()
	}
	return answer, err
}

// position is how far a stream was read.
type position struct {
	id    string
	pause time.Duration
}

// readEvents reads until the response to c, which is nil for the session's own stream.
func (t *streamable) readEvents(ctx context.Context, body io.Reader, c *call, at *position) (*mcpwire.Message, error) {
	ended := errNoAnswer
	limit := t.session.server.pool.options.MaxMessageBytes
	lane := t.session.server.lanes.Reader(ctx, body)
	defer lane.Release()
	for event, err := range eventstream.Read(lane, limit) {
		lane.Release()
		if errors.Is(err, eventstream.ErrTooLarge) {
			return nil, mcpwire.TooLarge(limit)
		} else if err != nil {
			return nil, t.session.server.networkError(err)
		}
		*at = position{cmp.Or(event.LastID, at.id), cmp.Or(event.Retry, at.pause)}
		if !isMessage(event) {
			continue
		}
		answer, err := t.session.receive(event.Data, c)
		if answer != nil {
			return answer, nil
		} else if err != nil && c != nil && jsontext.Value(event.Data).Kind() == '{' {
			ended = protocolError("it sent an event that is not JSON-RPC, and no answer")
		}
	}
	return nil, ended
}

func isMessage(event eventstream.Event) bool {
	return len(event.Data) > 0 && (event.Type == "" || event.Type == "message")
}

// listen is the [stream] of a legacy session.
func (t *streamable) listen(ctx context.Context, opened func()) error {
	resp, err := t.get(ctx, "")
	if err != nil {
		return err
	}
	defer resp.Close()
	opened()
	_, err = t.readEvents(ctx, resp, nil, new(position))
	return err
}

func (t *streamable) get(ctx context.Context, lastEventID string) (*netguard.Response, error) {
	r := forEvents(*t.base.Load())
	if lastEventID != "" {
		r.Header.Set(headerLastEventID, lastEventID)
	}
	return t.session.server.openEvents(ctx, r)
}

// openEvents makes a GET, and returns its response if that is an event stream.
func (s *Server) openEvents(ctx context.Context, r netguard.Request) (*netguard.Response, error) {
	resp, err := s.fetch(ctx, r)
	switch {
	case err != nil:
		return nil, err
	case !resp.Succeeded():
		err = s.refusal(resp, nil, inSession(r))
	case !hasType(resp, "text/event-stream"):
		err = protocolError("its answer to a GET is not an event stream")
	default:
		return resp, nil
	}
	resp.Close()
	return nil, err
}

// drain reads what is left of a response, on a goroutine of the pool. A connection is
// reused only once its body has ended, which for a stream can be a little after the answer.
func (t *streamable) drain(resp *netguard.Response) {
	if resp.Ended() {
		return
	}
	pool := t.session.server.pool
	ctx, cancel := context.WithTimeout(pool.ctx, pool.bounds.grace)
	resp.Rebind(ctx)
	pool.spawn(func() {
		defer cancel()
		defer resp.Close()
		_, _ = io.CopyN(io.Discard, resp, maxErrorBody) // at worst the connection is lost
	})
}
