//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire/link"
)

var workloads = []workload{
	{name: "beats", run: beats},
	{name: "pairs", run: pairs},
	{name: "single", run: single},
	{name: "opens", run: opens},
	{name: "watchers", run: watchers},
	{name: "items", run: onlyMuster(items)},
	{name: "messages", run: onlyMuster(messages)},
	{name: "deaths", long: true, run: deaths},
	{name: "idle", long: true, run: idle},
	{name: "fleet", long: true, run: fleet(100_000, 40*time.Second)},
	{name: "restart", long: true, run: restart},
	{name: "million", long: true, run: fleet(1_000_000, 5*time.Minute)},
}

func scaled(count int) int { return int(float64(count) * *scale) }

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func one(name string, value float64, err error) ([]figure, error) {
	if err != nil {
		return nil, err
	}
	return []figure{{name, value}}, nil
}

func beats(ctx context.Context, s system) ([]figure, error) {
	const burst = 200_000
	if err := s.grow(ctx, scaled(20_000), time.Hour); err != nil {
		return nil, err
	}
	link.Sleep(ctx, time.Second) // Let each finish what the opening left to do.
	rate, err := load.Rate(ctx, 1, *length, func(int) error { return s.beat(ctx, burst) })
	return one("answered per second", rate*burst, err)
}

func pairs(ctx context.Context, s system) ([]figure, error) {
	step, err := s.pairs(ctx, scaled(load.Clients))
	if err != nil {
		return nil, err
	}
	rate, err := load.Rate(ctx, scaled(load.Clients), *length, step)
	return one("per second", rate, err)
}

func single(ctx context.Context, s system) ([]figure, error) {
	step, err := s.pairs(ctx, 1)
	if err != nil {
		return nil, err
	}
	median, err := load.Median(ctx, *length, func() error { return step(0) })
	return one("median ms", millis(median), err)
}

func opens(ctx context.Context, s system) ([]figure, error) {
	rate, err := load.Rate(ctx, scaled(load.Clients), *length, func(worker int) error {
		return s.open(ctx, worker, false)
	})
	return one("per second", rate, err)
}

// watchers times each acquire from its sending until each of 100 watchers has it.
func watchers(ctx context.Context, s system) ([]figure, error) {
	count := scaled(100)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	step, err := s.pairs(ctx, 1)
	var sent atomic.Pointer[time.Time]
	delays := make(chan time.Duration, count)
	for i := 0; i < count && err == nil; i++ {
		acquired := false
		err = s.watch(ctx, func() {
			acquired = !acquired
			if acquired {
				delays <- time.Since(*sent.Load())
			}
		})
	}
	if err != nil {
		return nil, err
	}
	var all []time.Duration
	_, err = load.Rate(ctx, 1, *length, func(int) error {
		link.Sleep(ctx, 20*time.Millisecond)
		sent.Store(new(time.Now()))
		err := step(0)
		for i := 0; i < count && err == nil; i++ {
			select {
			case delay := <-delays:
				all = append(all, delay)
			case <-time.After(time.Minute):
				err = errors.New("a watcher missed a change")
			}
		}
		return err
	})
	return one("p99 ms", millis(load.Quantile(all, 0.99)), err)
}

func deaths(ctx context.Context, s system) ([]figure, error) {
	count := scaled(20_000)
	grace := (12 * time.Second * time.Duration(max(1, *scale))).Truncate(3 * time.Second)
	if err := errors.Join(s.grow(ctx, count, grace), s.beat(ctx, count)); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(grace)
	link.Sleep(ctx, grace)
	err := until(ctx, func(ctx context.Context) error { return wantLive(ctx, s, 0) })
	return one("last ending after its deadline, s", time.Since(deadline).Seconds(), err)
}

func wantLive(ctx context.Context, s system, want int) error {
	live, err := s.live(ctx)
	if err == nil && live != want {
		return fmt.Errorf("%d sessions are live, not %d", live, want)
	}
	return err
}

// spend runs step ten times a second, and returns what the system used meanwhile.
func spend(ctx context.Context, s system, length time.Duration, step func() error) ([]figure, error) {
	before, peak, err := s.processes().usage()
	start, after := time.Now(), before
	for due := start; err == nil && time.Since(start) < length &&
		link.Sleep(ctx, time.Until(due)); due = due.Add(100 * time.Millisecond) {
		var resident float64
		if err = step(); err == nil {
			after, resident, err = s.processes().usage()
		}
		peak = max(peak, resident)
	}
	if err != nil {
		return nil, err
	}
	return []figure{
		{"peak MiB", peak}, {"% of a core", 100 * (after - before).Seconds() / time.Since(start).Seconds()},
	}, nil
}

func idle(ctx context.Context, s system) ([]figure, error) {
	return spend(ctx, s, 10*time.Second, func() error { return nil })
}

// fleet keeps sessions beating every 10 s with a grace of 30 s. A false ending is an error.
func fleet(size int, length time.Duration) func(context.Context, system) ([]figure, error) {
	return func(ctx context.Context, s system) ([]figure, error) {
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
func restart(ctx context.Context, s system) ([]figure, error) {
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
	// The first is asked while the restart still keeps the server busy, and of a cold store.
	var times []time.Duration
	for agent := range load.Agents {
		asked := time.Now()
		if err := s.history(ctx, agent); err != nil {
			return figures, err
		}
		times = append(times, time.Since(asked))
	}
	return append(figures, figure{"first history, ms", millis(times[0])}, figure{
		"each agent's history, median ms", millis(load.Quantile(times, 0.5)),
	}), nil
}
