package look

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func lsCommand(g *base.Globals) *cobra.Command {
	var agent wire.Agent
	cmd := &cobra.Command{
		Use:   "ls",
		Short: "Show the live sessions, who spawned them, and what they hold",
		Args:  base.ExactArgs(0),
	}
	base.AgentFilterFlag(cmd, &agent)
	return base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.Snapshot, error) {
			return readOverview(ctx, in.Client, agent)
		},
		func(screen *render.Screen, roster wire.Snapshot) { screen.Roster(roster, agent) })
}

// readOverview is [readRoster] with the counts of work, which a view does not keep.
func readOverview(ctx context.Context, client *muster.Client, agent wire.Agent) (wire.Snapshot, error) {
	roster, err := base.ReadRoster(ctx, client, agent)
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
