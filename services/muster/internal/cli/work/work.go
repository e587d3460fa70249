package work

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func workCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "work",
		Short: "Add, serve and look after items of work, which outlive their workers",
		Long: `Add, serve and look after items of work, which outlive their workers.

An ITEM is named by its id, by its key, or by an end of its id such as ls shows.`,
		Example: `  muster work add "Fix the login test"
  muster work serve --agent fixer -- ./fix.sh
  muster work ls`,
	}
	base.AddCommandGroup(cmd, "Add, serve and look:", workAddCommand(g), workServeCommand(g), workLsCommand(g),
		workShowCommand(g), workOutputCommand(g), workTreeCommand(g), workAwaitCommand(g))
	base.AddCommandGroup(cmd, "Inside an attempt:", workNoteCommand(g), workWaitCommand(g), workDoneCommand(g),
		workFailCommand(g))
	base.AddCommandGroup(cmd, "As an operator or a lead:", workEditCommand(g), workRetryCommand(g), workSkipCommand(g),
		workCancelCommand(g), workPauseCommand(g), workResumeCommand(g))
	base.AddCommandGroup(cmd, "As an operator:", workApproveCommand(g), workRejectCommand(g), workResolveCommand(g),
		workRmCommand(g))
	return cmd
}

func workLsCommand(g *base.Globals) *cobra.Command {
	var request wire.ItemsRequest
	cmd := &cobra.Command{
		Use:     "ls",
		Short:   "Show the items, oldest first",
		Example: "  muster work ls --state ready,running,waiting\n  muster work ls --waiting-for gate",
		Args:    cobra.MatchAll(base.ExactArgs(0), func(*cobra.Command, []string) error { return request.Check() }),
	}
	base.ParsedFlag(cmd, &request.Queue, "queue", "show only the queue of this `name`", wire.ParseQueue)
	cmd.Flags().Func("state", "show only these `states`: ready, running, waiting, done, failed, cancelled",
		func(states string) error {
			for state := range strings.SplitSeq(states, ",") {
				request.States = append(request.States, wire.ItemState(state))
			}
			return nil
		})
	base.ParsedFlag(cmd, &request.WaitingFor, "waiting-for",
		"show only those that wait for this `obstacle`: operator, gate, prerequisites, monitor, effect or time",
		base.AsText)
	base.ParsedFlag(cmd, &request.BlockedBy, "blocked-by",
		"show only those held by this `cause`: children, pause, budget or lease", base.AsText)
	base.ParsedFlag(cmd, &request.Parent, "parent", "show only the children of this `item`", base.ParseItemRef)
	cmd.Flags().BoolVar(&request.Stuck, "stuck", false, "show only those that a failure beneath them has left stuck")
	base.ParsedFlag(cmd, &request.Agent, "agent",
		"show only those assigned to, or last attempted by, the agent of this `name`", wire.ParseAgent)
	cmd.Flags().BoolVar(&request.Unknown, "unknown", false, "show only those with an unknown effect")
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return itemList(in, request).Print(ctx, in)
	})
}

func itemList(in *base.Invocation, request wire.ItemsRequest) base.List[wire.Item, wire.Items] {
	return base.List[wire.Item, wire.Items]{
		Read: func(ctx context.Context, page wire.Page) ([]wire.Item, wire.Page, error) {
			ctx, cancel := in.Bound(ctx, 0)
			defer cancel()
			request.Page, request.Limit = page, new(wire.MaxListLimit)
			reply, err := in.Items(ctx, request)
			return reply.Items, reply.NextPage, err
		},
		Reply: func(items []wire.Item) wire.Items { return wire.Items{Items: items} },
		Show:  (*render.Screen).Items,
	}
}

func allItems(ctx context.Context, in *base.Invocation, request wire.ItemsRequest) (all []wire.Item, _ error) {
	list := itemList(in, request)
	for items, err := range muster.Pages(func(page wire.Page) ([]wire.Item, wire.Page, error) {
		return list.Read(ctx, page)
	}) {
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}

// lookUp leaves out the item's body, so that many can be kept.
func lookUp(ctx context.Context, in *base.Invocation, ref wire.ItemRef) (wire.Item, error) {
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	detail, err := in.Item(ctx, ref)
	detail.Item.Body = ""
	return detail.Item, err
}

func workShowCommand(g *base.Globals) *cobra.Command {
	var item wire.ItemRef
	cmd := &cobra.Command{
		Use:   "show ITEM",
		Short: "Show all that is known of an item, why it stands there, and the next step",
		Args:  base.OneArg(&item, base.ParseItemRef),
	}
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (wire.ItemDetail, error) {
		return in.Item(ctx, item)
	}, (*render.Screen).Item)
}
