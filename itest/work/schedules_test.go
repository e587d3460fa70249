package work

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func schedule(name wire.ScheduleName, timing wire.Timing, plan ...wire.ItemSpec) wire.ScheduleSpec {
	return wire.ScheduleSpec{
		Template: wire.Template{Name: name, Item: wire.ItemSpec{Title: string(name)}, Plan: plan}, Timing: timing,
	}
}

var hourly = wire.Timing{Every: wire.ToMillis(time.Hour)}

func (f *fleet) setSchedule(spec wire.ScheduleSpec) wire.ScheduleReply {
	f.T.Helper()
	return rig.Must(f.SetSchedule(f.Ctx, wire.ScheduleRequest{ScheduleSpec: spec}))(f.T)
}

// schedules is answered only once every time that has come is dealt with.
func (f *fleet) schedules() []wire.ScheduleStatus {
	f.T.Helper()
	return rig.Must(f.Schedules(f.Ctx, wire.SchedulesRequest{}))(f.T).Schedules
}

func keyAt(name string, at time.Time) string { return name + "@" + at.Format(time.RFC3339) }

func TestScheduleAddsItsPlanOnceThroughARestartAndAStepBack(t *testing.T) {
	f := start(t)
	next := f.setSchedule(schedule("tests", hourly, spec("vet"), spec("report", "vet"))).Next
	worker := f.Session("worker")
	f.Clock.Step(time.Hour)
	first := keyAt("tests", next[0])
	rig.Same(t, "steps", f.schedules()[0].Steps, 2)
	want(f, wire.ItemRef(first+"/report"), wire.ForPrerequisites)
	f.do(worker, first+"/vet")
	f.do(worker, first+"/report")

	f.Clock.Step(-time.Hour)
	f.Mesh.Restart(t)
	f.Clock.Step(time.Hour)
	status := f.schedules()[0]
	rig.SameJSON(t, "the last run", *status.Last,
		wire.ScheduledRun{For: next[0], Item: f.Show(wire.ItemRef(first)).Item.ID, Outcome: wire.ItemDone})
	rig.SameJSON(t, "the next times", status.Next[:2], next[1:])
	rig.Same(t, "items", f.count(wire.FactWorkAdded), 3)

	f.Mesh.Stop(t)
	f.Clock.Step(7 * 24 * time.Hour)
	f.Mesh.Restart(t)
	rig.SameJSON(t, "after a week", f.schedules()[0].Last.For, next[0].Add(7*24*time.Hour))
	rig.Same(t, "items", f.count(wire.FactWorkAdded), 6)
}

func TestScheduleFiresWithNobodyAsking(t *testing.T) {
	f := start(t)
	next := f.setSchedule(schedule("tick", wire.Timing{Every: 1000})).Next
	item := f.take(f.Session("worker")).Info().Item
	rig.Same(t, "key", item.Key, keyAt("tick", next[0]))
	rig.Same(t, "it was early", item.AddedAt.Before(next[0]), false)
}

func TestRunByHandWaitsForAnUnfinishedRunAndIsAppliedOnce(t *testing.T) {
	f := start(t)
	f.setSchedule(schedule("backup", hourly))
	run := func(id wire.RequestID) wire.ItemRef {
		order := wire.ScheduleOrder{Order: wire.Order{Mutation: wire.Mutation{RequestID: id}}, Name: "Backup"}
		return wire.ItemRef(rig.Must(f.RunSchedule(f.Ctx, order))(t).Schedule.Last.Item)
	}
	first, second := run("first"), run("second")
	rig.Same(t, "the answer to a repeat", run("first"), first)
	want(f, second, wire.ForPrerequisites)

	f.cancel(second)
	f.Clock.Step(time.Hour)
	rig.Same(t, "while the first is unfinished", f.schedules()[0].Skipped.Reason, wire.SkippedOverlap)
}

func TestLastOutcomeOutlastsItsItem(t *testing.T) {
	f := start(t)
	f.setSchedule(schedule("yearly", wire.Timing{Every: wire.ToMillis(wire.MaxLifetime)}))
	item := rig.Must(f.RunSchedule(f.Ctx, wire.ScheduleOrder{Name: "yearly"}))(t).Schedule.Last.Item
	f.giveUp(f.Session("worker"), f.Show(wire.ItemRef(item)).Item.Key)
	f.Clock.Step(100 * 24 * time.Hour)
	rig.Same(t, "state", f.schedules()[0].LastState, wire.ItemFailed)
	rig.Refused(f.Item(f.Ctx, wire.ItemRef(item)))(t, wire.CodeNotFound)
}

func TestRestorePausesEveryScheduleAndApplyLiftsNoPause(t *testing.T) {
	f := start(t)
	declared := wire.Declared{Schedule: new(schedule("nightly", hourly))}
	f.apply("shop", declared)
	restored := f.restored()
	declared.Schedule.Item.Priority = 1
	rig.Same(t, "changes", restored.apply("shop", declared), "change schedule nightly priority")
	restored.Clock.Step(2 * time.Hour)
	status := restored.schedules()[0]
	rig.Same(t, "paused, with no run", status.Paused && status.Last == nil, true)
	check := wire.Declaration{Owner: "shop", Entries: []wire.Declared{declared}, CheckOnly: true}
	rig.Same(t, "told of", rig.Must(restored.Apply(f.Ctx, wire.Order{}, check))(t).Paused, 1)
}

func TestBadScheduleIsRefusedAndLeavesTheOldOne(t *testing.T) {
	f := start(t)
	f.setSchedule(schedule("nightly", hourly))
	huge := spec("huge")
	huge.Body = strings.Repeat("x", wire.MaxItemBodyBytes)
	for cause, bad := range map[string]wire.ScheduleSpec{
		"never fire":          schedule("nightly", wire.Timing{Cron: "0 0 31 2 *"}),
		"IANA":                schedule("nightly", wire.Timing{Cron: "@daily", Zone: "Berlin"}),
		"either cron":         schedule("nightly", wire.Timing{Cron: "@daily", Every: 1000}),
		"whole number":        schedule("nightly", wire.Timing{Every: 1500}),
		`id or key "missing"`: schedule("nightly", hourly, spec("step", "missing")),
		"given twice":         schedule("nightly", hourly, spec("step"), spec("step")),
		"a schedule keeps":    schedule("nightly", hourly, huge, huge),
	} {
		_, err := f.SetSchedule(f.Ctx, wire.ScheduleRequest{ScheduleSpec: bad})
		rig.Says(t, err.Error(), cause)
	}
	rig.Same(t, "every", f.schedules()[0].Every, hourly.Every)
}
