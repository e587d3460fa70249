//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

type musterSystem struct {
	running *processes
	urls    string
	client  *muster.Client
	crowd   load.Crowd
}

func startMuster(ctx context.Context, running *processes, binary string) (system, error) {
	addrs, err := freeAddrs(2 * *members)
	if err != nil {
		return nil, err
	}
	clients, routes := addrs[:*members], addrs[*members:]
	urls := "nats://" + strings.Join(clients, ",nats://")
	if *members == 1 {
		console := cmp.Or(*profile, routes[0]) // One server has no routes, so that address is free.
		err = running.start(binary, "up", "--fleet", "default", "--http", console, "--pprof", "--data", running.dir,
			"--listen", clients[0])
	} else {
		for i := range clients {
			err = errors.Join(err, running.serve("-serve-nats", fmt.Sprintf(
				"server_name: n%d\nlisten: %q\njetstream {store_dir: \"%s/n%[1]d\", sync_interval: "+
					"always}\ncluster {name: bench, listen: %[4]q, routes: [\"nats://%s\"]}\n",
				i, clients[i], running.dir, routes[i], strings.Join(routes, `","nats://`))))
		}
		err = errors.Join(err,
			running.start(binary, "serve", "--fleet", "default", "--server", urls, "--replicas", fmt.Sprint(*members)))
	}
	if err != nil {
		return nil, err
	}
	m := &musterSystem{running: running, urls: urls, crowd: load.Crowd{Fleet: wire.DefaultFleet}}
	if err := until(ctx, func(ctx context.Context) (err error) {
		m.client, err = muster.Connect(ctx, muster.Config{Server: urls, Fleet: wire.DefaultFleet})
		return err
	}); err != nil {
		return nil, err
	}
	m.crowd.Conn, err = nats.Connect(urls, link.Options("bench")...)
	if err != nil {
		return nil, err
	}
	return m, until(ctx, m.serving)
}

func (m *musterSystem) processes() *processes { return m.running }

func (m *musterSystem) close() {
	m.client.Close()
	m.crowd.Conn.Close()
}

// serving also takes presence to be listening.
func (m *musterSystem) serving(ctx context.Context) error {
	status, err := link.Ask[wire.FleetStatus](ctx, m.crowd.Conn, wire.QueryStatus.Subject(wire.DefaultFleet, ""),
		nil, time.Second)
	if err == nil && status.Stale {
		return errors.New("the view is stale")
	}
	return err
}

func (m *musterSystem) open(ctx context.Context, i int, andClose bool) error {
	id, err := m.crowd.OpenOne(ctx, load.Agent(i), time.Hour)
	if err != nil || !andClose {
		return err
	}
	return m.crowd.CloseOne(ctx, load.Agent(i), id)
}

func (m *musterSystem) grow(ctx context.Context, count int, grace time.Duration) error {
	return m.crowd.Grow(ctx, count, grace/time.Duration(wire.DefaultSettings().MissedBeats))
}

func (m *musterSystem) beat(ctx context.Context, count int) error { return m.crowd.Beat(ctx, count) }

func (m *musterSystem) live(ctx context.Context) (int, error) {
	status, err := m.client.Status(ctx)
	return status.Counts.Sessions, err
}

func (m *musterSystem) pairs(ctx context.Context, workers int) (func(int) error, error) {
	return load.Pairs(ctx, m.client, workers)
}

func (m *musterSystem) watch(ctx context.Context, apart bool, seen func()) (err error) {
	client := m.client
	if apart {
		client, err = muster.Connect(ctx, muster.Config{Server: m.urls, Fleet: wire.DefaultFleet})
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, client.Close)
	}
	watching := make(chan error, 1)
	go func() {
		for view, err := range client.Watch(ctx) {
			if err != nil || view.Reset {
				watching <- err
				continue
			}
			for _, fact := range view.Facts {
				if fact.Key.Kind() == wire.KindLease {
					seen()
				}
			}
		}
	}()
	return <-watching
}

func (m *musterSystem) history(ctx context.Context, agent int) error {
	history, err := m.client.History(ctx, wire.HistoryRequest{Agent: load.Agent(agent)})
	if err == nil && (len(history.Sessions) == 0 || history.Sessions[0].Live()) {
		return errors.New("the history does not start with an ended session")
	}
	return err
}

// raiseQuotas keeps the default quotas from refusing a workload of any scale.
func (m *musterSystem) raiseQuotas(ctx context.Context) error {
	const plenty = 1 << 40
	quotas := wire.Quotas{Sessions: plenty, Items: plenty, Bytes: plenty}
	_, err := m.client.ChangeSettings(ctx, wire.SettingsRequest{
		SettingsChange: wire.SettingsChange{AgentQuotas: quotas, FleetQuotas: quotas},
	})
	return err
}
