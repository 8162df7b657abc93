package upstream

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const (
	maxAsks = 256 // requests from one server awaiting their answers

	// For this long, a server may still be working on a request that was given up.
	abandonedFor = 30 * time.Second
)

// receive acts on one frame from the server, without blocking. If it came on
// the stream of a call, that is origin, and the response to it is returned.
func (s *session) receive(frame []byte, origin *call) (answer *mcpwire.Message, err error) {
	if jsontext.Value(frame).Kind() == '[' { // 2025-03-26 allows batches
		return s.receiveBatch(frame, origin)
	}
	m, err := mcpwire.Parse(frame)
	switch {
	case err != nil:
		return nil, err
	case m.IsRequest():
		s.serve(m, origin)
	case !m.IsResponse():
		s.notified(m, origin)
	case origin != nil && (parseID(m.ID) == origin.id || m.ID == nil && m.Error != nil):
		return &m, nil
	default:
		s.deliver(parseID(m.ID), response{message: m})
	}
	return nil, nil
}

func (s *session) receiveBatch(frame []byte, origin *call) (answer *mcpwire.Message, err error) {
	err = errors.New("not a JSON-RPC message")
	for _, element := range rawjson.Each(frame) {
		if element.Kind() != '{' {
			continue
		}
		if m, elementErr := s.receive(element, origin); elementErr == nil {
			if err = nil; m != nil {
				answer = m
			}
		}
	}
	return answer, err
}

// parseID reads one of our ids, even from a server that returns it as a string.
func parseID(id []byte) int64 {
	n, _ := strconv.ParseInt(strings.Trim(string(id), `"`), 10, 64) // 0 is no call's id
	return n
}

func (s *session) pending(id int64) *call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[id]
}

func (s *session) deliver(id int64, r response) {
	if c := s.pending(id); c != nil {
		select {
		case c.reply <- r:
		default: // answered twice
		}
	}
}

var idAtEitherEnd = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\{\s*(?:"jsonrpc":\s*"2\.0",\s*)?"id":\s*(\d+),\s*(?:"jsonrpc":\s*"2\.0",\s*)?"(?:result|error)"` +
		`|^\{\s*(?:"jsonrpc":\s*"2\.0",\s*)?"(?:result|error)".*"id":\s*(\d+)(?:,\s*"jsonrpc":\s*"2\.0")?\s*\}$`)
})

// unreadable fails the call that a broken or oversized frame was meant to
// answer, which would otherwise wait for ever. It reports whether there was one.
func (s *session) unreadable(frame []byte, err error) bool {
	const end = 128
	if len(frame) > 2*end {
		frame = append(frame[:end:end], frame[len(frame)-end:]...)
	}
	match := idAtEitherEnd().FindSubmatch(frame)
	if match != nil {
		s.deliver(max(parseID(match[1]), parseID(match[2])), response{err: err})
	}
	return match != nil
}

func (s *session) notified(m mcpwire.Message, origin *call) {
	params, _ := rawjson.ParseObject(m.Params, rawjson.Lenient) // it need not have any
	switch m.Method {
	case "notifications/progress":
		c := s.pending(parseID(params.Get(mcpwire.MetaProgressToken)))
		if c != nil && c.req.Peer != nil && c.req.Peer.Progress {
			c.notify(m)
		}
	case "notifications/message":
		c := s.attribute(origin)
		if c != nil && c.req.Peer != nil && c.req.Peer.LogLevel != "" &&
			mcpwire.LogSeverity(params.Text("level")) >= mcpwire.LogSeverity(c.req.Peer.LogLevel) {
			c.notify(m)
		}
	case "notifications/cancelled":
		s.withdraw(string(params.Get("requestId")))
	case "notifications/subscriptions/acknowledged":
		if origin == nil {
			origin = s.pending(parseID(params.Object("_meta").Get(mcpwire.MetaSubscriptionID)))
		}
		if origin != nil && origin.opened != nil {
			origin.opened()
		}
	case toolsChanged:
		s.server.changes.Add(1)
		fallthrough
	case "notifications/prompts/list_changed", "notifications/resources/list_changed", "notifications/resources/updated":
		s.server.watch.announce(m.Method, params.Without("_meta").Encode())
	}
}

func (c *call) notify(m mcpwire.Message) {
	if notify := c.req.Peer.Notify; notify != nil {
		c.inbox.post(func() { notify(m.Method, m.Params) }, len(m.Params))
	}
}

func (c *call) client() string {
	if c.req.Peer == nil {
		return ""
	}
	return c.req.Peer.Client
}

// attribute returns the call that a message is about, or nil if it could be
// about another client's. Only a call's own stream says so for certain.
func (s *session) attribute(origin *call) *call {
	if origin != nil {
		return origin
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var newest *call
	for _, c := range s.calls {
		switch {
		case c.own:
		case newest != nil && !sameClient(c.client(), newest.client()):
			return nil
		case newest == nil || c.id > newest.id:
			newest = c
		}
	}
	if newest == nil || s.abandoned.mayConcernAnother(newest.client(), time.Now()) {
		return nil
	}
	return newest
}

func sameClient(a, b string) bool { return a != "" && a == b }

// abandonment remembers who lately gave up on a request.
type abandonment struct {
	client string // "" if unknown, or more than one
	until  time.Time
}

func (a *abandonment) note(client string, now time.Time) {
	if a.mayConcernAnother(client, now) {
		client = ""
	}
	*a = abandonment{client, now.Add(abandonedFor)}
}

func (a *abandonment) mayConcernAnother(client string, now time.Time) bool {
	return now.Before(a.until) && !sameClient(a.client, client)
}

// serve answers a request from a legacy server.
func (s *session) serve(m mcpwire.Message, origin *call) {
	ctx, cancel := context.WithCancel(s.ctx)
	s.mu.Lock()
	_, repeated := s.asks[string(m.ID)]
	admitted := !repeated && len(s.asks) < maxAsks
	if admitted {
		s.asks[string(m.ID)] = cancel
	}
	s.mu.Unlock()
	if !admitted {
		cancel()
		return
	}
	c := s.attribute(origin)
	s.server.pool.spawn(func() {
		defer cancel()
		result, refusal := ask(ctx, c, m, origin != nil)
		if s.withdraw(string(m.ID)) {
			s.tell(mcpwire.Message{ID: m.ID, Result: result, Error: refusal})
		}
	})
}

// withdraw ends a request from the server, and reports whether it was still open.
func (s *session) withdraw(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	cancel, open := s.asks[id]
	if open {
		cancel()
		delete(s.asks, id)
	}
	return open
}

// ask puts m to the client of c, if it has one that can answer.
func ask(ctx context.Context, c *call, m mcpwire.Message, onOwnStream bool) (result jsontext.Value, _ *mcpwire.Error) {
	switch m.Method {
	case "ping":
		return nil, nil
	case "elicitation/create", "sampling/createMessage":
	case "roots/list":
		if !onOwnStream {
			return nil, mcpwire.Errorf(mcpwire.CodeMethodNotFound, "this session is shared by a gateway and has no roots")
		}
	default:
		return nil, mcpwire.Errorf(mcpwire.CodeMethodNotFound, "the gateway does not relay %s", m.Method)
	}
	if c == nil {
		return nil, mcpwire.Errorf(mcpwire.CodeInvalidRequest,
			"the gateway cannot tell which of its clients %s is for; it needs exactly one to have a request in flight", m.Method)
	}
	capability, _, _ := strings.Cut(m.Method, "/")
	if !declares(c.req.Peer, capability) {
		return nil, mcpwire.Errorf(mcpwire.CodeMethodNotFound, "the client does not support %s", capability)
	}
	err := errors.New("its request has ended")
	c.inbox.during(ctx, func(ctx context.Context) { result, err = c.req.Peer.Ask(ctx, m.Method, m.Params) })
	if refusal, ok := errors.AsType[*mcpwire.Error](err); ok {
		return nil, refusal
	} else if err != nil {
		return nil, mcpwire.Errorf(mcpwire.CodeInternal, "the client did not answer %s", m.Method)
	}
	return result, nil
}

func declares(peer *mcpwire.Peer, capability string) bool {
	if peer == nil || peer.Ask == nil {
		return false
	}
	declared, _ := rawjson.ParseObject(peer.Capabilities, rawjson.Lenient) // it need not have any
	return !rawjson.Absent(declared.Get(capability))
}
