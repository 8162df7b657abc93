package eval

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestWilsonInterval(t *testing.T) {
	for _, c := range []struct {
		right, cases int
		low, high    float64
	}{{50, 100, 0.4038, 0.5962}, {0, 20, 0, 0.1611}, {10, 10, 0.7225, 1}, {1, 29, 0.0061, 0.1718}} {
		rate := newRate(append(slices.Repeat([]float64{1}, c.right), make([]float64, c.cases-c.right)...))
		if math.Abs(rate.Low-c.low) > 1e-4 || math.Abs(rate.High-c.high) > 1e-4 {
			t.Errorf("%d of %d: got %+v, want %v to %v", c.right, c.cases, *rate, c.low, c.high)
		}
	}
}

func TestRankingFigures(t *testing.T) {
	a, twin, b, other := &tool{name: "a"}, &tool{name: "a"}, &tool{name: "b"}, &tool{name: "other"}
	c := &resolvedCase{expected: [][]*tool{{a, twin}, {b}}}
	var got Retrieval
	got.add(c, []*tool{other, twin, a})
	got.add(c, []*tool{b, a})
	got.add(c, nil)
	second := 1 / math.Log2(3)
	want := Retrieval{Queries: 3, HitAt1: 1, HitAt5: 2, RecallAt5: 1.5, NDCGAt5: second/(1+second) + 1}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Error(diff)
	}
}
