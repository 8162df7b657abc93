package store

import (
	"net"
	"net/url"
	"strings"
	"testing"
)

func TestErrorsQuoteNoPartOfTheURL(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	for _, databaseURL := range []string{
		"postgres://hush:hush@" + listener.Addr().String() + "/hush",
		"postgres://hush:hush%zz@" + listener.Addr().String() + "/hush",
		"postgres://hush:hush@" + listener.Addr().String() + "/hush?sslmode=hush",
		"host=" + t.TempDir() + " user=hush password=hush",
		"password='hush",
	} {
		err := open(t, Options{DatabaseURL: databaseURL}).Ping(t.Context())
		if wantMessage(t, err, "database_url"); err != nil && strings.Contains(err.Error(), "hush") {
			t.Errorf("the error quotes the URL: %v", err)
		}
	}
}

func TestPostgresRefusalsAreExplained(t *testing.T) {
	u, err := url.Parse(newSchema(t))
	must(t, err)
	u.Path = "/hush"
	wantMessage(t, open(t, Options{DatabaseURL: u.String()}).Ping(t.Context()), "the database does not exist")
	u.User = url.UserPassword("hush", "hush")
	wantMessage(t, open(t, Options{DatabaseURL: u.String()}).Ping(t.Context()), "refused the user or the password")
}

func TestServiceReturnsAfterPostgresDropsItsConnections(t *testing.T) {
	opts := Options{DatabaseURL: newSchema(t)}
	s := open(t, opts)
	saveChain(t, s, "r", 2)
	other, err := open(t, opts).database(t.Context())
	must(t, err)
	eventually(t, "the connections are dropped", func() bool {
		return errOf(other.change(t.Context(), `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
			WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid()`)) == nil
	})
	eventually(t, "a save succeeds", func() bool { return s.SaveResponse(t.Context(), "ada", turn("r2", "r1")) == nil })
	eventually(t, "a read succeeds", func() bool { return errOf(s.Response(t.Context(), "ada", "r2")) == nil })
	wantConversation(t, s, "r0", "r1", "r2")
}
