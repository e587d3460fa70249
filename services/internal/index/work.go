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
}

// NewWork counts what a state has.
func NewWork(state *ledger.State) *Work {
	w := &Work{Running: map[wire.SessionID]wire.ItemID{}}
	for e := range state.All(wire.KindItem, wire.KindEffect) {
		w.count(e, 1)
	}
	return w
}

// Apply takes the next frame of the feed that came with that state.
func (w *Work) Apply(frame *ledger.Frame) {
	for i, e := range frame.Entries {
		w.count(frame.Before[i], -1)
		if !e.Removed {
			w.count(e, 1)
		}
	}
}

func (w *Work) count(e *ledger.Entry, step int) {
	if effect := ledger.As[wire.Effect](e); effect != nil && effect.State == wire.EffectUnknown {
		w.Counts.UnknownEffects += step
	}
	item := ledger.As[wire.Item](e)
	if item == nil {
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
	if item.WaitingFor == wire.ForGate && item.HeldBy == "" {
		w.Counts.Gates += step
	}
	if attempt := item.Current(); attempt != nil {
		w.Running[attempt.Session] = item.ID
		if step < 0 {
			delete(w.Running, attempt.Session)
		}
	}
}
