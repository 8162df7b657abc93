package store

import (
	"context"
	"database/sql"
	"fmt"
	"runtime"
	"strings"

	"github.com/tamis-mcp/tamis/internal/convo"
)

// A batch takes no more responses once it reaches either limit.
const (
	maxBatch      = 32
	maxBatchBytes = 4 << 20
)

// save is a response on its way to the database.
type save struct {
	row  [5]any // as in insertQuery
	size int
	done chan error
}

// SaveResponse returns once r is committed.
func (s *Store) SaveResponse(ctx context.Context, owner string, r *convo.Response) error {
	return s.write(ctx, "saving a response", func(ctx context.Context, db *database) error {
		body, err := encode(r)
		if err != nil {
			return err
		}
		var previous any
		if r.Previous != "" {
			previous = key(r.Previous)
		}
		expires := s.now().Add(s.opts.Retention).UnixMicro()
		err = s.submit(ctx, &save{[...]any{key(r.ID), owner, previous, expires, body}, len(body), make(chan error, 1)})
		if err == nil && r.Stop == convo.StopFailed {
			return db.linkOutcomes(ctx, owner, r)
		}
		return err
	})
}

// submit waits for [Store.writeSaves].
func (s *Store) submit(ctx context.Context, pending *save) error {
	for queue := s.saves; ; {
		select {
		case queue <- pending:
			queue = nil
		case err := <-pending.done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-s.life.Done():
			return errClosed
		}
	}
}

// writeSaves commits together the responses that wait together, since a commit
// costs several times what a row does.
func (s *Store) writeSaves(db *database) {
	w := inserter{pool: db.writer}
	for {
		select {
		case first := <-s.saves:
			runtime.Gosched() // requests that are ready to run may be about to join
			w.commit(s.life, s.gather(first))
		case <-s.life.Done():
			return
		}
	}
}

func (s *Store) gather(first *save) []*save {
	batch := []*save{first}
	for size := first.size; len(s.saves) > 0 && len(batch) < maxBatch && size < maxBatchBytes; {
		next := <-s.saves
		batch, size = append(batch, next), size+next.size
	}
	return batch
}

// inserter writes a batch as one statement: one transaction, one round trip.
type inserter struct {
	pool       *sql.DB
	statements [maxBatch + 1]*sql.Stmt // by number of rows; closed with the pool
}

func (w *inserter) commit(ctx context.Context, batch []*save) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := w.insert(ctx, batch)
	for i, pending := range batch {
		if err != nil && len(batch) > 1 {
			pending.done <- w.insert(ctx, batch[i:i+1]) // one bad row must not fail the others
		} else {
			pending.done <- err
		}
	}
}

func (w *inserter) insert(ctx context.Context, batch []*save) (err error) {
	n := len(batch)
	if w.statements[n] == nil {
		if w.statements[n], err = w.pool.PrepareContext(ctx, insertQuery(n)); err != nil {
			return err
		}
	}
	args := make([]any, 0, n*len(batch[0].row))
	for _, pending := range batch {
		args = append(args, pending.row[:]...)
	}
	_, err = w.statements[n].ExecContext(ctx, args...)
	return err
}

func insertQuery(rows int) string {
	values := make([]string, rows)
	for i := range values {
		n := 5 * i
		values[i] = fmt.Sprintf("($%d, $%d, $%d, $%d, $%d)", n+1, n+2, n+3, n+4, n+5)
	}
	return "INSERT INTO tamis_responses (id, owner, previous, expires, body) VALUES " + strings.Join(values, ", ")
}
