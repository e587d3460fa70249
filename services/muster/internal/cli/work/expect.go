package work

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

const expectSetHelp = `Raise the alarm agent_absent when an agent is missing, or has not succeeded lately.

An agent succeeds when a command that muster run runs for it exits with 0, when it
completes an item, and when an item of the schedule of its name is done. There is
one alarm for each absence, which is cleared when that is over. Time counts only
while the mesh is listening. With neither flag, one live session is expected.`

func expectCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "expect", Short: "Raise an alarm when something does not run"}
	cmd.AddCommand(expectSetCommand(g), expectLsCommand(g), expectRmCommand(g))
	return cmd
}

func expectSetCommand(g *base.Globals) *cobra.Command {
	var request wire.ExpectRequest
	cmd := &cobra.Command{
		Use:   "set AGENT [--live N] [--succeeds-every DURATION]",
		Short: "Say what is expected of an agent, in place of what was",
		Long:  expectSetHelp,
		Example: `  muster expect set indexer --live 2 --grace 5m
  muster expect set backup --succeeds-every 1d --grace 1h`,
		Args: base.OneArg(&request.Agent, wire.ParseAgent),
	}
	base.ParsedFlag(cmd, &request.Live, "live", "least `number` of its live sessions", base.WholeNumber(1, 1_000_000))
	base.ParsedFlag(cmd, &request.SucceedsEvery, "succeeds-every", "longest `duration` between its successes",
		base.MillisWithin(100*time.Millisecond))
	base.ParsedFlag(cmd, &request.Grace, "grace", "`duration` for which it may fall short (default 1m)",
		base.Optional(base.MillisWithin(0)))
	base.OrderFlags(cmd, &request.Order)
	return base.OperatorOnly(base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.ExpectationReply, error) {
			if request.SucceedsEvery == 0 {
				request.Live = max(request.Live, 1)
			}
			expectation, err := in.Expect(ctx, request)
			return wire.ExpectationReply{Expectation: expectation}, err
		}, (*render.Screen).ExpectationSet))
}

func expectRmCommand(g *base.Globals) *cobra.Command {
	var request wire.ExpectationOrder
	cmd := &cobra.Command{
		Use: "rm AGENT", Short: "Expect nothing more of an agent", Args: base.OneArg(&request.Agent, wire.ParseAgent),
	}
	base.OrderFlags(cmd, &request.Order)
	return base.OperatorOnly(base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.ExpectationReply, error) {
			expectation, err := in.RemoveExpectation(ctx, request)
			return wire.ExpectationReply{Expectation: expectation}, err
		}, (*render.Screen).ExpectationRemoved))
}

func expectLsCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "ls", Short: "Show each expected agent, and which are absent", Args: base.ExactArgs(0)}
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return base.List[wire.ExpectationStatus, wire.Expectations]{
			Read: func(ctx context.Context, page wire.Page) ([]wire.ExpectationStatus, wire.Page, error) {
				ctx, cancel := in.Bound(ctx, 0)
				defer cancel()
				reply, err := in.Expectations(ctx, wire.ExpectationsRequest{Page: page})
				return reply.Expectations, reply.NextPage, err
			},
			Reply: func(all []wire.ExpectationStatus) wire.Expectations { return wire.Expectations{Expectations: all} },
			Show:  (*render.Screen).Expectations,
		}.Print(ctx, in)
	})
}
