//go:build linux

package main

import (
	"context"
	"fmt"
	"time"
)

type workload struct {
	name string
	// peers are measured beside Muster.
	peers []systemName
	// once is for those that take too long to repeat.
	once bool
	run  func(context.Context, system) ([]figure, error)
}

var workloads = []workload{
	{name: "flow", peers: []systemName{riverName}, run: on(flow)},
	{name: "drain", peers: []systemName{riverName}, run: on(drain)},
	{name: "pairs", peers: []systemName{etcdName}, run: on(pairs)},
	{name: "beats", peers: []systemName{etcdName, natsName}, run: on(beats)},
	{name: "opens", peers: []systemName{etcdName}, run: on(opens)},
	{name: "single", peers: []systemName{etcdName}, run: on(single)},
	{name: "watchers", peers: []systemName{etcdName}, run: on(watchersApart)},
	{name: "watchers-together", peers: []systemName{etcdName}, run: on(watchersTogether)},
	{name: "messages", run: on(messages)},
	{name: "deaths", peers: []systemName{etcdName}, run: on(deaths)},
	{name: "idle", peers: []systemName{etcdName}, run: on(idle)},
	{name: "fleet", peers: []systemName{etcdName}, run: on(fleet(100_000, 40*time.Second))},
	{name: "bodies-10k", run: on(bodies(10 << 10))},
	{name: "bodies-100k", run: on(bodies(100 << 10))},
	{name: "queued", run: on(queued)},
	{name: "fanin", run: on(fanin)},
	{name: "wide", run: on(plans(queueWorkers, wide))},
	{name: "chain", run: on(plans(1, chain))},
	{name: "contended", run: on(plans(1, contended))},
	{name: "contended-many", run: on(plans(queueWorkers, contended))},
	{name: "schedules", run: on(schedules)},
	{name: "reopen", run: on(reopen)},
	{name: "flood", run: on(flood)},
	{name: "restart", peers: []systemName{etcdName}, once: true, run: on(restart)},
	{name: "million", peers: []systemName{etcdName}, once: true, run: on(fleet(1_000_000, 5*time.Minute))},
}

// on lets a workload ask for only as much of a system as it uses.
func on[S any](run func(context.Context, S) ([]figure, error)) func(context.Context, system) ([]figure, error) {
	return func(ctx context.Context, s system) ([]figure, error) {
		able, ok := s.(S)
		if !ok {
			return nil, fmt.Errorf("a %T cannot run this workload", s)
		}
		return run(ctx, able)
	}
}

func scaled(count int) int { return max(1, int(float64(count)**scale)) }

func millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func one(name string, value float64, err error) ([]figure, error) {
	if err != nil {
		return nil, err
	}
	return []figure{{name, value}}, nil
}
