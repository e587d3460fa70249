// Package load puts a fleet under load and measures it. It serves Muster's own
// benchmarks alone, and its API may change.
package load

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Clients is how many callers a workload has at once.
const Clients = 256

// Rate has each worker repeat step for a while, and returns the steps per second.
func Rate(ctx context.Context, workers int, length time.Duration, step func(worker int) error) (float64, error) {
	group, ctx := errgroup.WithContext(ctx)
	var steps atomic.Int64
	start := time.Now()
	for worker := range workers {
		group.Go(func() error {
			for time.Since(start) < length && ctx.Err() == nil {
				if err := step(worker); err != nil {
					return err
				}
				steps.Add(1)
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return float64(steps.Load()) / time.Since(start).Seconds(), err
}

// Each calls step for every number below count, from [Clients] goroutines.
func Each(ctx context.Context, count int, step func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range Clients {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := step(i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// Median repeats step for a while, and returns how long it usually took.
func Median(ctx context.Context, length time.Duration, step func() error) (time.Duration, error) {
	var times []time.Duration
	_, err := Rate(ctx, 1, length, func(int) error {
		start := time.Now()
		err := step()
		times = append(times, time.Since(start))
		return err
	})
	return Quantile(times, 0.5), err
}

// Quantile sorts values, and returns the one with that share of them below it.
func Quantile[T ~int64 | ~float64](values []T, share float64) T {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[min(len(values)-1, int(share*float64(len(values))))]
}
