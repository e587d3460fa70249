//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	floodAgent  wire.Agent = "flooder"
	floodLength            = 10 * time.Second
	// floodStep is the time between the flooder's bursts, and between the other agent's acquires.
	floodStep = 10 * time.Millisecond
)

// flood times one agent's acquires, first in quiet, and then while another asks the leases and work
// services for 50,000 writes a second. The rate is fixed, so that two binaries meet the same flood.
func flood(ctx context.Context, m *musterSystem) ([]figure, error) {
	session, err := m.client.Open(ctx, muster.SessionConfig{Agent: "bystander"})
	if err != nil {
		return nil, err
	}
	quiet, err := timeAcquires(ctx, session, "quiet", floodLength/5)
	if err != nil {
		return nil, err
	}
	f, err := newFlooder(ctx, m)
	if err != nil {
		return nil, err
	}
	defer f.conn.Close()
	var group errgroup.Group
	group.Go(func() error { return f.run(ctx, scaled(50_000)) })
	flooded, err := timeAcquires(ctx, session, "flooded", floodLength)
	if err := errors.Join(err, group.Wait()); err != nil {
		return nil, err
	}
	return []figure{
		{"an acquire in quiet, p99 ms", millis(load.Quantile(quiet, 0.99))},
		{"an acquire in the flood, p99 ms", millis(load.Quantile(flooded, 0.99))},
		{"an acquire in the flood, worst ms", millis(load.Quantile(flooded, 1))},
		{"the flood's requests sent per second", float64(f.sent) / floodLength.Seconds()},
	}, nil
}

// timeAcquires starts an acquire at each step, whether or not the last was answered.
// Otherwise a long stall would count as one slow acquire among many quick ones.
func timeAcquires(
	ctx context.Context, session *muster.Session, prefix string, length time.Duration,
) ([]time.Duration, error) {
	times := make([]time.Duration, length/floodStep)
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for i := range times {
		link.Sleep(ctx, time.Until(start.Add(time.Duration(i)*floodStep)))
		group.Go(func() error {
			asked := time.Now()
			lease, err := session.Acquire(ctx, wire.Resource(fmt.Sprint(prefix, "/", i)))
			times[i] = time.Since(asked)
			if err != nil {
				return err
			}
			return lease.Release(ctx)
		})
	}
	return times, group.Wait()
}

// flooder sends well-formed requests on a connection of its own, and waits for no answer.
type flooder struct {
	conn    *nats.Conn
	session wire.SessionID
	sent    int
}

func newFlooder(ctx context.Context, m *musterSystem) (*flooder, error) {
	session, err := m.crowd.OpenOne(ctx, floodAgent, time.Hour)
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(m.crowd.Conn.ConnectedUrl())
	return &flooder{conn: conn, session: session}, err
}

// run acquires new resources and adds items, by turns. It fails unless some of
// each were granted, since a flood that is all malformed costs the mesh little.
func (f *flooder) run(ctx context.Context, perSecond int) error {
	var leases, items atomic.Int64
	leaseInbox, leaseErr := f.countGrants(&leases)
	itemInbox, itemErr := f.countGrants(&items)
	if err := errors.Join(leaseErr, itemErr); err != nil {
		return err
	}
	for start := time.Now(); time.Since(start) < floodLength; {
		if float64(f.sent) > time.Since(start).Seconds()*float64(perSecond) {
			if !link.Sleep(ctx, floodStep) {
				return ctx.Err()
			}
			continue
		}
		acquire := wire.AcquireRequest{ResourcesRequest: wire.ResourcesRequest{
			Mutation: newMutation(), Session: f.session,
			Resources: []wire.Resource{wire.Resource(fmt.Sprint("flood/", f.sent))},
		}}
		add := wire.AddRequest{
			Acting: wire.Acting{Mutation: newMutation(), Session: f.session}, ItemSpec: wire.ItemSpec{Title: itemTitle},
		}
		err := errors.Join(f.send(wire.LeaseAcquire, leaseInbox, &acquire), f.send(wire.WorkAdd, itemInbox, &add))
		if err != nil {
			return err
		}
	}
	if leases.Load() == 0 || items.Load() == 0 {
		return fmt.Errorf("the flood was granted %d leases and %d items", leases.Load(), items.Load())
	}
	return nil
}

// countGrants returns an inbox, and counts the answers to it that are not refusals.
func (f *flooder) countGrants(granted *atomic.Int64) (inbox string, err error) {
	inbox = f.conn.NewInbox()
	_, err = f.conn.Subscribe(inbox, func(msg *nats.Msg) {
		if len(msg.Data) > 0 && msg.Header.Get(micro.ErrorCodeHeader) == "" {
			granted.Add(1)
		}
	})
	return inbox, err
}

func (f *flooder) send(endpoint wire.Endpoint, inbox string, request wire.Request) error {
	encoded, err := wire.Marshal(request)
	if err != nil {
		return err
	}
	f.sent++
	return f.conn.PublishRequest(endpoint.Subject(wire.DefaultFleet, floodAgent), inbox, encoded)
}
