//go:build linux

package main

import (
	"context"
	"time"

	"github.com/nats-io/nuid"

	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const reopener wire.Agent = "reopener"

// reopen closes all of one agent's sessions and times opening them again: first
// as new ones, and then with each following its predecessor.
func reopen(ctx context.Context, m *musterSystem) ([]figure, error) {
	if err := m.raiseQuotas(ctx); err != nil {
		return nil, err
	}
	sessions := make([]wire.Session, scaled(20_000))
	if err := openAll(ctx, m, sessions, false); err != nil {
		return nil, err
	}
	without, err := timeReopening(ctx, m, sessions, false)
	if err != nil {
		return nil, err
	}
	with, err := timeReopening(ctx, m, sessions, true)
	if err != nil {
		return nil, err
	}
	return []figure{
		{"without follows, s", without.Seconds()},
		{"with follows, s", with.Seconds()},
		{"the second over the first", with.Seconds() / without.Seconds()},
	}, nil
}

func timeReopening(ctx context.Context, m *musterSystem, sessions []wire.Session, follow bool) (time.Duration, error) {
	err := load.Each(ctx, len(sessions), func(i int) error { return m.crowd.CloseOne(ctx, reopener, sessions[i].ID) })
	if err != nil {
		return 0, err
	}
	link.Sleep(ctx, time.Second) // Let the mesh finish what the closing left to do.
	start := time.Now()
	if err := openAll(ctx, m, sessions, follow); err != nil {
		return 0, err
	}
	took := time.Since(start)
	return took, wantLive(ctx, m, len(sessions))
}

// openAll replaces each session with a new one.
func openAll(ctx context.Context, m *musterSystem, sessions []wire.Session, follow bool) error {
	subject := wire.SessionOpen.Subject(wire.DefaultFleet, reopener)
	return load.Each(ctx, len(sessions), func(i int) error {
		request := wire.OpenRequest{Mutation: newMutation(), Interval: new(wire.ToMillis(time.Hour))}
		if follow {
			request.Follows = sessions[i].Serial
		}
		encoded, err := wire.Marshal(request)
		if err != nil {
			return err
		}
		reply, err := link.Ask[wire.SessionReply](ctx, m.crowd.Conn, subject, encoded, time.Minute)
		sessions[i] = reply.Session
		return err
	})
}

func newMutation() wire.Mutation { return wire.Mutation{RequestID: wire.RequestID(nuid.Next())} }
