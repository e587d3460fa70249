package why

import (
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

var hour = wire.ToMillis(time.Hour)

func waitFor(wait wire.Wait) func(*fleet) {
	return func(f *fleet) { rig.Must(f.begin(wire.ItemSpec{}).Wait(f.Ctx, wait))(f.T) }
}

var itemWaits = map[string]scenario{
	"a start gate": {
		stage: func(f *fleet) { f.add(wire.ItemSpec{Gate: true}) },
		held:  "gate", alarm: wire.AlarmGateWaiting, want: "person: gate; approve reject", says: "waits at a gate",
	},
	"a question about a revision that needs quotes": {
		stage: waitFor(wire.Wait{Gate: "Deploy?", Revision: "-it's $1"}),
		want:  "person: gate; approve reject", says: "Deploy?",
	},
	"a review": {
		stage: func(f *fleet) { rig.Must(f.begin(wire.ItemSpec{Review: true}).Complete(f.Ctx, "see"))(f.T) },
		want:  "person: gate; approve reject", says: "its result needs acceptance",
	},
	"a child that needs a person, beside one that does not": {
		stage: func(f *fleet) {
			f.add(wire.ItemSpec{Goal: true}, wire.ItemSpec{Key: "late", Parent: "it", Delay: hour},
				wire.ItemSpec{Key: "gated", Parent: "it", Gate: true})
		},
		held: "children", want: "person: children gate; approve reject", says: "0 of 2 done",
	},
	"a goal with no child": {
		stage: func(f *fleet) { f.add(wire.ItemSpec{Goal: true}) },
		want:  "person: childless; add", says: "cannot finish",
	},
	"a failed child": {
		stage: func(f *fleet) {
			f.add(wire.ItemSpec{Goal: true})
			rig.Must(f.begin(wire.ItemSpec{Key: "part", Parent: "it"}).GiveUp(f.Ctx, "no disk"))(f.T)
		},
		alarm: wire.AlarmGoalStuck, want: "person: children failed; retry skip",
		says: "has failed: attempt 1 failed: no disk",
	},
	"a failed child whose lead is still at work": {
		stage: func(f *fleet) {
			f.begin(wire.ItemSpec{Key: "lead"})
			rig.Must(f.begin(wire.ItemSpec{Parent: "lead"}).GiveUp(f.Ctx, "no disk"))(f.T)
		},
		want: "clear: failed running active; retry skip", says: "is for the lead",
	},
	"a failed child whose lead is paused": {
		stage: func(f *fleet) {
			lead := f.begin(wire.ItemSpec{Key: "lead"})
			part := f.begin(wire.ItemSpec{Parent: "lead"})
			f.begin(wire.ItemSpec{Key: "sibling", Parent: "lead"})
			rig.Must(lead.Wait(f.Ctx, wire.Wait{Children: true}))(f.T)
			rig.Must(f.Pause(f.Ctx, wire.PauseRequest{Item: "lead"}))(f.T)
			rig.Must(part.GiveUp(f.Ctx, "no disk"))(f.T)
		},
		want: "person: failed pause; resume retry skip", says: "was paused",
	},
	"a cancelled prerequisite": {
		stage: func(f *fleet) {
			f.add(wire.ItemSpec{Key: "first"}, wire.ItemSpec{After: []wire.ItemRef{"first"}})
			rig.Must(f.CancelItem(f.Ctx, wire.ItemOrder{Item: "first"}))(f.T)
		},
		held: "prerequisites", want: "person: prerequisite failed; retry skip", says: "was cancelled",
	},
	"a paused ancestor": {
		stage: func(f *fleet) {
			f.add(wire.ItemSpec{Key: "goal", Goal: true}, wire.ItemSpec{Parent: "goal"})
			rig.Must(f.Pause(f.Ctx, wire.PauseRequest{Item: "goal"}))(f.T)
		},
		held: "pause", want: "person: ancestor pause; resume", says: "was paused by an operator",
	},
	"a cap": {
		stage: func(f *fleet) {
			rig.Is(f.T, rig.ErrorOf(f.begin(wire.ItemSpec{MaxSpend: 10}).Spend(f.Ctx, "tokens", 25)), muster.ErrCapped)
		},
		held: "budget", alarm: wire.AlarmSpendCapped, want: "person: cap; raise", says: "its cap is 10",
	},
	"a restore": {
		stage: func(f *fleet) {
			f.begin(wire.ItemSpec{})
			f.restore()
		},
		held: "operator", want: "person: restore; retry", says: "may have run after the backup",
	},
	"a monitor that nobody observes": {
		stage: waitFor(wire.Wait{Monitor: &wire.MonitorSpec{Target: "--build 7"}}),
		held:  "monitor", alarm: wire.AlarmMonitorUnattended,
		want: "person: monitor; start retry signal", says: `"--build 7"`,
	},
	"an unknown effect": {
		stage: func(f *fleet) {
			a := f.begin(wire.ItemSpec{})
			rig.Must(a.BeginEffect(f.Ctx, "-pay $5", ""))(f.T)
			rig.Must(a.Wait(f.Ctx, wire.Wait{Effect: true}))(f.T)
		},
		held: "effect", alarm: wire.AlarmEffectUnknown, want: "person: effect; resolve resolve", says: `"-pay $5"`,
	},
	"a backoff": {
		stage: func(f *fleet) { rig.Must(f.begin(wire.ItemSpec{Backoff: &hour}).Fail(f.Ctx, "busy"))(f.T) },
		held:  "time", want: "clear: time; retry", says: "after failure 1 of 5: busy",
	},
	"an attempt": {
		stage: func(f *fleet) { f.begin(wire.ItemSpec{}) },
		want:  "clear: running active;", says: "attempt 1 by agent alice",
	},
	"an attempt, whose worker's last job gave up on an answer": {
		stage: func(f *fleet) {
			alice := f.Session("alice")
			rig.Must(alice.Mail().Send(f.Ctx, wire.Draft{ToOperator: true, Text: "May I?", Awaited: true}))(f.T)
			f.Clock.Step(time.Second)
			f.add(wire.ItemSpec{})
			rig.Must(alice.Take(f.Ctx, ""))(f.T)
		},
		want: "clear: running active;", says: "attempt 1 by agent alice",
	},
	"nothing, being done": {
		stage: func(f *fleet) { rig.Must(f.begin(wire.ItemSpec{}).Complete(f.Ctx, ""))(f.T) },
		want:  "clear: done;", says: "is done",
	},
}

var queueWaits = map[string]scenario{
	"no worker": {
		stage: func(f *fleet) { f.add(wire.ItemSpec{Queue: "builds"}) },
		want:  "person: worker unserved; start", says: "queue builds has no worker",
	},
	"no worker that is its assignee": {
		stage: func(f *fleet) {
			f.idleWorker("alice")
			f.add(wire.ItemSpec{Assignee: "bob"})
		},
		want: "person: worker unserved; start", says: "no worker that is agent bob",
	},
	"a worker that is about to ask": {
		stage: func(f *fleet) {
			f.idleWorker("alice")
			f.add(wire.ItemSpec{})
		},
		want: "clear: worker work;", says: "is free to take",
	},
	"a busy worker": {
		stage: func(f *fleet) {
			f.begin(wire.ItemSpec{Key: "other"})
			f.add(wire.ItemSpec{})
		},
		want: "clear: worker busy running active; start", says: "1 worker for it, and none is free",
	},
	"a full queue": {
		stage: func(f *fleet) {
			f.idleWorker("bob")
			rig.Must(f.SetQueue(f.Ctx, wire.QueueRequest{Queue: wire.DefaultQueue, MaxRunning: 1}))(f.T)
			f.begin(wire.ItemSpec{Key: "other"})
			f.add(wire.ItemSpec{})
		},
		want: "clear: worker queue_full running active; raise", says: "as many items as it may, which is 1",
	},
	"a paused queue": {
		stage: func(f *fleet) {
			f.add(wire.ItemSpec{Queue: "builds"})
			rig.Must(f.Pause(f.Ctx, wire.PauseRequest{Queue: "builds"}))(f.T)
		},
		held: "pause", want: "person: worker pause; resume", says: "queue builds is paused",
	},
	"a spent budget": {
		stage: func(f *fleet) {
			rig.Must(f.SetBudget(f.Ctx, wire.BudgetRequest{Agent: "alice", Units: new(int64(5))}))(f.T)
			other := f.begin(wire.ItemSpec{Key: "other"})
			rig.Must(other.Spend(f.Ctx, "tokens", 5))(f.T)
			rig.Must(other.Complete(f.Ctx, ""))(f.T)
			f.add(wire.ItemSpec{})
		},
		want: "clear: worker budget; raise", says: "of 5 units",
	},
	"a budget of nothing": {
		stage: func(f *fleet) {
			f.idleWorker("alice")
			rig.Must(f.SetBudget(f.Ctx, wire.BudgetRequest{Agent: "alice", Units: new(int64(0)), Hard: new(true)}))(f.T)
			f.add(wire.ItemSpec{Assignee: "alice"})
		},
		held: "budget", want: "person: worker budget; raise", says: "agent alice takes nothing",
	},
}
