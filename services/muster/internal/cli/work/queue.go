package work

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func queueCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "queue", Short: "See how each queue is doing, and cap how much of it runs at once"}
	cmd.AddCommand(queueLsCommand(g), queueSetCommand(g))
	return cmd
}

func queueLsCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "ls", Short: "Show each queue's depth, oldest wait and workers", Args: base.ExactArgs(0)}
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return base.List[wire.QueueStatus, wire.Queues]{
			Read: func(ctx context.Context, page wire.Page) ([]wire.QueueStatus, wire.Page, error) {
				ctx, cancel := in.Bound(ctx, 0)
				defer cancel()
				reply, err := in.Queues(ctx, wire.QueuesRequest{Page: page})
				return reply.Queues, reply.NextPage, err
			},
			Reply: func(queues []wire.QueueStatus) wire.Queues { return wire.Queues{Queues: queues} },
			Show:  (*render.Screen).Queues,
		}.Print(ctx, in)
	})
}

func queueSetCommand(g *base.Globals) *cobra.Command {
	var request wire.QueueRequest
	cmd := &cobra.Command{
		Use:     "set QUEUE --max-running N",
		Short:   "Cap how many of a queue's items run at once, across all workers",
		Example: "  muster queue set deploys --max-running 1",
		Args:    base.OneArg(&request.Queue, wire.ParseQueue),
	}
	base.ParsedFlag(cmd, &request.MaxRunning, "max-running",
		"`number` that may run at once, or 0 for no cap; none that runs is stopped", base.WholeNumber(0, 1_000_000))
	cobra.CheckErr(cmd.MarkFlagRequired("max-running"))
	base.OrderFlags(cmd, &request.Order)
	return base.OperatorOnly(base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.QueueReply, error) {
			policy, err := in.SetQueue(ctx, request)
			return wire.QueueReply{Queue: policy}, err
		}, (*render.Screen).QueueChanged))
}
