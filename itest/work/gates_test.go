package work

import (
	"testing"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func approval(revision wire.Revision) wire.ApproveRequest {
	return wire.ApproveRequest{ItemOrder: wire.ItemOrder{Order: wire.Order{By: "ops", Note: "seen"}, Item: "it"}, Revision: revision}
}

func rejection(rework bool) wire.RejectRequest {
	return wire.RejectRequest{ApproveRequest: approval(""), Rework: rework}
}

func TestStartGateHoldsOneItemUntilAnOperatorApproves(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Gate: true})
	f.add(spec("free"))
	alice := f.open("alice")
	must(f.take(alice).Complete(f.ctx, ""))(t)
	same(t, "item taken", f.look(alice).Item, nil)
	says(t, want(f, "it", wire.ForGate).Next, "muster work approve", "muster work reject")

	refused(f.Reject(f.ctx, rejection(true)))(t, muster.ErrConflict)
	same(t, "state after a rejection", must(f.Reject(f.ctx, rejection(false)))(t).State, wire.ItemFailed)
	refused(f.Approve(f.ctx, approval("")))(t, muster.ErrConflict)
	same(t, "obstacle after a retry", must(f.RetryItem(f.ctx, about("it")))(t).WaitingFor, wire.ForGate)
	must(f.CancelItem(f.ctx, wire.ItemOrder{Order: wire.Order{Note: "not now"}, Item: "it"}))(t)
	item := must(f.RetryItem(f.ctx, about("it")))(t)
	same(t, "after a cancellation and a retry", []any{item.WaitingFor, item.Result}, []any{wire.ForGate, ""})

	gate := must(f.Approve(f.ctx, approval("")))(t).Gates[0]
	same(t, "gate", []any{gate.Stage, gate.State, gate.By, gate.Note}, []any{wire.StageStart, wire.GateApproved, "ops", "seen"})
	a := f.take(alice)
	must(a.Note(f.ctx, wire.Note{Revision: "r1"}))(t) // Leave to start named no revision.
	same(t, "state", must(a.Complete(f.ctx, ""))(t).State, wire.ItemDone)
}

func TestApprovalIsForOneRevisionAndAChangeVoidsIt(t *testing.T) {
	f, world := start(t), &outside{}
	f.add(wire.ItemSpec{})
	alice := f.open("alice")
	must(f.take(alice).Wait(f.ctx, wire.Wait{Gate: "merge?", Revision: "r1"}))(t)
	says(t, want(f, "it", wire.ForGate).Why, "merge?", `"r1"`)
	refused(f.Approve(f.ctx, approval("r0")))(t, muster.ErrConflict)
	must(f.Approve(f.ctx, approval("r1")))(t)

	a := f.take(alice)
	same(t, "state after asking again", must(a.Wait(f.ctx, wire.Wait{Gate: "merge?"}))(t).State, wire.ItemRunning)
	must(a.Effect(f.ctx, world.action("tag")))(t)
	for _, revision := range []wire.Revision{"r2", "r1"} { // Going back revives nothing.
		must(a.Note(f.ctx, wire.Note{Revision: revision}))(t)
		same(t, "gate", f.show("it").Item.Gates[0].State, wire.GateVoid)
		says(t, refused(a.Effect(f.ctx, world.action("merge")))(t, muster.ErrConflict).Message, "ask again")
	}
	must(a.Effect(f.ctx, world.action("tag")))(t)
	same(t, "actions taken", world.times, 1)
	same(t, "obstacle after asking again", must(a.Wait(f.ctx, wire.Wait{Gate: "merge?"}))(t).WaitingFor, wire.ForGate)

	must(f.Reject(f.ctx, rejection(true)))(t)
	a = f.take(alice)
	refused(a.Effect(f.ctx, world.action("merge")))(t, muster.ErrConflict)
	same(t, "obstacle of a result that has no approval", must(a.Complete(f.ctx, ""))(t).WaitingFor, wire.ForGate)
}

func TestChangeAlsoVoidsLeaveToStartThatNamedARevision(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Gate: true, Revision: "r1"})
	must(f.Approve(f.ctx, approval("r1")))(t)
	a := f.take(f.open("alice"))
	must(a.Note(f.ctx, wire.Note{Revision: "r2"}))(t)
	refused(a.BeginEffect(f.ctx, "deploy", ""))(t, muster.ErrConflict)
}

func TestReviewedItemIsDoneOnlyOnceItsResultIsAccepted(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Review: true})
	f.add(spec("next", "it"))
	alice := f.open("alice")
	must(f.take(alice).Complete(f.ctx, "draft"))(t)
	same(t, "result under review", want(f, "it", wire.ForGate).Result, "draft")
	want(f, "next", wire.ForPrerequisites)

	must(f.Reject(f.ctx, rejection(true)))(t)
	a := f.take(alice)
	same(t, "what the reviewer said", a.Info().Item.Gates[0].Note, "seen")
	must(a.Complete(f.ctx, "second draft"))(t)
	must(f.CancelItem(f.ctx, wire.ItemOrder{Order: wire.Order{Note: "by mistake"}, Item: "it"}))(t)
	same(t, "state after a retry, with its result gone", must(f.RetryItem(f.ctx, about("it")))(t).State, wire.ItemReady)
	refused(f.Approve(f.ctx, approval("")))(t, muster.ErrConflict)

	must(f.take(alice).Complete(f.ctx, "final"))(t)
	must(f.Approve(f.ctx, approval("")))(t)
	same(t, "result", want(f, "it", wire.ItemDone).Result, "final")
	want(f, "next", wire.ItemReady)
}
