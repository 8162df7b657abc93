package upstream

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/rawjson"
)

const (
	toolsChanged = "notifications/tools/list_changed"

	streamPatience   = 500 * time.Millisecond // for a notification stream to open before going on without
	firstOpenRetries = 3
	longestReopen    = 30 * time.Second
	freshnessPeriod  = time.Second
)

// watch is the listeners of one server.
type watch struct {
	announced atomic.Bool // the server has announced new tools since they were last listed

	mu       sync.Mutex
	watchers map[*watcher]struct{}
	stop     context.CancelFunc // of keepFresh
}

type watcher struct {
	notify func(method string, params jsontext.Value)
	inbox  mailbox
}

// Watch passes on list changes and resource updates, in order, on a goroutine
// of their own. While a server is watched it is kept connected, and tools that
// change unannounced are announced. Stop waits for notify, which must not call it.
func (s *Server) Watch(notify func(method string, params jsontext.Value)) (stop func()) {
	release := s.hold()
	w := &watcher{notify: notify}
	if ctx := s.watch.add(s.pool.ctx, w); ctx != nil {
		s.pool.spawn(func() { s.keepFresh(ctx) })
	}
	return sync.OnceFunc(func() {
		s.watch.remove(w)
		w.inbox.close()
		release()
	})
}

// add returns, for the first watcher, a context that ends when the last has gone.
func (w *watch) add(parent context.Context, added *watcher) (ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.watchers) == 0 {
		w.watchers = make(map[*watcher]struct{})
		ctx, w.stop = context.WithCancel(parent)
	}
	w.watchers[added] = struct{}{}
	return ctx
}

func (w *watch) remove(removed *watcher) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if delete(w.watchers, removed); len(w.watchers) == 0 {
		w.stop()
	}
}

// announce passes on a notification from the server.
func (w *watch) announce(method string, params jsontext.Value) {
	if method == toolsChanged {
		w.announced.Store(true)
	}
	w.tell(method, params)
}

func (w *watch) tell(method string, params jsontext.Value) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for watcher := range w.watchers {
		watcher.inbox.post(func() { watcher.notify(method, params) }, len(params))
	}
}

// keepFresh reconnects and lists again whenever a caller would have to. A short
// ttlMs is no reason to poll, so it is passed over.
func (s *Server) keepFresh(ctx context.Context) {
	var refreshed time.Time
	for failures := 0; ctx.Err() == nil; _ = sleep(ctx, max(freshnessPeriod, backOff(failures, longestReopen))) {
		if s.listed.Load().current(time.Time{}, s.changes.Load()) && time.Since(refreshed) < s.pool.options.CatalogTTL {
			continue
		}
		failures++
		if _, err := s.Catalog(ctx); err == nil {
			failures, refreshed = 0, time.Now()
		}
	}
}

// stream holds a notification stream until it ends, and calls opened once it is live.
type stream func(ctx context.Context, opened func()) error

// follow opens the stream on which a new session hears of changes, if it needs
// one. It does so before the first listing, so that no change falls in between.
func (s *session) follow(ctx context.Context) {
	var filter rawjson.Object
	for _, list := range []string{"tools", "prompts", "resources"} {
		if rawjson.IsTrue(s.info.Load().Capabilities.Object(list).Get("listChanged")) {
			filter = filter.With(list+"ListChanged", jsontext.Value("true"))
		}
	}
	missed := func() { s.server.changes.Add(1) }
	if t, ok := s.transport.(*streamable); ok && !s.modern {
		s.keepOpen(ctx, s.ctx, t.listen, missed)
	} else if s.modern && filter != nil {
		s.keepOpen(ctx, s.ctx, s.listen(filter), missed)
	}
}

// listen returns the modern stream of the notifications in filter.
func (s *session) listen(filter rawjson.Object) stream {
	return func(ctx context.Context, opened func()) error {
		c := s.own("subscriptions/listen", rawjson.Member{Name: "notifications", Value: filter.Encode()})
		c.opened = opened
		_, err := s.call(ctx, c)
		return err
	}
}

// keepOpen holds a stream for as long as life lasts, and calls missed whenever
// a notification may have been lost. It waits a moment for the stream to open.
func (s *session) keepOpen(ctx, life context.Context, open stream, missed func()) {
	waiting, settle := context.WithTimeout(ctx, streamPatience)
	defer settle()
	s.server.pool.spawn(func() {
		defer settle()
		var worked atomic.Bool
		for failures := 0; sleep(life, backOff(failures, longestReopen)) == nil; failures++ {
			began := time.Now()
			var live atomic.Bool
			err := open(life, func() {
				worked.Store(true)
				live.Store(true)
				if waiting.Err() != nil {
					missed()
				}
				settle()
			})
			if live.Load() && life.Err() == nil {
				missed()
			}
			settle()
			if worked.Load() && isStale(err) {
				s.end(errLost)
			}
			if !worked.Load() && (!isTransient(err) || failures >= firstOpenRetries) {
				return // the server offers no such stream
			}
			if live.Load() && time.Since(began) > healthyAfter {
				failures = 0
			}
		}
	})
	<-waiting.Done()
}
