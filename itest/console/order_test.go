//go:build unix

package console

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestAnApprovalIsOfTheRevisionThatThePersonSaw(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	alice := f.agent("alice")
	attempt := f.take(alice, wire.ItemSpec{Title: "Ship it"})
	rig.Must(attempt.Wait(ctx, wire.Wait{Gate: "Deploy?", Revision: "rev-one"}))(t)
	b := browse(t, f.server.URL)
	b.activate("Approve")

	rig.Must(f.Reject(ctx, wire.RejectRequest{
		Rework: true, ApproveRequest: wire.ApproveRequest{
			ItemOrder: wire.ItemOrder{Item: wire.ItemRef(attempt.Item())},
		},
	}))(t)
	rig.Must(rig.Must(alice.Take(ctx, ""))(t).Wait(ctx, wire.Wait{Gate: "Deploy?", Revision: "rev-two"}))(t)
	b.sees("rev-two", "rev-one")
	b.press("\r")
	b.sees("has changed since you saw it")
	b.activate("Back")
	b.activate("Approve")
	b.confirm("looks right")
	if gate := f.item(attempt.Item()).Item.Gates[0]; gate.State != wire.GateApproved || gate.Revision != "rev-two" ||
		gate.Note != "looks right" || gate.By != "console" {
		t.Errorf("the gate is %+v", gate)
	}
}

func TestDialogThatWasLeftOpenWhileThingsChangedDoesNothingAndSaysSo(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	alice := f.agent("alice")
	paying := f.take(alice, wire.ItemSpec{Title: "Pay"})
	pay := wire.ItemOrder{Item: wire.ItemRef(paying.Item())}
	rig.Must(paying.BeginEffect(ctx, "transfer", ""))(t)
	rig.Must(paying.Wait(ctx, wire.Wait{Delay: wire.ToMillis(time.Hour)}))(t)
	rig.Must(alice.TakeClaims(ctx, "docs"))(t)
	rig.Must(f.Freeze(ctx, wire.FreezeRequest{Agent: "carol"}))(t)
	b := browse(t, f.server.URL)
	confirmAfter := func(button, keys string, change func()) {
		t.Helper()
		b.activate(button)
		b.sees("Note for the record")
		change()
		b.press(keys)
		b.sees("has changed since you saw it")
		b.activate("Back")
	}

	confirmAfter("Unfreeze", "\r", func() { rig.Must(f.Freeze(ctx, wire.FreezeRequest{Agent: "carol"}))(t) })
	b.goTo("#/holdings")
	confirmAfter("Revoke", "\r", func() {
		rig.Must(alice.DropClaims(ctx, "docs"))(t)
		rig.Must(f.agent("bob").TakeClaims(ctx, "docs"))(t)
	})
	b.goTo("#/item/" + string(pay.Item))
	confirmAfter("Wake", "\r", func() { rig.Must(f.CancelItem(ctx, pay))(t) })
	confirmAfter("Resolve", " \t\r", func() {
		rig.Must(f.RetryItem(ctx, pay))(t)
		paying = rig.Must(alice.Take(ctx, ""))(t)
		rig.Must(paying.SettleEffect(ctx, wire.Settlement{Key: "transfer", State: wire.EffectAbsent}))(t)
		rig.Must(paying.BeginEffect(ctx, "transfer", ""))(t)
		rig.Must(paying.SettleEffect(ctx, wire.Settlement{Key: "transfer", State: wire.EffectUnknown}))(t)
	})
	confirmAfter("Cancel item", "\r", func() { rig.Must(paying.Wait(ctx, wire.Wait{Gate: "Again?"}))(t) })
}

func TestWhatNeedsAPersonIsShownUntilItIsDealtWith(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	b := browse(t, f.server.URL)
	b.sees("Nothing needs you")
	alice := f.agent("alice")

	rig.Check(t, f.agent("crasher").Exit(ctx, 3, "out of memory"))
	b.sees("crasher exited with an error")
	b.activate("Mark as seen")
	b.sees("Nothing needs you")

	gated := f.add(wire.ItemSpec{Title: "Drop the table", Gate: true})
	b.activate("Reject")
	b.confirm("no")
	if item := f.item(gated.ID).Item; item.State != wire.ItemFailed {
		t.Errorf("the rejected item is %s", item.State)
	}

	rig.Must(f.take(alice, wire.ItemSpec{Title: "Await CI"}).Wait(ctx, wire.Wait{
		Monitor: &wire.MonitorSpec{Target: "ci/run/7"},
	}))(t)
	b.sees("Unattended monitors") // No fact says so: only time has passed.
	b.activate("ci/run/7")
	b.activate("Cancel item")
	b.confirm("")

	paying := f.take(alice, wire.ItemSpec{Title: "Pay"})
	rig.Must(paying.BeginEffect(ctx, "transfer", "send 5 euros"))(t)
	rig.Must(paying.Fail(ctx, "timeout"))(t)
	b.goTo("#/")
	b.sees("Unknown effects")
	b.activate("Resolve")
	b.sees("send 5 euros")
	b.activate("Resolve")
	b.press(" \treceipt 9\r")
	b.sees("The effect is resolved")
	if effect := f.item(paying.Item()).Effects[0]; effect.State != wire.EffectCommitted ||
		effect.Receipt != "receipt 9" {
		t.Errorf("the effect is %+v", effect)
	}

	rig.Check(t, alice.SetStatus(ctx, wire.StatusBlocked, "needs a password"))
	b.goTo("#/")
	b.sees("Blocked agents", "needs a password")
	b.activate("alice")
	b.activate("Kill")
	b.confirm("stuck")
	b.sees("Killed by console: stuck")
	b.goTo("#/")
	b.sees("Nothing needs you")
}

func TestHoldingsAreRevokedAndAFreezeIsLifted(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	alice := f.agent("alice")
	rig.Must(alice.Acquire(ctx, "deploy/prod"))(t)
	rig.Must(alice.AcquireAs(ctx, wire.Sharing{Slots: 4}, "gpu"))(t)
	rig.Must(alice.AcquireAs(ctx, wire.Sharing{Shared: true}, "src"))(t)
	rig.Must(alice.TakeClaims(ctx, "docs/guide"))(t)
	rig.Must(f.Freeze(ctx, wire.FreezeRequest{Agent: "bob"}))(t)
	b := browse(t, f.server.URL+"/#/holdings")
	for _, resource := range []string{"deploy/prod", "Slot 0", "Reader", "docs/guide"} {
		b.sees(resource)
		b.activate("Revoke")
		b.confirm("")
		b.lacks(resource)
	}
	b.press("1")
	b.activate("Unfreeze")
	b.confirm("")
	if status := rig.Must(f.Status(ctx))(t); len(status.Frozen)+status.Counts.Leases+status.Counts.Claims > 0 {
		t.Errorf("frozen: %v; counts: %+v", status.Frozen, status.Counts)
	}
}
