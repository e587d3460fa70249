package mesh

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// readingPercent is for while the ledger is being read. Nearly all of the heap stays, so it is seldom worth a look.
	readingPercent = 400
	paceEvery      = 250 * time.Millisecond
	// Load is steady after steadyLooks in a row, each with busyBytes allocated and hardly more sessions.
	// It then stays so down to a quarter of that, or a collection that slowed it would take its headroom.
	steadyLooks = 3
	busyBytes   = 12 << 20
)

// paceGC sizes the heap's headroom until the mesh stops, unless GOGC is set. Go's one
// ratio suits neither end: a small, busy fleet would collect many times a second,
// and a large one would take twice the memory that it needs.
func (m *Mesh) paceGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(readingPercent))
	for !m.Loaded() && link.Sleep(m.ctx, time.Second) {
		continue
	}
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/gc/heap/allocs:bytes"},
		{Name: "/gc/cycles/total:gc-cycles"},
	}
	var p pacer
	for percent := readingPercent; link.Tick(m.ctx, paceEvery); {
		metrics.Read(samples)
		now := look{
			live: samples[0].Value.Uint64(), scannable: samples[1].Value.Uint64(),
			allocated: samples[2].Value.Uint64(), collections: samples[3].Value.Uint64(), sessions: m.sessions(),
		}
		next := p.percent(now)
		if next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}

// look is the heap at one time, and how many sessions were then live.
type look struct {
	// scannable is the bytes that have pointers: those that are live, and all since the last collection.
	live, scannable, allocated, collections uint64
	sessions                                int
}

// pacer gives a large heap little headroom, except under a steady load, which would otherwise mark
// all of it again and again. A fleet that is filling with sessions does not count, since that is
// its peak, and soon over. A queue may grow for hours.
type pacer struct {
	last   look
	steady int
	// marked is about what the last collection had to scan, which is what the next will cost.
	marked uint64
}

// percent returns the GOGC that suits the latest look.
func (p *pacer) percent(now look) int {
	busy := uint64(busyBytes)
	if p.steady >= steadyLooks {
		busy /= 4
	}
	p.steady++
	if now.allocated-p.last.allocated < busy || now.sessions > p.last.sessions+p.last.sessions/500 {
		p.steady = 0
	}
	if now.collections != p.last.collections {
		p.marked = min(now.scannable, now.live)
	}
	p.last = now
	size := now.live + 1
	headroom := restingHeadroom(size)
	if p.steady >= steadyLooks {
		const ample = 512 << 20
		headroom = max(headroom, min(4*p.marked, ample), size/4)
	}
	return int(min(100*headroom/size, readingPercent))
}

// restingHeadroom lets a small heap grow by 96 MiB, to at most twice that. A larger one gets an eighth,
// and a very large one nearly a quarter, or its filling would be spent in marking.
func restingHeadroom(size uint64) uint64 {
	const enough, smallHeap = 96 << 20, 192 << 20
	small := min(enough, smallHeap-min(size, smallHeap))
	return max(small, size/8, size/4-min(size/4, 32<<20))
}

// sessions returns how many are live, which is 0 until the ledger has been read.
func (m *Mesh) sessions() (count int) {
	if mirror := m.currentMirror(); mirror != nil {
		mirror.Read(func(state *ledger.State) { count = state.Count(wire.KindSession) })
	}
	return count
}
