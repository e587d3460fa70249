package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/render"
)

func lsCommand(g *globals) *cobra.Command {
	var agent wire.Agent
	cmd := &cobra.Command{
		Use:   "ls",
		Short: "Show the live sessions, who spawned them, and what they hold",
		Args:  exactArgs(0),
	}
	agentFilterFlag(cmd, &agent)
	return replyCommand(g, cmd,
		func(ctx context.Context, in *invocation) (wire.Snapshot, error) {
			return readOverview(ctx, in.Client, agent)
		},
		func(screen *render.Screen, roster wire.Snapshot) { screen.Roster(roster, agent) })
}

// readOverview is [readRoster] with the counts of work, which a view does not keep.
func readOverview(ctx context.Context, client *muster.Client, agent wire.Agent) (wire.Snapshot, error) {
	roster, err := readRoster(ctx, client, agent)
	if err != nil {
		return roster, err
	}
	if len(roster.Sessions) > 0 {
		agent = roster.Sessions[0].Agent // Every page has the counts, and one agent's is small.
	}
	page, err := client.Snapshot(ctx, wire.SnapshotRequest{Agent: agent})
	roster.Work = page.Work
	return roster, err
}

// readRoster returns every page of the roster as one, with its sessions oldest
// first. With an agent, it returns only that agent's part.
func readRoster(ctx context.Context, client *muster.Client, agent wire.Agent) (wire.Snapshot, error) {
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
	for request := (wire.SnapshotRequest{Agent: agent}); ; {
		page, err := client.Snapshot(ctx, request)
		if err != nil {
			return wire.Snapshot{}, err
		}
		all.Cursor = cmp.Or(all.Cursor, page.Cursor)
		all.Stale = all.Stale || page.Stale
		all.Sessions = append(all.Sessions, page.Sessions...)
		all.Edges = append(all.Edges, page.Edges...)
		all.Leases = append(all.Leases, page.Leases...)
		all.Claims = append(all.Claims, page.Claims...)
		if request.Page = page.NextPage; request.Page == "" {
			slices.SortFunc(all.Sessions, func(a, b wire.Session) int { return cmp.Compare(a.Serial, b.Serial) })
			return all, nil
		}
	}
}
