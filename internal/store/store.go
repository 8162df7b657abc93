// Package store keeps responses, approvals and shared secrets in SQLite or, for
// several replicas, in PostgreSQL. Both engines run the same queries.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/tamis-mcp/tamis/internal/config"
)

// The reasons why a response or an approval is not available.
var (
	ErrNotFound = errors.New("not found") // also what belongs to another owner
	ErrUsed     = errors.New("already answered")
	ErrExpired  = errors.New("expired")
)

var errClosed = errors.New("the store is closed")

const (
	// timeout bounds each operation, so that a silent database is an error.
	timeout = 30 * time.Second
	// writeTrusted is how long a write that succeeded vouches for the next.
	writeTrusted = time.Second
)

// Options say where a [Store] keeps its data, and for how long.
type Options struct {
	DatabaseURL string // PostgreSQL; wins over Dir
	Dir         string // SQLite's folder; with neither, data stays in memory
	Retention   time.Duration
	Logger      *slog.Logger
}

// Store is safe for concurrent use, also by several processes.
type Store struct {
	opts            Options
	now             func() time.Time
	maxConversation int
	saves           chan *save
	written         atomic.Int64 // when the last write succeeded, in microseconds; 0 if it failed

	db      atomic.Pointer[database]
	opening singleflight.Group
	mu      sync.Mutex // orders opening and closing

	life    context.Context // ends with Close
	end     context.CancelFunc
	workers sync.WaitGroup
}

// New does no I/O: the database is opened on first use, and again on the next
// if that fails.
func New(opts Options) *Store {
	opts.Retention = cmp.Or(opts.Retention, config.DefaultLimits().Retention)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	s := &Store{opts: opts, now: time.Now, maxConversation: maxConversationBytes, saves: make(chan *save, maxBatch)}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Ping reports whether the database is open, migrated, answering and writable.
func (s *Store) Ping(ctx context.Context) error {
	if err := s.Writable(ctx); err != nil {
		return err
	}
	return s.use(ctx, "reaching the database", func(ctx context.Context, db *database) error {
		return db.readers.PingContext(ctx)
	})
}

// Writable reports whether a save is likely to succeed. Unless one has just done
// so, it writes a row that nobody owns, and that a later purge removes.
func (s *Store) Writable(ctx context.Context) error {
	if s.now().UnixMicro()-s.written.Load() < writeTrusted.Microseconds() {
		return nil
	}
	return s.write(ctx, "trying a write", func(ctx context.Context, db *database) error {
		const query = `INSERT INTO tamis_responses (id, expires, body) VALUES ('', $1, '') ON CONFLICT (id) DO UPDATE SET expires = $1`
		_, err := db.change(ctx, query, s.now().UnixMicro())
		return err
	})
}

// write is [Store.use] for an operation that shows whether the database is writable.
func (s *Store) write(ctx context.Context, doing string, operation func(context.Context, *database) error) error {
	err := s.use(ctx, doing, operation)
	if err == nil {
		s.written.Store(s.now().UnixMicro())
	} else {
		s.written.Store(0)
	}
	return err
}

// Close waits for the write in progress. Later calls fail.
func (s *Store) Close() error {
	s.end()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.workers.Wait()
	if db := s.db.Swap(nil); db != nil {
		return db.close()
	}
	return nil
}

// use runs one bounded operation, and says in its error what was being done.
func (s *Store) use(ctx context.Context, doing string, operation func(context.Context, *database) error) error {
	db, err := s.database(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := operation(ctx, db); err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}

// database returns the open database. Callers that find none share one attempt,
// which goes on if they leave.
func (s *Store) database(ctx context.Context) (*database, error) {
	if db := s.db.Load(); db != nil {
		return db, nil
	}
	select {
	case attempt := <-s.opening.DoChan("", func() (any, error) { return s.open() }):
		return attempt.Val.(*database), attempt.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Store) open() (db *database, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, errClosed
	}
	if db := s.db.Load(); db != nil {
		return db, nil
	}
	ctx, cancel := context.WithTimeout(s.life, timeout)
	defer cancel()
	switch {
	case s.opts.DatabaseURL != "":
		db, err = openPostgres(ctx, s.opts.DatabaseURL)
	case s.opts.Dir != "":
		db, err = openSQLite(ctx, s.opts.Dir)
	default:
		db, err = openMemory(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	s.db.Store(db)
	s.workers.Go(func() { s.writeSaves(db) })
	s.workers.Go(func() { s.purgePeriodically(db) })
	return db, nil
}
