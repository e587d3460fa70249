package work

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/reservations"
)

// contention is all that can keep an item from its resources.
type contention struct {
	held    holders
	claimed reservations.Set
	// awaited has what sessions were lately found to wait for in line.
	awaited reservations.Set
	// The ready items that a worker has passed over are in passedToRead for what they would share, and in passed for
	// the rest.
	passed, passedToRead reservations.Set
	// restoring is set while a restore lets no lease be granted.
	restoring bool
}

func newContention() contention {
	return contention{
		held: newHolders(), claimed: reservations.New(), awaited: reservations.New(),
		passed: reservations.New(), passedToRead: reservations.New(),
	}
}

func (c contention) snapshot() contention {
	c.held, c.claimed, c.awaited = c.held.snapshot(), c.claimed.Snapshot(), c.awaited.Snapshot()
	c.passed, c.passedToRead = c.passed.Snapshot(), c.passedToRead.Snapshot()
	return c
}

func placeInLine(item *wire.Item) reservations.Owner {
	return reservations.Owner{Priority: item.Priority, Serial: item.Serial, Key: itemKey(item.ID)}
}

// keepPlace has a ready item keep its resources from later ones, or no longer. Readers keep none from each other.
func (c contention) keepPlace(item *wire.Item, keeps bool) {
	for _, lease := range ledger.LeasesFor(item) {
		places := c.passed
		if lease.Shared {
			places = c.passedToRead
		}
		places.Put(placeInLine(item), lease.Resources, keeps)
	}
}

// obstacle returns the key of something that keeps a ready item from its resources, or nothing. If all that does is
// the claims of one agent who may take it, it also returns that agent. An item that is first in leases' line does not
// wait for the sessions there.
func (c contention) obstacle(item *wire.Item, first bool) (key wire.Key, claimant wire.Agent) {
	if c.restoring {
		return ledger.KeyRestore, ""
	}
	if ahead := c.itemAhead(item); ahead != "" {
		return ahead, ""
	}
	leases := ledger.LeasesFor(item)
	for i := range leases {
		if holder := c.held.rival(&leases[i]); holder != "" {
			return holder, ""
		}
	}
	if !first {
		for waiter := range c.awaited.Overlapping(item.Resources()) {
			return waiter.Key, ""
		}
	}
	return c.claimOn(item)
}

// itemAhead returns the key of a passed-over item that keeps resources from this one, or nothing. It returns the last
// of them, so that each of a long line is looked at again only once.
func (c contention) itemAhead(item *wire.Item) wire.Key {
	if ahead, found := c.passed.Before(placeInLine(item), item.Resources()); found {
		return ahead.Key
	}
	for _, lease := range ledger.LeasesFor(item) {
		if lease.Shared {
			continue
		}
		if reader, found := c.passedToRead.Before(placeInLine(item), lease.Resources); found {
			return reader.Key
		}
	}
	return ""
}

// claimOn is [contention.obstacle] for claims alone. With none in the way, the claimant is the item's assignee.
func (c contention) claimOn(item *wire.Item) (key wire.Key, claimant wire.Agent) {
	claimant = item.Assignee
	for claim := range c.claimed.Overlapping(item.Resources()) {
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
