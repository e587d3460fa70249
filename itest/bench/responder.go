//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// responderSystem is the ceiling that NATS sets for beats: a stock server, and a
// responder that says "live" to every beat without reading it. The responder is in
// the server's process, as the services of `muster up` are. One in a process of its
// own would pay for two more trips through TCP than Muster does, and be too low a ceiling.
type responderSystem struct {
	crowd load.Crowd
}

func startResponder(ctx context.Context, running *processes) (system, error) {
	addrs, err := freeAddrs(1)
	if err != nil {
		return nil, err
	}
	if err := running.serve("-serve-responder", fmt.Sprintf("listen: %q\n", addrs[0])); err != nil {
		return nil, err
	}
	r := &responderSystem{crowd: load.Crowd{Fleet: wire.DefaultFleet}}
	if err := until(ctx, func(context.Context) (err error) {
		r.crowd.Conn, err = nats.Connect("nats://"+addrs[0], link.Options("bench")...)
		return err
	}); err != nil {
		return nil, err
	}
	return r, until(ctx, func(ctx context.Context) error {
		_, err := r.crowd.OpenOne(ctx, load.Agent(0), time.Hour)
		return err
	})
}

func (r *responderSystem) close() { r.crowd.Conn.Close() }

func (r *responderSystem) grow(ctx context.Context, count int, grace time.Duration) error {
	return r.crowd.Grow(ctx, count, grace)
}

func (r *responderSystem) beat(ctx context.Context, count int) error { return r.crowd.Beat(ctx, count) }

// respond answers beats from within the server's process. It also answers every
// opening with one session, so that a crowd sends the same bytes as it does to Muster.
func respond(s *server.Server) error {
	if !s.ReadyForConnections(time.Minute) {
		return errors.New("the NATS server did not start")
	}
	conn, err := nats.Connect("", nats.InProcessServer(s))
	if err != nil {
		return err
	}
	answer := func(endpoint wire.Endpoint, reply []byte) error {
		_, err := conn.Subscribe(endpoint.Subject(wire.DefaultFleet, "*"), func(msg *nats.Msg) {
			_ = msg.Respond(reply) // The client reports a missing answer.
		})
		return err
	}
	return errors.Join(
		answer(wire.Beat, []byte(`{"live":true}`)),
		answer(wire.SessionOpen, []byte(`{"session":{"id":"00000000-0000-7000-8000-000000000000"}}`)))
}
