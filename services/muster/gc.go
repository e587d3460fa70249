package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/muster/muster/pkg/wire/link"
)

// paceGC sizes the heap's headroom until ctx ends, unless GOGC is set. Go's one
// ratio suits neither end: a small, busy fleet would collect many times a second,
// and a large one would take twice the memory that it needs.
func paceGC(ctx context.Context) {
	const enough = 96 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent := 100; os.Getenv("GOGC") == "" && link.Sleep(ctx, time.Second); {
		metrics.Read(live)
		if next := int(min(max(100*enough/(live[0].Value.Uint64()+1), 50), 400)); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}
