package store

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tamis-mcp/tamis/internal/convo"
)

const day = 24 * time.Hour

func TestMain(m *testing.M) {
	if name, ok := os.LookupEnv("STORE_CHILD"); ok {
		saveUntilKilled(name, Options{Dir: os.Getenv("STORE_DIR"), DatabaseURL: os.Getenv("STORE_URL")})
	}
	goleak.VerifyTestMain(m)
}

// onEngines runs test on an empty SQLite folder and on an empty PostgreSQL schema.
func onEngines(t *testing.T, test func(*testing.T, Options)) {
	t.Run("sqlite", func(t *testing.T) { test(t, Options{Dir: t.TempDir(), Retention: 30 * day}) })
	t.Run("postgres", func(t *testing.T) { test(t, Options{DatabaseURL: newSchema(t), Retention: 30 * day}) })
}

func newSchema(t testing.TB) (databaseURL string) {
	server := os.Getenv("TAMIS_TEST_DATABASE_URL")
	if server == "" {
		t.Skip("TAMIS_TEST_DATABASE_URL is not set")
	}
	admin, err := sql.Open("pgx", server)
	must(t, err)
	schema := "test_" + strings.ToLower(rand.Text())
	_, err = admin.Exec("CREATE SCHEMA " + schema)
	must(t, err)
	t.Cleanup(func() {
		admin.Exec("DROP SCHEMA " + schema + " CASCADE")
		admin.Close()
	})
	u, err := url.Parse(server)
	must(t, err)
	query := u.Query()
	query.Set("search_path", schema)
	query.Set("application_name", schema)
	u.RawQuery = query.Encode()
	return u.String()
}

func open(t testing.TB, opts Options) *Store { return openLater(t, opts, 0) }

// openLater returns a store whose clock is ahead.
func openLater(t testing.TB, opts Options, ahead time.Duration) *Store {
	s := New(opts)
	s.now = func() time.Time { return time.Now().Add(ahead) }
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func turn(id, previous string) *convo.Response {
	return &convo.Response{ID: id, Previous: previous, Input: []convo.Item{convo.Say(convo.User, "text of "+id+".")}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got error %v, want %v", got, want)
	}
}

func wantMessage(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until", what)
		}
	}
}
