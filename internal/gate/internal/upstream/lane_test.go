package upstream

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/lane"
	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

func TestLargeAnswersTakeTurnsAndSmallOnesPass(t *testing.T) {
	inEveryMode(t, func(t *testing.T, options mcptest.Options) {
		options.Tools = []mcptest.Tool{{Name: "small"}, {Name: "large", Result: mcptest.Text(strings.Repeat("x", lane.Large*9/8))}}
		_, s := start(t, options)
		var last *lane.Reader
		for range lane.Count {
			last = s.lanes.Reader(t.Context(), strings.NewReader(""))
			last.Keep(lane.Large + 1)
			last.Read(nil)
		}
		mustCall(t, s, "small")
		brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if _, err := s.Do(brief, toolCall("large", "{}", nil)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("with every lane taken: %v", err)
		}

		last.Release()
		var calls sync.WaitGroup
		for range 3 {
			calls.Go(func() {
				if err := tryCall(t, s, "large"); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	})
}
