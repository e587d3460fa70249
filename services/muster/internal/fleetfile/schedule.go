package fleetfile

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/calendar"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/itemfile"
)

// schedule is a schedule's table, before its item is decoded and its plan is read.
type schedule struct {
	wire.Timing
	plan   string
	fields []givenField
}

var scheduleTable = table[schedule]{
	keys: slices.Concat([]key[schedule]{
		newKey("cron", parsed(text.schema, `a string, such as "30 2 * * *"`, checkCron),
			func(s *schedule) *string { return &s.Cron },
			"The five fields of a crontab line, or a word such as @daily."),
		newKey("every", millis(time.Second), func(s *schedule) *wire.Millis { return &s.Every },
			"The time between its items, in whole seconds, in place of cron."),
		newKey("zone", parsed(text.schema, `a string, such as "Europe/Berlin"`, checkZone),
			func(s *schedule) *string { return &s.Zone },
			"The IANA name of the time zone in which cron is read; UTC by default."),
		newKey("overlap", choice(wire.OverlapSkip, wire.OverlapQueue),
			func(s *schedule) *wire.OverlapPolicy { return &s.Overlap },
			"If its last item is not finished: skip this time, by default, or queue an item behind that one."),
		newKey("missed", choice(wire.MissedLatest, wire.MissedNone),
			func(s *schedule) *wire.MissedPolicy { return &s.Missed },
			"After the mesh was down: add an item for the latest time that was missed, by default, or none."),
		newKey("plan", path, func(s *schedule) *string { return &s.plan },
			"A file of items, relative to this file. Each time, they are added beneath a goal."),
	}, itemKeys()),
	rules: slices.Concat([]*jsonschema.Schema{
		{OneOf: []*jsonschema.Schema{has("cron"), has("every")}},
		{If: has("zone"), Then: has("cron")},
		{If: isTrue("goal"), Then: has("plan")},
	}, itemRules()),
}

func checkCron(line string) (string, error) {
	timing := wire.Timing{Cron: line}
	if err := timing.Check(); err != nil {
		return "", err
	}
	_, err := calendar.New(timing)
	return line, err
}

func checkZone(zone string) (string, error) {
	if zone == "" {
		return "", errors.New("it must not be empty")
	}
	_, err := calendar.Zone(wire.CutText(zone, 200))
	return zone, err
}

func (r *reader) readSchedule(name wire.ScheduleName, table *value) {
	var s schedule
	before := r.count()
	if scheduleTable.read(r, table, &s) {
		r.checkTiming(table, &s.Timing)
	}
	if goal := table.get("goal"); s.plan != "" && goal != nil && goal.kind == unstable.Bool {
		if goal.text == "false" {
			r.refuse(goal, "a schedule with a plan always adds a goal")
		}
		// A goal would refuse the leases and delays that are meant for the plan's items.
		s.fields = slices.DeleteFunc(s.fields, func(f givenField) bool { return f.from == goal })
	}
	spec := &wire.ScheduleSpec{Timing: s.Timing, Template: wire.Template{Name: name}}
	spec.Item = r.decodeItem(table, string(name), s.fields)
	switch {
	case r.count() > before:
		return
	case s.plan != "":
		r.readPlan(table.get("plan"), s.plan, &spec.Template)
	case spec.Item.Goal:
		r.check(table.get("goal"), spec.Template.Check())
	default:
		r.check(table, spec.Template.Check())
	}
	r.declare(table, wire.Declared{Schedule: spec})
}

// checkTiming is for keys that are each right by themselves.
func (r *reader) checkTiming(table *value, timing *wire.Timing) {
	blamed := "every"
	if timing.Cron == "" && timing.Every != 0 && timing.Zone != "" && timing.Every.Duration()%time.Second == 0 {
		blamed = "zone"
	}
	r.check(table.placeOf(blamed), timing.Check())
}

// readPlan divides a template's item between a goal and the items of a plan.
func (r *reader) readPlan(at *value, path string, template *wire.Template) {
	if r.Bytes > wire.MaxImportBytes { // That has been reported.
		return
	}
	template.Item.Goal = true
	goal, defaults := itemfile.SplitGoal(template.Item)
	plan, err := itemfile.Read(path, nil, defaults)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		r.refuse(at, "cannot read %s: %v", quote(path), failed.Err)
		return
	}
	if !r.check(at, err) {
		return
	}
	template.Item, template.Plan = *goal, plan.Specs
	r.Bytes += plan.Bytes
	switch {
	case len(plan.Specs) == 0:
		r.refuse(at, "%s has no items, so its goal would never be done", quote(path))
	case r.Bytes > wire.MaxImportBytes:
		r.refuse(at, "the file and its plans up to here take more than %s, which is the limit",
			units.Size(wire.MaxImportBytes))
	default:
		r.check(at, plan.Locate(template.Check()))
	}
}
