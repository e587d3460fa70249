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

func beats(ctx context.Context, s beater) ([]figure, error) {
	const burst = 200_000
	if err := s.grow(ctx, scaled(20_000), time.Hour); err != nil {
		return nil, err
	}
	link.Sleep(ctx, time.Second) // Let each finish what the opening left to do.
	rate, err := load.Rate(ctx, 1, *length, func(int) error { return s.beat(ctx, burst) })
	return one("answered per second", rate*burst, err)
}

func opens(ctx context.Context, s coordinator) ([]figure, error) {
	rate, err := load.Rate(ctx, scaled(load.Clients), *length, func(worker int) error {
		return s.open(ctx, worker, false)
	})
	return one("per second", rate, err)
}

func deaths(ctx context.Context, s coordinator) ([]figure, error) {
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

func wantLive(ctx context.Context, s coordinator, want int) error {
	live, err := s.live(ctx)
	if err == nil && live != want {
		return fmt.Errorf("%d sessions are live, not %d", live, want)
	}
	return err
}
