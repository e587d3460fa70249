package work

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// apply returns each difference as words, with commas between them.
func (f *fleet) apply(owner wire.Owner, entries ...wire.Declared) string {
	f.T.Helper()
	return describe(rig.Must(f.Apply(f.Ctx, wire.Order{}, wire.Declaration{Owner: owner, Entries: entries}))(f.T))
}

func describe(reply wire.ApplyReply) string {
	var lines []string
	for _, d := range reply.Differences {
		line := fmt.Sprintf("%s %s %s", d.Remedy, d.Kind, d.Name)
		for _, change := range d.Fields {
			line += " " + change.Field
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func shop() []wire.Declared {
	return []wire.Declared{
		{Queue: &wire.QueueSpec{Name: "builds", MaxRunning: 3}},
		{Schedule: new(schedule("nightly", hourly, spec("step")))},
		{Expectation: &wire.ExpectationSpec{Agent: "builder", Live: 2}},
		{Budget: &wire.BudgetSpec{Agent: "builder", Units: 1000}},
	}
}

func TestApplyChangesOnlyWhatDiffersAndRemovesOnlyItsOwn(t *testing.T) {
	f := start(t)
	f.setSchedule(schedule("by-hand", hourly))
	rig.Must(f.SetQueue(f.Ctx, wire.QueueRequest{Queue: "builds", MaxRunning: 1}))(t)
	rig.Must(f.Pause(f.Ctx, wire.PauseRequest{Queue: "builds"}))(t)
	check := func() string {
		declaration := wire.Declaration{Owner: "shop", Entries: shop(), CheckOnly: true}
		return describe(rig.Must(f.Apply(f.Ctx, wire.Order{}, declaration))(t))
	}
	const first = "change queue builds max_running owner, add schedule nightly, " +
		"add expectation builder, add budget builder"
	rig.Same(t, "the check", check(), first)
	rig.Same(t, "the apply", f.apply("shop", shop()...), first)

	rig.Must(f.Session("builder").Spend(f.Ctx, "tokens", 7))(t)
	rig.Must(f.RunSchedule(f.Ctx, wire.ScheduleOrder{Name: "nightly"}))(t)
	f.FailOver(wire.ServiceWork)
	rig.Same(t, "the same again", f.apply("shop", shop()...), "")
	rig.Same(t, "applies that were stored", f.count(wire.FactApplyDone), 1)

	rig.Must(f.SetBudget(f.Ctx, wire.BudgetRequest{Agent: "builder", Units: new(int64(5)), Hard: new(true)}))(t)
	f.expect(wire.ExpectationSpec{Agent: "builder", Live: 2, Grace: millis(time.Hour)})
	rig.Same(t, "after orders by hand", f.apply("shop", shop()...),
		"change expectation builder grace_ms, change budget builder hard units")
	rig.Same(t, "spent", rig.Must(f.Budgets(f.Ctx, wire.BudgetsRequest{}))(t).Budgets[0].Spent, 7)

	rig.Same(t, "another's empty file", f.apply("other"), "")
	rig.Same(t, "an empty file", f.apply("shop"),
		"remove queue builds, remove schedule nightly, remove expectation builder, remove budget builder")
	rig.Same(t, "schedules", len(f.schedules()), 1)
	rig.Same(t, "the queue", rig.Must(f.Queues(f.Ctx, wire.QueuesRequest{}))(t).Queues[0].QueuePolicy,
		wire.QueuePolicy{Name: "builds", Paused: true})
}

func TestApplyRefusesAnothersEntryAndChangesNothing(t *testing.T) {
	f := start(t)
	f.apply("shop", shop()...)
	for _, taken := range shop() {
		entries := []wire.Declared{{Queue: &wire.QueueSpec{Name: "fresh"}}, taken}
		refusal := rig.Refused(f.Apply(f.Ctx, wire.Order{}, wire.Declaration{Owner: "other", Entries: entries}))(
			t, wire.CodeConflict)
		rig.Says(t, refusal.Message, `named "shop"`)
		rig.Same(t, "index", *refusal.Index, 1)
	}
	rig.Same(t, "queues that were set", f.count(wire.FactQueueSet), 1)
}

func TestApplyOfManyRequestsAndCommitsIsListedInPages(t *testing.T) {
	f := start(t)
	const count = wire.MaxListLimit + 200
	entries := make([]wire.Declared, count)
	for i := range entries {
		entries[i].Schedule = new(schedule(wire.ScheduleName(fmt.Sprint("s", i)), hourly))
		entries[i].Schedule.Item.Body = strings.Repeat("x", 200)
	}
	order := wire.Order{Mutation: wire.Mutation{RequestID: "once"}}
	for range 2 {
		reply := rig.Must(f.Apply(f.Ctx, order, wire.Declaration{Owner: "many", Entries: entries}))(t)
		rig.Same(t, "differences", len(reply.Differences)+reply.Omitted, count)
	}
	first := rig.Must(f.Schedules(f.Ctx, wire.SchedulesRequest{}))(t)
	rest := rig.Must(f.Schedules(f.Ctx, wire.SchedulesRequest{Page: first.NextPage}))(t)
	rig.Same(t, "schedules", len(first.Schedules)+len(rest.Schedules), count)
	rig.Same(t, "applies that were begun", f.count(wire.FactApplyBegun), 1)
}
