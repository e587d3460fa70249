package session

import (
	"context"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// Leases returns those that a session holds, whichever process asked for them.
func Leases(ctx context.Context, client *muster.Client, actor *muster.Actor) (held []wire.Lease, err error) {
	for request := (wire.SnapshotRequest{Agent: actor.Agent()}); ; {
		page, err := client.Snapshot(ctx, request)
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
		if page.NextPage == "" {
			return held, nil
		}
		request.Page = page.NextPage
	}
}
