package work

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestGoalIsDoneOnlyOnceAllOfItsChildrenAre(t *testing.T) {
	f := start(t)
	inner := spec("inner")
	inner.Goal = true
	added := f.goal(wire.ItemSpec{}, spec("report", "build", "inner"), spec("build"), inner, child("inner", "lint"))
	again := f.goal(wire.ItemSpec{}, spec("other"))
	rig.Same(t, "added again", again, wire.ImportReply{IDs: []wire.ItemID{}, Goal: added.Goal, ExistingGoal: true})

	awaited := make(chan wire.Item, 1)
	go func() {
		item, _ := f.AwaitItem(f.Ctx, "goal")
		awaited <- item
	}()
	alice := f.Session("alice")
	f.do(alice, "build")
	f.FailOver(wire.ServiceWork)
	f.do(alice, "lint")
	want(f, "inner", wire.ItemDone)
	f.blocked("goal", wire.ByChildren)
	report := f.takeKey(alice, "report")
	rig.SameJSON(t, "inputs", report.Info().Inputs, []wire.Input{
		{ID: added.IDs[1], Key: "build", Title: "build", State: wire.ItemDone, Result: "BUILD"},
		{ID: added.IDs[2], Key: "inner", Title: "inner", State: wire.ItemDone, Result: "LINT"},
	})
	rig.Must(report.Complete(f.Ctx, "all well"))(t)
	goal := rig.Receive(t, "the goal is done", awaited)
	rig.Same(t, "its end", []any{goal.State, goal.Result, len(goal.Attempts)}, []any{wire.ItemDone, "all well", 0})
	rig.Refused(f.AddItem(f.Ctx, wire.AdminAddRequest{ItemSpec: child("goal", "late")}))(t, muster.ErrConflict)
}

func TestPausedGoalWaitsForMoreChildrenAndItsReviewForAPerson(t *testing.T) {
	f := start(t)
	f.goal(wire.ItemSpec{Review: true}, spec("a"))
	alice := f.Session("alice")
	a := f.take(alice)
	rig.Must(f.Pause(f.Ctx, wire.PauseRequest{Item: "goal"}))(t)
	rig.Must(a.Complete(f.Ctx, ""))(t)
	f.blocked("goal", wire.ByPause)
	rig.Must(f.Resume(f.Ctx, wire.PauseRequest{Item: "goal"}))(t)
	want(f, "goal", wire.ForGate)
	rig.Refused(f.AddItem(f.Ctx, wire.AdminAddRequest{ItemSpec: child("goal", "b")}))(t, muster.ErrConflict)

	f.sendBack("goal")
	rig.Says(t, f.blocked("goal", wire.ByChildren).Next, "work add --parent")
	f.Clock.Step(16 * time.Minute)
	rig.Says(t, f.wantStanding(wire.AlarmGoalStuck, 1, 0)[0].Detail, "needs another child")
	f.add(child("goal", "b"))
	f.wantStanding(wire.AlarmGoalStuck, 0, 1)
	f.do(alice, "b")
	approved := rig.Must(f.Approve(f.Ctx, wire.ApproveRequest{ItemOrder: about("goal")}))(t)
	rig.Same(t, "approved", approved.State, wire.ItemDone)
}

func TestAncestorsGatePrerequisitesPauseAndCapHoldItsDescendants(t *testing.T) {
	f := start(t)
	alice, first := f.Session("alice"), spec("first")
	first.Queue = "elsewhere"
	f.add(first)
	middle := spec("middle")
	middle.Goal = true
	goal := f.goal(wire.ItemSpec{Gate: true, After: []wire.ItemRef{"first"}, MaxSpend: 5, Review: true}, middle,
		child("middle", "leaf")).Goal
	held := func(obstacle wire.Obstacle, by wire.Blocker) {
		t.Helper()
		leaf := want(f, "leaf", obstacle)
		rig.Same(t, "the cause", []any{leaf.BlockedBy, leaf.HeldBy}, []any{by, goal})
		rig.Says(t, leaf.Why, "its ancestor "+goal.Short())
		rig.SameJSON(t, "taken", f.look(alice).Item, nil)
	}
	held(wire.ForGate, "")
	rig.Same(t, "gates that a person can pass", f.counts().Gates, 1)
	rig.Must(f.Approve(f.Ctx, wire.ApproveRequest{ItemOrder: about("goal")}))(t)
	held(wire.ForPrerequisites, "")
	rig.Must(f.Pause(f.Ctx, wire.PauseRequest{Item: "goal"}))(t)
	rig.Must(f.SkipItem(f.Ctx, about("first")))(t)
	f.FailOver(wire.ServiceWork)
	held(wire.ForOperator, wire.ByPause)
	rig.Must(f.Resume(f.Ctx, wire.PauseRequest{Item: "goal"}))(t)
	rig.Is(t, rig.ErrorOf(f.takeKey(alice, "leaf").Spend(f.Ctx, "all", 5)), muster.ErrCapped)
	held(wire.ForOperator, wire.ByBudget)
	f.edit("goal", wire.ItemChange{MaxSpend: new(int64(0)), Title: new("another goal")})
	held(wire.ForGate, "")
	rig.Must(f.Approve(f.Ctx, wire.ApproveRequest{ItemOrder: about("goal")}))(t)
	f.do(alice, "leaf") // Its review is the goal's alone.
	want(f, "middle", wire.ItemDone)
}

func TestGoalIsStuckOnlyWhenNothingBeneathItCanRunAndASkipClearsThatInItsCommit(t *testing.T) {
	f := start(t)
	alice, outside, tidy := f.Session("alice"), spec("outside"), spec("tidy")
	outside.Queue, tidy.AfterAny = "elsewhere", []wire.ItemRef{"a"}
	f.add(outside)
	f.goal(wire.ItemSpec{}, spec("a"), spec("b", "a"), spec("c", "outside"), tidy)
	f.giveUp(alice, "a")
	f.do(alice, "tidy")
	rig.Same(t, "stuck while a prerequisite outside can run", f.Show("goal").Item.Stuck, false)
	rig.Must(f.Pause(f.Ctx, wire.PauseRequest{Queue: "elsewhere"}))(t)
	for _, ref := range []wire.ItemRef{"goal", "b"} {
		stuck := rig.Must(f.AwaitItem(f.Ctx, ref))(t)
		rig.Same(t, "stuck", stuck.Stuck, true)
		rig.Says(t, stuck.Why, `"a" is failed`, "it broke")
	}
	f.FailOver(wire.ServiceWork)
	rig.Same(t, "whose alarm", f.wantStanding(wire.AlarmGoalStuck, 1, 0)[0].Agent, wire.MeshAgent)

	rig.Same(t, "skipped", rig.Must(f.SkipItem(f.Ctx, about("a")))(t).Skipped, true)
	f.wantStanding(wire.AlarmGoalStuck, 0, 1)
	facts := f.facts()
	at := slices.IndexFunc(facts, func(e *ledger.Entry) bool {
		return ledger.As[wire.Item](e) != nil && ledger.As[wire.Item](e).Skipped
	})
	goal := ledger.As[wire.Item](facts[at+1])
	rig.Same(t, "the next fact", []any{goal.Key, goal.Stuck, facts[at+1].At}, []any{"goal", false, facts[at].At})
	rig.Same(t, "an input that was skipped", f.takeKey(alice, "b").Info().Inputs[0].Skipped, true)
}

func TestLeadWakesOnceForEachFailureAndWhenAllAreDone(t *testing.T) {
	f := start(t)
	f.add(spec("lead"))
	lead, worker := f.Session("lead"), f.Session("worker")
	wait := func(a *muster.Attempt) {
		t.Helper()
		rig.Same(t, "state", rig.Must(a.Wait(f.Ctx, wire.Wait{Children: true}))(t).State, wire.ItemWaiting)
	}
	a := f.take(lead)
	rig.Must(lead.AddItems(f.Ctx, child("lead", "a"), child("lead", "b", "a"), child("lead", "c")))(t)
	rig.Same(t, "completing early", rig.Must(a.Complete(f.Ctx, "too soon"))(t).BlockedBy, wire.ByChildren)
	f.giveUp(worker, "a")
	f.blocked("lead", wire.ByChildren)
	f.do(worker, "c")

	a = f.takeKey(lead, "lead")
	rig.Says(t, a.Info().Inputs[0].Result, "it broke")
	wait(a)
	rig.Same(t, "stuck, since it mended nothing", f.blocked("lead", wire.ByChildren).Stuck, true)
	f.wantStanding(wire.AlarmGoalStuck, 1, 0)

	rig.Must(f.RetryItem(f.Ctx, about("a")))(t)
	f.giveUp(worker, "a")
	a = f.takeKey(lead, "lead")
	rig.Must(lead.RetryItem(f.Ctx, about("a")))(t)
	wait(a)
	f.do(worker, "a")
	f.do(worker, "b")
	wait(f.takeKey(lead, "lead")) // All are done, so it wakes at once.
	f.do(lead, "lead")
	rig.Same(t, "failures", want(f, "lead", wire.ItemDone).Failures, 0)
}

func TestLeadDoesNotCompleteOverAFailureThatItWasNotToldOf(t *testing.T) {
	f := start(t)
	f.add(spec("lead"))
	lead := f.Session("lead")
	a := f.take(lead)
	rig.Must(lead.AddItem(f.Ctx, child("lead", "quick")))(t)
	f.giveUp(f.Session("worker"), "quick")
	rig.Must(a.Complete(f.Ctx, ""))(t)
	f.do(lead, "lead")
	rig.Same(t, "outcomes", outcomes(want(f, "lead", wire.ItemDone)),
		[]wire.Outcome{wire.OutcomeWaited, wire.OutcomeCompleted})
}

func TestLeadWakesForAFailureDeepBeneathItAfterAFailover(t *testing.T) {
	f := start(t)
	inner, lead := child("lead", "inner"), f.Session("lead")
	inner.Goal = true
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("lead"), inner, child("inner", "a"), child("inner", "b")))(t)
	rig.Must(f.takeKey(lead, "lead").Wait(f.Ctx, wire.Wait{Children: true}))(t)
	f.giveUp(f.Session("worker"), "a")
	f.edit("inner", wire.ItemChange{Priority: new(1)}) // So that its last fact comes after its child's.
	f.FailOver(wire.ServiceWork)
	f.do(f.Session("worker"), "b")
	f.takeKey(lead, "lead")
}

// While the clock is behind the ledger, every fact would have the same time.
func TestFamiliesAndGatesKnowWhatCameFirstAfterTheClockStepsBack(t *testing.T) {
	f := start(t)
	lead, worker := f.Session("lead"), f.Session("worker")
	f.add(spec("lead"))
	f.Clock.Step(-time.Minute)
	a := f.takeKey(lead, "lead")
	f.add(child("lead", "broken"))
	f.giveUp(worker, "broken")
	rig.Must(a.Complete(f.Ctx, ""))(t)
	f.do(lead, "lead")
	want(f, "lead", wire.ItemDone)

	f.goal(wire.ItemSpec{Review: true}, spec("a"))
	f.do(worker, "a")
	f.sendBack("goal")
	f.add(child("goal", "b"))
	f.do(worker, "b")
	want(f, "goal", wire.ForGate)

	rig.Must(lead.AddItem(f.Ctx, wire.ItemSpec{Title: "own", Key: "own", Review: true}))(t)
	f.do(lead, "own")
	rig.Must(f.Reject(f.Ctx, wire.RejectRequest{ApproveRequest: wire.ApproveRequest{ItemOrder: about("own")}}))(t)
	rig.Is(t, retries(f.Ctx, lead, "own"), muster.ErrDenied)
}

func TestLeadThatWasTakenUnderAFasterClockIsToldOfAFailure(t *testing.T) {
	t.Parallel()
	var skew atomic.Int64
	f := another(t, mustertest.WithClock(func() time.Time {
		if bytes.Contains(debug.Stack(), []byte("internal/txn.")) { // It is work that asks, as if on another machine.
			return time.Now().Round(0).Add(time.Duration(skew.Load()))
		}
		return time.Now()
	}))
	lead, worker := f.Session("lead"), f.Session("worker")
	f.add(spec("lead"))
	skew.Store(int64(time.Hour))
	a := f.takeKey(lead, "lead")
	rig.Same(t, "it started ahead of the clock", a.Info().Attempt.StartedAt.After(time.Now()), true)
	f.Mesh.StopService(t, wire.ServiceWork)
	skew.Store(0)
	f.Mesh.StartService(t, wire.ServiceWork)
	f.add(child("lead", "broken"))
	f.giveUp(worker, "broken")
	rig.Same(t, "its state", rig.Must(a.Complete(f.Ctx, ""))(t).State, wire.ItemWaiting)
}

func TestAwaitEndsForWhatAFailureOutsideItsFamilyStrands(t *testing.T) {
	f := start(t)
	f.add(spec("outside"))
	f.goal(wire.ItemSpec{}, spec("step", "outside"))
	f.add(spec("next", "goal"))
	f.cancel("outside")
	for _, ref := range []wire.ItemRef{"step", "goal", "next"} {
		rig.Says(t, rig.Must(f.AwaitItem(f.Ctx, ref))(t).Why, `"outside" is cancelled`)
	}
}

func TestAwaitThatBeganBeforeAnOutsideFailureEndsWithIt(t *testing.T) {
	f := start(t)
	f.add(spec("outside"))
	f.goal(wire.ItemSpec{}, spec("step", "outside"))
	f.add(spec("next", "goal"))
	for _, paused := range []bool{false, true} {
		if paused {
			rig.Must(f.Pause(f.Ctx, wire.PauseRequest{Item: "outside"}))(t)
		}
		for _, ref := range []wire.ItemRef{"step", "goal", "next"} {
			look := wire.ItemRequest{Item: ref}
			wait := wire.AwaitRequest{ItemRequest: look, Wait: wire.ToMillis(wire.MaxWait)}
			inbox := f.send("", wire.QueryAwait, &wait)
			// One connection's requests to one endpoint are decided, and answered, in order.
			settle := func() { rig.Next(t, f.send("", wire.QueryAwait, &wire.AwaitRequest{ItemRequest: look})) }
			settle()
			f.cancel("outside")
			settle()
			answers, _, _ := inbox.Pending()
			rig.Same(t, "answers about "+string(ref), answers, 1)
			rig.Says(t, next[wire.ItemReply](f, inbox).Item.Why, `"outside" is cancelled`)
			rig.Must(f.RetryItem(f.Ctx, about("outside")))(t)
		}
	}
}

func TestAwaitOfAHaltedItemEndsWhenAnEditStrandsIt(t *testing.T) {
	f := start(t)
	f.add(spec("broken"))
	f.cancel("broken")
	f.add(spec("first"))
	f.add(spec("second", "first"))
	rig.Must(f.Pause(f.Ctx, wire.PauseRequest{Item: "first"}))(t)
	look := wire.ItemRequest{Item: "second"}
	inbox := f.send("", wire.QueryAwait, &wire.AwaitRequest{ItemRequest: look, Wait: wire.ToMillis(wire.MaxWait)})
	settle := func() { rig.Next(t, f.send("", wire.QueryAwait, &wire.AwaitRequest{ItemRequest: look})) }
	settle()
	change := wire.ItemChange{After: &[]wire.ItemRef{"broken"}}
	rig.Must(f.EditItem(f.Ctx, wire.EditRequest{ItemOrder: about("first"), ItemChange: change}))(t)
	settle()
	answers, _, _ := inbox.Pending()
	rig.Same(t, "answers", answers, 1)
	rig.Same(t, "stuck", next[wire.ItemReply](f, inbox).Item.Stuck, true)
}

func TestGoalStaysStuckWhenAStrandedParentIsCancelledOrSkipped(t *testing.T) {
	f := start(t)
	f.goal(wire.ItemSpec{}, spec("a"), spec("one", "a"), child("one", "x"), spec("two", "a"), child("two", "y"))
	f.giveUp(f.Session("alice"), "a")
	f.cancel("one")
	rig.Must(f.SkipItem(f.Ctx, about("two")))(t)
	want(f, "y", wire.ItemCancelled)
	f.wantStanding(wire.AlarmGoalStuck, 1, 0)
}

func TestChildrenAreCancelledWithTheirParentAndRetriedWithIt(t *testing.T) {
	f := start(t)
	f.goal(wire.ItemSpec{}, spec("running"), child("running", "below"), spec("dropped"))
	f.cancel("dropped")
	a := f.takeKey(f.Session("alice"), "running")
	f.cancel("goal")
	rig.Is(t, rig.Ended(t, a.Context()), muster.ErrStaleFence)
	want(f, "below", wire.ItemCancelled)
	rig.Says(t, rig.Refused(f.RetryItem(f.Ctx, about("below")))(t, muster.ErrConflict).Message, "is cancelled")

	rig.Must(f.RetryItem(f.Ctx, about("goal")))(t)
	want(f, "below", wire.ItemReady)
	want(f, "dropped", wire.ItemCancelled)
	f.giveUp(f.Session("bob"), "running")
	want(f, "below", wire.ItemCancelled)
}

func TestAfterAnyWaitsAgainForAPrerequisiteThatIsRetried(t *testing.T) {
	f := start(t)
	alice, report := f.Session("alice"), spec("report")
	report.AfterAny = []wire.ItemRef{"a", "b"}
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, report, spec("a"), spec("b")))(t)
	f.giveUp(alice, "a")
	rig.Must(f.RetryItem(f.Ctx, about("a")))(t)
	f.cancel("b")
	rig.Same(t, "needs", len(want(f, "report", wire.ForPrerequisites).Needs), 1)
	f.giveUp(alice, "a")
	inputs := f.takeKey(alice, "report").Info().Inputs
	rig.Same(t, "inputs", []wire.ItemState{inputs[0].State, inputs[1].State},
		[]wire.ItemState{wire.ItemFailed, wire.ItemCancelled})
}

func TestFamilyIsKeptUntilItsRootHasAgedOutAndNobodyNeedsIt(t *testing.T) {
	f := start(t)
	alice, follower := f.Session("alice"), spec("follower", "a")
	follower.Queue = "elsewhere"
	f.goal(wire.ItemSpec{}, spec("a"), spec("b"), spec("c", "b"))
	f.add(follower)
	f.do(alice, "a")
	f.Clock.Step(8 * 24 * time.Hour)
	want(f, "a", wire.ItemDone)
	f.cancel("goal")
	f.Clock.Step(8 * 24 * time.Hour)
	rig.Same(t, "kept", len(f.titles(wire.ItemsRequest{})), 5)
	f.cancel("follower")
	rig.Same(t, "left", f.titles(wire.ItemsRequest{}), []string{"follower"})
}

func TestCancelledChildIsKeptWhileALaterItemNeedsIt(t *testing.T) {
	f := start(t)
	f.goal(wire.ItemSpec{}, spec("needed"))
	f.add(spec("later", "needed"))
	f.cancel("goal")
	f.Clock.Step(6 * 24 * time.Hour)
	f.cancel("later")
	f.Clock.Step(2 * 24 * time.Hour)
	rig.Same(t, "kept", f.titles(wire.ItemsRequest{}), []string{"goal", "needed", "later"})
	f.Clock.Step(6 * 24 * time.Hour)
	rig.Same(t, "left", len(f.titles(wire.ItemsRequest{})), 0)
}

func TestFinishedFamiliesThatNeedEachOtherAgeOut(t *testing.T) {
	f := start(t)
	f.goal(wire.ItemSpec{}, spec("build"))
	f.add(spec("outside", "build"))
	f.add(child("goal", "report", "outside"))
	f.cancel("goal")
	f.Clock.Step(time.Hour)
	f.cancel("outside")
	f.Clock.Step(8 * 24 * time.Hour)
	rig.Same(t, "left", len(f.titles(wire.ItemsRequest{})), 0)
}

// startWithNeededFailure cancels "needed" with its goal. Only a cancelled child of the unfinished "lead" needs it.
func startWithNeededFailure(t *testing.T) *fleet {
	t.Helper()
	f := start(t)
	f.goal(wire.ItemSpec{}, spec("needed"))
	f.add(spec("lead"))
	f.add(child("lead", "later", "needed"))
	f.cancel("later")
	f.cancel("goal")
	return f
}

func TestCancelledChildIsKeptWhileAnUnfinishedFamilyNeedsIt(t *testing.T) {
	f := startWithNeededFailure(t)
	f.Clock.Step(30 * 24 * time.Hour)
	want(f, "needed", wire.ItemCancelled)
	f.cancel("lead")
	f.Clock.Step(8 * 24 * time.Hour)
	rig.Same(t, "left", len(f.titles(wire.ItemsRequest{})), 0)
}

func TestFullArchiveKeepsWhatAnUnfinishedFamilyNeeds(t *testing.T) {
	rig.Long(t, "it finishes 100,000 items")
	f := startWithNeededFailure(t)
	f.Clock.Step(time.Minute)
	const each = 10_000
	for i := range wire.KeptItems / each {
		key := fmt.Sprint("filler-", i)
		f.goal(wire.ItemSpec{Key: key}, slices.Repeat([]wire.ItemSpec{{Title: "filler"}}, each)...)
		f.cancel(wire.ItemRef(key))
	}
	rig.Eventually(t, "the oldest that nothing needs is forgotten", func() error {
		if _, err := f.Item(f.Ctx, "filler-0"); !errors.Is(err, muster.ErrNotFound) {
			return fmt.Errorf("it is kept, or: %w", err)
		}
		return nil
	})
	want(f, "needed", wire.ItemCancelled)
}

func TestRestoreHoldsAFamilyAndKeepsItsFormat(t *testing.T) {
	f := start(t)
	rig.Same(t, "format", rig.Load(t, f.Store()).Format, ledger.FirstFormat)
	f.goal(wire.ItemSpec{MaxSpend: 10}, leasing("a", "r"))
	rig.Must(f.take(f.Session("alice")).Spend(f.Ctx, "some", 4))(t)
	f = f.restored()
	rig.Same(t, "format", rig.Load(t, f.Store()).Format, ledger.TeamsFormat)
	rig.Same(t, "spent", f.Show("goal").Spent, 4)
	rig.Same(t, "restored", want(f, "goal", wire.ForOperator).Restored, true)
	rig.Must(f.RetryItem(f.Ctx, about("a")))(t)
	rig.Says(t, f.blocked("a", wire.ByLease).Why, "restore")
}
