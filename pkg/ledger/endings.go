package ledger

import (
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire"
)

const (
	keptEndings = 10_000
	// EndingAge is how long an ended session stays at hand.
	EndingAge = 24 * time.Hour
)

// Endings holds the sessions that ended last. Older ones are in the ledger alone.
type Endings struct {
	order []*Entry
	// forgotten counts those that came before order.
	forgotten int
	index     *endingsIndex // Nil only if there are none.
}

// endingsIndex has the places of endings, counted from the first ever. Only a look-up brings it up to date,
// because most of a mass ending is forgotten before anybody asks. Readers of one state share it, hence the lock.
type endingsIndex struct {
	mu       sync.Mutex
	byID     map[wire.SessionID]int
	bySerial map[wire.Fence]int
	next     int
}

// Add remembers an ending, and forgets the oldest if there are too many.
func (r *Endings) Add(e *Entry) {
	if r.index == nil {
		r.index = &endingsIndex{}
	}
	r.order = append(r.order, e)
	r.forget(e.At)
}

func (r *Endings) forget(now time.Time) {
	for len(r.order) > keptEndings || len(r.order) > 0 && now.Sub(r.order[0].At) > EndingAge {
		r.order[0], r.order = nil, r.order[1:]
		r.forgotten++
	}
	if len(r.order) == 0 {
		r.index = nil
	}
}

// Get returns an ended session, or nil.
func (r *Endings) Get(id wire.SessionID) *wire.Session {
	return lookUp(r, id, func(x *endingsIndex) map[wire.SessionID]int { return x.byID })
}

// WithSerial returns an ended session, or nil.
func (r *Endings) WithSerial(serial wire.Fence) *wire.Session {
	return lookUp(r, serial, func(x *endingsIndex) map[wire.Fence]int { return x.bySerial })
}

func lookUp[K comparable](r *Endings, key K, places func(*endingsIndex) map[K]int) *wire.Session {
	if r.index == nil {
		return nil
	}
	r.index.mu.Lock()
	defer r.index.mu.Unlock()
	r.updateIndex()
	place, found := places(r.index)[key]
	if !found || place < r.forgotten {
		return nil
	}
	return As[wire.Session](r.order[place-r.forgotten])
}

// updateIndex starts afresh once half of the index is forgotten. The caller holds its lock.
func (r *Endings) updateIndex() {
	x := r.index
	if x.next <= r.forgotten || len(x.byID) > 2*len(r.order) {
		x.byID = make(map[wire.SessionID]int, len(r.order))
		x.bySerial = make(map[wire.Fence]int, len(r.order))
		x.next = r.forgotten
	}
	for _, e := range r.order[x.next-r.forgotten:] {
		session := As[wire.Session](e)
		x.byID[session.ID] = x.next
		x.bySerial[session.Serial] = x.next
		x.next++
	}
}

// Newest yields the ended sessions, the last to end first.
func (r *Endings) Newest() iter.Seq[*wire.Session] {
	return func(yield func(*wire.Session) bool) {
		for _, e := range slices.Backward(r.order) {
			if !yield(As[wire.Session](e)) {
				return
			}
		}
	}
}

func (r *Endings) clone() Endings {
	return Endings{order: slices.Clone(r.order), index: &endingsIndex{}}
}

// Facts yields the endings, oldest first.
func (r *Endings) Facts() iter.Seq[*Entry] { return slices.Values(r.order) }
