package work

import (
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/expectations"
)

// reading is for how long the mesh has listened. One is stored now and then while a success is awaited, or a mesh that
// restarts each night would never miss a weekly one. A new holder goes on from there, and so is late, never early.
type reading struct {
	Listened wire.Millis `json:"listened_ms"`
}

var (
	kindReading = ledger.Private[reading]("listened")
	keyReading  = kindReading.Key("work")
)

const factReadingNoted wire.FactType = "listened.noted"

// listenAgain is the least time between two looks at an expectation, whose clock stands still in an outage.
const listenAgain = 100 * time.Millisecond

// listening is the clock of expectations.
type listening struct {
	// before is the reading at which the term began, and highest the highest that any state has had.
	before, highest time.Duration
	// stored is that of keyReading. The next is due storeEvery later, unless that is 0.
	stored, storeEvery time.Duration
}

func (b *backlog) noteReading(listened wire.Millis) {
	b.listening.highest = max(b.listening.highest, listened.Duration())
}

func (b *backlog) applyReading(c ledger.Change) {
	listened := ledger.Is[reading](c.State).Listened
	if c.Removed {
		listened = 0
	}
	b.noteReading(listened)
	b.listening.stored = listened.Duration()
}

func (b *backlog) clock() expectations.Clock {
	term := b.core.Listening()
	return expectations.Clock{Now: b.core.Now(), Listened: b.listening.before + term.Total, Unbroken: term.Unbroken}
}

// storeEvery bounds what a restart can take off the wait for a success.
func storeEvery(x *wire.Expectation) time.Duration {
	return min(max(x.SucceedsEvery.Duration()/16, time.Second), 5*time.Minute)
}

// keepReading sees that an expectation's wait outlasts the term. One that is overdue must be so for the next holder
// too, or that would clear its alarm.
func (b *backlog) keepReading(tx *txn.Tx, x *wire.Expectation) error {
	l := &b.listening
	switch overdue := expectations.Overdue(x); {
	case x.SucceedsEvery == 0 || l.stored >= overdue:
	case b.clock().Listened >= overdue:
		return b.storeReading(tx)
	case l.storeEvery == 0 || storeEvery(x) < l.storeEvery:
		l.storeEvery = storeEvery(x)
		b.core.TendAfter(keyReading, l.storeEvery)
	}
	return nil
}

func (b *backlog) storeReading(tx *txn.Tx) error {
	state := &reading{Listened: wire.ToMillis(b.clock().Listened + time.Millisecond)} // Rounded up.
	return tx.Commit(ledger.Change{Type: factReadingNoted, Key: keyReading, State: ledger.Of(state)})
}

// tendReading stores one, unless no success is awaited any more.
func (b *backlog) tendReading(tx *txn.Tx) error {
	l := &b.listening
	l.storeEvery = 0
	b.expected.Scan(func(_ wire.Agent, x *expected) bool {
		awaited := x.SucceedsEvery != 0 && l.stored < expectations.Overdue(x.Expectation)
		if every := storeEvery(x.Expectation); awaited && (l.storeEvery == 0 || every < l.storeEvery) {
			l.storeEvery = every
		}
		return true
	})
	b.core.TendAfter(keyReading, l.storeEvery)
	if l.storeEvery == 0 || b.clock().Listened <= l.stored { // In an outage it stands still.
		return nil
	}
	return b.storeReading(tx)
}
