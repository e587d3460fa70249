package work

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func approval(revision wire.Revision) wire.ApproveRequest {
	return wire.ApproveRequest{
		ItemOrder: wire.ItemOrder{Order: wire.Order{By: "ops", Note: "seen"}, Item: "it"}, Revision: revision,
	}
}

func rejection(rework bool) wire.RejectRequest {
	return wire.RejectRequest{ApproveRequest: approval(""), Rework: rework}
}

func TestStartGateHoldsOneItemUntilAnOperatorApproves(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Gate: true})
	f.add(spec("free"))
	alice := f.Session("alice")
	rig.Must(f.take(alice).Complete(f.Ctx, ""))(t)
	rig.SameJSON(t, "item taken", f.look(alice).Item, nil)
	rig.Says(t, want(f, "it", wire.ForGate).Next, "muster work approve", "muster work reject")

	rig.Refused(f.Reject(f.Ctx, rejection(true)))(t, muster.ErrConflict)
	rig.SameJSON(t, "state after a rejection", rig.Must(f.Reject(f.Ctx, rejection(false)))(t).State, wire.ItemFailed)
	rig.Refused(f.Approve(f.Ctx, approval("")))(t, muster.ErrConflict)
	rig.SameJSON(t, "obstacle after a retry", rig.Must(f.RetryItem(f.Ctx, about("it")))(t).WaitingFor, wire.ForGate)
	rig.Must(f.CancelItem(f.Ctx, wire.ItemOrder{Order: wire.Order{Note: "not now"}, Item: "it"}))(t)
	item := rig.Must(f.RetryItem(f.Ctx, about("it")))(t)
	rig.SameJSON(t, "after a cancellation and a retry", []any{item.WaitingFor, item.Result}, []any{wire.ForGate, ""})

	gate := rig.Must(f.Approve(f.Ctx, approval("")))(t).Gates[0]
	rig.SameJSON(t, "gate", []any{gate.Stage, gate.State, gate.By, gate.Note}, []any{
		wire.StageStart, wire.GateApproved, "ops", "seen",
	})
	a := f.take(alice)
	rig.Must(a.Note(f.Ctx, wire.Note{Revision: "r1"}))(t) // Leave to start named no revision.
	rig.SameJSON(t, "state", rig.Must(a.Complete(f.Ctx, ""))(t).State, wire.ItemDone)
}

func TestApprovalIsForOneRevisionAndAChangeVoidsIt(t *testing.T) {
	f, world := start(t), &outside{}
	f.add(wire.ItemSpec{})
	alice := f.Session("alice")
	rig.Must(f.take(alice).Wait(f.Ctx, wire.Wait{Gate: "merge?", Revision: "r1"}))(t)
	rig.Says(t, want(f, "it", wire.ForGate).Why, "merge?", `"r1"`)
	rig.Refused(f.Approve(f.Ctx, approval("r0")))(t, muster.ErrConflict)
	rig.Must(f.Approve(f.Ctx, approval("r1")))(t)

	a := f.take(alice)
	rig.SameJSON(t, "state after asking again", rig.Must(a.Wait(f.Ctx, wire.Wait{Gate: "merge?"}))(t).State,
		wire.ItemRunning)
	rig.Must(a.Effect(f.Ctx, world.action("tag")))(t)
	for _, revision := range []wire.Revision{"r2", "r1"} { // Going back revives nothing.
		rig.Must(a.Note(f.Ctx, wire.Note{Revision: revision}))(t)
		rig.SameJSON(t, "gate", f.Show("it").Item.Gates[0].State, wire.GateVoid)
		rig.Says(t, rig.Refused(a.Effect(f.Ctx, world.action("merge")))(t, muster.ErrConflict).Message, "ask again")
	}
	rig.Must(a.Effect(f.Ctx, world.action("tag")))(t)
	rig.SameJSON(t, "actions taken", world.times, 1)
	rig.SameJSON(t, "obstacle after asking again",
		rig.Must(a.Wait(f.Ctx, wire.Wait{Gate: "merge?"}))(t).WaitingFor, wire.ForGate)

	rig.Must(f.Reject(f.Ctx, rejection(true)))(t)
	a = f.take(alice)
	rig.Refused(a.Effect(f.Ctx, world.action("merge")))(t, muster.ErrConflict)
	rig.SameJSON(t, "obstacle of a result that has no approval",
		rig.Must(a.Complete(f.Ctx, ""))(t).WaitingFor, wire.ForGate)
}

func TestChangeAlsoVoidsLeaveToStartThatNamedARevision(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Gate: true, Revision: "r1"})
	rig.Must(f.Approve(f.Ctx, approval("r1")))(t)
	a := f.take(f.Session("alice"))
	rig.Must(a.Note(f.Ctx, wire.Note{Revision: "r2"}))(t)
	rig.Refused(a.BeginEffect(f.Ctx, "deploy", ""))(t, muster.ErrConflict)
}

func TestReviewedItemIsDoneOnlyOnceItsResultIsAccepted(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Review: true})
	f.add(spec("next", "it"))
	alice := f.Session("alice")
	rig.Must(f.take(alice).Complete(f.Ctx, "draft"))(t)
	rig.SameJSON(t, "result under review", want(f, "it", wire.ForGate).Result, "draft")
	want(f, "next", wire.ForPrerequisites)

	rig.Must(f.Reject(f.Ctx, rejection(true)))(t)
	a := f.take(alice)
	rig.SameJSON(t, "what the reviewer said", a.Info().Item.Gates[0].Note, "seen")
	rig.Must(a.Complete(f.Ctx, "second draft"))(t)
	rig.Must(f.CancelItem(f.Ctx, wire.ItemOrder{Order: wire.Order{Note: "by mistake"}, Item: "it"}))(t)
	rig.SameJSON(t, "state after a retry, with its result gone", rig.Must(f.RetryItem(f.Ctx, about("it")))(t).State,
		wire.ItemReady)
	rig.Refused(f.Approve(f.Ctx, approval("")))(t, muster.ErrConflict)

	rig.Must(f.take(alice).Complete(f.Ctx, "final"))(t)
	rig.Must(f.Approve(f.Ctx, approval("")))(t)
	rig.SameJSON(t, "result", want(f, "it", wire.ItemDone).Result, "final")
	want(f, "next", wire.ItemReady)
}
