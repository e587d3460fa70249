package work

import (
	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/index"
)

// listing is all that lists read. It holds only states that never change, so a snapshot can be read outside the loop.
type listing struct {
	byID *index.Index[wire.ItemID, *wire.Item]
	// annexes has, by serial, the few items that have a monitor, an unknown effect or a spend.
	annexes *btree.Map[uint64, annex]
}

// annex is an item with the parts that explain it.
type annex struct {
	item    *wire.Item
	monitor *wire.Monitor
	unknown *wire.Effect
	spent   int64
}

func (e *entry) annex() annex {
	return annex{item: e.item, monitor: e.monitor, unknown: e.effects.First(wire.EffectUnknown), spent: e.spent.Units()}
}

func newListing() listing {
	return listing{
		byID:    index.New(func(item *wire.Item) wire.ItemID { return item.ID }),
		annexes: new(btree.Map[uint64, annex]),
	}
}

func (l listing) snapshot() listing {
	return listing{byID: l.byID.Snapshot(), annexes: l.annexes.Copy()}
}

func (l listing) indexAnnex(e *entry, add bool) {
	if e.item == nil || e.monitor == nil && e.effects == nil && e.spends == nil {
		return
	}
	if !add {
		l.annexes.Delete(e.item.Serial)
		return
	}
	if a := e.annex(); a.monitor != nil || a.unknown != nil || a.spent > 0 {
		l.annexes.Set(e.item.Serial, a)
	}
}

func (l listing) annexOf(item *wire.Item) annex {
	a, _ := l.annexes.Get(item.Serial)
	return a
}

// stateOf is [backlog.stateOf] for a snapshot.
func (l listing) stateOf(id wire.ItemID) wire.ItemState {
	if item := l.byID.Get(id); item != nil {
		return item.State
	}
	return wire.ItemCancelled
}
