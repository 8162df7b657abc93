package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// heapFloor is how large the heap may grow between collections, however little
	// of it is live. The runtime's own 4 MiB has a busy gateway collect a hundred
	// times a second.
	heapFloor = 24 << 20
	// The runtime scales its floor with the percentage, so that bounds it.
	maxGCPercent = 100 * heapFloor / (4 << 20)
	// A heap may double until that would add this much, and then grows by minGCPercent.
	// A large one is mostly messages, which cost little to collect.
	ampleHeadroom = 128 << 20
	minGCPercent  = 25
	// startupCycles are left to the runtime, so that an idle gateway stays small.
	startupCycles = 8
)

// paceCollector follows gcPercent, unless the operator has a setting of their own.
func paceCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		afterCollection(0)
	}
}

func afterCollection(cycles int) {
	if cycles >= startupCycles {
		sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
		metrics.Read(sizes)
		debug.SetGCPercent(gcPercent(int64(sizes[0].Value.Uint64()), int64(sizes[1].Value.Uint64()+sizes[2].Value.Uint64())))
	}
	runtime.AddCleanup(new(*byte), afterCollection, cycles+1)
}

// gcPercent lets a small heap make heapFloor together with the roots, and holds a large one back.
func gcPercent(live, roots int64) int {
	inUse := max(live+roots, 1)
	headroom := min(max(heapFloor-inUse, inUse), ampleHeadroom)
	return int(min(max(100*headroom/inUse, minGCPercent), maxGCPercent))
}
