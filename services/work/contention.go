package work

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/reservations"
)

// contention is all that can keep an item from its resources.
type contention struct {
	// held has the running items, and the leases of others. Passed has the ready items that a worker has passed over.
	held, claimed, passed reservations.Set
	// restoring is set while a restore lets no lease be granted.
	restoring bool
}

func newContention() contention {
	return contention{held: reservations.New(), claimed: reservations.New(), passed: reservations.New()}
}

func (c contention) snapshot() contention {
	c.held, c.claimed, c.passed = c.held.Snapshot(), c.claimed.Snapshot(), c.passed.Snapshot()
	return c
}

func placeInLine(item *wire.Item) reservations.Owner {
	return reservations.Owner{Priority: item.Priority, Serial: item.Serial, Key: itemKey(item.ID)}
}

// obstacle returns the key of something that keeps a ready item from its resources, or nothing. If all that does is
// the claims of one agent who may take it, it also returns that agent.
//
// Of the items ahead it returns the last, so that each of a long line is looked at again only once.
func (c contention) obstacle(item *wire.Item) (key wire.Key, claimant wire.Agent) {
	if c.restoring {
		return ledger.KeyRestore, ""
	}
	resources := item.Resources()
	if ahead, found := c.passed.Before(placeInLine(item), resources); found {
		return ahead.Key, ""
	}
	for holder := range c.held.Overlapping(resources) {
		return holder.Key, ""
	}
	claimant = item.Assignee
	for claim := range c.claimed.Overlapping(resources) {
		switch claimant {
		case "":
			key, claimant = claim.Key, claim.Agent
		case claim.Agent:
		default: // It can run no sooner than either is dropped.
			return claim.Key, ""
		}
	}
	return key, claimant
}
