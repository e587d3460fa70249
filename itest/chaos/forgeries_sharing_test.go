//go:build unix

package chaos_test

import (
	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

func inSlot(slot, slots int) wire.Lease {
	return wire.Lease{Sharing: wire.Sharing{Slots: slots}, Slot: &slot}
}

var reading = wire.Lease{Sharing: reader}

// forged gives leases of those kinds one resource, and each a session and a fence above all others.
func forged(leases []wire.Lease) (all []*wire.Lease) {
	for i, l := range leases {
		l.Fence, l.Resources = wire.MaxFence-10+wire.Fence(i), []wire.Resource{"forged"}
		l.Session = wire.SessionID(l.Fence.String())
		all = append(all, &l)
	}
	return all
}

// granting puts leases in the ledger, and then a write under the first, if it is given a record.
func granting(record wire.Resource, leases ...wire.Lease) func(doctor) {
	return func(d doctor) {
		held := forged(leases)
		for _, l := range held {
			d.commit(check.Fact{Type: wire.FactLeaseGranted, Lease: l})
		}
		if record != "" {
			d.commit(check.Fact{
				Type:   wire.FactRecordPut,
				Record: &wire.Record{Resource: record, Fence: held[0].Fence, Session: held[0].Session},
			})
		}
	}
}

// acknowledging is granting, in what clients were told.
func acknowledging(record wire.Resource, leases ...wire.Lease) func(doctor) {
	return func(d doctor) {
		held := forged(leases)
		for _, l := range held {
			d.repeat(check.Call{
				Endpoint: wire.LeaseAcquire, Session: l.Session, Resource: l.Resources[0], Sharing: l.Sharing,
				Reply: check.Reply{Lease: l},
			})
		}
		if record != "" {
			d.repeat(check.Call{
				Endpoint: wire.RecordPut, Session: held[0].Session, Resource: record, Fence: held[0].Fence,
			})
		}
	}
}

func ofTools(slot int) func(*check.Fact) bool {
	return func(f *check.Fact) bool { return f.Agent == "fitter" && f.Lease.Slot != nil && *f.Lease.Slot == slot }
}

// sharingForgeries are for slots and shared leases.
var sharingForgeries = map[string][]forgery{
	"P7_OneHolderAtATime": {
		{"a writer beside a reader", "overlaps", granting("", reading, wire.Lease{})},
		{"a slot given twice", "overlaps", granting("", inSlot(0, 2), inSlot(0, 2))},
		{"two numbers of slots", "overlaps", granting("", inSlot(0, 2), inSlot(1, 3))},
		{"a holder too many", "none of its 2 slots", granting("", inSlot(0, 2), inSlot(1, 2), inSlot(2, 2))},
		{"a reader's write", "without lease", granting("forged", reading)},
		{"a write beneath another slot", "without lease", granting("forged/1", inSlot(0, 2))},
	},
	"P7_NobodyIsPassedInLine": {
		{"a reader that passes a writer", "passed the writer", func(d doctor) {
			for i, c := range d.Calls {
				if c.Behind != "" && c.Sharing.Shared && c.OK() {
					unshare(d.t, &d.Calls[i]).Reply.Lease.Fence = 1
				}
			}
		}},
	},
	"G3_LeasesLastOneAttempt": {
		{"two attempts in one slot", "overlaps lease", func(d doctor) {
			d.fact(wire.FactLeaseGranted, ofTools(1)).Lease.Slot = new(0)
		}},
		{"an attempt beyond the last slot", "is not that of an attempt", func(d doctor) {
			d.fact(wire.FactLeaseGranted, ofTools(1)).Lease.Slot = new(2)
		}},
		{"an attempt without one of its leases", "grants it no lease", func(d doctor) {
			erase(d.fact(wire.FactLeaseGranted, ofTools(0)))
		}},
	},
	"LeasesAreLinearizable": {
		{"a writer beside a reader", "not linearizable", acknowledging("", reading, wire.Lease{})},
		{"a slot given twice", "not linearizable", acknowledging("", inSlot(0, 2), inSlot(0, 2))},
		{"two numbers of slots", "not linearizable", acknowledging("", inSlot(0, 2), inSlot(1, 3))},
		{"a holder too many", "not linearizable", acknowledging("", inSlot(0, 2), inSlot(1, 2), inSlot(2, 2))},
		{"a reader's write", "not linearizable", acknowledging("forged", reading)},
		{"a write beneath another slot", "not linearizable", acknowledging("forged/1", inSlot(0, 2))},
		{"a free slot that is refused", "not linearizable", func(d doctor) {
			acknowledging("", inSlot(0, 2), inSlot(1, 2))(d)
			d.Calls[len(d.Calls)-1].Code = wire.CodeHeld
		}},
	},
}
