//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	itemTitle = "Repair the nightly build"
	// queueWorkers and queueClients are not scaled, so that a larger queue shows what each item costs.
	queueWorkers = 256
	queueClients = 64
)

// flow has clients add items, one at a time, while they are worked.
func flow(ctx context.Context, q queue) ([]figure, error) {
	count := scaled(10_000)
	add, err := q.adders(ctx, queueClients)
	if err != nil {
		return nil, err
	}
	rate, err := workOff(ctx, q, queueWorkers, count, func(ctx context.Context) error {
		return share(ctx, queueClients, count, func(client, _ int) error { return add(client) })
	})
	return one("items per second", rate, err)
}

// drain works a full queue.
func drain(ctx context.Context, q queue) ([]figure, error) {
	count := scaled(40_000)
	if err := q.fill(ctx, count); err != nil {
		return nil, err
	}
	link.Sleep(ctx, time.Second) // Let each finish what the filling left to do.
	rate, err := workOff(ctx, q, queueWorkers, count, addNothing)
	return one("items per second", rate, err)
}

func addNothing(context.Context) error { return nil }

// share has clients call step for every number below count, each waiting for its last call.
func share(ctx context.Context, clients, count int, step func(client, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for client := range clients {
		group.Go(func() error {
			for ctx.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= count {
					break
				}
				if err := step(client, i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// workOff starts workers, calls add, and returns the items per second from that start until
// count completions are stored. It fails unless each item was handled once, and no other is left.
func workOff(ctx context.Context, q queue, workers, count int, add func(context.Context) error) (float64, error) {
	var handled atomic.Int64
	allHandled := make(chan struct{})
	work, err := q.workers(ctx, workers, func() {
		if handled.Add(1) == int64(count) {
			close(allHandled)
		}
	})
	if err != nil {
		return 0, err
	}
	working, stop := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	start := time.Now()
	go func() {
		defer close(stopped)
		stop(fmt.Errorf("the workers stopped: %w", work(working)))
	}()
	err = add(working)
	if err == nil {
		err = awaitStored(working, q, count, &handled, allHandled)
	}
	took := time.Since(start)
	err = errors.Join(err, context.Cause(working))
	stop(nil)
	<-stopped
	if err != nil {
		return 0, fmt.Errorf("with %d of %d items handled: %w", handled.Load(), count, err)
	}
	if handled.Load() != int64(count) {
		return 0, fmt.Errorf("%d items were handled %d times", count, handled.Load())
	}
	return float64(count) / took.Seconds(), wantTally(ctx, q, tally{done: count})
}

// awaitStored asks nothing until the last handler has run, so that counting takes nothing from the work.
func awaitStored(ctx context.Context, q queue, count int, handled *atomic.Int64, allHandled <-chan struct{}) error {
	for before := handled.Load(); before < int64(count); before = handled.Load() {
		select {
		case <-allHandled:
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Minute):
			if handled.Load() == before {
				return errors.New("no item was handled for a minute")
			}
		}
	}
	q.flush(ctx)
	return until(ctx, func(ctx context.Context) error { return wantTally(ctx, q, tally{done: count}) })
}

func wantTally(ctx context.Context, q queue, want tally) error {
	got, err := q.tally(ctx)
	if _, forgets := q.(*musterSystem); forgets {
		want.done = min(want.done, wire.KeptItems)
	}
	if err == nil && got != want {
		return fmt.Errorf("%d items are done and %d are not; there should be %d and %d",
			got.done, got.other, want.done, want.other)
	}
	return err
}
