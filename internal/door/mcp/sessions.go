package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const (
	// maxIdleSessions bounds the sessions that are remembered with no request in
	// flight. A forgotten one still works, without its log level and subscriptions.
	maxIdleSessions = 8192
	// keyPatience is how long initialize waits for the store before it goes on without a session.
	keyPatience = 5 * time.Second
)

// passport is the content of a session id: all that a replica needs to serve the client.
type passport struct {
	Nonce    string       `json:"n"`
	Revision string       `json:"r"`
	Can      capabilities `json:"c"`
}

func (m mount) sessionBinding() []string { return []string{"session", m.caller.Owner(), m.label} }

// newSessionID answers an initialize over HTTP. Nothing is kept until the id is used.
func (d *Door) newSessionID(ctx context.Context, r *request) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, keyPatience)
	defer cancel()
	p := passport{rand.Text(), r.agreedRevision(), readCapabilities(r.params.Get("capabilities"))}
	return d.seal.close(ctx, rawjson.Of(p), r.sessionBinding()...)
}

// enter returns the session with this id, to be given back with [sessions.leave].
func (d *Door) enter(ctx context.Context, m mount, id string) (*session, error) {
	key := sessionKey{m.seat(), m.caller.Subject, id}
	s := d.sessions.enter(key, nil)
	if s == nil {
		payload, err := d.seal.open(ctx, id, m.sessionBinding()...)
		if err != nil && !errors.Is(err, errForged) {
			return nil, err
		}
		if p := (passport{}); err == nil && json.Unmarshal(payload, &p) == nil {
			s = d.sessions.enter(key, newSession(id, p.Can))
		}
	}
	if s != nil && !s.hasEnded() {
		return s, nil
	}
	if s != nil {
		d.sessions.leave(m, s)
	}
	return nil, fault.New(fault.NotFound, "unknown session; send initialize to start a new one")
}

// sessions are the HTTP sessions whose ids have been verified. Those in use are never forgotten.
type sessions struct {
	mu   sync.Mutex
	busy map[sessionKey]busySession
	idle *simplelru.LRU[sessionKey, *session]
}

// sessionKey holds all that a signature binds, so finding an id is as good as verifying it.
type sessionKey struct {
	seat
	subject, id string
}

type busySession struct {
	*session
	users int
}

// enter returns the session that is known under key, or else fresh, which may be nil.
func (t *sessions) enter(key sessionKey, fresh *session) *session {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.busy == nil {
		t.busy = map[sessionKey]busySession{}
		t.idle, _ = simplelru.NewLRU[sessionKey, *session](maxIdleSessions, nil) // fails only for a size below 1
	}
	b := t.busy[key]
	if b.session == nil {
		b.session, _ = t.idle.Peek(key)
	}
	if b.session == nil {
		b.session = fresh
	}
	if b.session != nil {
		t.busy[key] = busySession{b.session, b.users + 1}
	}
	return b.session
}

func (t *sessions) leave(m mount, s *session) {
	key := sessionKey{m.seat(), m.caller.Subject, s.id}
	t.mu.Lock()
	defer t.mu.Unlock()
	if users := t.busy[key].users - 1; users > 0 {
		t.busy[key] = busySession{s, users}
		return
	}
	delete(t.busy, key)
	t.idle.Add(key, s)
}
