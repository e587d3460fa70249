package mesh

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// readingPercent is for while the ledger is being read. Nearly all of the heap stays, so it is seldom worth a look.
	readingPercent = 400
	paceEvery      = 250 * time.Millisecond
	// Load is steady after steadyLooks in a row, in each of which busyBytes were allocated and the state did not grow.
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
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	var p pacer
	for percent := readingPercent; link.Tick(m.ctx, paceEvery); {
		metrics.Read(samples)
		now := look{live: samples[0].Value.Uint64(), allocated: samples[1].Value.Uint64(), keys: m.keys()}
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
	headroom := min(max(2*size, enough), max(size/4, ample))
	if p.steady < steadyLooks {
		// A very large heap still gets nearly a quarter, or a long import would spend its time marking.
		tight := max(size/8, size/4-min(size/4, 32<<20))
		headroom = min(headroom, max(size/2, enough), max(tight, smallHeap-min(size, smallHeap)))
	}
	return int(min(100*headroom/size, readingPercent))
}

// keys returns how many keys the fleet's state has, which is 0 until the ledger has been read.
func (m *Mesh) keys() (count int) {
	m.mu.Lock()
	mirror := m.mirror
	m.mu.Unlock()
	if mirror != nil {
		mirror.Read(func(state *ledger.State) {
			for _, kind := range state.Kinds() {
				count += state.Count(kind)
			}
		})
	}
	return count
}
