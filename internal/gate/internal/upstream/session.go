package upstream

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// transport carries the messages of one session. It passes what the server sends
// to [session.receive], and lets go of everything once the session has ended.
type transport interface {
	// exchange sends an encoded request, at most once, and waits for its response.
	exchange(ctx context.Context, c *call, request []byte) (mcpwire.Message, error)

	// send sends a notification or a response.
	send(ctx context.Context, m mcpwire.Message) error
}

// session is one handshake with a server, and the requests made under it.
type session struct {
	server     *Server
	transport  transport
	clientInfo jsontext.Value
	ctx        context.Context
	end        context.CancelCauseFunc

	modern bool // settled by the handshake
	info   atomic.Pointer[Info]

	mu        sync.Mutex
	lastID    int64
	calls     map[int64]*call
	asks      map[string]context.CancelFunc // the server's requests, by id
	abandoned abandonment
	logLevel  string // the most verbose that a legacy server was asked for
}

// call is a request in flight.
type call struct {
	req    Request
	modern bool
	own    bool   // made by this package, for no client
	opened func() // for subscriptions/listen: told of its acknowledgement

	id    int64
	reply chan response // for transports that read responses elsewhere
	inbox mailbox       // messages for req.Peer
}

type response struct {
	message mcpwire.Message
	err     error
}

func newSession(server *Server) *session {
	s := &session{
		server:     server,
		clientInfo: rawjson.Of(map[string]string{"name": "tamis", "version": server.pool.options.Version}),
		calls:      make(map[int64]*call),
		asks:       make(map[string]context.CancelFunc),
	}
	s.ctx, s.end = context.WithCancelCause(server.pool.ctx)
	return s
}

// forward makes a request for a client.
func forward(ctx context.Context, s *session, req Request) (Result, error) {
	if req.Peer != nil && req.Peer.LogLevel != "" && !s.modern {
		s.askForLogs(ctx, req.Peer.LogLevel)
	}
	return s.call(ctx, &call{req: req, modern: s.modern})
}

// own returns a call that this package makes for itself.
func (s *session) own(method string, params ...rawjson.Member) *call {
	return &call{req: Request{Method: method, Params: params}, modern: s.modern, own: true}
}

// object makes a call whose result this package reads.
func (s *session) object(ctx context.Context, c *call) (rawjson.Object, error) {
	result, err := s.call(ctx, c)
	return result.Members, err
}

func (s *session) call(ctx context.Context, c *call) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, &notRun{error: err}
	}
	if s.ctx.Err() != nil {
		return Result{}, &notRun{context.Cause(s.ctx), true}
	}
	s.begin(c)
	id := strconv.AppendInt(nil, c.id, 10)
	answer, err := s.transport.exchange(ctx, c, mcpwire.EncodeRequest(id, c.req.Method, s.params(c, id)))
	unanswered := err != nil && !isAnswer(err) && !is[*notRun](err)
	s.finish(c, unanswered)
	if unanswered && ctx.Err() != nil {
		s.cancel(c, id)
		return Result{}, cmp.Or(s.stalled(ctx), ctx.Err())
	}
	switch {
	case err != nil:
		return Result{}, err
	case answer.Error != nil:
		return Result{}, answer.Error
	case answer.Members == nil:
		return Result{}, protocolError("its result is not a JSON object")
	}
	return Result{answer.Result, answer.Members}, nil
}

// stalled explains a deadline of this package's with what the child last said.
func (s *session) stalled(ctx context.Context) error {
	if child, ok := s.transport.(*stdio); ok && is[timeout](context.Cause(ctx)) {
		return child.explain(context.Cause(ctx))
	}
	return nil
}

func (s *session) begin(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	c.id = s.lastID
	if _, inline := s.transport.(*streamable); !inline {
		c.reply = make(chan response, 1)
	}
	s.calls[c.id] = c
}

func (s *session) finish(c *call, unanswered bool) {
	s.mu.Lock()
	delete(s.calls, c.id)
	if unanswered && !c.own {
		s.abandoned.note(c.client(), time.Now())
	}
	s.mu.Unlock()
	c.inbox.close()
}

func (s *session) servesClients() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.calls {
		if !c.own {
			return true
		}
	}
	return false
}

// await waits for a response that another goroutine reads.
func (s *session) await(ctx context.Context, c *call) (mcpwire.Message, error) {
	select {
	case r := <-c.reply:
		return r.message, r.err
	case <-ctx.Done():
		return mcpwire.Message{}, ctx.Err()
	case <-s.ctx.Done():
	}
	select {
	case r := <-c.reply: // the server's last words
		return r.message, r.err
	default:
		return mcpwire.Message{}, context.Cause(s.ctx)
	}
}

// cancel tells the server that nobody is waiting for c.
func (s *session) cancel(c *call, id jsontext.Value) {
	_, overHTTP := s.transport.(*streamable)
	if c.opensSession() || c.modern && overHTTP || s.ctx.Err() != nil {
		return // in the modern era, closing the stream has said so
	}
	params := rawjson.Object{{Name: "requestId", Value: id}}.Encode()
	s.server.pool.spawn(func() { s.tell(mcpwire.Message{Method: "notifications/cancelled", Params: params}) })
}

// tell sends a message for which nobody waits.
func (s *session) tell(m mcpwire.Message) {
	ctx, cancel := context.WithTimeout(s.server.pool.ctx, s.server.pool.bounds.connectHTTP)
	defer cancel()
	if err := s.transport.send(ctx, m); err != nil {
		s.server.logger.Debug("a message did not reach the server", "error", s.server.secrets.clean(err))
	}
}

func (c *call) opensSession() bool {
	return c.req.Method == "initialize" || c.req.Method == "server/discover"
}

// params returns the request's params with _meta rebuilt for its era. The id
// doubles as the progress token, so that clients' own tokens cannot collide.
func (s *session) params(c *call, id jsontext.Value) rawjson.Object {
	params, peer := c.req.Params, c.req.Peer
	var meta rawjson.Object
	if params.Get("_meta") != nil {
		meta = params.Object("_meta").Without(mcpwire.MetaProgressToken, mcpwire.MetaProtocolVersion,
			mcpwire.MetaClientCapabilities, mcpwire.MetaClientInfo, mcpwire.MetaLogLevel)
		params = params.Without("_meta")
	}
	if c.modern {
		meta = append(meta,
			rawjson.Member{Name: mcpwire.MetaProtocolVersion, Value: jsontext.Value(`"` + mcpwire.Modern + `"`)},
			rawjson.Member{Name: mcpwire.MetaClientCapabilities, Value: s.capabilitiesOf(peer)},
			rawjson.Member{Name: mcpwire.MetaClientInfo, Value: s.clientInfo})
		if peer != nil && peer.LogLevel != "" {
			meta = append(meta, rawjson.Member{Name: mcpwire.MetaLogLevel, Value: rawjson.Quote(peer.LogLevel)})
		}
	}
	if peer != nil {
		for _, m := range peer.Trace {
			if meta.Get(m.Name) == nil { // the gateway's own span comes between
				meta = append(meta, m)
			}
		}
	}
	if peer != nil && peer.Progress {
		meta = append(meta, rawjson.Member{Name: mcpwire.MetaProgressToken, Value: id})
	}
	if len(meta) > 0 {
		params = append(slices.Clip(params), rawjson.Member{Name: "_meta", Value: meta.Encode()})
	}
	return params
}

// capabilitiesOf returns what a modern request declares. A child process runs
// on the gateway's machine, where a client's roots have no standing.
func (s *session) capabilitiesOf(peer *mcpwire.Peer) jsontext.Value {
	if peer == nil || peer.Capabilities.Kind() != '{' {
		return jsontext.Value("{}")
	}
	if s.server.endpoint.URL != nil {
		return peer.Capabilities
	}
	declared, _ := rawjson.ParseObject(peer.Capabilities, rawjson.Lenient) // the door has read it
	return declared.Without("roots").Encode()
}

// askForLogs makes a legacy session verbose enough for level. The level is the
// whole session's, so it only ever falls, and messages are filtered as they arrive.
func (s *session) askForLogs(ctx context.Context, level string) {
	s.mu.Lock()
	enough := s.logLevel != "" && mcpwire.LogSeverity(s.logLevel) <= mcpwire.LogSeverity(level)
	s.mu.Unlock()
	if enough || mcpwire.LogSeverity(level) < 0 || !s.offers("logging") {
		return
	}
	_, err := s.call(ctx, s.own("logging/setLevel", rawjson.Member{Name: "level", Value: rawjson.Quote(level)}))
	if err == nil || isAnswer(err) {
		s.mu.Lock()
		s.logLevel = level
		s.mu.Unlock()
	}
}

func (s *session) offers(capability string) bool {
	return !rawjson.Absent(s.info.Load().Capabilities.Get(capability))
}
