package work

import (
	"context"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/render"
)

func budgetCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "budget",
		Short: "Limit how much an agent spends in each window",
		Long: `Limit how much an agent spends in each window.

You decide what a unit is. An attempt that completes or fails takes its item's
--cost, and spend counts more. At 80% the agent is warned, and at 100% it gets no
new work until the window ends. A --hard budget then also stops its attempts and runs,
and no run of that agent starts.`,
	}
	cmd.AddCommand(budgetSetCommand(g), budgetShowCommand(g), budgetRemoveCommand(g), budgetSpendCommand(g))
	return cmd
}

func budgetSetCommand(g *base.Globals) *cobra.Command {
	var request wire.BudgetRequest
	cmd := &cobra.Command{
		Use:     "set AGENT UNITS",
		Short:   "Give an agent a budget, or change it; what it has spent stays spent",
		Example: "  muster budget set fixer 500 --window 1h",
		Args: cobra.MatchAll(base.ExactArgs(2), func(_ *cobra.Command, args []string) (err error) {
			request.Agent, err = wire.ParseAgent(args[0])
			if err == nil {
				request.Units, err = base.Optional(base.ParseUnits)(args[1])
			}
			return err
		}),
	}
	base.ParsedFlag(cmd, &request.Window, "window", "`duration` that the units are for (default: as it was, or 1d)",
		base.Optional(base.MillisWithin(100*time.Millisecond)))
	cmd.Flags().BoolFunc("hard", "at 100%, also stop its commands; --hard=false undoes it (default: as it was)",
		func(value string) (err error) {
			request.Hard, err = base.Optional(strconv.ParseBool)(value)
			return err
		})
	return budgetOrderCommand(g, cmd, &request)
}

func budgetRemoveCommand(g *base.Globals) *cobra.Command {
	request := wire.BudgetRequest{Remove: true}
	cmd := &cobra.Command{
		Use: "remove AGENT", Short: "Let an agent spend without limit",
		Args: base.OneArg(&request.Agent, wire.ParseAgent),
	}
	return budgetOrderCommand(g, cmd, &request)
}

func budgetOrderCommand(g *base.Globals, cmd *cobra.Command, request *wire.BudgetRequest) *cobra.Command {
	base.OrderFlags(cmd, &request.Order)
	base.IfMatchFlag(cmd, &request.IfMatch, "budget", "budget show --json")
	return base.OperatorOnly(base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.BudgetReply, error) {
			return in.SetBudget(ctx, *request)
		}, func(screen *render.Screen, reply wire.BudgetReply) {
			if reply.Budget == nil {
				screen.Line("Agent %s has no budget now.", request.Agent)
				return
			}
			screen.Budgets(wire.Budgets{Budgets: []wire.Budget{*reply.Budget}}, request.Agent)
		}))
}

func budgetShowCommand(g *base.Globals) *cobra.Command {
	var agent wire.Agent
	cmd := &cobra.Command{
		Use:   "show [AGENT]",
		Short: "Show every budget, or one agent's",
		Args:  base.OptionalArg(&agent, wire.ParseAgent),
	}
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return base.List[wire.Budget, wire.Budgets]{
			Read: func(ctx context.Context, page wire.Page) ([]wire.Budget, wire.Page, error) {
				ctx, cancel := in.Bound(ctx, 0)
				defer cancel()
				reply, err := in.Budgets(ctx, wire.BudgetsRequest{Agent: agent, Page: page})
				return reply.Budgets, reply.NextPage, err
			},
			Reply: func(budgets []wire.Budget) wire.Budgets { return wire.Budgets{Budgets: budgets} },
			Show:  func(screen *render.Screen, list wire.Budgets) { screen.Budgets(list, agent) },
		}.Print(ctx, in)
	})
}

func budgetSpendCommand(g *base.Globals) *cobra.Command {
	var units int64
	cmd := &cobra.Command{
		Use:   "spend UNITS --key KEY",
		Short: "Count units against the surrounding attempt or session",
		Long: `Count units against the surrounding attempt or session.

A key counts once among all attempts at an item, or outside one, once a day for the
agent. It records what was used, so it is never refused for being over the budget.

It warns at four fifths of a budget or of an item's --max-spend. The spend that
reaches such a cap, or a hard budget, is recorded and exits 76: any attempt is over.`,
		Example: `  muster budget spend 1200 --key "call-$request_id"`,
		Args:    base.OneArg(&units, base.ParseUnits),
	}
	key := cmd.Flags().String("key", "", "`key` that makes it count once, however often it is repeated")
	cobra.CheckErr(cmd.MarkFlagRequired("key"))
	connect := g.Connect
	if base.InAttempt() {
		connect = g.ConnectInAttempt
	}
	return base.ConnectedCommand(g, cmd, connect, func(ctx context.Context, in *base.Invocation) error {
		reply, err := spendUnits(ctx, g, in, *key, units)
		if err != nil && !reply.Capped {
			return err
		}
		for _, warning := range []string{render.BudgetWarning(reply.Budget), render.CapWarning(reply.Cap)} {
			if warning != "" {
				in.Notice(warning)
			}
		}
		if err := printQuietly(in, reply); err != nil || !reply.Capped {
			return err
		}
		return exit.Error{Code: exit.Stopped}
	})
}

func spendUnits(
	ctx context.Context, g *base.Globals, in *base.Invocation, key string, units int64,
) (wire.SpendReply, error) {
	if base.InAttempt() {
		// The TERM that follows a cap may outrun the answer. It stays caught, since the command is about to exit.
		ctx, _ := signal.NotifyContext(ctx, syscall.SIGTERM)
		ctx, cancel := link.Linger(ctx, time.Second)
		defer cancel()
		return base.AskInAttempt(ctx, g, in,
			func(ctx context.Context, attempt *muster.Attempt) (wire.SpendReply, error) {
				return attempt.Spend(ctx, key, units)
			})
	}
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	actor, err := in.Surrounding(ctx)
	if err != nil {
		return wire.SpendReply{}, err
	}
	return actor.Spend(ctx, key, units)
}

func shouldRunCommand(g *base.Globals) *cobra.Command {
	var request wire.ShouldRunRequest
	cmd := &cobra.Command{
		Use:   "should-run",
		Short: "Say whether an agent should start new work, why, and when to ask again",
		Long: `Say whether an agent should start new work, why, and when to ask again.

It exits 0 for yes. It exits 1 for no: the agent is frozen or has spent its budget,
or the --queue has nothing ready for it.`,
		Example: "  muster should-run --agent nightly && muster run --agent nightly -- ./tidy.sh",
	}
	agent := base.AgentFlag(cmd)
	base.ParsedFlag(cmd, &request.Queue, "queue", "also say no unless the queue of this `name` has an item for it",
		wire.ParseQueue)
	cmd.Args = cobra.MatchAll(base.ExactArgs(0), func(*cobra.Command, []string) (err error) {
		request.Agent, err = agent()
		return err
	})
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		ctx, cancel := in.Bound(ctx, 0)
		defer cancel()
		verdict, err := in.ShouldRun(ctx, request)
		if err == nil {
			err = base.PrintReply(in, verdict, (*render.Screen).Verdict)
		}
		if err == nil && !verdict.Run {
			return exit.Error{Code: exit.Failed}
		}
		return err
	})
}
