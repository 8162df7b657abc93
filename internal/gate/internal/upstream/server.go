package upstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/lane"
	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/rawjson"
)

// Server is one MCP server as one credential sees it. It is safe for concurrent
// use. Its errors hold none of the endpoint's secrets, and not its label.
type Server struct {
	pool     *Pool
	endpoint Endpoint
	logger   *slog.Logger
	secrets  secrets

	connecting flight[*session]
	habits     habits // guarded by connecting

	listing flight[*listing]
	listed  atomic.Pointer[listing]
	changes atomic.Int64 // counts the reasons to list again

	lanes lane.Set     // for large messages
	used  atomic.Int64 // when it was last wanted, in Unix nanoseconds

	mu        sync.Mutex
	session   *session // the latest, which may have ended
	busy      int      // requests in flight, and watchers
	dismissed bool     // see [Pool.KeepCommands]

	watch         watch
	subscriptions subscriptions
}

// Info is what a server says of itself.
type Info struct {
	Revision     string
	Capabilities rawjson.Object
	Instructions string
}

// Request is a request to a server.
type Request struct {
	Method string
	Params rawjson.Object // the protocol's own keys in _meta are replaced
	Schema jsontext.Value // the tool's published input schema, for Mcp-Param-* headers
	Peer   *mcpwire.Peer
}

// Result is a server's answer.
type Result struct {
	Raw     jsontext.Value // as it came
	Members rawjson.Object // those of Raw, which need not be scanned again
}

func emptyResult() Result { return Result{jsontext.Value("{}"), rawjson.Object{}} }

func newServer(pool *Pool, endpoint Endpoint) *Server {
	s := &Server{pool: pool, endpoint: endpoint, logger: pool.options.Logger.With("server_label", endpoint.Label)}
	s.secrets.endpoint, s.lanes = &s.endpoint, lane.NewSet()
	return s
}

// Info connects if need be, and returns what the server said of itself.
func (s *Server) Info(ctx context.Context) (Info, error) {
	defer s.hold()()
	session, err := s.connect(ctx)
	if err != nil {
		return Info{}, err
	}
	return *session.info.Load(), nil
}

// Do sends a request and returns its result as it came, even if that asks for
// input. The error is a [*mcpwire.Error] if the server answered with one, and
// wraps [ErrOutcomeUnknown] if it may have run the request without answering.
//
// Subscriptions to a resource are counted, so each successful
// resources/subscribe needs one resources/unsubscribe. See [Server.Watch].
func (s *Server) Do(ctx context.Context, req Request) (Result, error) {
	defer s.hold()()
	do := forward
	switch req.Method {
	case "resources/subscribe":
		do = s.subscriptions.add
	case "resources/unsubscribe":
		// It is counted even if the server is down, and a new session has nothing to end.
		last, session := s.subscriptions.discount(req.Params.Text("uri")), s.live()
		if !last || session == nil || session.modern {
			return emptyResult(), nil
		}
	}
	unreached := func(err error) bool { return is[*notRun](err) && is[*networkError](err) }
	result, err := withSession(ctx, s, unreached, func(session *session) (Result, error) {
		result, err := do(ctx, session, req)
		if err != nil && !isAnswer(err) && !is[*notRun](err) {
			err = fmt.Errorf("%w; %w", err, ErrOutcomeUnknown)
		}
		return result, err
	})
	if answer, ok := errors.AsType[*mcpwire.Error](err); ok && answer.Code == mcpwire.CodeHeaderMismatch {
		s.changes.Add(1) // the tool's schema is no longer the one listed
	}
	return result, s.secrets.clean(err)
}

// withSession runs work on a live session: once more on a new one if that proves
// stale, and briefly again after errors that are worth it.
func withSession[T any](ctx context.Context, s *Server, worth func(error) bool, work func(*session) (T, error)) (T, error) {
	renewed := false
	again := func(err error) bool { return !is[*connectError](err) && !isStale(err) && worth(err) }
	return retry(ctx, again, func() (result T, err error) {
		for {
			session, err := s.connect(ctx)
			if err != nil {
				return result, err
			}
			if result, err = work(session); !isStale(err) {
				return result, err
			}
			session.end(errLost)
			if renewed {
				return result, err
			}
			renewed = true
		}
	})
}

// hold keeps the session from being retired until release is called.
func (s *Server) hold() (release func()) {
	s.addBusy(1)
	return func() { s.addBusy(-1) }
}

func (s *Server) addBusy(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy += n
	s.endIfDismissed()
	if s.busy == 0 { // until then it is not retired
		s.used.Store(time.Now().UnixNano())
	}
}

// retire ends session if nobody has wanted it for the given time.
func (s *Server) retire(session *session, idle time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy > 0 || time.Since(time.Unix(0, s.used.Load())) < idle {
		return false
	}
	session.end(errIdle)
	return true
}
