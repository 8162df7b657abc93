package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

// database is an open engine.
type database struct {
	readers, writer *sql.DB // one pool, unless the engine admits a single writer
	// checkpoint, if the engine needs one, is the statement that puts commits
	// on disk and drops the old pages that its journal holds.
	checkpoint string
	pinned     *sql.Conn // keeps a database in memory alive
}

// migrate brings the schema up to date, from the named folder of migrations.
func (db *database) migrate(ctx context.Context, dialect goose.Dialect, folder string, opts ...goose.ProviderOption) error {
	files, err := fs.Sub(migrations, "migrations/"+folder)
	if err != nil {
		return err
	}
	opts = append(opts, goose.WithTableName("tamis_migrations"), goose.WithDisableGlobalRegistry(true))
	provider, err := goose.NewProvider(dialect, db.writer, files, opts...)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	found, known, err := provider.GetVersions(ctx)
	if err == nil && found > known {
		return fmt.Errorf("a newer Tamis wrote this database (schema %d, and this one knows %d); upgrade Tamis, or use another --state-dir or database_url", found, known)
	}
	return err
}

// change runs a statement and reports whether it touched a row.
func (db *database) change(ctx context.Context, query string, args ...any) (bool, error) {
	result, err := db.writer.ExecContext(ctx, query, args...)
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// settle makes earlier changes final: a power cut does not undo them, and what
// they deleted is in no file.
func (db *database) settle(ctx context.Context) error {
	if db.checkpoint == "" {
		return nil
	}
	_, err := db.writer.ExecContext(ctx, db.checkpoint)
	return err
}

// each runs a query and calls scan on each row.
func (db *database) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.readers.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (db *database) close() error {
	if db.pinned != nil {
		db.pinned.Close()
	}
	return errors.Join(db.readers.Close(), db.writer.Close())
}

// key returns an id as its column holds it. Callers send any bytes as ids, and
// PostgreSQL's text refuses some.
func key(id string) string { return url.PathEscape(id) }

func orNotFound(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}
