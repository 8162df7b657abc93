package store

import (
	"context"
	"crypto/rand"
)

// Secret returns 32 random bytes that are made once for each name, and are the
// same for every process that shares the store.
func (s *Store) Secret(ctx context.Context, name string) (secret []byte, err error) {
	err = s.use(ctx, "reading a shared secret", func(ctx context.Context, db *database) error {
		fresh := make([]byte, 32)
		rand.Read(fresh)
		if _, err := db.change(ctx, `INSERT INTO tamis_secrets (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING`, key(name), fresh); err != nil {
			return err
		}
		return db.readers.QueryRowContext(ctx, `SELECT value FROM tamis_secrets WHERE name = $1`, key(name)).Scan(&secret)
	})
	return secret, err
}
