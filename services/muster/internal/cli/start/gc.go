package start

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh"
)

// paceGC sizes the heap's headroom until ctx ends, unless GOGC is set. Go's one
// ratio suits neither end: a small, busy fleet would collect many times a second,
// and a large one would take twice the memory that it needs.
// While the ledger is being read, nearly all of the heap stays, so it is seldom worth a look.
func paceGC(ctx context.Context, hosted *mesh.Mesh) {
	const enough, ample, reading = 96 << 20, 256 << 20, 400
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(reading)
	for !hosted.Loaded() && link.Sleep(ctx, time.Second) {
		continue
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent := reading; link.Tick(ctx, time.Second); {
		metrics.Read(live)
		size := live[0].Value.Uint64() + 1
		headroom := min(max(size/2, enough), max(size/4, ample))
		if next := int(min(100*headroom/size, 400)); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}
