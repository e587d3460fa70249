//go:build unix

package console

import (
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// heldPlans adds a goal that is gated, one that is paused, one that is stuck and one that is capped, each with a child.
func (f *fleet) heldPlans() {
	ctx, worker := f.T.Context(), f.agent("worker")
	f.add(wire.ItemSpec{Title: "Gated goal", Key: "gated", Goal: true, Gate: true})
	f.add(wire.ItemSpec{Title: "Gated step", Key: "gated-step", Parent: "gated"})
	f.add(wire.ItemSpec{Title: "Paused goal", Key: "paused", Goal: true})
	rig.Must(f.Pause(ctx, wire.PauseRequest{Item: "paused"}))(f.T)
	f.add(wire.ItemSpec{Title: "Paused step", Parent: "paused"})
	f.add(wire.ItemSpec{Title: "Stuck goal", Goal: true, Key: "stuck"})
	failing := f.take(worker, wire.ItemSpec{Title: "Failed step", Key: "failed", Parent: "stuck", MaxFailures: new(1)})
	rig.Must(failing.Exit(ctx, 3, ""))(f.T)
	f.add(wire.ItemSpec{Title: "Capped goal", Key: "capped", Goal: true, MaxSpend: 5})
	spending := f.take(worker, wire.ItemSpec{Title: "Capped step", Parent: "capped"})
	rig.Is(f.T, rig.ErrorOf(spending.Spend(ctx, "all", 5)), muster.ErrCapped)
}

func TestOnlyWhatHoldsAPlanNeedsAPerson(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	f.heldPlans()
	titles := func(list wire.Items) (all []string) {
		for _, item := range list.Items {
			all = append(all, item.Title)
		}
		return all
	}
	rig.Appears(t, func() string {
		lists := rig.Decode[struct {
			Gates    wire.Items `json:"gates"`
			Restored wire.Items `json:"restored"`
			Stuck    wire.Items `json:"stuck"`
			Capped   wire.Items `json:"capped"`
		}](t, f.api("attention", "").body)
		return fmt.Sprint(titles(lists.Gates), titles(lists.Restored), titles(lists.Stuck), titles(lists.Capped))
	}, "[Gated goal] [] [Stuck goal] [Capped goal]")
	rig.Same(t, "the list of gates", titles(rig.Decode[wire.Items](t, f.api("items?for=gate", "").body)),
		[]string{"Gated goal"})
}

func TestPagesSayWhatHoldsAPlan(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.heldPlans()
	f.open(muster.SessionConfig{Agent: "idler", Stall: 500 * time.Millisecond})
	b := browse(t, f.server.URL)
	b.sees("Stuck goals", "At their cap", "--max-spend N", "exit 3", "A goal is stuck", "has stalled")
	b.lacks("Held after a restore")
	b.picture("goals")
	rig.Must(f.SkipItem(t.Context(), wire.ItemOrder{Item: "failed"}))(t)
	b.sees("cleared")
	b.lacks("Stuck goals")

	b.goTo("#/agents")
	b.sees("stalled")
	b.goTo("#/work")
	b.sees("gated-step", "awaits an ancestor", "paused", "capped")
	b.until(`[...document.querySelectorAll('main button')].filter(b => b.textContent === 'Approve').length === 1`)
	b.picture("goals-work")
	b.goTo("#/item/gated-step")
	b.sees("Held by", "Parent")
	b.lacks("Approve")
	b.goTo("#/item/capped")
	b.sees("5 of 5")
	b.lacks("Wake")
	b.goTo("#/item/failed")
	b.sees("skipped")
}
