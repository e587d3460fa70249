package why

import (
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

var (
	plain    = wire.Sharing{}
	twoSlots = wire.Sharing{Slots: 2}
	aboutDB  = wire.WhyRequest{Resource: "db"}
)

func needing(resource wire.Resource, kind wire.Sharing) wire.ItemSpec {
	return wire.ItemSpec{Leases: []wire.ItemLease{{Resource: resource, Sharing: kind}}}
}

var resourceWaits = map[string]scenario{
	"a lease on a path above": {
		stage: func(f *fleet) {
			f.idleWorker("alice")
			f.holder("bob", plain, "db")
			f.add(needing("db/users", plain))
		},
		held: "lease", want: "clear: lease held active; revoke", says: `"db" is held by agent bob`,
	},
	"no reader, for a reader": {
		stage: func(f *fleet) {
			f.idleWorker("alice")
			f.holder("bob", wire.Sharing{Shared: true}, "db")
			f.add(needing("db", wire.Sharing{Shared: true}))
		},
		want: "clear: worker work;", says: "is ready",
	},
	"slots, of which one will be freed": {
		stage: func(f *fleet) {
			f.idleWorker("alice")
			rig.Check(f.T, f.holder("bob", twoSlots, "gpu").SetStatus(f.Ctx, wire.StatusBlocked, ""))
			f.holder("carol", twoSlots, "gpu")
			f.add(needing("gpu", twoSlots))
		},
		want: "clear: lease slots held active; revoke", says: "is held by agent carol in slot",
	},
	"another that is ahead in line": {
		stage: func(f *fleet) {
			f.holder("carol", plain, "cache")
			f.queueUp(f.Session("bob"), "cache", "db")
			f.queueUp(f.Session("alice"), "db")
		},
		ask: aboutAlice, want: "clear: line lease held active; revoke", says: `waits in line for "db", behind another`,
	},
	"the claim of an agent that is gone": {
		stage: func(f *fleet) {
			s := f.Session("bob")
			rig.Must(s.TakeClaims(f.Ctx, "db"))(f.T)
			rig.Check(f.T, s.Close(f.Ctx))
		},
		ask: aboutDB, want: "person: claim; revoke", says: "claimed by agent bob, which has no live session",
	},
	"the time after a restore": {
		stage: func(f *fleet) {
			f.holder("bob", plain, "db")
			f.restore()
		},
		ask: aboutDB, want: "clear: restore;", says: "grants no lease",
	},
	"nothing, being free": {stage: func(*fleet) {}, ask: aboutDB, want: "clear: free;", says: `"db" is free`},
	"a holder that waits for what needs its lease": {
		stage: func(f *fleet) {
			f.idleWorker("alice")
			bob := f.holder("bob", plain, "db")
			f.add(needing("db", plain))
			f.await(bob, "it")
		},
		want: "deadlock: lease held item; revoke", says: "agent bob",
	},
	"a lead that awaits its child and is the only worker": {
		stage: func(f *fleet) {
			f.add(wire.ItemSpec{})
			alice := f.Session("alice")
			rig.Must(alice.Take(f.Ctx, ""))(f.T)
			f.add(wire.ItemSpec{Key: "part", Parent: "it"})
			f.await(alice, "part")
		},
		want: "deadlock: running item worker busy; start", says: "none is free",
	},
}
