//go:build unix

package console

import (
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

func TestAnApprovalIsOfTheRevisionThatThePersonSaw(t *testing.T) {
	long(t)
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	alice := f.agent("alice")
	attempt := f.take(alice, wire.ItemSpec{Title: "Ship it"})
	must(attempt.Wait(ctx, wire.Wait{Gate: "Deploy?", Revision: "rev-one"}))
	b := browse(t, f.server.URL)
	b.activate("Approve")

	must(f.Reject(ctx, wire.RejectRequest{Rework: true, ApproveRequest: wire.ApproveRequest{ItemOrder: wire.ItemOrder{Item: wire.ItemRef(attempt.Item())}}}))
	must(must(alice.Take(ctx, "")).Wait(ctx, wire.Wait{Gate: "Deploy?", Revision: "rev-two"}))
	b.sees("rev-two", "rev-one")
	b.press("\r")
	b.sees("has changed since you saw it")
	b.activate("Back")
	b.activate("Approve")
	b.confirm("looks right")
	if gate := f.item(attempt.Item()).Item.Gates[0]; gate.State != wire.GateApproved || gate.Revision != "rev-two" || gate.Note != "looks right" || gate.By != "console" {
		t.Errorf("the gate is %+v", gate)
	}
}

func TestDialogThatWasLeftOpenWhileThingsChangedDoesNothingAndSaysSo(t *testing.T) {
	long(t)
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	alice := f.agent("alice")
	paying := f.take(alice, wire.ItemSpec{Title: "Pay"})
	pay := wire.ItemOrder{Item: wire.ItemRef(paying.Item())}
	must(paying.BeginEffect(ctx, "transfer", ""))
	must(paying.Wait(ctx, wire.Wait{Delay: wire.ToMillis(time.Hour)}))
	must(alice.TakeClaims(ctx, "docs"))
	must(f.Freeze(ctx, wire.FreezeRequest{Agent: "carol"}))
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

	confirmAfter("Unfreeze", "\r", func() { must(f.Freeze(ctx, wire.FreezeRequest{Agent: "carol"})) })
	b.goTo("#/holdings")
	confirmAfter("Revoke", "\r", func() {
		must(alice.DropClaims(ctx, "docs"))
		must(f.agent("bob").TakeClaims(ctx, "docs"))
	})
	b.goTo("#/item/" + string(pay.Item))
	confirmAfter("Wake", "\r", func() { must(f.CancelItem(ctx, pay)) })
	confirmAfter("Resolve", " \t\r", func() {
		must(f.RetryItem(ctx, pay))
		paying = must(alice.Take(ctx, ""))
		must(paying.SettleEffect(ctx, wire.Settlement{Key: "transfer", State: wire.EffectAbsent}))
		must(paying.BeginEffect(ctx, "transfer", ""))
		must(paying.SettleEffect(ctx, wire.Settlement{Key: "transfer", State: wire.EffectUnknown}))
	})
	confirmAfter("Cancel item", "\r", func() { must(paying.Wait(ctx, wire.Wait{Gate: "Again?"})) })
}

func TestWhatNeedsAPersonIsShownUntilItIsDealtWith(t *testing.T) {
	long(t)
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	b := browse(t, f.server.URL)
	b.sees("Nothing needs you")
	alice := f.agent("alice")

	check(t, f.agent("crasher").Exit(ctx, 3, "out of memory"))
	b.sees("crasher exited with an error")
	b.activate("Mark as seen")
	b.sees("Nothing needs you")

	gated := f.add(wire.ItemSpec{Title: "Drop the table", Gate: true})
	b.activate("Reject")
	b.confirm("no")
	if item := f.item(gated.ID).Item; item.State != wire.ItemFailed {
		t.Errorf("the rejected item is %s", item.State)
	}

	must(f.take(alice, wire.ItemSpec{Title: "Await CI"}).Wait(ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: "ci/run/7"}}))
	b.sees("Unattended monitors") // No fact says so: only time has passed.
	b.activate("ci/run/7")
	b.activate("Cancel item")
	b.confirm("")

	paying := f.take(alice, wire.ItemSpec{Title: "Pay"})
	must(paying.BeginEffect(ctx, "transfer", "send 5 euros"))
	must(paying.Fail(ctx, "timeout"))
	b.goTo("#/")
	b.sees("Unknown effects")
	b.activate("Resolve")
	b.sees("send 5 euros")
	b.activate("Resolve")
	b.press(" \treceipt 9\r")
	b.sees("The effect is resolved")
	if effect := f.item(paying.Item()).Effects[0]; effect.State != wire.EffectCommitted || effect.Receipt != "receipt 9" {
		t.Errorf("the effect is %+v", effect)
	}

	check(t, alice.SetStatus(ctx, wire.StatusBlocked, "needs a password"))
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
	long(t)
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	alice := f.agent("alice")
	must(alice.Acquire(ctx, "deploy/prod"))
	must(alice.TakeClaims(ctx, "docs/guide"))
	must(f.Freeze(ctx, wire.FreezeRequest{Agent: "bob"}))
	b := browse(t, f.server.URL+"/#/holdings")
	for _, resource := range []string{"deploy/prod", "docs/guide"} {
		b.sees(resource)
		b.activate("Revoke")
		b.confirm("")
		b.lacks(resource)
	}
	b.press("1")
	b.activate("Unfreeze")
	b.confirm("")
	if status := must(f.Status(ctx)); len(status.Frozen)+status.Counts.Leases+status.Counts.Claims > 0 {
		t.Errorf("frozen: %v; counts: %+v", status.Frozen, status.Counts)
	}
}
