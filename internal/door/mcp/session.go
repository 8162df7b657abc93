package mcp

import (
	"context"
	"errors"
	"sync"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const methodCancelled = "notifications/cancelled"

// errWithdrawn is the cause of a request that its client has cancelled.
var errWithdrawn = errors.New("cancelled by the client")

// session is what this process knows of a stdio client, or of a legacy one over HTTP.
type session struct {
	id            string
	subscriptions subscriptions
	users         int // requests over HTTP; guarded by the mutex of [sessions]

	mu       sync.Mutex
	can      capabilities
	logLevel string
	ended    bool
	running  map[*running]struct{}
	expected map[string]chan mcpwire.Message // answers to the door's questions, by their id
}

// running is a request in flight.
type running struct {
	id     string // as JSON
	cancel context.CancelCauseFunc
}

func newSession(id string, can capabilities) *session {
	return &session{id: id, can: can, running: map[*running]struct{}{}}
}

func (s *session) settings() (capabilities, string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.can, s.logLevel
}

func (s *session) setCapabilities(can capabilities) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.can = can
}

func (s *session) setLogLevel(level string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logLevel = level
}

// begin returns the context of a request that the client can cancel by its id.
func (s *session) begin(ctx context.Context, id string) (_ context.Context, finish func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	r := &running{id, cancel}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[r] = struct{}{}; s.ended {
		cancel(errWithdrawn)
	}
	return ctx, func() {
		cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, r)
	}
}

func (s *session) cancel(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for r := range s.running {
		if r.id == id {
			r.cancel(errWithdrawn)
		}
	}
}

// end cancels all that is running, and all that would.
func (s *session) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	for r := range s.running {
		r.cancel(errWithdrawn)
	}
}

func (s *session) hasEnded() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ended
}

// expect returns where the answer to the question with this id will arrive.
func (s *session) expect(id string) (_ <-chan mcpwire.Message, forget func()) {
	answered := make(chan mcpwire.Message, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expected == nil {
		s.expected = map[string]chan mcpwire.Message{}
	}
	s.expected[id] = answered
	return answered, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.expected, id)
	}
}

// receive acts on a response or a notification. None is forwarded as it is:
// servers' sessions are shared, and most would speak for the other clients too.
func (s *session) receive(m mcpwire.Message) {
	switch {
	case m.Method == methodCancelled:
		if id := rawjson.Split(m.Params).Get("requestId"); id != nil {
			s.cancel(string(id))
		}
	case m.IsResponse():
		s.mu.Lock()
		defer s.mu.Unlock()
		select {
		case s.expected[rawjson.Unquote(m.ID)] <- m:
		default: // too late, or answered twice
		}
	}
}
