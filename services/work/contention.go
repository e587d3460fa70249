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
	// The ready items that a worker has passed over are in passedToRead for what they would share, and in passed for
	// the rest.
	passed, passedToRead reservations.Set
	// restoring is set while a restore lets no lease be granted.
	restoring bool
}

func newContention() contention {
	return contention{
		held: newHolders(), claimed: reservations.New(), passed: reservations.New(), passedToRead: reservations.New(),
	}
}

func (c contention) snapshot() contention {
	c.held, c.claimed = c.held.snapshot(), c.claimed.Snapshot()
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
// the claims of one agent who may take it, it also returns that agent.
//
// Of the items ahead it returns the last, so that each of a long line is looked at again only once.
func (c contention) obstacle(item *wire.Item) (key wire.Key, claimant wire.Agent) {
	if c.restoring {
		return ledger.KeyRestore, ""
	}
	resources, leases := item.Resources(), ledger.LeasesFor(item)
	if ahead, found := c.passed.Before(placeInLine(item), resources); found {
		return ahead.Key, ""
	}
	for _, lease := range leases {
		if lease.Shared {
			continue
		}
		if reader, found := c.passedToRead.Before(placeInLine(item), lease.Resources); found {
			return reader.Key, ""
		}
	}
	for i := range leases {
		if holder := c.held.rival(&leases[i]); holder != "" {
			return holder, ""
		}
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
