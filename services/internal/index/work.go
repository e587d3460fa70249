package index

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// Work counts a fleet's items and effects.
type Work struct {
	Counts wire.WorkCounts
	// Running has the item of each session that is in an attempt.
	Running map[wire.SessionID]wire.ItemID
	// counted has the last fact of each key that counts for something.
	counted map[wire.Key]*ledger.Entry
}

// NewWork returns a count of nothing.
func NewWork() *Work {
	return &Work{Running: map[wire.SessionID]wire.ItemID{}, counted: map[wire.Key]*ledger.Entry{}}
}

// Apply takes the next fact of an item or an effect.
func (w *Work) Apply(e *ledger.Entry) {
	if old := w.counted[e.Key]; old != nil {
		w.count(old, -1)
		delete(w.counted, e.Key)
	}
	if effect := ledger.As[wire.Effect](e); !e.Removed && (effect == nil || effect.State == wire.EffectUnknown) {
		w.counted[e.Key] = e
		w.count(e, 1)
	}
}

func (w *Work) count(e *ledger.Entry, step int) {
	item := ledger.As[wire.Item](e)
	if item == nil {
		w.Counts.UnknownEffects += step
		return
	}
	switch item.State {
	case wire.ItemReady:
		w.Counts.Ready += step
	case wire.ItemRunning:
		w.Counts.Running += step
	case wire.ItemWaiting:
		w.Counts.Waiting += step
	case wire.ItemDone:
		w.Counts.Done += step
	case wire.ItemFailed:
		w.Counts.Failed += step
	case wire.ItemCancelled:
		w.Counts.Cancelled += step
	}
	if item.WaitingFor == wire.ForGate {
		w.Counts.Gates += step
	}
	if attempt := item.Current(); attempt != nil {
		w.Running[attempt.Session] = item.ID
		if step < 0 {
			delete(w.Running, attempt.Session)
		}
	}
}
