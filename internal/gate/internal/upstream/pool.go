package upstream

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"
	"weak"

	"github.com/tamis-mcp/tamis/internal/netguard"
)

const (
	defaultMaxMessageBytes = 64 << 20
	defaultCatalogTTL      = time.Minute
)

// Options are the settings of a [Pool]. Each has a default.
type Options struct {
	Logger          *slog.Logger
	Version         string // the gateway's, as told to servers
	MaxMessageBytes int64
	CatalogTTL      time.Duration
}

// bounds are the limits that only tests change.
type bounds struct {
	sessions    int           // open over HTTP; beyond it, the least recently used are closed
	idle        time.Duration // before an unused session is closed
	connectHTTP time.Duration
	connectCmd  time.Duration // long enough for a launcher to download its package
	list        time.Duration // for all the pages
	grace       time.Duration // for each step of ending a session
}

// Pool owns every connection, child process and goroutine of its servers.
type Pool struct {
	options Options
	bounds  bounds
	open    *netguard.CallClient
	guarded *netguard.CallClient

	ctx    context.Context
	cancel context.CancelCauseFunc
	tasks  sync.WaitGroup

	// A Server lives for as long as it has a session or someone holds it, so
	// bounding the sessions bounds the pool, and a key never has two Servers.
	mu       sync.Mutex
	servers  map[Key]weak.Pointer[Server]
	sessions map[*session]struct{}
}

// NewPool returns an empty pool. It does no I/O.
func NewPool(options Options) *Pool {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.Version = cmp.Or(options.Version, "devel")
	options.MaxMessageBytes = cmp.Or(options.MaxMessageBytes, defaultMaxMessageBytes)
	options.CatalogTTL = cmp.Or(options.CatalogTTL, defaultCatalogTTL)
	p := &Pool{
		options: options,
		bounds: bounds{
			sessions:    1024,
			idle:        30 * time.Minute,
			connectHTTP: 20 * time.Second,
			connectCmd:  90 * time.Second,
			list:        time.Minute,
			grace:       time.Second,
		},
		open:     netguard.NewCallClient(false, nil),
		guarded:  netguard.NewCallClient(true, nil),
		servers:  make(map[Key]weak.Pointer[Server]),
		sessions: make(map[*session]struct{}),
	}
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	return p
}

// Server returns the server for key, which must be endpoint's. It does no I/O.
// The result is usable for as long as it is held, and endpoint must not change.
func (p *Pool) Server(key Key, endpoint Endpoint) *Server {
	p.mu.Lock()
	defer p.mu.Unlock()
	if server := p.servers[key].Value(); server != nil {
		return server
	}
	server := newServer(p, endpoint)
	p.servers[key] = weak.Make(server)
	// The pool is referred to weakly too, or its sessions would never let go of server.
	pool := weak.Make(p)
	runtime.AddCleanup(server, func(key Key) { pool.Value().forget(key) }, key)
	return server
}

func (p *Pool) forget(key Key) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.servers[key].Value() == nil {
		delete(p.servers, key)
	}
}

// Close fails the requests in flight, ends every session and child process,
// and waits for them.
func (p *Pool) Close() error {
	p.mu.Lock()
	p.cancel(errClosed)
	p.mu.Unlock()
	p.tasks.Wait()
	p.open.Close()
	p.guarded.Close()
	return nil
}

// spawn runs task on a goroutine that Close waits for. Once the pool is closed
// it runs task in place, where it finds its context done.
func (p *Pool) spawn(task func()) {
	p.mu.Lock()
	closed := p.ctx.Err() != nil
	if !closed {
		p.tasks.Go(task)
	}
	p.mu.Unlock()
	if closed {
		task()
	}
}

// keep holds s in the pool until it ends, and ends it once it is idle.
func (p *Pool) keep(s *session) {
	p.makeRoom(s)
	for sleep(s.ctx, p.bounds.idle/4) == nil {
		s.server.retire(s, p.bounds.idle)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.sessions, s)
}

// makeRoom admits s. Child processes are not counted: only the config names them.
func (p *Pool) makeRoom(s *session) {
	if s.server.endpoint.URL == nil {
		return
	}
	p.mu.Lock()
	var others []*session
	if len(p.sessions) >= p.bounds.sessions {
		others = slices.Collect(maps.Keys(p.sessions))
	}
	p.sessions[s] = struct{}{}
	p.mu.Unlock()

	others = slices.DeleteFunc(others, func(s *session) bool { return s.ctx.Err() != nil })
	slices.SortFunc(others, func(a, b *session) int { return cmp.Compare(a.server.used.Load(), b.server.used.Load()) })
	excess := len(others) + 1 - p.bounds.sessions
	for _, other := range others {
		if excess > 0 && other.server.retire(other, 0) {
			excess--
		}
	}
}
