//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// shape gives the ith step of a plan what ties it to the others. Steps have their numbers as keys.
type shape func(step *wire.ItemSpec, i int)

func key(i int) string { return strconv.Itoa(i) }

// wide has every step come after the first.
func wide(step *wire.ItemSpec, i int) {
	if i > 0 {
		step.After = []wire.ItemRef{wire.ItemRef(key(0))}
	}
}

func chain(step *wire.ItemSpec, i int) {
	if i > 0 {
		step.After = []wire.ItemRef{wire.ItemRef(key(i - 1))}
	}
}

// contended has steps that all name the same resource.
func contended(step *wire.ItemSpec, _ int) { step.Leases = []wire.ItemLease{{Resource: "src/main.go"}} }

// plans times as many loose items as a goal has steps, and then the goal, each from its adding to its end.
func plans(workers int, tie shape) func(context.Context, *musterSystem) ([]figure, error) {
	return func(ctx context.Context, m *musterSystem) ([]figure, error) {
		count := scaled(10_000)
		loose, goal := muster.Plan{}, muster.Plan{Goal: &wire.ItemSpec{Title: "Ship it"}}
		for i := range count {
			step := wire.ItemSpec{Title: itemTitle, Key: key(i)}
			tie(&step, i)
			loose.Items, goal.Items = append(loose.Items, wire.ItemSpec{Title: itemTitle}), append(goal.Items, step)
		}
		work, err := m.workers(ctx, workers, func() {})
		if err != nil {
			return nil, err
		}
		working, stop := context.WithCancelCause(ctx)
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			stop(fmt.Errorf("the workers stopped: %w", work(working)))
		}()
		defer func() { stop(nil); <-stopped }()
		base, err := m.timePlan(working, loose, count)
		if err != nil {
			return nil, err
		}
		took, err := m.timePlan(working, goal, 2*count+1)
		return []figure{
			{"loose items, s", base.Seconds()}, {"the goal, s", took.Seconds()},
			{"the second over the first", took.Seconds() / base.Seconds()},
		}, errors.Join(err, context.Cause(working))
	}
}

// timePlan waits for the plan's goal or its last item, and then until so many of all items are done.
func (m *musterSystem) timePlan(ctx context.Context, plan muster.Plan, done int) (time.Duration, error) {
	link.Sleep(ctx, time.Second) // Let the mesh finish what came before.
	start := time.Now()
	added, err := m.client.ImportPlan(ctx, wire.Order{}, plan)
	if err != nil {
		return 0, err
	}
	last := added.Goal
	if last == "" {
		last = added.IDs[len(added.IDs)-1]
	}
	if _, err := m.client.AwaitItem(ctx, wire.ItemRef(last)); err != nil {
		return 0, err
	}
	err = until(ctx, func(ctx context.Context) error { return wantTally(ctx, m, tally{done: done}) })
	return time.Since(start), err
}
