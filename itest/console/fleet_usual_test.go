//go:build unix

package console

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// usualFleet has a few of all that the console can show.
func usualFleet(t *testing.T) *fleet {
	f, _ := lifelike(t)
	ctx, builder, analyst := t.Context(), f.agent("builder"), f.agent("analyst")
	rig.Check(t, builder.SetStatus(ctx, wire.StatusWorking, "Indexing the catalogue"))
	for _, session := range []*muster.Session{builder, analyst} {
		rig.Must(session.AcquireAs(ctx, wire.Sharing{Slots: 4}, "gpu"))(t)
		rig.Must(session.AcquireAs(ctx, wire.Sharing{Shared: true}, "data/catalogue"))(t)
	}
	f.addGoalBehindALease()
	f.addGoalPartDone(builder) // The newest is listed first, and so is pictured.

	rig.Must(f.SetQueue(ctx, wire.QueueRequest{Queue: "search", MaxRunning: 3}))(t)
	f.addScheduleThatRan(analyst, "nightly-report", "Write the sales report")
	f.addScheduleThatRan(analyst, "audit-dependencies", "Look for outdated dependencies")
	f.expectLive("builder")
	rig.Must(f.SetBudget(ctx, wire.BudgetRequest{Agent: "builder", Units: new(int64(4000))}))(t)
	f.expectLive("on-call")

	for _, session := range []*muster.Session{builder, analyst} {
		rig.Must(session.Channels().Join(ctx, "search", session.Agent()))(t)
	}
	rig.Must(builder.Channels().Post(ctx, "search", "The new index is half built. @analyst, can you check ranking?"))(t)
	rig.Must(analyst.Channels().Post(ctx, "search", "Ranking is good, but for plurals."))(t)
	rig.Must(f.Channels("ops").Post(ctx, "announcements", "No deploys after four on Friday."))(t)
	rig.Must(analyst.Mail().Send(ctx, wire.Draft{ToOperator: true, Text: "May I read last year's orders?"}))(t)
	f.AwaitAlarm(wire.AlarmAgentAbsent)
	return f
}

// addGoalPartDone adds one of three levels, with steps that are done, running, failed, at a gate and yet to start.
func (f *fleet) addGoalPartDone(worker *muster.Session) {
	t, ctx := f.T, f.T.Context()
	step := func(parent wire.ItemRef, key, title string, after ...wire.ItemRef) wire.ItemSpec {
		return wire.ItemSpec{Parent: parent, Key: key, Title: title, After: after, Queue: "search", MaxFailures: new(1)}
	}
	spendOn := func(spec wire.ItemSpec, units int64) *muster.Attempt {
		attempt := f.take(worker, spec)
		rig.Must(attempt.Spend(ctx, "model", units))(t)
		return attempt
	}
	f.add(wire.ItemSpec{Key: "search", Title: "Replace the product search", Goal: true, MaxSpend: 5000})
	f.add(wire.ItemSpec{Key: "index", Title: "Build the index", Goal: true, Parent: "search"})
	f.add(wire.ItemSpec{Key: "launch", Title: "Launch", Goal: true, Parent: "search"})
	f.add(wire.ItemSpec{Key: "ranking", Title: "Tune the ranking", Parent: "index", Queue: "tuning"})
	rig.Must(spendOn(step("index", "schema", "Design the schema"), 420).Complete(ctx, "Agreed"))(t)
	rig.Must(spendOn(step("index", "export", "Export the catalogue", "schema"), 180).Complete(ctx, "Exported"))(t)
	rig.Must(spendOn(step("index", "synonyms", "Import the synonyms", "schema"), 75).Exit(ctx, 2, "bad CSV"))(t)
	rig.Must(spendOn(step("launch", "notice", "Tell the support team"), 30).Wait(ctx, wire.Wait{
		Gate: "Send the notice as drafted?",
	}))(t)
	loading := spendOn(step("index", "load", "Load the products", "export"), 960)
	rig.Must(loading.Output().Write([]byte("reading 48,112 products\nindexed 24,000\n")))(t)
	rig.Check(t, loading.Output().Flush(ctx))
	f.add(step("launch", "switch", "Switch the shop over", "index", "notice"))
}

// addGoalBehindALease adds one whose only step needs a lease, whose holder waits at a gate.
func (f *fleet) addGoalBehindALease() {
	t, ctx, holder := f.T, f.T.Context(), f.agent("deployer")
	rig.Must(holder.Acquire(ctx, "deploy/prod"))(t)
	rig.Must(f.take(holder, wire.ItemSpec{Title: "Rotate the database password", Queue: "deploy"}).Wait(ctx, wire.Wait{
		Gate: "This drops every connection. Go on?",
	}))(t)
	f.add(wire.ItemSpec{Key: "prices", Title: "Ship the new prices", Goal: true})
	f.add(wire.ItemSpec{
		Title: "Deploy the price list", Parent: "prices", Queue: "deploy",
		Leases: []wire.ItemLease{{Resource: "deploy/prod"}},
	})
}

// addScheduleThatRan adds one with a queue of its name, and has the worker complete a run of it.
func (f *fleet) addScheduleThatRan(worker *muster.Session, name wire.ScheduleName, title string) {
	t, ctx, queue := f.T, f.T.Context(), wire.Queue(name)
	rig.Must(f.SetSchedule(ctx, wire.ScheduleRequest{ScheduleSpec: wire.ScheduleSpec{
		Template: wire.Template{Name: name, Item: wire.ItemSpec{Title: title, Queue: queue}},
		Timing:   wire.Timing{Cron: "30 2 * * *", Zone: "Europe/Lisbon"},
	}}))(t)
	rig.Must(f.RunSchedule(ctx, wire.ScheduleOrder{Name: name}))(t)
	rig.Must(rig.Must(worker.Take(ctx, queue))(t).Complete(ctx, "Done"))(t)
}

// expectLive expects a session of the agent, with no grace.
func (f *fleet) expectLive(agent wire.Agent) {
	rig.Must(f.Expect(f.T.Context(), wire.ExpectRequest{
		ExpectationSpec: wire.ExpectationSpec{Agent: agent, Live: 1, Grace: new(wire.Millis(0))},
	}))(f.T)
}
