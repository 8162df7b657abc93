package mcp

import (
	"cmp"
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
	// maxSessions bounds the sessions that are remembered, beside older ones with a
	// request in flight. A forgotten one still works, without its log level and subscriptions.
	maxSessions = 8192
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
	key := m.sessionKey(id)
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
	mu     sync.Mutex
	recent *simplelru.LRU[sessionKey, *session]
	busy   map[sessionKey]*session // pushed out of recent while in use
}

// sessionKey holds all that a signature binds, so finding an id is as good as verifying it.
type sessionKey struct {
	seat
	subject, id string
}

func (m mount) sessionKey(id string) sessionKey { return sessionKey{m.seat(), m.caller.Subject, id} }

// enter returns the session that is known under key, or else fresh, which may be nil.
func (t *sessions) enter(key sessionKey, fresh *session) *session {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.recent == nil {
		t.busy = map[sessionKey]*session{}
		t.recent, _ = simplelru.NewLRU(maxSessions, t.pushedOut) // fails only for a size below 1
	}
	s, recent := t.recent.Get(key)
	if !recent {
		if s = cmp.Or(t.busy[key], fresh); s == nil {
			return nil
		}
		delete(t.busy, key)
		t.recent.Add(key, s)
	}
	s.users++
	return s
}

func (t *sessions) pushedOut(key sessionKey, s *session) {
	if s.users > 0 {
		t.busy[key] = s
	}
}

func (t *sessions) leave(m mount, s *session) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.users--; s.users > 0 || len(t.busy) == 0 {
		return
	}
	if key := m.sessionKey(s.id); t.busy[key] == s {
		delete(t.busy, key)
		t.recent.Add(key, s)
	}
}
