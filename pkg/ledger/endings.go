package ledger

import (
	"iter"
	"maps"
	"slices"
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
	order    []*Entry
	byID     map[wire.SessionID]*wire.Session
	bySerial map[wire.Fence]*wire.Session
}

// Add remembers an ending, and forgets the oldest if there are too many.
func (r *Endings) Add(e *Entry) {
	session := As[wire.Session](e)
	if r.byID == nil {
		r.byID = map[wire.SessionID]*wire.Session{}
		r.bySerial = map[wire.Fence]*wire.Session{}
	}
	r.order = append(r.order, e)
	r.byID[session.ID] = session
	r.bySerial[session.Serial] = session
	r.forget(e.At)
}

func (r *Endings) forget(now time.Time) {
	for len(r.order) > keptEndings || len(r.order) > 0 && now.Sub(r.order[0].At) > EndingAge {
		oldest := As[wire.Session](r.order[0])
		delete(r.byID, oldest.ID)
		delete(r.bySerial, oldest.Serial)
		r.order[0], r.order = nil, r.order[1:]
	}
}

// Get returns an ended session, or nil.
func (r *Endings) Get(id wire.SessionID) *wire.Session { return r.byID[id] }

// WithSerial returns an ended session, or nil.
func (r *Endings) WithSerial(serial wire.Fence) *wire.Session { return r.bySerial[serial] }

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
	return Endings{order: slices.Clone(r.order), byID: maps.Clone(r.byID), bySerial: maps.Clone(r.bySerial)}
}

// Facts yields the endings, oldest first.
func (r *Endings) Facts() iter.Seq[*Entry] { return slices.Values(r.order) }
