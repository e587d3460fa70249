//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire/link"
)

// spend runs step ten times a second, and returns what the system used meanwhile.
func spend(ctx context.Context, s coordinator, length time.Duration, step func() error) ([]figure, error) {
	before, err := s.processes().usage()
	if err != nil {
		return nil, err
	}
	start, after, peak := time.Now(), before, before.residentMiB
	for due := start; time.Since(start) < length; due = due.Add(100 * time.Millisecond) {
		if !link.Sleep(ctx, time.Until(due)) {
			return nil, ctx.Err()
		}
		if err := step(); err != nil {
			return nil, err
		}
		after, err = s.processes().usage()
		if err != nil {
			return nil, err
		}
		peak = max(peak, after.residentMiB)
	}
	return []figure{
		{"peak MiB", peak},
		{"peak MiB, counting the start", max(peak, after.peakMiB)},
		{"% of a core", 100 * (after.cpu - before.cpu).Seconds() / time.Since(start).Seconds()},
	}, nil
}

func idle(ctx context.Context, s coordinator) ([]figure, error) {
	link.Sleep(ctx, 6*time.Second) // Let each finish starting.
	return spend(ctx, s, 20*time.Second, func() error { return nil })
}

// fleet keeps sessions beating every 10 s with a grace of 30 s. A false ending is an error.
func fleet(size int, length time.Duration) func(context.Context, coordinator) ([]figure, error) {
	return func(ctx context.Context, s coordinator) ([]figure, error) {
		const part = 2000
		count := scaled(size)
		for grown, beaten := 0, time.Now(); grown < count; {
			if err := s.grow(ctx, min(part, count-grown), 30*time.Second); err != nil {
				return nil, err
			}
			grown += min(part, count-grown)
			if time.Since(beaten) > 10*time.Second || grown == count {
				beaten = time.Now()
				if s.beat(ctx, grown) != nil {
					return nil, fmt.Errorf("sessions ended while %d were being opened", grown)
				}
			}
		}
		figures, err := spend(ctx, s, length, func() error { return s.beat(ctx, count/100) })
		return figures, errors.Join(err, wantLive(ctx, s, count))
	}
}

// restart kills the system with 100,000 sessions live after 2,000,000 openings and endings.
func restart(ctx context.Context, s coordinator) ([]figure, error) {
	live := scaled(100_000)
	if err := load.Each(ctx, live+scaled(950_000), func(i int) error { return s.open(ctx, i, i >= live) }); err != nil {
		return nil, err
	}
	started, err := s.processes().crash()
	if err = errors.Join(err, until(ctx, s.serving)); err != nil {
		return nil, err
	}
	figures := []figure{{"serving after, s", time.Since(started).Seconds()}}
	if err := wantLive(ctx, s, live); err != nil {
		return nil, err
	}
	m, ok := s.(*musterSystem)
	if !ok { // Only Muster keeps a history.
		return figures, nil
	}
	// The first is asked while the restart still keeps the server busy, and of a cold store.
	var times []time.Duration
	for agent := range load.Agents {
		asked := time.Now()
		if err := m.history(ctx, agent); err != nil {
			return nil, err
		}
		times = append(times, time.Since(asked))
	}
	return append(figures, figure{"first history, ms", millis(times[0])}, figure{
		"each agent's history, median ms", millis(load.Quantile(times, 0.5)),
	}), nil
}
