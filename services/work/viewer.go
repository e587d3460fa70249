package work

import (
	"strconv"
	"time"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/budgets"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/monitors"
)

// viewer shows items as queries do.
type viewer struct {
	listing
	contention contention
	budgets    *btree.Map[wire.Agent, *wire.Budget]
	now        time.Time
}

func (b *backlog) viewer(tx *txn.Tx) viewer {
	return viewer{b.listing, b.contention, &b.budgets, tx.Now}
}

// snapshot returns one that may be used outside the loop.
func (v viewer) snapshot() viewer {
	return viewer{v.listing.snapshot(), v.contention.snapshot(), v.budgets.Copy(), v.now}
}

// shown returns the item, or if it is ready but cannot be taken, a copy that waits. No fact says that, since it
// comes and goes with every lease.
func (v viewer) shown(stored *wire.Item) *wire.Item {
	if stored.State != wire.ItemReady {
		return stored
	}
	budget, _ := v.budgets.Get(stored.Assignee)
	by := wire.ByBudget
	if !budgets.Stops(budgets.At(budget, v.now)) {
		if v.contender(stored) == "" {
			return stored
		}
		by = wire.ByLease
	}
	item := *stored
	items.Block(&item, by)
	return &item
}

// contender names what keeps a ready item from its resources, if anything does.
func (v viewer) contender(item *wire.Item) string {
	if len(item.Leases) == 0 {
		return ""
	}
	key, claimant := v.contention.obstacle(item, false)
	if key == "" || claimant != "" {
		return ""
	}
	id := idOf(key)
	switch key.Kind() {
	case wire.KindItem:
		return "item " + wire.ItemID(id).Short()
	case wire.KindLease:
		return "the lease with fence " + id
	case wire.KindClaim:
		return "the claim on " + strconv.Quote(id)
	case kindPool, kindSlot:
		return describeSlots(key, item)
	case kindLine:
		return "a session that waits in line"
	default:
		return "the hold that follows a restore"
	}
}

func (v viewer) circumstances(stored *wire.Item) items.Circumstances {
	a := v.annexOf(stored)
	c := items.Circumstances{
		Needs: items.Unmet(stored, v.stateOf), Monitor: monitors.View(a.monitor, v.now), Unknown: a.unknown,
	}
	if stored.State == wire.ItemReady {
		c.Contender, c.AssigneeStopped = v.contender(stored), v.shown(stored).BlockedBy == wire.ByBudget
	}
	return c
}

func (v viewer) view(stored *wire.Item) *wire.Item { return v.explain(stored, v.circumstances(stored)) }

func (v viewer) explain(stored *wire.Item, c items.Circumstances) *wire.Item {
	item := *v.shown(stored)
	item.Needs = nil
	for _, need := range c.Needs {
		item.Needs = append(item.Needs, need.ID)
	}
	item.ETag = etag.Item(stored)
	items.Explain(&item, c)
	return &item
}
