package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const (
	postgresConnections = 10
	connectTimeout      = 5 * time.Second
	migrationLock       = 0x74616d6973 // "tamis"
)

func openPostgres(ctx context.Context, databaseURL string) (*database, error) {
	cfg, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		// The parser's error quotes the URL.
		return nil, errors.New("database_url is not valid, or names a certificate that cannot be read; " +
			"write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any punctuation in the password %-escaped")
	}
	cfg.ConnectTimeout = cmp.Or(cfg.ConnectTimeout, connectTimeout)
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockID(migrationLock), lock.WithLockTimeout(1, uint64(timeout/time.Second)))
	if err != nil {
		return nil, err
	}

	pool := sql.OpenDB(discreetConnector{stdlib.GetConnector(*cfg)})
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	db := &database{readers: pool, writer: pool}
	if err = pool.PingContext(ctx); err == nil {
		err = db.migrate(ctx, goose.DialectPostgres, "postgres", goose.WithSessionLocker(locker))
	}
	if err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

// discreetConnector says why a connection failed without quoting the URL: in a
// mistyped one, any part may hold a piece of the password.
type discreetConnector struct{ driver.Connector }

func (c discreetConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("connecting to PostgreSQL (database_url): %w", cmp.Or(ctx.Err(), connectFailure(err)))
	}
	return conn, nil
}

func connectFailure(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code[:min(2, len(refusal.Code))] { // the SQLSTATE's class
		case "28":
			return errors.New("the server refused the user or the password")
		case "3D":
			return errors.New("the database does not exist")
		case "53":
			return errors.New("the server has too many connections, or is short of memory or disk")
		case "57":
			return errors.New("the server is starting or stopping")
		}
		return fmt.Errorf("the server refused with SQLSTATE %s", refusal.Code)
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the host name does not resolve")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	if pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the server did not answer in time")
	}
	if strings.Contains(strings.ToLower(err.Error()), "tls") {
		return errors.New("TLS failed; check sslmode, sslrootcert and the server's certificate")
	}
	return errors.New("the server broke off, or is not PostgreSQL")
}
