package work

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

// itemOrderCommand makes cmd an operator's order about the one item that it names.
func itemOrderCommand(
	g *base.Globals, cmd *cobra.Command, order *wire.ItemOrder,
	give func(context.Context, *base.Invocation) (wire.Item, error),
) *cobra.Command {
	cmd.Args = base.OneArg(&order.Item, base.ParseItemRef)
	base.OrderFlags(cmd, &order.Order)
	base.IfMatchFlag(cmd, &order.IfMatch, "item", "work show")
	return base.OperatorOnly(base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.ItemReply, error) {
			item, err := give(ctx, in)
			return wire.ItemReply{Item: item}, err
		}, (*render.Screen).ItemChanged))
}

func workApproveCommand(g *base.Globals) *cobra.Command {
	var request wire.ApproveRequest
	cmd := &cobra.Command{Use: "approve ITEM", Short: "Pass the gate that an item waits at"}
	base.ParsedFlag(cmd, &request.Revision, "revision", "refuse unless the gate is about this `revision`", base.AsText)
	return itemOrderCommand(g, cmd, &request.ItemOrder,
		func(ctx context.Context, in *base.Invocation) (wire.Item, error) { return in.Approve(ctx, request) })
}

func workRejectCommand(g *base.Globals) *cobra.Command {
	var request wire.RejectRequest
	cmd := &cobra.Command{Use: "reject ITEM", Short: "Refuse the gate that an item waits at, which fails the item"}
	base.ParsedFlag(cmd, &request.Revision, "revision", "refuse unless the gate is about this `revision`", base.AsText)
	cmd.Flags().BoolVar(&request.Rework, "rework", false,
		"give it back to the workers instead, who can read the --note")
	return itemOrderCommand(g, cmd, &request.ItemOrder,
		func(ctx context.Context, in *base.Invocation) (wire.Item, error) { return in.Reject(ctx, request) })
}

func retryItem(ctx context.Context, in *base.Invocation, request wire.ItemOrder) (wire.Item, error) {
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	return in.RetryItem(ctx, request)
}

// retryRestored prints nothing until it has lifted all, so that a closed pipe or a pager stops none of it.
func retryRestored(ctx context.Context, in *base.Invocation, order wire.Order) error {
	if err := base.RefuseInSession("muster work retry --restored"); err != nil {
		return err
	}
	items, err := allItems(ctx, in, wire.ItemsRequest{WaitingFor: wire.ForOperator})
	if err != nil {
		return err
	}
	var held []wire.ItemOrder
	for _, item := range items {
		if item.Restored { // A pause and a cap wait for an operator too.
			held = append(held, wire.ItemOrder{Order: order, Item: wire.ItemRef(item.ID), IfMatch: item.ETag})
		}
	}
	var lifted wire.Items
	for _, request := range held {
		switch item, err := retryItem(ctx, in, request); {
		case err == nil:
			lifted.Items = append(lifted.Items, item)
		case !errors.Is(err, muster.ErrConflict): // That is one which another operator got to first.
			return fmt.Errorf("after %d of %d items: %w; run it again for the rest", len(lifted.Items), len(held), err)
		}
	}
	return base.PrintReply(in, lifted, (*render.Screen).ItemsLifted)
}

func workResolveCommand(g *base.Globals) *cobra.Command {
	var request wire.ResolveRequest
	cmd := &cobra.Command{
		Use:   "resolve ITEM KEY committed|absent",
		Short: "Say whether an unknown effect happened",
		Long: `Say whether an unknown effect happened.

A committed effect never runs again. An absent one runs when it is next asked for.`,
		Example: `  muster work resolve 4b8df2bb deliver committed --receipt "PR 512"`,
		Args: cobra.MatchAll(base.ExactArgs(3), func(_ *cobra.Command, args []string) error {
			request.Item, request.Key, request.State = wire.ItemRef(args[0]), args[1], wire.EffectState(args[2])
			if request.State != wire.EffectCommitted && request.State != wire.EffectAbsent {
				return fmt.Errorf("say committed if it happened, or absent if it did not, not %q", args[2])
			}
			return request.Check()
		}),
	}
	cmd.Flags().StringVar(&request.Receipt, "receipt", "", "`text` that later attempts get for a committed effect")
	base.IfMatchFlag(cmd, &request.IfMatch, "effect", "work show")
	base.OrderFlags(cmd, &request.Order)
	return base.OperatorOnly(base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.EffectReply, error) {
			effect, err := in.ResolveEffect(ctx, request)
			return wire.EffectReply{Effect: effect}, err
		}, func(screen *render.Screen, reply wire.EffectReply) {
			screen.Line("Effect %s of item %s is %s.", reply.Effect.Key, reply.Effect.Item.Short(), reply.Effect.State)
		}))
}
