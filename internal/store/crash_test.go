package store

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"
	"time"
)

// saveUntilKilled is the child process. It prints the id of each response, with
// its consumed approval for some, once the store has acknowledged them.
func saveUntilKilled(name string, opts Options) {
	s, ctx := New(opts), context.Background()
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	for worker := range 4 {
		go func() {
			for i := 0; ; i++ {
				id, kind := fmt.Sprintf("%sw%dn%d", name, worker, i), "saved"
				check(s.SaveResponse(ctx, "ada", turn(id, "")))
				if i%20 == 0 {
					kind = "approved"
					check(s.CreateApproval(ctx, Approval{id, "ada", "b", time.Now().Add(day)}))
					check(s.ConsumeApproval(ctx, "ada", id, "b"))
				}
				fmt.Println(id, kind)
			}
		}()
	}
	io.Copy(io.Discard, os.Stdin) // ends if the parent dies
	os.Exit(1)
}

func TestWhatWasAcknowledgedSurvivesAKill(t *testing.T) {
	const enough = 150
	onEngines(t, func(t *testing.T, opts Options) {
		var acknowledged [3][]string
		var wg sync.WaitGroup
		for i := range acknowledged {
			child := exec.CommandContext(t.Context(), os.Args[0])
			child.Env = append(os.Environ(), "STORE_CHILD=p"+strconv.Itoa(i), "STORE_DIR="+opts.Dir, "STORE_URL="+opts.DatabaseURL)
			child.Stderr = os.Stderr
			must(t, errOf(child.StdinPipe()))
			out, err := child.StdoutPipe()
			must(t, err)
			must(t, child.Start())
			wg.Go(func() {
				for lines := bufio.NewScanner(out); lines.Scan(); {
					if acknowledged[i] = append(acknowledged[i], lines.Text()); len(acknowledged[i]) == enough {
						child.Process.Kill()
					}
				}
				child.Wait()
			})
		}
		wg.Wait()

		s := open(t, opts)
		for _, lines := range acknowledged {
			if len(lines) < enough {
				t.Errorf("a process gave up after %d responses", len(lines))
			}
			for _, line := range lines {
				var id, kind string
				fmt.Sscan(line, &id, &kind)
				must(t, errOf(s.Response(t.Context(), "ada", id)))
				if kind == "approved" {
					wantError(t, s.ConsumeApproval(t.Context(), "ada", id, "b"), ErrUsed)
				}
			}
		}
	})
}
