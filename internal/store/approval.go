package store

import (
	"cmp"
	"context"
	"time"

	"github.com/tamis-mcp/tamis/internal/convo"
)

// Approval is a call that waits for its owner's answer.
type Approval struct {
	ID, Owner string
	Binding   string // identifies the tool and its exact arguments
	Expires   time.Time
}

// CreateApproval returns once a is committed.
func (s *Store) CreateApproval(ctx context.Context, a Approval) error {
	return s.use(ctx, "saving an approval", func(ctx context.Context, db *database) error {
		const query = `INSERT INTO tamis_approvals (id, owner, binding, expires) VALUES ($1, $2, $3, $4)`
		_, err := db.change(ctx, query, key(a.ID), a.Owner, []byte(a.Binding), a.Expires.UnixMicro())
		return err
	})
}

// Approval returns one of the owner's approvals that can still be answered, or
// [ErrNotFound], [ErrUsed] or [ErrExpired].
func (s *Store) Approval(ctx context.Context, owner, id string) (a Approval, err error) {
	err = s.use(ctx, "reading an approval", func(ctx context.Context, db *database) (err error) {
		a, err = db.approval(ctx, owner, id, s.now())
		return err
	})
	return a, err
}

// ConsumeApproval succeeds at most once for an approval, across processes and
// power cuts. Its errors are those of [Store.Approval]; a wrong binding is
// [ErrNotFound] and consumes nothing.
func (s *Store) ConsumeApproval(ctx context.Context, owner, id, binding string) error {
	return s.use(ctx, "answering an approval", func(ctx context.Context, db *database) error {
		const query = `UPDATE tamis_approvals SET used = TRUE WHERE id = $1 AND owner = $2 AND binding = $3 AND expires > $4 AND NOT used`
		now := s.now()
		consumed, err := db.change(ctx, query, key(id), owner, []byte(binding), now.UnixMicro())
		if err != nil {
			return err
		} else if consumed {
			return db.settle(ctx)
		}
		a, err := db.approval(ctx, owner, id, now)
		if a.ID != "" && a.Binding != binding {
			return ErrNotFound
		}
		return cmp.Or(err, ErrNotFound)
	})
}

// linkOutcomes lets [Store.Outcome] find the approved calls that a server answered in r.
func (db *database) linkOutcomes(ctx context.Context, owner string, r *convo.Response) error {
	for _, it := range r.Output {
		if c := it.Call; c != nil && c.Approval != "" && (c.Result != nil || c.Code != 0) {
			const query = `UPDATE tamis_approvals SET outcome = $1 WHERE id = $2 AND owner = $3`
			if _, err := db.change(ctx, query, key(r.ID), key(c.Approval), owner); err != nil {
				return err
			}
		}
	}
	return nil
}

// Outcome returns the call that ran under one of the owner's approvals and the id of its
// response, if that then failed and is still stored. Otherwise it returns [ErrNotFound].
func (s *Store) Outcome(ctx context.Context, owner, approval string) (*convo.Call, string, error) {
	r, err := s.response(ctx, `(SELECT outcome FROM tamis_approvals WHERE id = $1)`, owner, approval)
	if err != nil {
		return nil, "", err
	}
	for _, it := range r.Output {
		if it.Call != nil && it.Call.Approval == approval {
			return it.Call, r.ID, nil
		}
	}
	return nil, "", ErrNotFound
}

// approval returns the row also with [ErrUsed] and [ErrExpired].
func (db *database) approval(ctx context.Context, owner, id string, now time.Time) (Approval, error) {
	const query = `SELECT binding, expires, used FROM tamis_approvals WHERE id = $1 AND owner = $2`
	var (
		binding []byte
		expires int64
		used    bool
	)
	if err := db.readers.QueryRowContext(ctx, query, key(id), owner).Scan(&binding, &expires, &used); err != nil {
		return Approval{}, orNotFound(err)
	}
	a := Approval{ID: id, Owner: owner, Binding: string(binding), Expires: time.UnixMicro(expires)}
	switch {
	case used:
		return a, ErrUsed
	case expires <= now.UnixMicro():
		return a, ErrExpired
	}
	return a, nil
}
