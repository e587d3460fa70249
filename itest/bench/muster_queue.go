//go:build linux

package main

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
)

// sessions opens that many through the SDK, which keeps them beating.
func (m *musterSystem) sessions(ctx context.Context, count int) ([]*muster.Session, error) {
	sessions := make([]*muster.Session, count)
	err := load.Each(ctx, count, func(i int) (err error) {
		sessions[i], err = m.client.Open(ctx, muster.SessionConfig{Agent: load.Agent(i)})
		return err
	})
	return sessions, err
}

func (m *musterSystem) fill(ctx context.Context, count int) error {
	const batch = 1000
	for left := count; left > 0; left -= batch {
		specs := slices.Repeat([]wire.ItemSpec{{Title: itemTitle}}, min(left, batch))
		if _, err := m.client.AddItems(ctx, wire.Order{}, specs...); err != nil {
			return err
		}
	}
	return nil
}

func (m *musterSystem) adders(ctx context.Context, clients int) (func(int) error, error) {
	sessions, err := m.sessions(ctx, clients)
	return func(client int) error {
		_, err := sessions[client].AddItem(ctx, wire.ItemSpec{Title: itemTitle})
		return err
	}, err
}

func (m *musterSystem) workers(ctx context.Context, count int, handle func()) (func(context.Context) error, error) {
	sessions, err := m.sessions(ctx, count)
	return func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, session := range sessions {
			group.Go(func() error {
				return session.Work(ctx, "", func(context.Context, *muster.Attempt) error {
					handle()
					return nil
				})
			})
		}
		return group.Wait()
	}, err
}

// flush has nothing to do: a worker sends its completion as its handler returns.
func (*musterSystem) flush(context.Context) {}

func (m *musterSystem) tally(ctx context.Context) (tally, error) {
	status, err := m.client.Status(ctx)
	work := status.Work
	return tally{done: work.Done, other: work.Ready + work.Running + work.Waiting + work.Failed + work.Cancelled}, err
}
