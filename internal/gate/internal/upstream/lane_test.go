package upstream

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tamis-mcp/tamis/internal/testing/mcptest"
)

func TestLargeAnswersTakeTurnsAndSmallOnesPass(t *testing.T) {
	inEveryMode(t, func(t *testing.T, options mcptest.Options) {
		options.Tools = []mcptest.Tool{{Name: "small"}, {Name: "large", Result: mcptest.Text(strings.Repeat("x", largeMessage*9/8))}}
		_, s := start(t, options)
		s.lanes.Acquire(t.Context(), maxLanes)
		mustCall(t, s, "small")
		brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		if _, err := s.Do(brief, toolCall("large", "{}", nil)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("with every lane taken: %v", err)
		}

		s.lanes.Release(1)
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
