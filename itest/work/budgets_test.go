package work

import (
	"testing"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func (f *fleet) allow(units int64) {
	f.t.Helper()
	must(f.SetBudget(f.ctx, wire.BudgetRequest{Agent: "alice", Units: &units}))(f.t)
}

func (f *fleet) spent() int64 {
	f.t.Helper()
	return must(f.Budgets(f.ctx, wire.BudgetsRequest{Agent: "alice"}))(f.t).Budgets[0].Spent
}

// verdict checks what should-run says of alice.
func (f *fleet) verdict(queue wire.Queue, run bool, reason wire.Grounds) wire.Verdict {
	f.t.Helper()
	v := must(f.ShouldRun(f.ctx, wire.ShouldRunRequest{Agent: "alice", Queue: queue}))(f.t)
	same(f.t, "verdict, and whether it says why and when to ask again", []any{v.Run, v.Reason, v.Why != "", v.AskAgain > 0}, []any{run, reason, true, !run})
	return v
}

func TestAgentIsWarnedAtFourFifthsAndGetsNoNewWorkUntilItsNextWindow(t *testing.T) {
	f := start(t)
	f.allow(100)
	must(f.AddItems(f.ctx, wire.Order{}, specs(3, 0)...))(t)
	alice := f.open("alice")
	a := f.take(alice)
	same(t, "level", must(a.Spend(f.ctx, "a", 79))(t).Budget.Level, wire.BudgetOK)
	f.verdict("", true, wire.GroundsClear)
	same(t, "alarms", f.alarms(), nil)
	must(alice.Spend(f.ctx, "b", 1))(t)
	f.verdict("", true, wire.GroundsLow)
	same(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmBudgetLow})

	must(a.Spend(f.ctx, "c", 20))(t)
	same(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmBudgetExhausted, wire.AlarmBudgetLow})
	same(t, "spent by the attempt, which may finish", must(a.Complete(f.ctx, ""))(t).Attempts[0].Spent, 100)
	same(t, "why nothing is taken", f.look(alice).Idle.Reason, wire.GroundsExhausted)
	waiting := f.queue(alice)
	f.take(f.open("bob"))

	again := f.verdict("", false, wire.GroundsExhausted).AskAgain.Duration()
	f.pass(again - 5*time.Minute)
	f.verdict("", false, wire.GroundsExhausted)
	f.pass(5 * time.Minute)
	same(t, "spent in the next window", next[wire.TakeReply](f, waiting).Budget.Spent, 0)
}

func TestRaisingOrRemovingABudgetWakesItsWorkers(t *testing.T) {
	f := start(t)
	must(f.AddItems(f.ctx, wire.Order{}, specs(2, 0)...))(t)
	remove := wire.BudgetRequest{Agent: "alice", Remove: true}
	for _, lift := range []func(){func() { f.allow(1) }, func() { must(f.SetBudget(f.ctx, remove))(t) }} {
		f.allow(0)
		waiting := f.queue(f.open("alice"))
		lift()
		same(t, "state of its item", next[wire.TakeReply](f, waiting).Item.State, wire.ItemRunning)
	}
	refused(f.SetBudget(f.ctx, remove))(t, muster.ErrNotFound)
}

func TestAttemptsCostButWaitsReleasesAndPollsAreFree(t *testing.T) {
	f := start(t)
	f.allow(1000)
	f.add(wire.ItemSpec{Cost: new(int64(7)), Backoff: millis(0)})
	alice := f.open("alice")
	check(t, f.take(alice).Release(f.ctx, ""))
	must(f.take(alice).Wait(f.ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: "ci", Seen: new("")}}))(t)
	f.observe(alice, wire.Reading{})
	f.observe(alice, wire.Reading{Observation: "green"})
	f.take(alice)
	check(t, alice.Close(f.ctx))
	same(t, "spent", f.spent(), 0)

	alice = f.open("alice")
	must(f.take(alice).Fail(f.ctx, ""))(t)
	f.take(alice)
	check(t, alice.Exit(f.ctx, 1, ""))
	must(f.take(f.open("alice")).Complete(f.ctx, ""))(t)
	f.allow(500)
	same(t, "spent on a failure, a crash and a completion", f.spent(), 21)
}

func TestSpendWhoseReplyACrashLostCountsOnceAgainstTheAttemptThatMadeIt(t *testing.T) {
	f := start(t)
	f.allow(1000)
	f.add(wire.ItemSpec{Cost: new(int64(0))})
	crashed := f.open("alice")
	a := f.take(crashed)
	f.send("alice", wire.BudgetSpend, &wire.SpendRequest{Acting: acting(crashed), Key: "call-1", Units: 30, Item: a.Item(), Fence: a.Fence()})
	f.eventually("it is counted", func() bool { return f.spent() > 0 })
	f.kill(crashed.ID())
	f.failOver()

	alice := f.open("alice")
	a = f.take(alice)
	same(t, "the attempt that it counts against", must(a.Spend(f.ctx, "call-1", 30))(t).Spend.Attempt, 1)
	refused(a.Spend(f.ctx, "call-1", 31))(t, muster.ErrConflict)
	item := must(a.Complete(f.ctx, ""))(t)
	same(t, "spent by the agent and by each attempt", []int64{f.spent(), item.Attempts[0].Spent, item.Attempts[1].Spent}, []int64{30, 30, 0})
	for range 2 {
		same(t, "spent, with that key outside the item", must(alice.Spend(f.ctx, "call-1", 5))(t).Budget.Spent, 35)
	}
}

func TestShouldRunSaysNoForAnEmptyQueueOrAFrozenAgent(t *testing.T) {
	f := start(t)
	f.verdict("", true, wire.GroundsClear)
	f.add(wire.ItemSpec{Title: "bob's", Assignee: "bob"})
	f.verdict("default", false, wire.GroundsNoWork)
	f.add(wire.ItemSpec{})
	f.verdict("default", true, wire.GroundsClear)
	must(f.Freeze(f.ctx, wire.FreezeRequest{Agent: "alice"}))(t)
	says(t, f.verdict("default", false, wire.GroundsFrozen).Why, "muster unfreeze alice")
}
