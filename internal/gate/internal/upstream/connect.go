package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
)

const (
	// A child that ends sooner than this after starting counts as failing.
	healthyAfter   = 10 * time.Second
	longestRestart = 3 * time.Second
)

// habits are what earlier connections taught about a server. They only set the
// order of attempts, so a server that changes its ways is still reached.
type habits struct {
	legacy bool
	sse    bool

	started  time.Time // the last start of its child
	failures int       // starts in a row that came soon after the one before
}

// connectError is a failure to open a session. It hides any JSON-RPC error of
// the handshake, which would pass for an answer to the caller's request.
type connectError struct {
	message string
	cause   error
}

func (e *connectError) Error() string { return e.message }
func (e *connectError) Unwrap() error { return e.cause }

// connect returns the live session, opening one if there is none.
func (s *Server) connect(ctx context.Context) (*session, error) {
	if session := s.live(); session != nil {
		return session, nil
	}
	session, err := s.connecting.do(ctx, s.pool, s.open)
	if err == nil {
		return session, nil
	}
	failure := &connectError{message: s.secrets.clean(fmt.Errorf("connecting: %w", err)).Error()}
	if !isAnswer(err) {
		failure.cause = err
	}
	return nil, failure
}

func (s *Server) live() *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session == nil || s.session.ctx.Err() != nil {
		return nil
	}
	return s.session
}

func (s *Server) open() (*session, error) {
	if session := s.live(); session != nil {
		return session, nil
	}
	defer s.hold()()
	limit, open := s.pool.bounds.connectHTTP, s.openURL
	if s.endpoint.URL == nil {
		limit, open = s.pool.bounds.connectCmd, s.openCommand
	}
	return within(s.pool.ctx, limit, func(ctx context.Context) (*session, error) {
		session, err := open(ctx)
		if err != nil {
			return nil, err
		}
		s.habits.legacy = !session.modern
		session.follow(ctx)
		s.subscriptions.restore(ctx, session)
		s.logger.Debug("connected to the server", "revision", session.info.Load().Revision)
		s.mu.Lock()
		s.session = session
		s.mu.Unlock()
		s.pool.spawn(func() { s.pool.keep(session) })
		return session, nil
	})
}

func (s *Server) openURL(ctx context.Context) (*session, error) {
	return retry(ctx, isTransient, func() (*session, error) {
		if forced := s.endpoint.Transport; forced != "" {
			return s.openHTTP(ctx, forced == "sse")
		}
		session, err := s.openHTTP(ctx, s.habits.sse)
		if !wrongTransport(err) {
			return session, err
		}
		session, otherErr := s.openHTTP(ctx, !s.habits.sse)
		switch {
		case otherErr == nil:
			s.habits.sse = !s.habits.sse
			return session, nil
		case !wrongTransport(otherErr):
			return nil, otherErr
		default:
			return nil, fmt.Errorf("%w; check that the URL is the server's MCP endpoint", err)
		}
	})
}

func wrongTransport(err error) bool {
	status := statusOf(err)
	return status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed ||
		errors.Is(err, errProtocol)
}

func (s *Server) openHTTP(ctx context.Context, sse bool) (*session, error) {
	if sse {
		return s.openSession(ctx, openSSE, true)
	}
	return s.openSession(ctx, openStreamable, s.habits.legacy)
}

// openCommand starts the child. One that keeps failing is started less often,
// but a caller waits for the next start and is never refused it.
func (s *Server) openCommand(ctx context.Context) (*session, error) {
	if time.Since(s.habits.started) > healthyAfter {
		s.habits.failures = 0
	}
	if err := sleep(ctx, backOff(s.habits.failures, longestRestart)-time.Since(s.habits.started)); err != nil {
		return nil, err
	}
	s.habits.started = time.Now()
	s.habits.failures++

	session, err := s.openSession(ctx, openStdio, s.habits.legacy)
	if !s.habits.legacy && is[*exitError](err) {
		// Some legacy servers die if their first message is not initialize.
		return s.openSession(ctx, openStdio, true)
	}
	if is[timeout](err) {
		s.habits.legacy = !s.habits.legacy // and some hang
	}
	return session, err
}

func (s *Server) openSession(ctx context.Context, open func(context.Context, *session) error, legacyFirst bool) (*session, error) {
	session := newSession(s)
	err := open(ctx, session)
	if err == nil {
		err = session.handshake(ctx, legacyFirst)
	}
	if err != nil {
		session.end(err)
		return nil, err
	}
	return session, nil
}
