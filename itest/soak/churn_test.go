//go:build unix

package soak

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

const counter wire.Resource = "counter"

type churn struct {
	url                       string
	streams                   uint64
	sessions, leases, counted atomic.Int64
}

// work lives one short life after another until ctx ends. Now and then it drops
// its client with a session open, as a crash would.
func (c *churn) work(ctx context.Context, t *testing.T, stream uint64) {
	random := rand.New(rand.NewPCG(*seed, stream))
	for ctx.Err() == nil {
		client, err := muster.Connect(context.Background(), muster.Config{Server: c.url})
		for crashed := false; err == nil && !crashed && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			crashed = random.IntN(20) == 0
			if err := c.live(client, random, crashed); !expected(err) {
				t.Errorf("churn: %v", err)
			}
		}
		if err == nil {
			client.Close()
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// expected reports whether contention, a short grace or the crash explains err.
func expected(err error) bool {
	for _, kind := range []error{
		muster.ErrHeld, muster.ErrClaimed, muster.ErrNotLive, muster.ErrStaleFence, muster.ErrLapsed,
	} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return err == nil
}

func (c *churn) live(client *muster.Client, random *rand.Rand, crash bool) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	config := muster.SessionConfig{
		Agent: wire.Agent(fmt.Sprint("worker-", random.IntN(40))), Interval: 300 * time.Millisecond,
	}
	parent, err := client.Open(ctx, config)
	if err != nil {
		return err
	}
	config.Parent = parent.ID()
	child, err := client.Open(ctx, config)
	c.sessions.Add(2)
	if err != nil {
		return err
	}
	defer func() {
		if !crash {
			err = errors.Join(err, child.Exit(ctx, random.IntN(2), "done"), parent.Close(ctx))
		}
	}()
	if err := errors.Join(parent.Prompt(ctx, child.ID()),
		child.SetStatus(ctx, wire.StatusWorking, "churning")); err != nil {
		return err
	}
	path := func() wire.Resource {
		return wire.Resource(fmt.Sprintf("src/%d/%d", random.IntN(8), random.IntN(8))[:5+2*random.IntN(2)])
	}
	claimed := path()
	if _, err := parent.TakeClaims(ctx, claimed); err == nil {
		defer parent.DropClaims(ctx, claimed) //nolint:errcheck // A claim may stand; the samples check it.
	}
	if _, err := child.Acquire(ctx, path(), path()); err == nil {
		c.leases.Add(1)
	} else if !expected(err) {
		return err
	}
	return c.increment(ctx, client, parent)
}

func (c *churn) increment(ctx context.Context, client *muster.Client, session *muster.Session) error {
	lease, err := session.Await(ctx, counter)
	if err != nil {
		return err
	}
	c.leases.Add(1)
	count, err := readCounter(ctx, client)
	if err == nil {
		_, err = lease.Put(ctx, muster.Write{Resource: counter, Value: strconv.AppendInt(nil, count+1, 10)})
	}
	if err == nil {
		c.counted.Add(1)
	}
	return errors.Join(err, lease.Release(ctx))
}

func readCounter(ctx context.Context, client *muster.Client) (int64, error) {
	record, err := client.Record(ctx, counter)
	if errors.Is(err, muster.ErrNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(string(record.Value), 10, 64)
}
