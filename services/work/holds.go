package work

import (
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/gates"
	"github.com/muster/muster/services/work/items"
)

// restraints are what an item holds back its descendants with, and itself.
type restraints struct{ paused, capped, gated, behind, finished bool }

// restraintsOf takes the entry's item, or what that is to become.
func (b *backlog) restraintsOf(e *entry, item *wire.Item) restraints {
	return restraints{
		paused: item.Paused, capped: e.capped(item), gated: gates.HoldsStart(item), behind: b.behind(e, item),
		finished: item.State.Finished(),
	}
}

func (e *entry) capped(item *wire.Item) bool {
	return item.MaxSpend > 0 && e.totalSpent() >= item.MaxSpend
}

// behind reports whether an item waits for any of its prerequisites.
func (b *backlog) behind(e *entry, item *wire.Item) bool {
	if item == e.item {
		return e.anyOpen > 0 || len(item.Needs) > 0 && len(item.Needs) > b.met[e]
	}
	return len(item.Needs) > 0 || b.countOpen(item.AfterAny) > 0 // A copy has only the needs that are not done.
}

// holds returns who keeps an item from starting: itself, an ancestor, or its queue.
func (b *backlog) holds(e *entry, item *wire.Item) (h items.Holds) {
	for at := range e.lineage() {
		holder := at.item
		if at == e {
			holder = item
		}
		r := b.restraintsOf(at, holder)
		note := func(by *wire.ItemID, held bool) {
			if held && *by == "" {
				*by = holder.ID
			}
		}
		note(&h.Pause, r.paused)
		note(&h.Cap, r.capped)
		note(&h.Gate, r.gated)
		note(&h.Prerequisites, r.behind)
	}
	if h.Pause == "" && !item.Goal && b.policy(item.Queue).Paused {
		h.Pause = item.ID
	}
	return h
}

// place has an item that is neither running nor finished wait for its first obstacle, its family's included.
func (b *backlog) place(e *entry, item *wire.Item, now time.Time) {
	if item.State == wire.ItemReady || item.State == wire.ItemWaiting {
		items.Schedule(item, now)
		items.Restrain(item, b.holds(e, item))
	}
}

// tendBeneath has an item's descendants tended if what it holds them back with has changed.
func (b *backlog) tendBeneath(e *entry) {
	b.tendLast(e)
	if e.family == nil {
		return
	}
	if now := b.restraintsOf(e, e.item); now != e.family.restraints {
		e.family.restraints = now
		for below := range e.undone() {
			b.core.Touch(itemKey(below.item.ID))
		}
	}
}
