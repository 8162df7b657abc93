package gate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tamis-mcp/tamis/internal/mcpwire"
	"github.com/tamis-mcp/tamis/internal/policy"
)

const (
	// startPatience is how long a new watch waits for servers; slower ones are announced later.
	startPatience = 2 * time.Second
	// glancePeriod is how often a watch looks at what other requests have loaded.
	glancePeriod = time.Second
	// longestRetry bounds the back-off with which a watch tries a server that is down.
	longestRetry = 15 * time.Second
)

// Watch tells one client what changes in a mounted view. It never passes on a
// server's word about a filtered list, but compares what the client would see,
// so that a change to something hidden tells it nothing.
type Watch struct {
	notify func(method string, params jsontext.Value)
	wake   chan struct{}

	// These belong to the goroutine that starts, runs and closes the watch.
	view     *View
	reloaded <-chan struct{}
	told     *table // what the client is taken to know
	attached map[*source]func()
	digests  map[shelfOf][sha256.Size]byte
	retried  time.Time // the last try of the servers that are down
	pause    time.Duration

	mu      sync.Mutex
	news    map[news]bool
	follows map[string]*source // by URI
}

// news is a notification from a server that has yet to be weighed.
type news struct {
	source      *source
	method, uri string
}

// shelfOf is a server's prompts, or its resources and templates.
type shelfOf struct{ label, notification string }

// Watch starts watching the view's mount; the caller must close the result.
// Nothing that happens from now on is missed, but notify is called only by [Watch.Run].
func (v *View) Watch(ctx context.Context, notify func(method string, params jsontext.Value)) *Watch {
	w := &Watch{
		notify: notify, wake: make(chan struct{}, 1),
		view: v.fork(), reloaded: v.gate.Reloaded(), told: v.table,
		attached: map[*source]func(){}, digests: map[shelfOf][sha256.Size]byte{},
		news: map[news]bool{}, follows: map[string]*source{},
	}
	starting, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	w.load(starting)
	if len(w.told.servers) == 0 { // nobody has listed it yet
		w.told = w.view.table
	}
	for _, s := range w.view.table.servers {
		w.shelfChanged(ctx, s, mcpwire.PromptsChanged)
		w.shelfChanged(ctx, s, mcpwire.ResourcesChanged)
	}
	return w
}

// fork returns a view of the same mount that can be loaded apart from v.
func (v *View) fork() *View {
	forked := *v
	return &forked
}

// Features returns those of the view as the watch found it. It must not be called while the watch runs.
func (w *Watch) Features(ctx context.Context) Features { return w.view.Features(ctx) }

// Run reports changes until ctx ends.
func (w *Watch) Run(ctx context.Context) {
	glance := time.NewTicker(glancePeriod)
	defer glance.Stop()
	for w.report(ctx, nil); ; {
		select {
		case <-ctx.Done():
			return
		case <-w.reloaded:
			w.reloaded = w.view.gate.Reloaded()
		case <-w.wake:
		case <-glance.C:
			if !w.retryIsDue() {
				w.glance(ctx)
				continue
			}
		}
		heard := w.takeNews()
		w.load(ctx)
		w.report(ctx, heard)
	}
}

// retryIsDue reports whether a server is down and has been left alone for long enough.
func (w *Watch) retryIsDue() bool {
	if !slices.ContainsFunc(w.view.table.servers, (*Server).isDown) {
		w.pause = 0
		return false
	}
	if time.Since(w.retried) < w.pause {
		return false
	}
	w.pause, w.retried = min(w.pause+glancePeriod, longestRetry), time.Now()
	return true
}

func (s *Server) isDown() bool { return s.Err != nil && s.source != nil }

// glance takes over, with no I/O, what another request has found: a server down, or back.
func (w *Watch) glance(ctx context.Context) {
	if latest, err := w.view.gate.Mount(w.view.caller, *w.view.mount); err == nil && len(latest.table.servers) > 0 {
		w.view.table = latest.table
		w.report(ctx, nil)
	}
}

// load brings the view up to date, and listens to its servers and to no others.
func (w *Watch) load(ctx context.Context) {
	if _, err := w.view.gate.Mount(w.view.caller, *w.view.mount); err != nil {
		w.view.table = newTable(nil, ownNames, nil) // a reload has taken it from the caller
	} else {
		_ = w.view.Load(ctx) // a server that is down has no tools, which is news like any other
	}
	attached := map[*source]func(){}
	for _, s := range w.view.table.servers {
		if src := s.source; w.attached[src] != nil {
			attached[src] = w.attached[src]
		} else if src != nil && src.upstream != nil {
			attached[src] = src.upstream.Watch(func(method string, params jsontext.Value) { w.hear(src, method, params) })
		}
	}
	for src, stop := range w.attached {
		if attached[src] == nil {
			stop()
		}
	}
	w.attached = attached
}

func (w *Watch) hear(src *source, method string, params jsontext.Value) {
	heard := news{source: src, method: method}
	w.mu.Lock()
	defer w.mu.Unlock()
	if method == mcpwire.ResourceUpdated {
		if heard.uri = w.followed(src, params); heard.uri == "" {
			return
		}
	}
	w.news[heard] = true
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Watch) takeNews() map[news]bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := w.news
	w.news = map[news]bool{}
	return taken
}

// report tells the client how the view differs from what it knows.
func (w *Watch) report(ctx context.Context, heard map[news]bool) {
	before, now := w.told, w.view.table
	if before == now && len(heard) == 0 || ctx.Err() != nil {
		return
	}
	w.told = now
	if !bytes.Equal(before.listing(), now.listing()) || slices.ContainsFunc(now.servers, func(s *Server) bool {
		return heard[news{source: s.source, method: mcpwire.ToolsChanged}] && s.hidesNoTool()
	}) {
		w.notify(mcpwire.ToolsChanged, nil)
	}
	for _, notification := range []string{mcpwire.PromptsChanged, mcpwire.ResourcesChanged} {
		if w.shelvesChanged(ctx, notification, before, heard) {
			w.notify(notification, nil)
		}
	}
	if before != now {
		w.reroute(ctx)
	}
	for n := range heard {
		if s := now.serverOf(n.source); n.uri != "" && s != nil && resourceShelf().admits(s, n.uri) {
			w.notify(mcpwire.ResourceUpdated, uriParams(n.uri).Encode())
		}
	}
}

func (t *table) serverOf(src *source) *Server {
	if i := slices.IndexFunc(t.servers, func(s *Server) bool { return s.source == src }); i >= 0 {
		return t.servers[i]
	}
	return nil
}

func (s *Server) hidesNoTool() bool {
	return s.offer != nil && s.source.rules.Pins[s.Label] == nil && !slices.ContainsFunc(s.offer.grant.Scopes, (*policy.Scope).Restricted)
}

// shelvesChanged weighs the servers that have spoken, come back, left, or come under a new policy.
func (w *Watch) shelvesChanged(ctx context.Context, notification string, before *table, heard map[news]bool) (changed bool) {
	now := w.view.table
	for _, s := range now.servers {
		spoke := heard[news{source: s.source, method: notification}]
		if old := before.serverOf(s.source); spoke || old == nil || (old.Err == nil) != (s.Err == nil) {
			differs := w.shelfChanged(ctx, s, notification)
			unfiltered := w.digests[shelfOf{s.Label, notification}] == passesAll()
			changed = changed || differs || spoke && unfiltered
		}
	}
	for key := range w.digests {
		if key.notification == notification && !slices.ContainsFunc(now.servers, func(s *Server) bool { return s.Label == key.label }) {
			delete(w.digests, key)
			changed = true
		}
	}
	return changed
}

// passesAll stands for the digest of a list that is not filtered, and so need not be read.
func passesAll() [sha256.Size]byte { return [sha256.Size]byte{1} }

// shelfChanged notes what the client would see of a server's prompts or
// resources, and reports whether that differs from the last time.
func (w *Watch) shelfChanged(ctx context.Context, s *Server, notification string) bool {
	key := shelfOf{s.Label, notification}
	old := w.digests[key]
	delete(w.digests, key)
	if s.Err == nil {
		features := s.features(ctx)
		offered, opening, shelves := features.Prompts, s.offer.grant.Prompts, []shelf{promptShelf()}
		if notification == mcpwire.ResourcesChanged {
			offered, opening, shelves = features.Resources, s.offer.grant.Resources, []shelf{resourceShelf(), templateShelf()}
		}
		if offered && opening.IsAll() {
			w.digests[key] = passesAll()
		} else if offered {
			w.digests[key] = s.digest(ctx, shelves)
		}
	}
	return w.digests[key] != old
}

func (s *Server) digest(ctx context.Context, shelves []shelf) [sha256.Size]byte {
	ctx, cancel := context.WithTimeout(ctx, mountPatience)
	defer cancel()
	var visible []entry
	for _, sh := range shelves {
		entries, _ := s.entries(ctx, sh) // the client would see none either
		visible = append(visible, entries...)
	}
	return sha256.Sum256(encodeEntries(visible))
}

// Close ends the subscriptions and lets go of the servers. Run must have returned.
func (w *Watch) Close() {
	unsubscribe(w.following())
	for _, stop := range w.attached {
		stop()
	}
}
