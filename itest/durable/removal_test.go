//go:build unix

package durable

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestRemovalThatWasCutShortIsFinishedUnlessItsItemRunsAgain(t *testing.T) {
	t.Parallel()
	f, ctx := newDataDir(t).start(), t.Context()
	rig.Must(f.ImportPlan(ctx, wire.Order{}, muster.Plan{
		Goal: &wire.ItemSpec{Title: "goal", Key: "goal"}, Items: []wire.ItemSpec{{Title: "one"}, {Title: "two"}},
	}))(t)
	goal := rig.Must(f.CancelItem(ctx, wire.ItemOrder{Item: "goal"}))(t)
	retried := rig.Must(f.AddItem(ctx, wire.AdminAddRequest{ItemSpec: wire.ItemSpec{Title: "retried"}}))(t).Item
	f.stop()
	begun := func(id wire.ItemID) ledger.Change {
		return ledger.Change{
			Type: wire.FactRemovalBegun, Key: wire.KindRemoval.Key(string(id)),
			State: ledger.Of(&wire.Removal{Item: id}), Role: wire.ServiceWork,
		}
	}
	f.forge(begun(goal.ID), begun(retried.ID))

	f.start()
	left := rig.Must(f.Items(ctx, wire.ItemsRequest{}))(t).Items
	rig.Same(t, "what is left", []any{len(left), left[0].ID}, []any{1, retried.ID})
	rig.Same(t, "removals", rig.Load(t, f.store).Count(wire.KindRemoval), 0)
}
