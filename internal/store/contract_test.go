package store

import (
	"bytes"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tamis-mcp/tamis/internal/convo"
	"github.com/tamis-mcp/tamis/internal/fault"
)

func TestResponsesComeBackExactly(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		_, want := firstFormat(t)
		want.Output[2].Call.Result = []byte("{\"n\":123456789012345678901234567890,\"s\":\"\\ud83d\\u0000\xff\",\"n\":1.10}")
		first := open(t, opts)
		must(t, first.SaveResponse(t.Context(), "ada", want))
		must(t, first.Close())
		wantError(t, first.SaveResponse(t.Context(), "ada", want), errClosed)

		got, err := open(t, opts).Response(t.Context(), "ada", want.ID)
		must(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestOwnersReachOnlyTheirOwn(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		s, ctx := open(t, opts), t.Context()
		must(t, s.SaveResponse(ctx, "ada", turn("x", "")))
		must(t, s.CreateApproval(ctx, Approval{"x", "ada", "b", time.Now().Add(day)}))
		for _, c := range [][2]string{{"bob", "x"}, {"ada", "y"}, {"ada", ""}, {"ada", "x\x00"}, {"ada", "\xff'--"}} {
			owner, id := c[0], c[1]
			wantError(t, errOf(s.Response(ctx, owner, id)), ErrNotFound)
			wantError(t, errOf(s.Conversation(ctx, owner, id)), ErrNotFound)
			wantError(t, s.DeleteResponse(ctx, owner, id), ErrNotFound)
			wantError(t, errOf(s.Approval(ctx, owner, id)), ErrNotFound)
			wantError(t, s.ConsumeApproval(ctx, owner, id, "b"), ErrNotFound)
		}
		must(t, s.SaveResponse(ctx, "bob", turn("graft", "x")))
		wantMessage(t, errOf(s.Conversation(ctx, "bob", "graft")), "earlier response")
		must(t, errOf(s.Response(ctx, "ada", "x")))
	})
}

// saveChain saves the turns name0 to name(n-1), and returns their ids.
func saveChain(t testing.TB, s *Store, name string, n int) (ids []string) {
	previous := ""
	for i := range n {
		id := name + strconv.Itoa(i)
		must(t, s.SaveResponse(t.Context(), "ada", turn(id, previous)))
		ids, previous = append(ids, id), id
	}
	return ids
}

func wantConversation(t *testing.T, s *Store, want ...string) {
	t.Helper()
	chain, err := s.Conversation(t.Context(), "ada", want[len(want)-1])
	must(t, err)
	var got []string
	for _, r := range chain {
		got = append(got, r.ID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the conversation is %v, want %v", got, want)
	}
}

func TestAConversationIsWholeOrAnError(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		s, ctx := open(t, opts), t.Context()
		ids := saveChain(t, s, "r", 200)
		must(t, s.SaveResponse(ctx, "ada", turn("fork", "r1")))
		wantConversation(t, s, ids...)

		must(t, s.DeleteResponse(ctx, "ada", "r100"))
		wantError(t, errOf(s.Response(ctx, "ada", "r100")), ErrNotFound)
		wantError(t, s.DeleteResponse(ctx, "ada", "r100"), ErrNotFound)
		wantMessage(t, fault.From(errOf(s.Conversation(ctx, "ada", "r199"))), "(r100) has been deleted")
		wantConversation(t, s, ids[:100]...)
		wantConversation(t, s, "r0", "r1", "fork")
	})
}

// keptAfterPurge purges at the store's own time, and returns the ids in the table.
func keptAfterPurge(t *testing.T, s *Store) (ids []string) {
	db, err := s.database(t.Context())
	must(t, err)
	must(t, db.purge(t.Context(), s.now()))
	must(t, db.each(t.Context(), func(row *sql.Rows) error {
		ids = append(ids, "")
		return row.Scan(&ids[len(ids)-1])
	}, "SELECT id FROM tamis_responses ORDER BY id"))
	return ids
}

func TestRetentionSparesTheEarlyTurnsOfALiveConversation(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		s, ctx := open(t, opts), t.Context()
		saveChain(t, s, "dead", purgePage+10)
		saveChain(t, s, "live", 2)
		must(t, s.SaveResponse(ctx, "ada", turn("fork", "live0")))
		must(t, openLater(t, opts, 20*day).SaveResponse(ctx, "ada", turn("live2", "live1")))

		s = openLater(t, opts, 30*day+time.Minute)
		wantError(t, errOf(s.Response(ctx, "ada", "live1")), ErrNotFound)
		wantError(t, errOf(s.Conversation(ctx, "ada", "live1")), ErrNotFound)
		wantError(t, s.DeleteResponse(ctx, "ada", "fork"), ErrNotFound)
		if !slices.Contains(keptAfterPurge(t, s), "fork") {
			t.Error("purged a response that a running request could be continuing")
		}

		s = openLater(t, opts, 31*day)
		if kept := keptAfterPurge(t, s); !slices.Equal(kept, []string{"live0", "live1", "live2"}) {
			t.Errorf("kept %v", kept)
		}
		wantConversation(t, s, "live0", "live1", "live2")
		must(t, s.DeleteResponse(ctx, "ada", "live0"))

		if kept := keptAfterPurge(t, openLater(t, opts, 51*day)); kept != nil {
			t.Errorf("kept %v after the last turn expired", kept)
		}
	})
}

func TestAShorterRetentionElsewhereDeletesNothing(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		saveChain(t, open(t, opts), "r", 1)
		opts.Retention = time.Hour
		if kept := keptAfterPurge(t, openLater(t, opts, 2*day)); len(kept) != 1 {
			t.Errorf("kept %v", kept)
		}
	})
}

func TestOneBadSaveDoesNotFailItsBatch(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		s := open(t, opts)
		saveChain(t, s, "taken", 1)
		var wg sync.WaitGroup
		for i := range 100 {
			wg.Go(func() {
				id := "r" + strconv.Itoa(i)
				if i%10 == 0 {
					id = "taken0"
				}
				if err := s.SaveResponse(t.Context(), "ada", turn(id, "")); (err != nil) != (id == "taken0") {
					t.Errorf("saving %s: %v", id, err)
				}
			})
		}
		wg.Wait()
		if kept := keptAfterPurge(t, s); len(kept) != 91 {
			t.Errorf("kept %d responses, want 91", len(kept))
		}
	})
}

func TestApprovalsAreBoundAndExpire(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		s, ctx := open(t, opts), t.Context()
		want := Approval{"a", "ada", "crm\x00delete\xff", time.Now().Add(time.Hour).Truncate(time.Microsecond)}
		must(t, s.CreateApproval(ctx, want))
		wantError(t, s.ConsumeApproval(ctx, "ada", "a", "crm"), ErrNotFound)

		late := openLater(t, opts, 2*time.Hour)
		wantError(t, errOf(late.Approval(ctx, "ada", "a")), ErrExpired)
		wantError(t, late.ConsumeApproval(ctx, "ada", "a", want.Binding), ErrExpired)

		if got, err := s.Approval(ctx, "ada", "a"); err != nil || !cmp.Equal(got, want) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
		must(t, s.ConsumeApproval(ctx, "ada", "a", want.Binding))
		wantError(t, errOf(s.Approval(ctx, "ada", "a")), ErrUsed)
		wantError(t, s.ConsumeApproval(ctx, "ada", "a", "crm"), ErrNotFound)

		must(t, openLater(t, opts, 2*day).Ping(ctx))
		eventually(t, "the approval is purged in the background", func() bool {
			return errors.Is(errOf(s.Approval(ctx, "ada", "a")), ErrNotFound)
		})
	})
}

func TestAnApprovalIsConsumedOnce(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		replicas := []*Store{open(t, opts), open(t, opts)}
		for round := range 10 {
			id := strconv.Itoa(round)
			must(t, replicas[0].CreateApproval(t.Context(), Approval{id, "ada", "b", time.Now().Add(day)}))
			var wins atomic.Int32
			var wg sync.WaitGroup
			for i := range 16 {
				wg.Go(func() {
					if err := replicas[i%2].ConsumeApproval(t.Context(), "ada", id, "b"); err == nil {
						wins.Add(1)
					} else {
						wantError(t, err, ErrUsed)
					}
				})
			}
			wg.Wait()
			if wins.Load() != 1 {
				t.Fatalf("consumed %d times", wins.Load())
			}
		}
	})
}

func TestReplicasThatStartTogetherShareOneSecret(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		var secrets [4][]byte
		var wg sync.WaitGroup
		for i := range secrets {
			s := open(t, opts)
			wg.Go(func() {
				var err error
				secrets[i], err = s.Secret(t.Context(), "session")
				wantError(t, err, nil)
			})
		}
		wg.Wait()
		other, err := open(t, opts).Secret(t.Context(), "other")
		must(t, err)
		for _, secret := range secrets {
			if len(secret) != 32 || !bytes.Equal(secret, secrets[0]) || bytes.Equal(secret, other) {
				t.Fatalf("got %x, and %x under another name", secrets, other)
			}
		}
	})
}

func TestADatabaseFromANewerVersionIsRefused(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		db, err := open(t, opts).database(t.Context())
		must(t, err)
		must(t, errOf(db.change(t.Context(), "INSERT INTO tamis_migrations (version_id, is_applied) VALUES (9999, TRUE)")))
		wantMessage(t, open(t, opts).Ping(t.Context()), "a newer Tamis wrote this database (schema 9999")
	})
}

func TestAConversationPastTheLimitIsRefused(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		s := open(t, opts)
		s.maxConversation = 1000
		ids := saveChain(t, s, "c", 20)
		wantConversation(t, s, ids[:2]...)
		wantMessage(t, errOf(s.Conversation(t.Context(), "ada", ids[19])), "takes more than")
	})
}

func TestAnApprovedCallIsFoundAfterItsResponseFailed(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		s, ctx := open(t, opts), t.Context()
		must(t, s.CreateApproval(ctx, Approval{"a", "ada", "b", time.Now().Add(day)}))
		wantNone := func(owner string) {
			t.Helper()
			_, _, err := s.Outcome(ctx, owner, "a")
			wantError(t, err, ErrNotFound)
		}
		wantNone("ada")
		ran, turnedAway := &convo.Call{Approval: "a", Result: []byte(`{}`)}, &convo.Call{Approval: "a", Error: "already answered"}
		for i, call := range []*convo.Call{ran, turnedAway} {
			must(t, s.SaveResponse(ctx, "ada", &convo.Response{
				ID: strconv.Itoa(i), Stop: convo.StopFailed, Err: errors.New("SECRET"), Output: []convo.Item{{Kind: convo.ServerCall, Call: call}},
			}))
		}
		if got, id, err := s.Outcome(ctx, "ada", "a"); !cmp.Equal(got, ran) || id != "0" {
			t.Errorf("got %+v in %q, %v", got, id, err)
		}
		failed, err := s.Response(ctx, "ada", "0")
		must(t, err)
		wantMessage(t, failed.Err, "internal error")
		wantNone("bob")
		must(t, s.DeleteResponse(ctx, "ada", "0"))
		wantNone("ada")
	})
}

func TestAStoreThatStopsTakingWritesSaysSoUntilItRecovers(t *testing.T) {
	onEngines(t, func(t *testing.T, opts Options) {
		s, ctx, now := open(t, opts), t.Context(), time.Now()
		var ahead atomic.Int64
		s.now = func() time.Time { return now.Add(time.Duration(ahead.Load())) }
		must(t, s.Writable(ctx))
		rename := func(from, to string) { must(t, errOf(s.db.Load().change(ctx, "ALTER TABLE "+from+" RENAME TO "+to))) }

		rename("tamis_responses", "aside")
		ahead.Add(int64(writeTrusted))
		wantMessage(t, s.Writable(ctx), "trying a write")
		wantMessage(t, s.Ping(ctx), "trying a write")
		rename("aside", "tamis_responses")
		must(t, s.Writable(ctx))

		rename("tamis_responses", "aside")
		wantMessage(t, s.SaveResponse(ctx, "ada", turn("x", "")), "saving")
		wantMessage(t, s.Writable(ctx), "trying a write")
	})
}
