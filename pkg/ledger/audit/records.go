package audit

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func (c *Checker) record(e *ledger.Entry, record *wire.Record) {
	if e.Removed {
		c.removeRecord(e, record)
		return
	}
	c.report.Records++
	c.acts(e, record.Session)
	key := wire.KindLease.Key(record.Fence.String())
	if lease := ledger.As[wire.Lease](c.live[key]); c.absent(key) ||
		lease != nil && (lease.Session != record.Session || !lease.MayWrite(record.Resource)) {
		c.fail(OneHolder, "record %q is written under fence %d, which is no current lease of its session on it",
			record.Resource, record.Fence)
	}
	before := ledger.As[wire.Record](c.live[e.Key])
	if c.absent(e.Key) {
		before = &wire.Record{Version: c.highestRemoved()}
	}
	if before != nil && record.Version != before.Version+1 {
		c.fail(OneHolder, "record %q goes from version %d to %d", record.Resource, before.Version, record.Version)
	}
}

func (c *Checker) removeRecord(e *ledger.Entry, record *wire.Record) {
	if before := ledger.As[wire.Record](c.live[e.Key]); c.absent(e.Key) ||
		before != nil && before.Version != record.Version {
		c.fail(OneHolder, "record %q is removed at version %d, which it was not at", record.Resource, record.Version)
	}
	c.removedVersion = max(c.removedVersion, record.Version)
	if e.Session == "" { // An operator needs no lease.
		return
	}
	c.acts(e, e.Session)
	if c.whole && !c.mayWrite(e.Session, record.Resource) {
		c.fail(OneHolder, "record %q is removed by session %s, which has no lease on it", record.Resource, e.Session)
	}
}

func (c *Checker) mayWrite(session wire.SessionID, resource wire.Resource) bool {
	for e := range c.leases.Overlapping(resource) {
		if lease := ledger.As[wire.Lease](e); lease.Session == session && lease.MayWrite(resource) {
			return true
		}
	}
	return false
}

func (c *Checker) floor(e *ledger.Entry, floor *ledger.Floor) {
	if highest := c.highestRemoved(); e.Removed || floor.Version < highest {
		c.fail(OneHolder, "the floor of new records falls below version %d, which a removed record had", highest)
	}
}

// highestRemoved returns the highest version that a removed record is known to have had.
func (c *Checker) highestRemoved() uint64 {
	if floor := ledger.As[ledger.Floor](c.live[ledger.KeyFloor]); floor != nil {
		return max(floor.Version, c.removedVersion)
	}
	return c.removedVersion
}
