//go:build linux

package main

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire/link"
)

func pairs(ctx context.Context, s coordinator) ([]figure, error) {
	step, err := s.pairs(ctx, scaled(load.Clients))
	if err != nil {
		return nil, err
	}
	rate, err := load.Rate(ctx, scaled(load.Clients), *length, step)
	return one("per second", rate, err)
}

func single(ctx context.Context, s coordinator) ([]figure, error) {
	step, err := s.pairs(ctx, 1)
	if err != nil {
		return nil, err
	}
	median, err := load.Median(ctx, *length, func() error { return step(0) })
	return one("median ms", millis(median), err)
}

// watchers times each acquire from its sending until each of 100 watchers has it.
func watchers(ctx context.Context, s coordinator, apart bool) ([]figure, error) {
	count := scaled(100)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	step, err := s.pairs(ctx, 1)
	var sent atomic.Pointer[time.Time]
	delays := make(chan time.Duration, count)
	for i := 0; i < count && err == nil; i++ {
		acquired := false
		err = s.watch(ctx, apart, func() {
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
	return []figure{
		{"p99 ms", millis(load.Quantile(all, 0.99))}, {"median ms", millis(load.Quantile(all, 0.5))},
	}, err
}

func watchersApart(ctx context.Context, s coordinator) ([]figure, error) {
	return watchers(ctx, s, true)
}

// watchersTogether share one client, as those in one program do.
func watchersTogether(ctx context.Context, s coordinator) ([]figure, error) {
	return watchers(ctx, s, false)
}
