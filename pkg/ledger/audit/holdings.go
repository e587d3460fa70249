package audit

import (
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
	for held := range c.leases.Overlapping(lease.Resources...) {
		if other := ledger.As[wire.Lease](held); other.Session != lease.Session {
			c.fail(OneHolder, "lease %d of session %s overlaps lease %d of session %s", lease.Fence, lease.Session,
				other.Fence, other.Session)
			break
		}
	}
	c.unclaimed(e, lease.Agent, lease.Resources...)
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

func (c *Checker) record(e *ledger.Entry, record *wire.Record) {
	c.report.Records++
	c.acts(e, record.Session)
	key := wire.KindLease.Key(record.Fence.String())
	if lease := ledger.As[wire.Lease](c.live[key]); c.absent(key) ||
		lease != nil && (lease.Session != record.Session || !lease.Covers(record.Resource)) {
		c.fail(OneHolder, "record %q is written under fence %d, which is no current lease of its session on it",
			record.Resource, record.Fence)
	}
	before := ledger.As[wire.Record](c.live[e.Key])
	if c.absent(e.Key) {
		before = &wire.Record{}
	}
	if before != nil && record.Version != before.Version+1 {
		c.fail(OneHolder, "record %q goes from version %d to %d", record.Resource, before.Version, record.Version)
	}
}
