package why

import (
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func (f *fleet) rest(s *muster.Session) {
	f.T.Helper()
	rig.Check(f.T, s.SetStatus(f.Ctx, wire.StatusIdle, ""))
}

// moveOn has bob take something in an attempt, leave that item at a gate, and begin another.
func moveOn(take func(*fleet, *muster.Session)) func(*fleet) {
	return func(f *fleet) {
		f.add(wire.ItemSpec{Key: "first"}, wire.ItemSpec{Key: "second"})
		bob := f.Session("bob")
		attempt := rig.Must(bob.Take(f.Ctx, ""))(f.T)
		take(f, bob)
		rig.Must(attempt.Wait(f.Ctx, wire.Wait{Gate: "Drop it?"}))(f.T)
		rig.Must(bob.Take(f.Ctx, ""))(f.T)
	}
}

// planner has bob hold db, and add a step that needs it, and a gated one after that.
func (f *fleet) planner() {
	f.T.Helper()
	f.idleWorker("alice")
	bob, deploy := f.holder("bob", plain, "db"), needing("db", plain)
	deploy.Title, deploy.Key = "deploy", "it"
	announce := wire.ItemSpec{Title: "announce", Gate: true, After: []wire.ItemRef{"it"}}
	rig.Must(bob.AddItems(f.Ctx, deploy, announce))(f.T)
}

var keeperWaits = map[string]scenario{
	"the lease of a server that is idle": {
		stage: func(f *fleet) {
			f.idleWorker("alice")
			f.rest(f.holder("bob", plain, "db"))
			f.add(needing("db", plain))
		},
		want: "person: lease held active; revoke", says: "is idle, and may keep what it holds",
	},
	"the claim of an agent that is idle": {
		stage: func(f *fleet) {
			bob := f.Session("bob")
			rig.Must(bob.TakeClaims(f.Ctx, "db"))(f.T)
			f.rest(bob)
		},
		ask: aboutDB, want: "person: claim active; revoke", says: "is idle, and may keep what it holds",
	},
	"the lease of an idle worker whose item waits for its time": {
		stage: func(f *fleet) {
			f.add(wire.ItemSpec{})
			bob := f.Session("bob")
			attempt := rig.Must(bob.Take(f.Ctx, ""))(f.T)
			rig.Must(bob.Acquire(f.Ctx, "db"))(f.T)
			rig.Must(attempt.Wait(f.Ctx, wire.Wait{Delay: wire.ToMillis(time.Hour)}))(f.T)
			f.rest(bob)
		},
		ask: aboutDB, want: "clear: held active; revoke", says: "is held by agent bob",
	},
	"nothing, being a spare replica": {
		stage: func(f *fleet) {
			first := f.holder("alice", plain, "db")
			spare := f.Session("alice")
			go func() { _, _ = spare.Await(f.T.Context(), "cache", "db") }()
			rig.Until(f.T, "it is in line", func() bool {
				return f.why(wire.WhyRequest{Resource: "cache"}).Chain[0].Reason == wire.WaitLine
			})
			f.rest(first)
		},
		ask: aboutAlice, want: "clear: active;", says: "is idle",
	},
	"a claim that was taken for an item at a gate, by a worker that has moved on": {
		stage: moveOn(func(f *fleet, s *muster.Session) { rig.Must(s.TakeClaims(f.Ctx, "db"))(f.T) }),
		ask:   aboutDB, want: "person: claim item gate; approve reject revoke", says: "Drop it?",
	},
	"a lease that was taken for an item at a gate, by a worker that has moved on": {
		stage: moveOn(func(f *fleet, s *muster.Session) { rig.Must(s.Acquire(f.Ctx, "db"))(f.T) }),
		ask:   aboutDB, want: "person: held item gate; approve reject revoke", says: "Drop it?",
	},
	"a holder at work, whose plan has a gate later on": {
		stage: (*fleet).planner,
		want:  "clear: lease held active; revoke", says: "is held by agent bob",
	},
	"a holder that awaits one item, and has added another with a gate": {
		stage: func(f *fleet) {
			bob := f.holder("bob", plain, "db")
			rig.Must(bob.AddItem(f.Ctx, wire.ItemSpec{Title: "someday", Gate: true}))(f.T)
			f.add(wire.ItemSpec{Delay: hour})
			f.await(bob, "it")
		},
		ask: aboutDB, want: "clear: held item time; retry revoke", says: "waits for item",
	},
}
