package work

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/jobs"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func monitorCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "monitor",
		Short: "Observe what items are waiting on, outside the mesh",
		Long: `Observe what items are waiting on, outside the mesh.

An attempt starts a monitor with: muster work wait --monitor TARGET`,
	}
	cmd.AddCommand(monitorServeCommand(g), monitorLsCommand(g))
	return cmd
}

const monitorServeHelp = `Run a command for each monitor that falls due, until Ctrl-C.

The command reads the monitor as one line of JSON, and has $MUSTER_MONITOR_TARGET,
$MUSTER_MONITOR_REVISION and $MUSTER_MONITOR_ITEM. What it prints is the observation,
and a change in that wakes the item. Any exit but 0 is a failed read.
The command may take 5m, and print 16KiB.

With --readings it prints {"observation":"passed","revision":"9f2c","final":true}
instead. A reading of another revision than the one awaited is set aside, and a
final one wakes the item even if it is the first, or unchanged.`

func monitorServeCommand(g *base.Globals) *cobra.Command {
	var observer jobs.Observer
	cmd := &cobra.Command{
		Use:     "serve [flags] -- COMMAND [ARG...]",
		Short:   "Run a command for each monitor that falls due",
		Long:    monitorServeHelp,
		Example: `  muster monitor serve --agent watcher -- sh -c 'cat "ci/$MUSTER_MONITOR_REVISION"'`,
	}
	base.CommandServer(g, cmd, observer.Loop)
	base.ParsedFlag(cmd, &observer.Queue, "queue", "observe only for the queue of this `name` (default all)",
		wire.ParseQueue)
	cmd.Flags().BoolVar(&observer.Readings, "readings", false,
		"the command prints JSON: {observation, revision, final}")
	return cmd
}

func monitorLsCommand(g *base.Globals) *cobra.Command {
	var queue wire.Queue
	cmd := &cobra.Command{
		Use: "ls", Short: "Show the monitors that are watching, and those that nobody attends", Args: base.ExactArgs(0),
	}
	base.ParsedFlag(cmd, &queue, "queue", "show only the queue of this `name`", wire.ParseQueue)
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return base.List[wire.Monitor, wire.Monitors]{
			Read: func(ctx context.Context, page wire.Page) ([]wire.Monitor, wire.Page, error) {
				ctx, cancel := in.Bound(ctx, 0)
				defer cancel()
				reply, err := in.Monitors(ctx, wire.MonitorsRequest{Queue: queue, Page: page})
				return reply.Monitors, reply.NextPage, err
			},
			Reply: func(monitors []wire.Monitor) wire.Monitors { return wire.Monitors{Monitors: monitors} },
			Show:  (*render.Screen).Monitors,
		}.Print(ctx, in)
	})
}
