//go:build unix

package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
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
	f.needsAre("", "goal_stuck Stuck goal", "spend_capped Capped goal", "gate_waiting Gated goal", "paused Paused goal")
	gates := rig.Decode[itemRows](t, f.api("items?for=gate", "").body).Rows
	if len(gates) != 1 || gates[0].Title != "Gated goal" {
		t.Errorf("the list of gates is %+v", gates)
	}
}

// addPlan adds a goal whose steps are keyed by their titles.
func (f *fleet) addPlan(goal wire.ItemSpec, steps ...wire.ItemSpec) {
	goal.Goal = true
	for i := range steps {
		steps[i].Key = steps[i].Title
		steps[i].Parent = cmp.Or(steps[i].Parent, wire.ItemRef(goal.Key))
	}
	rig.Must(f.AddItems(f.T.Context(), wire.Order{}, append([]wire.ItemSpec{goal}, steps...)...))(f.T)
}

// titles returns those on one page of a list of items, and how many there are on all.
func (f *fleet) titles(path, list string) string {
	type page struct {
		Rows  []wire.Branch `json:"rows"`
		Total int           `json:"total"`
	}
	body := f.api(path, "").body
	if list != "" {
		body = string(rig.Decode[map[string]json.RawMessage](f.T, body)[list])
	}
	found := rig.Decode[page](f.T, body)
	var titles []string
	for _, row := range found.Rows {
		titles = append(titles, row.Title)
	}
	return fmt.Sprintf("%s of %d", strings.Join(titles, ","), found.Total)
}

func TestAGoalIsSearchedFilteredAndFolded(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	f.add(wire.ItemSpec{Title: "no goal"})
	f.addPlan(wire.ItemSpec{Title: "older", Key: "older"}, wire.ItemSpec{Title: "only"})
	f.addPlan(wire.ItemSpec{Title: "ship", Key: "ship"},
		wire.ItemSpec{Title: "build", Goal: true},
		wire.ItemSpec{Title: "compile", Parent: "build"},
		wire.ItemSpec{Title: "link", Parent: "build", After: []wire.ItemRef{"compile"}},
		wire.ItemSpec{Title: "notes"},
		wire.ItemSpec{Title: "deploy", After: []wire.ItemRef{"notes", "build"}})
	rig.Same(t, "the goals", f.titles("goals", ""), "ship,older of 2")
	rig.Same(t, "a search of them", f.titles("goals?q=OLD", ""), "older of 1")
	build := f.item("build").Item.ID.Short()
	for query, want := range map[string]string{
		"":                  "build,compile,link,notes,deploy of 5",
		"show=critical":     "compile,link,deploy of 3",
		"show=ready&q=no":   "notes of 1",
		"fold=" + build:     "build,notes,deploy of 3",
		"fold=all":          "build,notes,deploy of 3",
		"fold=all," + build: "build,compile,link,notes,deploy of 5",
		"fold=all&q=link":   "link of 1",
	} {
		rig.Same(t, query, f.titles("goal?id=ship&"+query, "steps"), want)
	}
}

func TestPagesSayWhatHoldsAPlan(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.heldPlans()
	f.open(muster.SessionConfig{Agent: "idler", Stall: 500 * time.Millisecond})
	b := browse(t, f.server.URL)
	b.sees("Stuck goals", "At their cap", "Step Failed step: attempt 1 failed", "exit 3", "has stalled")
	b.lacks("Held after a restore")
	b.picture("goals")
	b.activate("Skip")
	b.confirm("")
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
