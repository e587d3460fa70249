package base

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// ReadRoster returns every page of the roster as one, with its sessions oldest
// first. With an agent, it returns only that agent's part.
func ReadRoster(ctx context.Context, client *muster.Client, agent wire.Agent) (wire.Snapshot, error) {
	if agent != "" {
		return readAgentRoster(ctx, client, agent)
	}
	view, err := client.View(ctx)
	if err != nil {
		return wire.Snapshot{}, err
	}
	return wire.Snapshot{
		Cursor: view.Cursor, Stale: view.Stale,
		Sessions: view.Sessions(), Edges: view.Edges(), Leases: view.Leases(), Claims: view.Claims(),
	}, nil
}

// readAgentRoster lets the mesh filter, so that it costs little in a large fleet.
// It keeps the first page's cursor, from which changes make the pages exact.
func readAgentRoster(ctx context.Context, client *muster.Client, agent wire.Agent) (wire.Snapshot, error) {
	var all wire.Snapshot
	for page, err := range client.SnapshotPages(ctx, agent) {
		if err != nil {
			return wire.Snapshot{}, err
		}
		all.Cursor = cmp.Or(all.Cursor, page.Cursor)
		all.Stale = all.Stale || page.Stale
		all.Sessions = append(all.Sessions, page.Sessions...)
		all.Edges = append(all.Edges, page.Edges...)
		all.Leases = append(all.Leases, page.Leases...)
		all.Claims = append(all.Claims, page.Claims...)
	}
	slices.SortFunc(all.Sessions, func(a, b wire.Session) int { return cmp.Compare(a.Serial, b.Serial) })
	return all, nil
}
