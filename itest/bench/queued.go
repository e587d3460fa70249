//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// queued times one worker's takes with a thousand items queued, and then with a million.
func queued(ctx context.Context, m *musterSystem) ([]figure, error) {
	const few = 1_000
	many := max(2*few, scaled(1_000_000))
	if err := errors.Join(m.raiseQuotas(ctx), m.fill(ctx, few)); err != nil {
		return nil, err
	}
	session, err := m.client.Open(ctx, muster.SessionConfig{Agent: "taker"})
	if err != nil {
		return nil, err
	}
	withFew, err := timeTakes(ctx, session)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	if err := m.fill(ctx, many-few); err != nil {
		return nil, err
	}
	filling := time.Since(start)
	withMany, err := timeTakes(ctx, session)
	if err != nil {
		return nil, err
	}
	if err := wantTally(ctx, m, tally{done: len(withFew) + len(withMany), other: many}); err != nil {
		return nil, err
	}
	short, long := millis(load.Quantile(withFew, 0.5)), millis(load.Quantile(withMany, 0.5))
	used, err := footprint(m.running)
	return append([]figure{
		{fmt.Sprintf("a take with %d queued, median ms", few), short},
		{fmt.Sprintf("a take with %d queued, median ms", many), long},
		{"the second over the first", long / short},
		{"items imported per second", float64(many-few) / filling.Seconds()},
	}, used...), err
}

// timeTakes adds, takes and completes items for a while, which leaves the queue as long as it was.
func timeTakes(ctx context.Context, session *muster.Session) (times []time.Duration, err error) {
	link.Sleep(ctx, 3*time.Second) // Let the mesh finish what the filling left to do.
	_, err = load.Rate(ctx, 1, *length, func(int) error {
		if _, err := session.AddItem(ctx, wire.ItemSpec{Title: itemTitle}); err != nil {
			return err
		}
		asked := time.Now()
		attempt, err := session.Take(ctx, "")
		if err != nil {
			return err
		}
		times = append(times, time.Since(asked))
		_, err = attempt.Complete(ctx, "")
		return err
	})
	return times, err
}
