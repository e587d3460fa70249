//go:build linux

package main

import (
	"context"
	"time"
)

// system is Muster or etcd, freshly started. In etcd, a session is a lease with
// a key, and a lease is a key that is made only if it is absent.
type system interface {
	processes() *processes
	close()
	// serving succeeds once a write and a read do.
	serving(ctx context.Context) error

	// open opens one session, and closes it again if asked.
	open(ctx context.Context, i int, andClose bool) error
	// grow adds sessions that beat only through beat.
	grow(ctx context.Context, count int, grace time.Duration) error
	// beat sends beats for those in turn, pipelined, until all are answered live.
	beat(ctx context.Context, count int) error
	live(ctx context.Context) (int, error)
	// pairs returns a step that acquires and releases a worker's own lease.
	pairs(ctx context.Context, workers int) (func(worker int) error, error)
	// watch returns once it is watching. It calls seen for each acquire and each release.
	watch(ctx context.Context, seen func()) error
	history(ctx context.Context, agent int) error
}
