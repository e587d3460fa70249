package work

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestItemsAreTakenByPriorityThenAgeFromTheirQueueByTheirAssignee(t *testing.T) {
	f := start(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{},
		wire.ItemSpec{Title: "low", Priority: -1}, wire.ItemSpec{Title: "first"},
		wire.ItemSpec{Title: "alice's", Assignee: "Alice"},
		wire.ItemSpec{Title: "third"}, wire.ItemSpec{Title: "bob's", Assignee: "bob", Priority: 9},
		wire.ItemSpec{Title: "elsewhere", Queue: "Docs", Priority: 9},
		wire.ItemSpec{Title: "high", Priority: wire.MaxPriority}))(t)
	alice := f.Session("alice")
	for _, title := range []string{"high", "first", "alice's", "third", "low"} {
		a := f.take(alice)
		rig.SameJSON(t, "item", a.Info().Item.Title, title)
		rig.Must(a.Complete(f.Ctx, ""))(t)
	}
	rig.SameJSON(t, "why nothing is taken", f.look(alice).Idle.Reason, wire.GroundsNoWork)
	rig.SameJSON(t, "item of the other queue", rig.Must(alice.Take(f.Ctx, "docs"))(t).Info().Item.Title, "elsewhere")
	rig.SameJSON(t, "bob's item", f.take(f.Session("bob")).Info().Item.Title, "bob's")

	rig.SameJSON(t, "a queue", f.titles(wire.ItemsRequest{Queue: "docs"}), []string{"elsewhere"})
	rig.SameJSON(t, "an agent's", f.titles(wire.ItemsRequest{Agent: "bob"}), []string{"bob's"})
	rig.SameJSON(t, "the done, in pages", f.titles(wire.ItemsRequest{
		States: []wire.ItemState{wire.ItemDone}, Limit: new(2),
	}), []string{"low", "first", "alice's", "third", "high"})
}

func TestKeyMakesAddingIdempotent(t *testing.T) {
	f := start(t)
	first := f.add(wire.ItemSpec{Title: "first", Key: "fix", Body: "line\r\n\x1b[2J"})
	f.FailOver(wire.ServiceWork)
	again := rig.Must(f.Session("alice").AddItem(f.Ctx, wire.ItemSpec{Title: "second", Key: "fix", Queue: "other"}))(t)
	rig.SameJSON(t, "the second add", again, wire.AddReply{Item: first, Existing: true})
	rig.SameJSON(t, "body", f.Show("fix").Item.Body, "line\r\n\x1b[2J")

	imported := rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("fix"), wire.ItemSpec{Title: "twin"},
		wire.ItemSpec{Title: "twin"}))(t)
	rig.SameJSON(t, "the import's first", []any{imported.IDs[0], imported.Existing}, []any{first.ID, 1})
	rig.SameJSON(t, "items", f.titles(wire.ItemsRequest{}), []string{"first", "twin", "twin"})
}

func TestItemIsNamedByItsIDItsKeyOrALongEnoughEnd(t *testing.T) {
	f := start(t)
	id := string(f.add(spec("fix")).ID)
	for _, ref := range []string{id, strings.ToUpper(id), "fix", id[30:]} {
		rig.SameJSON(t, ref, f.Show(wire.ItemRef(ref)).Item.Title, "fix")
	}
	short := wire.ItemRef(id[31:]) // It could as well be a ticket's number.
	rig.Refused(f.CancelItem(f.Ctx, about(short)))(t, muster.ErrNotFound)
	rig.SameJSON(t, "index outside an import", rig.Refused(f.AddItem(f.Ctx,
		wire.AdminAddRequest{ItemSpec: spec("next", short)}))(t, muster.ErrNotFound).Index, nil)
}

func TestItemWaitsForAllItsPrerequisitesAndSaysWhenOneIsNotDone(t *testing.T) {
	f := start(t)
	failing, cancelled := f.add(spec("a")), f.add(spec("b"))
	f.add(spec("both", "a", "b", "a"))
	alice := f.Session("alice")
	rig.Must(f.take(alice).GiveUp(f.Ctx, "hopeless"))(t)
	rig.Says(t, want(f, "both", wire.ForPrerequisites).Why, failing.ID.Short(), "failed, not done")
	rig.Must(f.CancelItem(f.Ctx, about("b")))(t)
	rig.SameJSON(t, "needs", f.Show("both").Needs, []wire.Prerequisite{
		{ID: failing.ID, State: wire.ItemFailed}, {ID: cancelled.ID, State: wire.ItemCancelled},
	})
	rig.SameJSON(t, "item taken", f.look(alice).Item, nil)

	rig.Must(f.RetryItem(f.Ctx, about("a")))(t)
	rig.Must(f.take(alice).Complete(f.Ctx, ""))(t)
	item := want(f, "both", wire.ForPrerequisites)
	rig.Says(t, item.Why+item.Next, "cancelled, not done", "muster work retry "+cancelled.ID.Short())
	rig.Refused(f.RetryItem(f.Ctx, about("both")))(t, muster.ErrConflict)

	rig.Must(f.RetryItem(f.Ctx, about("b")))(t)
	rig.Must(f.take(alice).Complete(f.Ctx, ""))(t)
	want(f, "both", wire.ItemReady)
	rig.SameJSON(t, "an item after a done one", f.add(spec("late", "a")).State, wire.ItemReady)
	rig.Refused(f.RetryItem(f.Ctx, about("a")))(t, muster.ErrConflict)
	rig.Refused(f.CancelItem(f.Ctx, about("a")))(t, muster.ErrConflict)
}

func TestWaitingWorkersAreServedInOrderWithoutAskingAgain(t *testing.T) {
	f := start(t)
	gone := f.Session("gone")
	doomed, first, second := f.queue(gone), f.queue(f.Session("alice")), f.queue(f.Session("bob"))
	f.KillSession(gone.ID())
	rig.SameJSON(t, "the killed worker's answer", next[wire.Refusal](f, doomed).Error.Code, wire.CodeNotLive)
	f.add(spec("now"))
	rig.SameJSON(t, "the first's item", next[wire.TakeReply](f, first).Item.Title, "now")
	f.add(wire.ItemSpec{Title: "soon", Delay: 50})
	rig.SameJSON(t, "the second's item", next[wire.TakeReply](f, second).Item.Title, "soon")
}

func TestIdleWorkersAndObserversAppendNothing(t *testing.T) {
	f := start(t)
	alice, bob := f.Session("alice"), f.Session("bob")
	f.add(wire.ItemSpec{})
	a := f.look(bob)
	// Whatever else the start appends comes to an end.
	rig.Until(f.T, "waits that run out leave the ledger as it is", func() bool {
		head := f.head()
		for i := range 3 {
			mutation := wire.Mutation{RequestID: wire.RequestID(fmt.Sprint(head, "/", i))}
			take := &wire.TakeRequest{Acting: wire.Acting{Mutation: mutation, Session: alice.ID()}, Wait: 10}
			rig.SameJSON(t, "why nothing is taken",
				rig.Must(rig.Ask[wire.TakeReply](f.Fleet, "alice", wire.WorkTake, take))(t).Idle.Reason,
				wire.GroundsNoWork)
			rig.SameJSON(t, "monitor",
				rig.Must(rig.Ask[wire.MonitorReply](f.Fleet, "alice", wire.MonitorTake, take))(t).Monitor, nil)
			rig.Must(rig.Ask[wire.EmptyReply](f.Fleet, "bob", wire.WorkWatch, &wire.WatchRequest{
				AttemptRequest: wire.AttemptRequest{Acting: acting(bob), Item: a.Item.ID, Fence: a.Attempt.Fence},
				Wait:           10,
			}))(t)
		}
		return f.head() == head
	})
}

func TestFinishedItemsAgeOutWithAllTheirPartsUnlessOneIsStillNeeded(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Body: "body"})
	alice := f.Session("alice")
	rig.Must(f.take(alice).Wait(f.Ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: "ci"}}))(t)
	rig.Must(f.RetryItem(f.Ctx, about("it")))(t)
	a := f.take(alice)
	rig.Must(a.Note(f.Ctx, wire.Note{Next: new("push")}))(t)
	rig.Must(a.Spend(f.Ctx, "tokens", 1))(t)
	rig.Must(a.Effect(f.Ctx, (&outside{}).action("push")))(t)
	rig.Must(a.Complete(f.Ctx, ""))(t)
	rig.Must(alice.Spend(f.Ctx, "tokens", 1))(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("needed"), spec("needy", "needed"), spec("unfinished")))(t)
	rig.Must(f.CancelItem(f.Ctx, about("needed")))(t)

	f.Clock.Step(7*24*time.Hour - time.Hour)
	want(f, "it", wire.ItemDone)
	f.Clock.Step(2 * time.Hour)
	rig.SameJSON(t, "items", f.titles(wire.ItemsRequest{}), []string{"needed", "needy", "unfinished"})
	rig.SameJSON(t, "keys forgotten: item, body, handoff, effect, monitor and two spends",
		f.count(wire.FactWorkForgotten), 7)
	rig.SameJSON(t, "counts", f.counts(), wire.WorkCounts{Ready: 1, Waiting: 1, Cancelled: 1})
	rig.SameJSON(t, "state of a new item with the old key", f.add(wire.ItemSpec{}).State, wire.ItemReady)

	rig.Must(f.CancelItem(f.Ctx, about("needy")))(t)
	rig.Must(f.ChangeSettings(f.Ctx, wire.SettingsRequest{
		SettingsChange: wire.SettingsChange{Retention: millis(time.Hour)},
	}))(t)
	f.Clock.Step(2 * time.Hour)
	rig.SameJSON(t, "items", f.titles(wire.ItemsRequest{}), []string{"unfinished", "it"})
}

func TestViewsShowCountsAndEachSessionsItem(t *testing.T) {
	f := start(t)
	alice := f.Session("alice")
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("done"), spec("failed"), spec("running"), spec("ready"),
		spec("cancelled"), wire.ItemSpec{Title: "gated", Gate: true}))(t)
	var shown []wire.ItemID
	var a *muster.Attempt
	steps := []func(){
		func() { a = f.take(alice) },
		func() { rig.Must(a.Complete(f.Ctx, ""))(t) },
		func() { a = f.take(alice); rig.Check(t, alice.SetStatus(f.Ctx, wire.StatusWorking, "")) },
		func() { rig.Must(a.BeginEffect(f.Ctx, "push", ""))(t); rig.Must(a.GiveUp(f.Ctx, ""))(t) },
		func() { a = f.take(alice) },
	}
	for view, err := range f.Watch(f.Ctx) {
		session, _ := rig.Must(view, err)(t).Session(alice.ID())
		if n := len(shown); n > 0 && session.Item == shown[n-1] || n == 3 && session.Status != wire.StatusWorking {
			continue
		}
		shown = append(shown, session.Item)
		if len(shown) > len(steps) {
			break
		}
		steps[len(shown)-1]()
	}
	rig.SameJSON(t, "what a watch showed", shown, []wire.ItemID{
		"", f.Show("done").Item.ID, "", f.Show("failed").Item.ID, "", a.Item(),
	})
	rig.Must(f.CancelItem(f.Ctx, about("cancelled")))(t)

	counts := wire.WorkCounts{
		Ready: 1, Running: 1, Waiting: 1, Done: 1, Failed: 1, Cancelled: 1, Gates: 1, UnknownEffects: 1,
	}
	for range 2 {
		rig.SameJSON(t, "counts", f.counts(), counts)
		rig.SameJSON(t, "counts in the status", rig.Must(f.Status(f.Ctx))(t).Work, counts)
		rig.SameJSON(t, "the session's item", rig.Must(f.View(f.Ctx))(t).Sessions()[0].Item, a.Item())
		f.Mesh.StopService(t, wire.ServiceSnapshot)
		f.Mesh.StartService(t, wire.ServiceSnapshot)
	}
}

func TestRestoreHoldsUnfinishedItemsForAnOperator(t *testing.T) {
	old := start(t)
	rig.Must(old.AddItems(old.Ctx, wire.Order{}, spec("done"), spec("running"), spec("ready"),
		wire.ItemSpec{Title: "gated", Key: "gated", Gate: true}))(t)
	alice := old.Session("alice")
	rig.Must(old.take(alice).Complete(old.Ctx, ""))(t)
	before := old.take(alice)
	rig.Must(before.Note(old.Ctx, wire.Note{Progress: new("half")}))(t)
	rig.Must(before.BeginEffect(old.Ctx, "push", ""))(t)

	f := old.restored()
	bob := f.Session("bob")
	rig.SameJSON(t, "item taken", f.look(bob).Item, nil)
	rig.SameJSON(t, "held", f.titles(wire.ItemsRequest{WaitingFor: wire.ForOperator}),
		[]string{"running", "ready", "gated"})
	rig.Says(t, want(f, "ready", wire.ForOperator).Next, "muster work retry")
	want(f, "done", wire.ItemDone)

	f.add(wire.ItemSpec{Title: "new", Key: "new", Priority: -1})
	rig.Must(f.RetryItem(f.Ctx, about("running")))(t)
	rig.SameJSON(t, "obstacle after the hold", rig.Must(f.RetryItem(f.Ctx, about("gated")))(t).WaitingFor, wire.ForGate)
	f.FailOver(wire.ServiceWork)
	want(f, "new", wire.ItemReady)
	want(f, "ready", wire.ForOperator)
	a := f.take(bob)
	rig.SameJSON(t, "what the next attempt gets", []any{
		a.Info().Handoff.Progress, a.Info().Effects[0].State, a.Fence() > before.Fence(),
	}, []any{"half", wire.EffectUnknown, true})
	rig.SameJSON(t, "held by a second restore", f.restored().titles(wire.ItemsRequest{WaitingFor: wire.ForOperator}),
		[]string{"running", "ready", "gated", "new"})
}

func TestPlanAddedAgainRunsNothingTwiceWhileAnyOfItsDependantsIsKept(t *testing.T) {
	f := start(t)
	const week = 7*24*time.Hour + time.Hour
	plan := []wire.ItemSpec{spec("build"), spec("test", "build"), spec("ship", "test")}
	ids := rig.Must(f.AddItems(f.Ctx, wire.Order{}, plan...))(t).IDs
	addAgain := func(when string) {
		t.Helper()
		again := rig.Must(f.AddItems(f.Ctx, wire.Order{}, plan...))(t)
		rig.SameJSON(t, "the plan, "+when, again, wire.ImportReply{IDs: ids, Existing: len(plan)})
	}
	alice := f.Session("alice")
	rig.Must(f.take(alice).Complete(f.Ctx, ""))(t)
	rig.Must(f.take(alice).Complete(f.Ctx, ""))(t)
	f.Clock.Step(week)
	addAgain("while its last step is open")
	f.FailOver(wire.ServiceWork)
	addAgain("after a failover")
	rig.Must(f.take(f.Session("bob")).GiveUp(f.Ctx, ""))(t)
	addAgain("while its last step may be retried")

	f.Clock.Step(week)
	rig.SameJSON(t, "items, once the last step is old too", f.titles(wire.ItemsRequest{}), nil)
}
