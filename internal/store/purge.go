package store

import (
	"context"
	"database/sql"
	"time"
)

const (
	// purgeDelay leaves an expired response to a request that began to continue
	// it just in time.
	purgeDelay    = time.Hour
	purgeInterval = 10 * time.Minute
	purgePage     = 256 // rows in a transaction, so that saves get their turn
	// approvalMemory is how long a late answer is told "expired" and not "not found".
	approvalMemory = 24 * time.Hour
)

// purgePeriodically starts at once, as some processes live for a single question.
func (s *Store) purgePeriodically(db *database) {
	for tick := time.Tick(purgeInterval); ; {
		if err := db.purge(s.life, s.now()); err != nil && s.life.Err() == nil {
			s.opts.Logger.Warn("cannot purge expired responses", "error", err)
		}
		select {
		case <-tick:
		case <-s.life.Done():
			return
		}
	}
}

// expiry is a place in the order in which responses expire.
type expiry struct {
	at int64
	id string
}

// purge deletes the expired responses that no kept response continues. It goes
// from the newest to the oldest, so one pass unravels a whole conversation.
func (db *database) purge(ctx context.Context, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, purgeInterval)
	defer cancel()
	if _, err := db.change(ctx, `DELETE FROM tamis_approvals WHERE expires < $1`, now.Add(-approvalMemory).UnixMicro()); err != nil {
		return err
	}
	start := expiry{at: now.Add(-purgeDelay).UnixMicro()}
	for last := start; ; {
		page, err := db.expiredBefore(ctx, last)
		switch {
		case err != nil:
			return err
		case len(page) == 0 && last == start:
			return nil
		case len(page) == 0:
			return db.settle(ctx)
		}
		if err := db.deleteUncontinued(ctx, page); err != nil {
			return err
		}
		last = page[len(page)-1]
	}
}

func (db *database) expiredBefore(ctx context.Context, last expiry) (page []expiry, err error) {
	const query = `
		SELECT expires, id FROM tamis_responses WHERE expires <= $1 AND (expires < $1 OR id < $2)
		ORDER BY expires DESC, id DESC LIMIT $3`
	err = db.each(ctx, func(row *sql.Rows) error {
		var e expiry
		err := row.Scan(&e.at, &e.id)
		page = append(page, e)
		return err
	}, query, last.at, last.id, purgePage)
	return page, err
}

func (db *database) deleteUncontinued(ctx context.Context, page []expiry) error {
	tx, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // after Commit it has nothing to do
	remove, err := tx.PrepareContext(ctx, `DELETE FROM tamis_responses WHERE id = $1 AND NOT `+isContinued)
	if err != nil {
		return err
	}
	for _, e := range page {
		if _, err := remove.ExecContext(ctx, e.id); err != nil {
			return err
		}
	}
	return tx.Commit()
}
