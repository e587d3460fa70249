package session

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// Acquire takes a lease in the present session, waiting in line until the given time.
//
// A replica also waits for holders with another number of slots, since they are about to read the same file.
func (k *Keeper) Acquire(
	ctx context.Context, until time.Time, sharing wire.Sharing, resources []wire.Resource,
) (lease *muster.Lease, err error) {
	if k.Replica == nil {
		return k.acquire(ctx, until, sharing, resources)
	}
	err = k.WaitOut(ctx, muster.ErrConflict, func(ctx context.Context) error {
		lease, err = k.acquire(ctx, until, sharing, resources)
		if errors.Is(err, muster.ErrConflict) {
			k.Report(Status{Value: wire.StatusStarting, Note: "waiting for the lease: " + err.Error()})
		}
		return err
	})
	return lease, err
}

func (k *Keeper) acquire(
	ctx context.Context, until time.Time, sharing wire.Sharing, resources []wire.Resource,
) (*muster.Lease, error) {
	lease, err := k.Session.AcquireAs(ctx, sharing, resources...)
	if !time.Now().Before(until) || !errors.Is(err, muster.ErrHeld) && !errors.Is(err, muster.ErrUnavailable) {
		return lease, err
	}
	first := err
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	if ctx.Err() == nil {
		note := "waiting for the lease: " + first.Error()
		k.Report(Status{Value: wire.StatusStarting, Note: note})
		k.Say("%s", note)
	}
	lease, err = k.Session.AwaitAs(ctx, sharing, resources...)
	if errors.Is(err, muster.ErrUnavailable) && !errors.Is(err, muster.ErrHeld) {
		return nil, first // The wait ended before a second answer.
	}
	return lease, err
}

// Leases returns those that a session holds, whichever process asked for them.
func Leases(ctx context.Context, client *muster.Client, actor *muster.Actor) ([]wire.Lease, error) {
	var held []wire.Lease
	for page, err := range client.SnapshotPages(ctx, actor.Agent()) {
		if err == nil && page.Stale {
			err = wire.Errorf(muster.ErrUnavailable, "the mesh cannot confirm what this session holds")
		}
		if err != nil {
			return nil, err
		}
		for _, lease := range page.Leases {
			if lease.Session == actor.ID() {
				held = append(held, lease)
			}
		}
	}
	return held, nil
}
