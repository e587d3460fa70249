package act

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func recordRmCommand(g *base.Globals) *cobra.Command {
	var order wire.RecordOrder
	var fence wire.Fence // It stays 0 for an operator.
	cmd := &cobra.Command{
		Use:   "rm RESOURCE",
		Short: "Remove a record, under a lease of the surrounding session or as an operator",
		Long: `Remove a record, under a lease of the surrounding session or as an operator.

Inside a session it needs a lease that covers the resource, as put does.
Elsewhere it is an operator's order, whoever holds the resource, and may
have --by and --note.

No version of a removed record is used again: from then on every new record
starts above the highest that was removed, and --if-version 0 still means that
there is none. Copies of the mesh that are too old to know that will stop, so
upgrade them first.`,
		Example: `  muster record rm deploy/prod --if-version 3 --note "service retired"
  muster run --agent tidy --lease import -- muster record rm import/progress`,
	}
	cmd.Args = cobra.MatchAll(base.OneArg(&order.Resource, wire.ParseResource), func(*cobra.Command, []string) error {
		var err error
		if fence == 0 && base.InSession() {
			fence, err = surroundingFence()
		}
		if fence != 0 && (cmd.Flags().Changed("by") || cmd.Flags().Changed("note")) {
			return errors.New("--by and --note are for an operator's order; under a lease the log names the agent")
		}
		return err
	})
	base.ParsedFlag(cmd, &fence, "fence", "`fence` of a lease that covers the resource (default $MUSTER_FENCE)",
		base.ParseFenceArg)
	base.ParsedFlag(cmd, &order.IfVersion, "if-version", "remove only if the record is at version `N`",
		parseRecordVersion)
	base.OrderFlags(cmd, &order.Order)
	return base.NewerCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		record, err := removeRecord(ctx, in, order, fence)
		if err != nil {
			return err
		}
		return base.PrintReply(in, wire.RecordReply{Record: record}, (*render.Screen).RecordRemoved)
	})
}

func removeRecord(
	ctx context.Context, in *base.Invocation, order wire.RecordOrder, fence wire.Fence,
) (wire.Record, error) {
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	if fence == 0 {
		return in.RemoveRecord(ctx, order)
	}
	actor, err := in.Surrounding(ctx)
	if err != nil {
		return wire.Record{}, err
	}
	return actor.RemoveRecord(ctx, fence, muster.RecordRemoval{Resource: order.Resource, IfVersion: order.IfVersion})
}
