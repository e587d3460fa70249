//go:build linux

package main

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// messages times each from its sending until an idle listener has it.
func messages(ctx context.Context, m *musterSystem) ([]figure, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	sender, err := m.client.Open(ctx, muster.SessionConfig{Agent: "sender"})
	if err != nil {
		return nil, err
	}
	listener, err := m.client.Open(ctx, muster.SessionConfig{Agent: "listener"})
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
