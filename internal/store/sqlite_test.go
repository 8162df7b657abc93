package store

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/convo"
)

func TestTheFolderIsMadeOnFirstUseAndIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file modes")
	}
	dir := filepath.Join(t.TempDir(), "état ?#%41")
	s := open(t, Options{Dir: dir})
	wantError(t, errOf(os.Stat(dir)), fs.ErrNotExist)
	saveChain(t, s, "r", 1)
	for name, want := range map[string]fs.FileMode{"": 0o700, "tamis.db": 0o600, "tamis.db-wal": 0o600, "tamis.db-shm": 0o600, "tamis.db.lock": 0o600} {
		info, err := os.Stat(filepath.Join(dir, name))
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%q has mode %v, want %v", name, info.Mode(), want)
		}
	}
}

func TestAFailedOpenIsTriedAgain(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, sqliteFile)
	must(t, os.WriteFile(path, bytes.Repeat([]byte("not SQLite "), 100), 0o600))
	s := open(t, Options{Dir: dir})
	wantMessage(t, s.Ping(t.Context()), path)
	must(t, os.Remove(path))
	must(t, s.Ping(t.Context()))
}

func TestDeletedTextIsInNoFile(t *testing.T) {
	dir := t.TempDir()
	s := open(t, Options{Dir: dir})
	saveChain(t, s, "r", 100)
	long := turn("long", "")
	long.Output = []convo.Item{convo.Say(convo.Assistant, strings.Repeat("text of long.", 5000))}
	must(t, s.SaveResponse(t.Context(), "ada", long))

	onDisk := func(id string) bool {
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, name := range files {
			if data, _ := os.ReadFile(name); bytes.Contains(data, []byte("text of "+id+".")) {
				return true
			}
		}
		return false
	}
	for _, id := range []string{"r0", "r50", "r99", "long"} {
		before := onDisk(id)
		must(t, s.DeleteResponse(t.Context(), "ada", id))
		if after := onDisk(id); !before || after {
			t.Errorf("%s on disk: %v before it was deleted, %v after", id, before, after)
		}
	}
}

func TestMemoryIsPrivateAndOutlivesACancelledQuery(t *testing.T) {
	s := open(t, Options{})
	ids := saveChain(t, s, "r", 3)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	const endless = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
	if _, err := s.db.Load().change(ctx, endless); err == nil {
		t.Fatal("the query was not cancelled")
	}
	wantConversation(t, s, ids...)
	wantError(t, errOf(open(t, Options{}).Response(t.Context(), "ada", "r0")), ErrNotFound)
}

func BenchmarkSave(b *testing.B) {
	_, sample := firstFormat(b)
	for _, engine := range []string{"sqlite", "postgres"} {
		for _, clients := range []int{1, 32} {
			b.Run(fmt.Sprintf("%s/clients=%d", engine, clients), func(b *testing.B) {
				opts := Options{Dir: b.TempDir()}
				if engine == "postgres" {
					opts.DatabaseURL = newSchema(b)
				}
				s := open(b, opts)
				must(b, s.Ping(b.Context()))
				b.ResetTimer()
				var saved atomic.Int64
				done := make(chan error)
				for range clients {
					go func() {
						var err error
						for n := saved.Add(1); err == nil && n <= int64(b.N); n = saved.Add(1) {
							r := *sample
							r.ID, r.Previous = fmt.Sprintf("%032d", n), ""
							err = s.SaveResponse(b.Context(), "operator", &r)
						}
						done <- err
					}()
				}
				for range clients {
					must(b, <-done)
				}
			})
		}
	}
}

func BenchmarkConversation(b *testing.B) {
	for _, turns := range []int{200, 2000} {
		b.Run(fmt.Sprint(turns), func(b *testing.B) {
			s := open(b, Options{Dir: b.TempDir()})
			for ids := saveChain(b, s, "r", turns); b.Loop(); {
				must(b, errOf(s.Conversation(b.Context(), "ada", ids[turns-1])))
			}
		})
	}
}
