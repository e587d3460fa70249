package audit

import (
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func (c *Checker) lease(e *ledger.Entry, lease *wire.Lease) {
	if e.Removed {
		if c.absent(e.Key) {
			c.fail(OneHolder, "the lease with fence %d is freed, but was not held", lease.Fence)
		}
		return
	}
	c.report.Grants++
	c.acts(e, lease.Session)
	if lease.Fence != e.N { // Facts' numbers rise, so this is what makes fences rise.
		c.fail(OneHolder, "a lease was granted fence %d, which is not the number of its fact", lease.Fence)
	}
	if c.live[ledger.KeyRestore] != nil {
		c.fail(OneHolder, "lease %d is granted while a restore holds leases back", lease.Fence)
	}
	if other := c.rival(lease); other != nil {
		c.fail(OneHolder, "lease %d of session %s overlaps lease %d of session %s", lease.Fence, lease.Session,
			other.Fence, other.Session)
	}
	c.slot(lease)
	c.unclaimed(e, lease.Agent, lease.Resources...)
}

// rival returns a lease that is held, and may not be together with this one.
func (c *Checker) rival(lease *wire.Lease) *wire.Lease {
	for _, held := range c.leases.Lists(lease.Resources...) {
		if !lease.Plain() { // The rest of a path's holders were held against its first.
			held = held[:1]
		}
		for _, e := range held {
			other := ledger.As[wire.Lease](e)
			if other.Sharing != lease.Sharing || lease.Plain() && other.Session != lease.Session ||
				lease.Slots > 0 && !slices.Equal(other.Resources, lease.Resources) {
				return other
			}
		}
	}
	return nil
}

// slot checks what keeps a resource to its number of holders: each has its own slot, below that number.
func (c *Checker) slot(lease *wire.Lease) {
	switch {
	case lease.Slot == nil && lease.Slots == 0:
	case lease.Slot == nil || *lease.Slot < 0 || *lease.Slot >= lease.Slots,
		lease.CheckFor(len(lease.Resources)) != nil:
		c.fail(OneHolder, "lease %d does not hold one of %d slots of one resource", lease.Fence, lease.Slots)
	case c.slots[slotOf(lease)] != 0:
		c.fail(OneHolder, "lease %d is granted slot %d of %q, which lease %d holds", lease.Fence, *lease.Slot,
			lease.Resources[0], c.slots[slotOf(lease)])
	}
}

func (c *Checker) claim(e *ledger.Entry, claim *wire.Claim) {
	if !e.Removed || e.Session != "" { // An operator revokes one without a session.
		c.acts(e, e.Session)
	}
	if !e.Removed {
		c.unclaimed(e, claim.Agent, claim.Resource)
	}
}

func (c *Checker) unclaimed(e *ledger.Entry, agent wire.Agent, resources ...wire.Resource) {
	for taken := range c.claims.Overlapping(resources...) {
		if other := ledger.As[wire.Claim](taken); other.Agent != agent {
			c.fail(OneHolder, "%q of agent %q overlaps the claim of agent %q on %q", e.Key, agent, other.Agent,
				other.Resource)
			return
		}
	}
}
