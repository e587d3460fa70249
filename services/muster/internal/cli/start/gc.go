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

const (
	// readingPercent is for while the ledger is being read. Nearly all of the heap stays, so it is seldom worth a look.
	readingPercent = 400
	paceEvery      = 250 * time.Millisecond
	// Load is steady after steadyLooks in a row, in each of which busyBytes were allocated and the state did not grow.
	steadyLooks = 3
	busyBytes   = 12 << 20
)

// paceGC sizes the heap's headroom until ctx ends, unless GOGC is set. Go's one
// ratio suits neither end: a small, busy fleet would collect many times a second,
// and a large one would take twice the memory that it needs.
func paceGC(ctx context.Context, hosted *mesh.Mesh) {
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(readingPercent)
	for !hosted.Loaded() && link.Sleep(ctx, time.Second) {
		continue
	}
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	var p pacer
	for percent := readingPercent; link.Tick(ctx, paceEvery); {
		metrics.Read(samples)
		now := look{live: samples[0].Value.Uint64(), allocated: samples[1].Value.Uint64(), keys: hosted.Keys()}
		next := p.percent(now)
		if next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}

// look is the heap at one time, and how many keys the ledger then had.
type look struct {
	live, allocated uint64
	keys            int
}

// pacer gives a large heap little headroom, except under a steady load, which would otherwise mark
// all of it again and again. Growth does not count, since that is when a process reaches its peak.
type pacer struct {
	last   look
	steady int
}

// percent returns the GOGC that suits the latest look.
func (p *pacer) percent(now look) int {
	const smallHeap, enough, ample = 192 << 20, 96 << 20, 256 << 20
	p.steady++
	if now.allocated-p.last.allocated < busyBytes || now.keys > p.last.keys+p.last.keys/500 {
		p.steady = 0
	}
	p.last = now
	size := now.live + 1
	headroom := min(max(size/2, enough), max(size/4, ample))
	if p.steady < steadyLooks {
		// A very large heap still gets nearly a quarter, or a long import would spend its time marking.
		tight := max(size/8, size/4-min(size/4, 32<<20))
		headroom = min(headroom, max(tight, smallHeap-min(size, smallHeap)))
	}
	return int(min(100*headroom/size, readingPercent))
}
