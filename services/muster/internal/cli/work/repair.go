package work

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

const severalHelp = `

With several items it goes on past a refusal, names each, and then fails.`

const leadHelp = `

Inside a session it acts as the agent, on the items that it added or that are
beneath the one it is working on. Anything else exits 77.`

func workCancelCommand(g *base.Globals) *cobra.Command {
	const short = "Finish items as cancelled, with all beneath them, and stop their commands"
	cmd := &cobra.Command{
		Use: "cancel ITEM... | --queue QUEUE", Short: short, Long: short + "." + severalHelp + leadHelp,
	}
	b := newBatch(cmd, base.Authority.CancelItem)
	b.states = []wire.ItemState{wire.ItemReady, wire.ItemRunning, wire.ItemWaiting}
	b.followsParent = func(item wire.Item) bool { return !item.State.Finished() || item.WithParent }
	base.ParsedFlag(cmd, &b.queue, "queue", "cancel every unfinished item in the queue of this `name`", wire.ParseQueue)
	return base.LeadCommand(g, cmd, b.run)
}

func workRetryCommand(g *base.Globals) *cobra.Command {
	const short = "Start failed or cancelled items again, wake those that wait, or lift a restore's hold"
	cmd := &cobra.Command{
		Use: "retry ITEM... | --queue QUEUE | --restored", Short: short, Long: short + "." + severalHelp + leadHelp,
	}
	b := newBatch(cmd, base.Authority.RetryItem)
	b.states = []wire.ItemState{wire.ItemFailed, wire.ItemCancelled}
	b.followsParent = func(item wire.Item) bool { return item.WithParent }
	base.ParsedFlag(cmd, &b.queue, "queue", "retry every failed or cancelled item in the queue of this `name`",
		wire.ParseQueue)
	restored := cmd.Flags().Bool("restored", false,
		"let every item that a restore holds go on; first check what ran since the backup")
	cmd.MarkFlagsMutuallyExclusive("restored", "if-match")
	cmd.MarkFlagsMutuallyExclusive("restored", "queue")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *restored {
			return base.ExactArgs(0)(cmd, args)
		}
		return b.parse(cmd, args)
	}
	return base.LeadCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		if *restored {
			return retryRestored(ctx, in, b.order.Order)
		}
		return b.run(ctx, in)
	})
}

func workSkipCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "skip ITEM...",
		Short: "Finish items as done without running them, so that their dependants go on",
		Long: `Finish items as done without running them, so that their dependants go on.

It also takes one that has failed, but none that runs or has an unsettled effect.` + severalHelp + leadHelp,
	}
	return base.LeadCommand(g, cmd, newBatch(cmd, base.Authority.SkipItem).run)
}

func workPauseCommand(g *base.Globals) *cobra.Command {
	return pauseCommand(g, "pause", "Start no new attempt at an item, beneath it or in a queue; running ones go on",
		base.Authority.Pause)
}

func workResumeCommand(g *base.Globals) *cobra.Command {
	return pauseCommand(g, "resume", "Lift the pause of an item or a queue", base.Authority.Resume)
}

func pauseCommand(g *base.Globals, verb, short string,
	give func(base.Authority, context.Context, wire.PauseRequest) (wire.PauseReply, error),
) *cobra.Command {
	var request wire.PauseRequest
	cmd := &cobra.Command{
		Use: verb + " ITEM | --queue QUEUE", Short: short, Long: short + "." + leadHelp,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case request.Queue == "":
				return base.OneArg(&request.Item, base.ParseItemRef)(cmd, args)
			case len(args) > 0:
				return errors.New("give either an item or --queue, not both")
			}
			return nil
		},
	}
	base.ParsedFlag(cmd, &request.Queue, "queue", verb+" the whole queue of this `name`, as an operator",
		wire.ParseQueue)
	base.OrderFlags(cmd, &request.Order)
	base.IfMatchFlag(cmd, &request.IfMatch, "item", "work show")
	cmd.MarkFlagsMutuallyExclusive("queue", "if-match")
	return base.LeadCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		reply, err := base.OrderWork(ctx, in, func(ctx context.Context, as base.Authority) (wire.PauseReply, error) {
			return give(as, ctx, request)
		})
		if err != nil {
			return err
		}
		return base.PrintReply(in, reply, (*render.Screen).PauseChanged)
	})
}
