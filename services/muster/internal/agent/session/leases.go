package session

import (
	"context"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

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
