//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// onlyMuster is a workload that etcd has nothing like.
func onlyMuster(
	run func(context.Context, *muster.Client) ([]figure, error),
) func(context.Context, system) ([]figure, error) {
	return func(ctx context.Context, s system) ([]figure, error) {
		m, ok := s.(*musterSystem)
		if !ok {
			return nil, errNoSuchThing
		}
		return run(ctx, m.client)
	}
}

// items has each of 64 workers add an item, take one and complete it, a request
// for each. Then one worker times its takes with 1,000 items queued, and with 100,000.
func items(ctx context.Context, client *muster.Client) ([]figure, error) {
	sessions := make([]*muster.Session, scaled(64))
	if err := load.Each(ctx, len(sessions), func(i int) (err error) {
		sessions[i], err = client.Open(ctx, muster.SessionConfig{Agent: load.Agent(i)})
		return err
	}); err != nil {
		return nil, err
	}
	spec := wire.ItemSpec{Title: "Repair the nightly build"}
	cycle := func(session *muster.Session) (taking time.Duration, err error) {
		if _, err := session.AddItem(ctx, spec); err != nil {
			return 0, err
		}
		asked := time.Now()
		attempt, err := session.Take(ctx, "")
		taking = time.Since(asked)
		if err == nil {
			_, err = attempt.Complete(ctx, "")
		}
		return taking, err
	}
	rate, err := load.Rate(ctx, len(sessions), *length, func(worker int) error {
		_, err := cycle(sessions[worker])
		return err
	})
	figures, queued := []figure{{"added, taken and completed per second", rate}}, 0
	for _, size := range []int{1_000, 100_000} {
		for ; err == nil && queued < size; queued += 1_000 {
			_, err = client.AddItems(ctx, wire.Order{}, slices.Repeat([]wire.ItemSpec{spec}, 1_000)...)
		}
		var times []time.Duration
		if err == nil {
			_, err = load.Rate(ctx, 1, *length, func(int) error {
				taking, err := cycle(sessions[0])
				times = append(times, taking)
				return err
			})
		}
		figures = append(figures, figure{
			fmt.Sprintf("a take with %d queued, median ms", size), millis(load.Quantile(times, 0.5)),
		})
	}
	return figures, err
}

// messages times each from its sending until an idle listener has it.
func messages(ctx context.Context, client *muster.Client) ([]figure, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sender, err := client.Open(ctx, muster.SessionConfig{Agent: "sender"})
	if err != nil {
		return nil, err
	}
	listener, err := client.Open(ctx, muster.SessionConfig{Agent: "listener"})
	if err != nil {
		return nil, err
	}
	delivered := make(chan time.Time, 1)
	go func() {
		defer close(delivered)
		for {
			letter, err := listener.Receive(ctx)
			at := time.Now()
			if err == nil {
				_, err = listener.Mail().Close(ctx, wire.MessageRef(letter.ID))
			}
			if err != nil {
				return
			}
			delivered <- at
		}
	}()
	var delays []time.Duration
	_, err = load.Rate(ctx, 1, *length, func(int) error {
		link.Sleep(ctx, 10*time.Millisecond)
		sent := time.Now()
		if _, err := sender.Mail().Send(ctx, wire.Draft{To: "listener", Text: "The build is red again."}); err != nil {
			return err
		}
		at, ok := <-delivered
		delays = append(delays, at.Sub(sent))
		if !ok {
			return errors.New("the listener failed")
		}
		return nil
	})
	return one("send to delivery, p99 ms", millis(load.Quantile(delays, 0.99)), err)
}
