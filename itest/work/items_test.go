package work

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestItemsAreTakenByPriorityThenAgeFromTheirQueueByTheirAssignee(t *testing.T) {
	f := start(t)
	must(f.AddItems(f.ctx, wire.Order{},
		wire.ItemSpec{Title: "low", Priority: -1}, wire.ItemSpec{Title: "first"}, wire.ItemSpec{Title: "alice's", Assignee: "Alice"},
		wire.ItemSpec{Title: "third"}, wire.ItemSpec{Title: "bob's", Assignee: "bob", Priority: 9},
		wire.ItemSpec{Title: "elsewhere", Queue: "Docs", Priority: 9}, wire.ItemSpec{Title: "high", Priority: wire.MaxPriority}))(t)
	alice := f.open("alice")
	for _, title := range []string{"high", "first", "alice's", "third", "low"} {
		a := f.take(alice)
		same(t, "item", a.Info().Item.Title, title)
		must(a.Complete(f.ctx, ""))(t)
	}
	same(t, "why nothing is taken", f.look(alice).Idle.Reason, wire.GroundsNoWork)
	same(t, "item of the other queue", must(alice.Take(f.ctx, "docs"))(t).Info().Item.Title, "elsewhere")
	same(t, "bob's item", f.take(f.open("bob")).Info().Item.Title, "bob's")

	same(t, "a queue", f.titles(wire.ItemsRequest{Queue: "docs"}), []string{"elsewhere"})
	same(t, "an agent's", f.titles(wire.ItemsRequest{Agent: "bob"}), []string{"bob's"})
	same(t, "the done, in pages", f.titles(wire.ItemsRequest{States: []wire.ItemState{wire.ItemDone}, Limit: new(2)}), []string{"low", "first", "alice's", "third", "high"})
}

func TestKeyMakesAddingIdempotent(t *testing.T) {
	f := start(t)
	first := f.add(wire.ItemSpec{Title: "first", Key: "fix", Body: "line\r\n\x1b[2J"})
	f.failOver()
	again := must(f.open("alice").AddItem(f.ctx, wire.ItemSpec{Title: "second", Key: "fix", Queue: "other"}))(t)
	same(t, "the second add", again, wire.AddReply{Item: first, Existing: true})
	same(t, "body", f.show("fix").Item.Body, "line\r\n\x1b[2J")

	imported := must(f.AddItems(f.ctx, wire.Order{}, spec("fix"), wire.ItemSpec{Title: "twin"}, wire.ItemSpec{Title: "twin"}))(t)
	same(t, "the import's first", []any{imported.IDs[0], imported.Existing}, []any{first.ID, 1})
	same(t, "items", f.titles(wire.ItemsRequest{}), []string{"first", "twin", "twin"})
}

func TestItemIsNamedByItsIDItsKeyOrALongEnoughEnd(t *testing.T) {
	f := start(t)
	id := string(f.add(spec("fix")).ID)
	for _, ref := range []string{id, strings.ToUpper(id), "fix", id[30:]} {
		same(t, ref, f.show(wire.ItemRef(ref)).Item.Title, "fix")
	}
	short := wire.ItemRef(id[31:]) // It could as well be a ticket's number.
	refused(f.CancelItem(f.ctx, about(short)))(t, muster.ErrNotFound)
	same(t, "index outside an import", refused(f.AddItem(f.ctx, wire.AdminAddRequest{ItemSpec: spec("next", short)}))(t, muster.ErrNotFound).Index, nil)
}

func TestItemWaitsForAllItsPrerequisitesAndSaysWhenOneIsNotDone(t *testing.T) {
	f := start(t)
	failing, cancelled := f.add(spec("a")), f.add(spec("b"))
	f.add(spec("both", "a", "b", "a"))
	alice := f.open("alice")
	must(f.take(alice).GiveUp(f.ctx, "hopeless"))(t)
	says(t, want(f, "both", wire.ForPrerequisites).Why, failing.ID.Short(), "failed, not done")
	must(f.CancelItem(f.ctx, about("b")))(t)
	same(t, "needs", f.show("both").Needs, []wire.Prerequisite{{ID: failing.ID, State: wire.ItemFailed}, {ID: cancelled.ID, State: wire.ItemCancelled}})
	same(t, "item taken", f.look(alice).Item, nil)

	must(f.RetryItem(f.ctx, about("a")))(t)
	must(f.take(alice).Complete(f.ctx, ""))(t)
	item := want(f, "both", wire.ForPrerequisites)
	says(t, item.Why+item.Next, "cancelled, not done", "muster work retry "+cancelled.ID.Short())
	refused(f.RetryItem(f.ctx, about("both")))(t, muster.ErrConflict)

	must(f.RetryItem(f.ctx, about("b")))(t)
	must(f.take(alice).Complete(f.ctx, ""))(t)
	want(f, "both", wire.ItemReady)
	same(t, "an item after a done one", f.add(spec("late", "a")).State, wire.ItemReady)
	refused(f.RetryItem(f.ctx, about("a")))(t, muster.ErrConflict)
	refused(f.CancelItem(f.ctx, about("a")))(t, muster.ErrConflict)
}

func TestWaitingWorkersAreServedInOrderWithoutAskingAgain(t *testing.T) {
	f := start(t)
	gone := f.open("gone")
	doomed, first, second := f.queue(gone), f.queue(f.open("alice")), f.queue(f.open("bob"))
	f.kill(gone.ID())
	same(t, "the killed worker's answer", next[wire.Refusal](f, doomed).Error.Code, wire.CodeNotLive)
	f.add(spec("now"))
	same(t, "the first's item", next[wire.TakeReply](f, first).Item.Title, "now")
	f.add(wire.ItemSpec{Title: "soon", Delay: 50})
	same(t, "the second's item", next[wire.TakeReply](f, second).Item.Title, "soon")
}

func TestIdleWorkersAndObserversAppendNothing(t *testing.T) {
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	f.add(wire.ItemSpec{})
	a := f.look(bob)
	f.eventually("waits that run out leave the ledger as it is", func() bool { // Whatever else the start appends comes to an end.
		head := f.head()
		for i := range 3 {
			mutation := wire.Mutation{RequestID: wire.RequestID(fmt.Sprint(head, "/", i))}
			take := &wire.TakeRequest{Acting: wire.Acting{Mutation: mutation, Session: alice.ID()}, Wait: 10}
			same(t, "why nothing is taken", must(ask[wire.TakeReply](f, "alice", wire.WorkTake, take))(t).Idle.Reason, wire.GroundsNoWork)
			same(t, "monitor", must(ask[wire.MonitorReply](f, "alice", wire.MonitorTake, take))(t).Monitor, nil)
			must(ask[wire.EmptyReply](f, "bob", wire.WorkWatch, &wire.WatchRequest{AttemptRequest: wire.AttemptRequest{Acting: acting(bob), Item: a.Item.ID, Fence: a.Attempt.Fence}, Wait: 10}))(t)
		}
		return f.head() == head
	})
}

func TestFinishedItemsAgeOutWithAllTheirPartsUnlessOneIsStillNeeded(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Body: "body"})
	alice := f.open("alice")
	must(f.take(alice).Wait(f.ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: "ci"}}))(t)
	must(f.RetryItem(f.ctx, about("it")))(t)
	a := f.take(alice)
	must(a.Note(f.ctx, wire.Note{Next: new("push")}))(t)
	must(a.Spend(f.ctx, "tokens", 1))(t)
	must(a.Effect(f.ctx, (&outside{}).action("push")))(t)
	must(a.Complete(f.ctx, ""))(t)
	must(alice.Spend(f.ctx, "tokens", 1))(t)
	must(f.AddItems(f.ctx, wire.Order{}, spec("needed"), spec("needy", "needed"), spec("unfinished")))(t)
	must(f.CancelItem(f.ctx, about("needed")))(t)

	f.pass(7*24*time.Hour - time.Hour)
	want(f, "it", wire.ItemDone)
	f.pass(2 * time.Hour)
	same(t, "items", f.titles(wire.ItemsRequest{}), []string{"needed", "needy", "unfinished"})
	same(t, "keys forgotten: item, body, handoff, effect, monitor and two spends", f.count(wire.FactWorkForgotten), 7)
	same(t, "counts", f.counts(), wire.WorkCounts{Ready: 1, Waiting: 1, Cancelled: 1})
	same(t, "state of a new item with the old key", f.add(wire.ItemSpec{}).State, wire.ItemReady)

	must(f.CancelItem(f.ctx, about("needy")))(t)
	must(f.ChangeSettings(f.ctx, wire.SettingsRequest{SettingsChange: wire.SettingsChange{Retention: millis(time.Hour)}}))(t)
	f.pass(2 * time.Hour)
	same(t, "items", f.titles(wire.ItemsRequest{}), []string{"unfinished", "it"})
}

func TestViewsShowCountsAndEachSessionsItem(t *testing.T) {
	f := start(t)
	alice := f.open("alice")
	must(f.AddItems(f.ctx, wire.Order{}, spec("done"), spec("failed"), spec("running"), spec("ready"), spec("cancelled"), wire.ItemSpec{Title: "gated", Gate: true}))(t)
	var shown []wire.ItemID
	var a *muster.Attempt
	steps := []func(){
		func() { a = f.take(alice) },
		func() { must(a.Complete(f.ctx, ""))(t) },
		func() { a = f.take(alice); check(t, alice.SetStatus(f.ctx, wire.StatusWorking, "")) },
		func() { must(a.BeginEffect(f.ctx, "push", ""))(t); must(a.GiveUp(f.ctx, ""))(t) },
		func() { a = f.take(alice) },
	}
	for view, err := range f.Watch(f.ctx) {
		session, _ := must(view, err)(t).Session(alice.ID())
		if n := len(shown); n > 0 && session.Item == shown[n-1] || n == 3 && session.Status != wire.StatusWorking {
			continue
		}
		if shown = append(shown, session.Item); len(shown) > len(steps) {
			break
		}
		steps[len(shown)-1]()
	}
	same(t, "what a watch showed", shown, []wire.ItemID{"", f.show("done").Item.ID, "", f.show("failed").Item.ID, "", a.Item()})
	must(f.CancelItem(f.ctx, about("cancelled")))(t)

	counts := wire.WorkCounts{Ready: 1, Running: 1, Waiting: 1, Done: 1, Failed: 1, Cancelled: 1, Gates: 1, UnknownEffects: 1}
	for range 2 {
		same(t, "counts", f.counts(), counts)
		same(t, "counts in the status", must(f.Status(f.ctx))(t).Work, counts)
		same(t, "the session's item", must(f.View(f.ctx))(t).Sessions()[0].Item, a.Item())
		f.mesh.StopService(t, wire.ServiceSnapshot)
		f.mesh.StartService(t, wire.ServiceSnapshot)
	}
}

func TestRestoreHoldsUnfinishedItemsForAnOperator(t *testing.T) {
	old := start(t)
	must(old.AddItems(old.ctx, wire.Order{}, spec("done"), spec("running"), spec("ready"), wire.ItemSpec{Title: "gated", Key: "gated", Gate: true}))(t)
	alice := old.open("alice")
	must(old.take(alice).Complete(old.ctx, ""))(t)
	before := old.take(alice)
	must(before.Note(old.ctx, wire.Note{Progress: new("half")}))(t)
	must(before.BeginEffect(old.ctx, "push", ""))(t)

	f := old.restored()
	bob := f.open("bob")
	same(t, "item taken", f.look(bob).Item, nil)
	same(t, "held", f.titles(wire.ItemsRequest{WaitingFor: wire.ForOperator}), []string{"running", "ready", "gated"})
	says(t, want(f, "ready", wire.ForOperator).Next, "muster work retry")
	want(f, "done", wire.ItemDone)

	f.add(wire.ItemSpec{Title: "new", Key: "new", Priority: -1})
	must(f.RetryItem(f.ctx, about("running")))(t)
	same(t, "obstacle after the hold", must(f.RetryItem(f.ctx, about("gated")))(t).WaitingFor, wire.ForGate)
	f.failOver()
	want(f, "new", wire.ItemReady)
	want(f, "ready", wire.ForOperator)
	a := f.take(bob)
	same(t, "what the next attempt gets", []any{a.Info().Handoff.Progress, a.Info().Effects[0].State, a.Fence() > before.Fence()}, []any{"half", wire.EffectUnknown, true})
	same(t, "held by a second restore", f.restored().titles(wire.ItemsRequest{WaitingFor: wire.ForOperator}), []string{"running", "ready", "gated", "new"})
}

func TestPlanAddedAgainRunsNothingTwiceWhileAnyOfItsDependantsIsKept(t *testing.T) {
	f := start(t)
	const week = 7*24*time.Hour + time.Hour
	plan := []wire.ItemSpec{spec("build"), spec("test", "build"), spec("ship", "test")}
	ids := must(f.AddItems(f.ctx, wire.Order{}, plan...))(t).IDs
	addAgain := func(when string) {
		t.Helper()
		again := must(f.AddItems(f.ctx, wire.Order{}, plan...))(t)
		same(t, "the plan, "+when, again, wire.ImportReply{IDs: ids, Existing: len(plan)})
	}
	alice := f.open("alice")
	must(f.take(alice).Complete(f.ctx, ""))(t)
	must(f.take(alice).Complete(f.ctx, ""))(t)
	f.pass(week)
	addAgain("while its last step is open")
	f.failOver()
	addAgain("after a failover")
	must(f.take(f.open("bob")).GiveUp(f.ctx, ""))(t)
	addAgain("while its last step may be retried")

	f.pass(week)
	same(t, "items, once the last step is old too", f.titles(wire.ItemsRequest{}), nil)
}
