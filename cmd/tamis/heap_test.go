package main

import "testing"

func TestASmallHeapIsCollectedLessOftenAndALargeOneMore(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct {
		live, roots int64
		want        int
	}{{0, 0, maxGCPercent}, {5 * mib, mib, 300}, {8 * mib, 4 * mib, 100}, {255 * mib, mib, 50}, {1 << 40, mib, 25}} {
		if got := gcPercent(c.live, c.roots); got != c.want {
			t.Errorf("gcPercent(%d, %d) = %d, want %d", c.live, c.roots, got, c.want)
		}
	}
}
