package work

import (
	"context"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestSpendThatReachesACapStopsTheFamilyUntilItIsRaised(t *testing.T) {
	f := start(t)
	f.goal(wire.ItemSpec{MaxSpend: 100}, spec("a"), spec("b"), spec("c"))
	alice, bob := f.Session("alice"), f.Session("bob")
	a, b := f.take(alice), f.take(bob)
	rig.Same(t, "level", rig.Must(a.Spend(f.Ctx, "one", 79))(t).Cap.Level, wire.BudgetOK)
	rig.Same(t, "level", rig.Must(b.Spend(f.Ctx, "one", 1))(t).Cap.Level, wire.BudgetLow)
	reply, err := a.Spend(a.Context(), "two", 30)
	rig.Is(t, err, muster.ErrCapped)
	rig.Same(t, "spent", reply.Cap.Spent, 110)
	rig.Is(t, rig.Ended(t, b.Context()), muster.ErrStaleFence)

	f.FailOver(wire.ServiceWork)
	for _, ref := range []wire.ItemRef{"goal", "a", "b", "c"} {
		rig.Same(t, "failures", f.blocked(ref, wire.ByBudget).Failures, 0)
	}
	rig.Same(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmSpendCapped, wire.AlarmBudgetLow})
	f.edit("goal", wire.ItemChange{MaxSpend: new(int64(110))})
	f.blocked("a", wire.ByBudget)
	f.edit("goal", wire.ItemChange{MaxSpend: new(int64(200))})
	f.wantStanding(wire.AlarmSpendCapped, 0, 1)
	rig.Same(t, "a spend made again", rig.Must(f.takeKey(alice, "a").Spend(f.Ctx, "two", 30))(t).Cap.Spent, 110)
}

func TestHardBudgetStopsItsAgentsAttemptsAndLeavesTheirItemsToOthers(t *testing.T) {
	f := start(t)
	own := spec("own")
	own.Assignee = "alice"
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("a"), own))(t)
	rig.Must(f.SetBudget(f.Ctx, wire.BudgetRequest{Agent: "alice", Units: new(int64(10)), Hard: new(true)}))(t)
	a, other := f.take(f.Session("alice")), f.take(f.Session("alice"))
	rig.Is(t, rig.ErrorOf(a.Spend(f.Ctx, "all", 10)), muster.ErrCapped)
	rig.Is(t, rig.Ended(t, other.Context()), muster.ErrStaleFence)
	rig.Says(t, f.blocked("own", wire.ByBudget).Why, "hard budget")
	rig.Same(t, "failures", f.takeKey(f.Session("bob"), "a").Info().Item.Failures, 0)
	f.wantStanding(wire.AlarmSpendCapped, 1, 0)
	f.Clock.Step(25 * time.Hour)
	f.wantStanding(wire.AlarmSpendCapped, 0, 1)
	want(f, "own", wire.ItemReady)
}

func TestOnCappedAsksUntilWorkAnswers(t *testing.T) {
	f := start(t)
	rig.Must(f.SetBudget(f.Ctx, wire.BudgetRequest{Agent: "alice", Units: new(int64(10)), Hard: new(true)}))(t)
	f.add(spec("a"))
	rig.Is(t, rig.ErrorOf(f.take(f.Session("alice")).Spend(f.Ctx, "all", 10)), muster.ErrCapped)
	f.wantStanding(wire.AlarmSpendCapped, 1, 0)
	f.Mesh.StopService(t, wire.ServiceWork)
	ctx, stop := context.WithCancelCause(f.Ctx)
	rig.Check(t, f.OnCapped(ctx, "alice", stop))
	f.Mesh.StartService(t, wire.ServiceWork)
	rig.Is(t, rig.Ended(t, ctx), muster.ErrCapped)
}

func TestAttemptWithNoProgressIsStoppedAndProgressAppendsNothing(t *testing.T) {
	t.Parallel()
	f := &fleet{rig.Start(t)}
	t.Cleanup(f.inspect)
	const limit = 1500 * time.Millisecond
	f.add(wire.ItemSpec{Stall: wire.ToMillis(limit), MaxFailures: new(1)})
	alice := f.Session("alice")
	a := f.take(alice)
	before := len(f.facts())
	for began := time.Now(); time.Since(began) < 3*limit/2; time.Sleep(10 * time.Millisecond) {
		a.Progress()
	}
	rig.Same(t, "facts", len(f.facts()), before)

	rig.Is(t, rig.Ended(t, a.Context()), muster.ErrStaleFence)
	failed := want(f, "it", wire.ItemFailed)
	rig.Says(t, failed.Result, "stalled")
	f.AwaitAlarm(wire.AlarmAgentStalled)
	stalls, _ := f.standing(wire.AlarmAgentStalled)
	rig.Says(t, stalls[0].Detail, "see: muster why "+failed.ID.Short())
	rig.Same(t, "stalled", f.SessionsOf("alice")[0].Stalled, true)
	rig.Check(t, a.Release(f.Ctx, ""))
	f.AwaitSession("alice", "not stalled", func(s wire.Session) bool { return !s.Stalled })
}

func TestSessionShowsAsStalledUntilItSaysSomething(t *testing.T) {
	f := start(t)
	s := rig.Open(t, f.Client, muster.SessionConfig{Agent: "alice", Stall: time.Second})
	first := f.AwaitSession("alice", "stalled", func(s wire.Session) bool { return s.Stalled })
	f.FailOver(wire.ServicePresence)
	rig.Check(t, s.SetStatus(f.Ctx, wire.StatusWorking, ""))
	f.AwaitSession("alice", "stalled again", func(s wire.Session) bool { return s.StalledAt.After(first.StalledAt) })
	rig.Same(t, "alarms in the window", f.alarms(), []wire.AlarmKind{wire.AlarmAgentStalled})
}

func TestQueueRunsNoMoreThanItsCapAndNothingWhilePaused(t *testing.T) {
	f := start(t)
	rig.Must(f.SetQueue(f.Ctx, wire.QueueRequest{Queue: "default", MaxRunning: 1}))(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("a"), spec("b"), spec("c")))(t)
	a, waiting := f.take(f.Session("alice")), f.queue(f.Session("bob"))
	f.Clock.Step(10 * time.Second)
	listed := rig.Must(f.Queues(f.Ctx, wire.QueuesRequest{}))(t).Queues[0]
	rig.Same(t, "ready, running and workers", []int{listed.Ready, listed.Running, listed.Workers}, []int{2, 1, 2})
	rig.Same(t, "the oldest has waited", listed.OldestWait >= 10_000, true)
	rig.Must(a.Complete(f.Ctx, ""))(t)
	rig.Same(t, "taken next", next[wire.TakeReply](f, waiting).Item.Key, "b")

	rig.Must(f.Pause(f.Ctx, wire.PauseRequest{Queue: "default"}))(t)
	rig.Must(f.SetQueue(f.Ctx, wire.QueueRequest{Queue: "default"}))(t)
	rig.Same(t, "added", f.add(spec("d")).BlockedBy, wire.ByPause)
	want(f, "b", wire.ItemRunning)
	f.blocked("c", wire.ByPause)
	waiting = f.queue(f.Session("carol"))
	rig.Must(f.Resume(f.Ctx, wire.PauseRequest{Queue: "default"}))(t)
	rig.Same(t, "taken next", next[wire.TakeReply](f, waiting).Item.Key, "c")
}
