package backend_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/fault"
	"github.com/tamis-mcp/tamis/internal/lane"
)

// endless answers with one event, by the last word of its path, for as long as it is read.
func endless(t *testing.T, events map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		event := "data: " + strings.Replace(events[path.Base(r.URL.Path)], "PIECE", strings.Repeat("x", lane.Large/4), 1) + "\n\n"
		for {
			if _, err := io.WriteString(w, event); err != nil {
				return
			}
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestWhatAStreamHoldsBackCountsTowardsItsLimit(t *testing.T) {
	url := endless(t, map[string]string{
		"completions": `{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"PIECE"}}]}}]}`,
		"messages":    `{"type":"content_block_delta","delta":{"partial_json":"PIECE"}}`,
		"responses":   `{"type":"response.output_item.done","item":{"type":"function_call","arguments":"PIECE"}}`,
	})
	for _, b := range backendsAt(t, url) {
		wantFault(t, run(t, b, question(true)).err, fault.ModelFailed, "limit of 32 MiB")
	}
}

func TestOnlyAFewRepliesGrowLargeAtOnce(t *testing.T) {
	const turns = 3 * lane.Count
	b := backendsAt(t, endless(t, map[string]string{"responses": `{"type":"response.output_text.delta","delta":"PIECE"}`}))[0]
	var large atomic.Int64
	ctx, cancel := context.WithCancel(t.Context())
	proceed, grown := make(chan struct{}), make(chan struct{}, turns)
	var running sync.WaitGroup
	for range turns {
		running.Go(func() {
			size := 0
			for event := range b.Turn(ctx, question(true)) {
				if size += len(event.Delta); size > 2*lane.Large {
					large.Add(1)
					grown <- struct{}{}
					<-proceed
					return
				}
			}
		})
	}
	defer running.Wait()
	defer close(proceed)
	defer cancel()
	for range lane.Count {
		<-grown
	}
	time.Sleep(100 * time.Millisecond) // time for any others to show themselves
	equal(t, large.Load(), lane.Count)
	proceed <- struct{}{}
	<-grown // one that waited has taken the lane
}
