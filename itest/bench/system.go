//go:build linux

package main

import (
	"context"
	"fmt"
	"time"
)

// systemName is how flags and errors name a system.
type systemName string

const (
	musterName  systemName = "muster"
	releaseName systemName = "release"
	etcdName    systemName = "etcd"
	riverName   systemName = "river"
	natsName    systemName = "nats"
)

func (n systemName) title() string {
	switch n {
	case riverName:
		return "River"
	case natsName:
		return "bare NATS"
	}
	return string(n)
}

// start returns a fresh system once it serves. The caller kills its processes, also after an error.
func start(ctx context.Context, name systemName, running *processes) (system, error) {
	switch name {
	case musterName:
		return startMuster(ctx, running, *binary)
	case releaseName:
		return startMuster(ctx, running, *release)
	case etcdName:
		return startEtcd(ctx, running)
	case riverName:
		return startRiver(ctx, running)
	case natsName:
		return startResponder(ctx, running)
	}
	return nil, fmt.Errorf("there is no system %q", name)
}

// system is the clients of something to measure. A workload asks for one of the interfaces below.
type system interface {
	close()
}

// beater answers beats: Muster, etcd or bare NATS.
type beater interface {
	// grow adds sessions that beat only through beat.
	grow(ctx context.Context, count int, grace time.Duration) error
	// beat sends beats for those in turn, pipelined, until all are answered live.
	beat(ctx context.Context, count int) error
}

// coordinator keeps sessions and leases: Muster or etcd. In etcd, a session is a
// lease with a key, and a lease is a key that is made only if it is absent.
type coordinator interface {
	beater
	processes() *processes
	// serving succeeds once a write and a read do.
	serving(ctx context.Context) error
	// open opens one session, and closes it again if asked.
	open(ctx context.Context, i int, andClose bool) error
	live(ctx context.Context) (int, error)
	// pairs returns a step that acquires and releases a worker's own lease.
	pairs(ctx context.Context, workers int) (func(worker int) error, error)
	// watch returns once it is watching. It calls seen for each acquire and each release.
	// If it is apart, it has a client and a connection of its own until ctx ends.
	watch(ctx context.Context, apart bool, seen func()) error
}

// queue keeps items and has them worked: Muster or River.
type queue interface {
	// fill adds items in bulk.
	fill(ctx context.Context, count int) error
	// adders returns a step by which a client adds one item, and waits until it is stored.
	adders(ctx context.Context, clients int) (func(client int) error, error)
	// workers prepares that many. They take nothing until work is called, which
	// returns once its context has ended and they have stopped. They call handle for each item.
	workers(ctx context.Context, count int, handle func()) (work func(context.Context) error, err error)
	// flush says that the last handler has run, so no completion need wait for a fuller batch.
	flush(ctx context.Context)
	// tally reads what is stored.
	tally(ctx context.Context) (tally, error)
}

// tally counts a queue's items.
type tally struct {
	// done counts those whose completion is stored, and other all the rest.
	done, other int
}
