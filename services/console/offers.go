package console

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// offers are the orders that the mesh would take about an item, and that would change something.
type offers struct {
	Decide   bool `json:"decide"`
	Retry    bool `json:"retry"`
	Skip     bool `json:"skip"`
	Pause    bool `json:"pause"`
	Resume   bool `json:"resume"`
	RaiseCap bool `json:"raise_cap"`
	Edit     bool `json:"edit"`
	Cancel   bool `json:"cancel"`
}

// surroundings are what the offers depend on beyond the item.
type surroundings struct {
	// upgraded is set if the mesh can skip, pause and edit.
	upgraded     bool
	parentClosed bool
	// busyBeneath is set if a descendant is running, or has an unknown effect.
	busyBeneath bool
}

func offersFor(detail *wire.ItemDetail, around surroundings) offers {
	item := &detail.Item
	open, repairable := !item.State.Finished(), around.upgraded && item.State != wire.ItemDone
	unsettled := slices.ContainsFunc(detail.Effects, func(effect wire.Effect) bool {
		return effect.State == wire.EffectOpen || effect.State == wire.EffectUnknown
	})
	return offers{
		Decide:   open && pendingGate(item) != "",
		Retry:    mayRetry(item, around),
		Skip:     repairable && item.State != wire.ItemRunning && !unsettled && !around.busyBeneath,
		Pause:    repairable && open && !item.Paused,
		Resume:   repairable && item.Paused,
		RaiseCap: repairable && item.MaxSpend > 0,
		Edit:     repairable,
		Cancel:   open,
	}
}

// mayRetry leaves out a wait for an effect, which ends when that is resolved.
func mayRetry(item *wire.Item, around surroundings) bool {
	if item.State.Finished() {
		return item.State != wire.ItemDone && !around.parentClosed
	}
	return item.Restored || item.WaitingFor == wire.ForTime || item.WaitingFor == wire.ForMonitor ||
		item.BlockedBy == wire.ByChildren && !item.Goal
}

// pendingGate returns nothing if there is none.
func pendingGate(item *wire.Item) wire.GateStage {
	if n := len(item.Gates); n > 0 && item.Gates[n-1].State == wire.GatePending {
		return item.Gates[n-1].Stage
	}
	return ""
}
