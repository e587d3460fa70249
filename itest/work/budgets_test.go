package work

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func (f *fleet) allow(units int64) {
	f.T.Helper()
	rig.Must(f.SetBudget(f.Ctx, wire.BudgetRequest{Agent: "alice", Units: &units}))(f.T)
}

func (f *fleet) spent() int64 {
	f.T.Helper()
	return rig.Must(f.Budgets(f.Ctx, wire.BudgetsRequest{Agent: "alice"}))(f.T).Budgets[0].Spent
}

// verdict checks what should-run says of alice.
func (f *fleet) verdict(queue wire.Queue, run bool, reason wire.Grounds) wire.Verdict {
	f.T.Helper()
	v := rig.Must(f.ShouldRun(f.Ctx, wire.ShouldRunRequest{Agent: "alice", Queue: queue}))(f.T)
	rig.SameJSON(f.T, "verdict, and whether it says why and when to ask again",
		[]any{v.Run, v.Reason, v.Why != "", v.AskAgain > 0}, []any{run, reason, true, !run})
	return v
}

func TestAgentIsWarnedAtFourFifthsAndGetsNoNewWorkUntilItsNextWindow(t *testing.T) {
	f := start(t)
	f.allow(100)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, specs(3, 0)...))(t)
	alice := f.Session("alice")
	a := f.take(alice)
	rig.SameJSON(t, "level", rig.Must(a.Spend(f.Ctx, "a", 79))(t).Budget.Level, wire.BudgetOK)
	f.verdict("", true, wire.GroundsClear)
	rig.SameJSON(t, "alarms", f.alarms(), nil)
	rig.Must(alice.Spend(f.Ctx, "b", 1))(t)
	f.verdict("", true, wire.GroundsLow)
	rig.SameJSON(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmBudgetLow})

	rig.Must(a.Spend(f.Ctx, "c", 20))(t)
	rig.SameJSON(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmBudgetExhausted, wire.AlarmBudgetLow})
	rig.SameJSON(t, "spent by the attempt, which may finish", rig.Must(a.Complete(f.Ctx, ""))(t).Attempts[0].Spent, 100)
	rig.SameJSON(t, "why nothing is taken", f.look(alice).Idle.Reason, wire.GroundsExhausted)
	waiting := f.queue(alice)
	f.take(f.Session("bob"))

	again := f.verdict("", false, wire.GroundsExhausted).AskAgain.Duration()
	f.Clock.Step(again - 5*time.Minute)
	f.verdict("", false, wire.GroundsExhausted)
	f.Clock.Step(5 * time.Minute)
	rig.SameJSON(t, "spent in the next window", next[wire.TakeReply](f, waiting).Budget.Spent, 0)
}

func TestRaisingOrRemovingABudgetWakesItsWorkers(t *testing.T) {
	f := start(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, specs(2, 0)...))(t)
	remove := wire.BudgetRequest{Agent: "alice", Remove: true}
	for _, lift := range []func(){func() { f.allow(1) }, func() { rig.Must(f.SetBudget(f.Ctx, remove))(t) }} {
		f.allow(0)
		waiting := f.queue(f.Session("alice"))
		lift()
		rig.SameJSON(t, "state of its item", next[wire.TakeReply](f, waiting).Item.State, wire.ItemRunning)
	}
	rig.Refused(f.SetBudget(f.Ctx, remove))(t, muster.ErrNotFound)
}

func TestAttemptsCostButWaitsReleasesAndPollsAreFree(t *testing.T) {
	f := start(t)
	f.allow(1000)
	f.add(wire.ItemSpec{Cost: new(int64(7)), Backoff: millis(0)})
	alice := f.Session("alice")
	rig.Check(t, f.take(alice).Release(f.Ctx, ""))
	rig.Must(f.take(alice).Wait(f.Ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: "ci", Seen: new("")}}))(t)
	f.observe(alice, wire.Reading{})
	f.observe(alice, wire.Reading{Observation: "green"})
	f.take(alice)
	rig.Check(t, alice.Close(f.Ctx))
	rig.SameJSON(t, "spent", f.spent(), 0)

	alice = f.Session("alice")
	rig.Must(f.take(alice).Fail(f.Ctx, ""))(t)
	f.take(alice)
	rig.Check(t, alice.Exit(f.Ctx, 1, ""))
	rig.Must(f.take(f.Session("alice")).Complete(f.Ctx, ""))(t)
	f.allow(500)
	rig.SameJSON(t, "spent on a failure, a crash and a completion", f.spent(), 21)
}

func TestSpendWhoseReplyACrashLostCountsOnceAgainstTheAttemptThatMadeIt(t *testing.T) {
	f := start(t)
	f.allow(1000)
	f.add(wire.ItemSpec{Cost: new(int64(0))})
	crashed := f.Session("alice")
	a := f.take(crashed)
	f.send("alice", wire.BudgetSpend, &wire.SpendRequest{
		Acting: acting(crashed), Key: "call-1", Units: 30, Item: a.Item(), Fence: a.Fence(),
	})
	rig.Until(f.T, "it is counted", func() bool { return f.spent() > 0 })
	f.KillSession(crashed.ID())
	f.FailOver(wire.ServiceWork)

	alice := f.Session("alice")
	a = f.take(alice)
	rig.SameJSON(t, "the attempt that it counts against", rig.Must(a.Spend(f.Ctx, "call-1", 30))(t).Spend.Attempt, 1)
	rig.Refused(a.Spend(f.Ctx, "call-1", 31))(t, muster.ErrConflict)
	item := rig.Must(a.Complete(f.Ctx, ""))(t)
	rig.SameJSON(t, "spent by the agent and by each attempt",
		[]int64{f.spent(), item.Attempts[0].Spent, item.Attempts[1].Spent}, []int64{30, 30, 0})
	for range 2 {
		rig.SameJSON(t, "spent, with that key outside the item",
			rig.Must(alice.Spend(f.Ctx, "call-1", 5))(t).Budget.Spent, 35)
	}
}

func TestShouldRunSaysNoForAnEmptyQueueOrAFrozenAgent(t *testing.T) {
	f := start(t)
	f.verdict("", true, wire.GroundsClear)
	f.add(wire.ItemSpec{Title: "bob's", Assignee: "bob"})
	f.verdict("default", false, wire.GroundsNoWork)
	f.add(wire.ItemSpec{})
	f.verdict("default", true, wire.GroundsClear)
	rig.Must(f.Freeze(f.Ctx, wire.FreezeRequest{Agent: "alice"}))(t)
	rig.Says(t, f.verdict("default", false, wire.GroundsFrozen).Why, "muster unfreeze alice")
}
