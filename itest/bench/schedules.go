//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// schedules measures an idle mesh without and with many schedules and expectations, and how late their items are.
func schedules(ctx context.Context, m *musterSystem) ([]figure, error) {
	count := scaled(10_000)
	without, err := idle(ctx, m)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	if err := m.declare(ctx, count, wire.Timing{Cron: "30 2 29 2 *", Zone: "Europe/Berlin"}); err != nil {
		return nil, err
	}
	applied := time.Since(start)
	with, err := idle(ctx, m)
	if err != nil {
		return nil, err
	}
	var alone []time.Duration
	for i := range 5 {
		name := wire.ScheduleName(fmt.Sprint("alone", i))
		request := wire.ScheduleRequest{ScheduleSpec: schedule(name, wire.Timing{Every: 2000})}
		_, err := m.client.SetSchedule(ctx, request)
		late, lateErr := m.lateness(ctx, name)
		_, removeErr := m.client.RemoveSchedule(ctx, wire.ScheduleOrder{Name: name})
		if err := errors.Join(err, lateErr, removeErr); err != nil {
			return nil, err
		}
		alone = append(alone, late)
	}
	if err := m.declare(ctx, count, wire.Timing{Every: 10_000}); err != nil {
		return nil, err
	}
	together, err := m.lateness(ctx, "s0")
	cpu := len(with) - 1
	return []figure{
		{"idle without, % of a core", without[cpu].value}, {"idle with, % of a core", with[cpu].value},
		{"idle with, peak MiB", with[0].value}, {"applying them, s", applied.Seconds()},
		{"one due item is stored after, worst ms", millis(load.Quantile(alone, 1))},
		{"all due at once are stored after, ms", millis(together)},
	}, errors.Join(err, wantTally(ctx, m, tally{other: count + len(alone)}))
}

func schedule(name wire.ScheduleName, timing wire.Timing) wire.ScheduleSpec {
	return wire.ScheduleSpec{Template: wire.Template{Name: name, Item: wire.ItemSpec{Title: itemTitle}}, Timing: timing}
}

// declare applies so many schedules, and as many expectations that are each a day from their alarm.
func (m *musterSystem) declare(ctx context.Context, count int, timing wire.Timing) error {
	day, declaration := wire.ToMillis(24*time.Hour), wire.Declaration{Owner: "bench"}
	for i := range count {
		agent := wire.Agent(fmt.Sprint("a", i))
		expectation := wire.ExpectationSpec{Agent: agent, Live: 1, SucceedsEvery: day, Grace: &day}
		declaration.Entries = append(declaration.Entries, wire.Declared{Expectation: &expectation},
			wire.Declared{Schedule: new(schedule(wire.ScheduleName(fmt.Sprint("s", i)), timing))})
	}
	_, err := m.client.Apply(ctx, wire.Order{}, declaration)
	return err
}

// lateness returns how long after a schedule's next time its item can be read. Work answers only once it has stored
// all that was due.
func (m *musterSystem) lateness(ctx context.Context, name wire.ScheduleName) (time.Duration, error) {
	list, err := m.client.Schedules(ctx, wire.SchedulesRequest{Page: wire.Page(name)})
	if err != nil {
		return 0, err
	}
	due := list.Schedules[0].Next[0]
	link.Sleep(ctx, time.Until(due))
	_, err = m.client.Item(ctx, wire.ItemRef(string(name)+"@"+due.Format(time.RFC3339)))
	return time.Since(due), err
}
