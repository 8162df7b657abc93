package store

import (
	"context"
	"database/sql"
	"slices"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
)

// maxConversationBytes bounds what a few bytes of previous_response_id can have loaded.
const maxConversationBytes = 256 << 20

// isContinued holds for a row of tamis_responses that a later turn follows.
const isContinued = `EXISTS (SELECT 1 FROM tamis_responses later WHERE later.previous = tamis_responses.id)`

// Response returns one of the owner's responses, or [ErrNotFound].
func (s *Store) Response(ctx context.Context, owner, id string) (*convo.Response, error) {
	return s.response(ctx, `$1`, owner, id)
}

// response returns the one whose id is the value of which, an SQL expression in which $1 is id.
func (s *Store) response(ctx context.Context, which, owner, id string) (r *convo.Response, err error) {
	err = s.use(ctx, "reading a response", func(ctx context.Context, db *database) error {
		query := `SELECT body FROM tamis_responses WHERE id = ` + which + ` AND owner = $2 AND expires > $3`
		var body []byte
		err := db.readers.QueryRowContext(ctx, query, key(id), owner, s.now().UnixMicro()).Scan(&body)
		if err == nil {
			r, err = decode(body)
		}
		return orNotFound(err)
	})
	return r, err
}

// Conversation returns the chain of responses that ends at id, oldest first, or
// [ErrNotFound]. Only the last needs to be unexpired. The chain is always whole:
// if an earlier turn was deleted, or it is too large, the error is a [fault.Error] that says so.
func (s *Store) Conversation(ctx context.Context, owner, id string) ([]*convo.Response, error) {
	const query = `
		WITH RECURSIVE chain (previous, body, size) AS (
			SELECT previous, body, length(body) FROM tamis_responses WHERE id = $1 AND owner = $2 AND expires > $3
			UNION ALL
			SELECT r.previous, r.body, size + length(r.body) FROM chain JOIN tamis_responses r ON r.id = chain.previous
			WHERE r.owner = $2 AND size <= $4
		)
		SELECT body, size FROM chain`
	turns, total := map[string]*convo.Response{}, 0 // ORDER BY would copy every body once more
	err := s.use(ctx, "reading a conversation", func(ctx context.Context, db *database) error {
		return db.each(ctx, func(row *sql.Rows) error {
			var body sql.RawBytes
			var size int
			if err := row.Scan(&body, &size); err != nil {
				return err
			}
			r, err := decode(body)
			if total = max(total, size); err == nil {
				turns[r.ID] = r
			}
			return err
		}, query, key(id), owner, s.now().UnixMicro(), s.maxConversation)
	})
	chain := make([]*convo.Response, 0, len(turns))
	for r := turns[id]; r != nil && len(chain) < len(turns); r = turns[r.Previous] {
		chain = append(chain, r)
	}
	slices.Reverse(chain)
	switch {
	case err != nil:
		return nil, err
	case len(chain) == 0:
		return nil, ErrNotFound
	case total > s.maxConversation:
		return nil, fault.Field("previous_response_id",
			"this conversation takes more than %d MiB; start a new one, with the history that you want as input", s.maxConversation>>20)
	case chain[0].Previous != "":
		return nil, fault.Field("previous_response_id",
			"an earlier response of this conversation (%s) has been deleted; start a new one, with the history that you want as input", chain[0].Previous)
	}
	return chain, nil
}

// DeleteResponse erases one of the owner's responses, or returns [ErrNotFound].
// That includes an expired one which is still kept for the turns after it.
func (s *Store) DeleteResponse(ctx context.Context, owner, id string) error {
	return s.use(ctx, "deleting a response", func(ctx context.Context, db *database) error {
		// The empty row stays until it expires. Removing it would have SQLite move
		// its neighbours, and leave copies of them that their own deletion misses.
		const query = `
			UPDATE tamis_responses SET owner = NULL, previous = NULL, body = ''
			WHERE id = $1 AND owner = $2 AND (expires > $3 OR ` + isContinued + `)`
		deleted, err := db.change(ctx, query, key(id), owner, s.now().UnixMicro())
		if err != nil {
			return err
		} else if !deleted {
			return ErrNotFound
		}
		return db.settle(ctx)
	})
}
