package snapshot

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// workload is what views show of work.
type workload struct {
	counts wire.WorkCounts
	// counted has the last fact of each key that counts for something.
	counted map[wire.Key]*ledger.Entry
	items   map[wire.SessionID]wire.ItemID
}

func (w *workload) apply(e *ledger.Entry) {
	if old := w.counted[e.Key]; old != nil {
		w.count(old, -1)
		delete(w.counted, e.Key)
	}
	if effect := ledger.As[wire.Effect](e); !e.Removed && (effect == nil || effect.State == wire.EffectUnknown) {
		w.counted[e.Key] = e
		w.count(e, 1)
	}
}

func (w *workload) count(e *ledger.Entry, step int) {
	item := ledger.As[wire.Item](e)
	if item == nil {
		w.counts.UnknownEffects += step
		return
	}
	switch item.State {
	case wire.ItemReady:
		w.counts.Ready += step
	case wire.ItemRunning:
		w.counts.Running += step
	case wire.ItemWaiting:
		w.counts.Waiting += step
	case wire.ItemDone:
		w.counts.Done += step
	case wire.ItemFailed:
		w.counts.Failed += step
	case wire.ItemCancelled:
		w.counts.Cancelled += step
	}
	if item.WaitingFor == wire.ForGate {
		w.counts.Gates += step
	}
	if attempt := item.Current(); attempt != nil {
		w.items[attempt.Session] = item.ID
		if step < 0 {
			delete(w.items, attempt.Session)
		}
	}
}
