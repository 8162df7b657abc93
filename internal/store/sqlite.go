package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the "sqlite" driver
)

const (
	sqliteFile    = "tamis.db"
	sqliteReaders = 4
	// With synchronous=NORMAL a commit is written but not synced: it outlives
	// the process, and a power cut can lose it but not corrupt the file.
	sqliteSettings = "_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)" +
		"&_pragma=secure_delete(ON)&_pragma=temp_store(MEMORY)&_pragma=journal_size_limit(16777216)"
)

func openSQLite(ctx context.Context, dir string) (*database, error) {
	path, err := filepath.Abs(filepath.Join(dir, sqliteFile))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// SQLite's own locks make neither the switch to WAL nor a migration wait
	// for a process that starts at the same moment.
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if err := makePrivate(path); err != nil {
		return nil, err
	}

	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: sqliteSettings}
	db := &database{checkpoint: "PRAGMA wal_checkpoint(TRUNCATE)"}
	if db.writer, err = sqlitePool(name.String(), 1); err != nil {
		return nil, err
	}
	if db.readers, err = sqlitePool(name.String(), sqliteReaders); err != nil {
		return nil, errors.Join(err, db.writer.Close())
	}
	if err := db.migrate(ctx, goose.DialectSQLite3, "sqlite"); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.close())
	}
	return db, nil
}

// makePrivate creates the database with the mode that SQLite then gives its
// other files, or restores that mode. It never opens an existing file, since
// closing it would drop the locks that this process holds on it.
func makePrivate(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		return f.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		_ = os.Chmod(path+suffix, 0o600) // some are absent, and some file systems have no modes
	}
	return nil
}

// openMemory names its database, so that the data outlives a connection that
// the pool discards after a cancelled query.
func openMemory(ctx context.Context) (*database, error) {
	pool, err := sqlitePool("file:/"+rand.Text()+"?vfs=memdb&_pragma=temp_store(MEMORY)&_pragma=busy_timeout(10000)", 2)
	if err != nil {
		return nil, err
	}
	db := &database{readers: pool, writer: pool}
	if db.pinned, err = pool.Conn(ctx); err == nil {
		err = db.migrate(ctx, goose.DialectSQLite3, "sqlite")
	}
	if err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

func sqlitePool(name string, size int) (*sql.DB, error) {
	pool, err := sql.Open("sqlite", name)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool, nil
}
