package operate

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func freezeCommand(g *base.Globals) *cobra.Command {
	var request wire.FreezeRequest
	cmd := &cobra.Command{
		Use:     "freeze AGENT",
		Short:   "Kill an agent's sessions and refuse new ones",
		Example: `  muster freeze ci --tree --note "runaway spend"`,
		Args:    base.OneArg(&request.Agent, wire.ParseAgent),
	}
	base.OrderFlags(cmd, &request.Order)
	cmd.Flags().BoolVar(&request.Tree, "tree", false, "also kill every descendant, and refuse new ones")
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (wire.SessionsReply, error) {
		return in.Freeze(ctx, request)
	}, func(screen *render.Screen, reply wire.SessionsReply) {
		screen.Killed(reply)
		screen.Line("Agent %s is frozen. Lift it with: muster unfreeze %[1]s", request.Agent)
	})
}

func unfreezeCommand(g *base.Globals) *cobra.Command {
	var request wire.FreezeRequest
	cmd := &cobra.Command{
		Use:   "unfreeze AGENT",
		Short: "Let a frozen agent open sessions again",
		Args:  base.OneArg(&request.Agent, wire.ParseAgent),
	}
	base.OrderFlags(cmd, &request.Order)
	cmd.Flags().BoolVar(&request.Tree, "tree", false, "makes no difference: the whole freeze is always lifted")
	base.IfMatchFlag(cmd, &request.IfMatch, "freeze", "status --json")
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (wire.SessionsReply, error) {
		return wire.SessionsReply{}, in.Unfreeze(ctx, request)
	}, func(screen *render.Screen, _ wire.SessionsReply) {
		screen.Line("Agent %s may open sessions.", request.Agent)
	})
}

func killCommand(g *base.Globals) *cobra.Command {
	var request wire.KillRequest
	var target wire.SessionRequest
	cmd := &cobra.Command{
		Use:   "kill SESSION",
		Short: "End one session, and free its leases",
		Long: `End one session, and free its leases.

SESSION is its id, or any end of it that is unique, such as the one that ls shows.
The agent may open another; to prevent that, use: muster freeze AGENT

Inside a session, an agent needs only its own credentials to kill a descendant.`,
		Args: base.OneArg(&target, base.ParseSessionSuffix),
	}
	base.OrderFlags(cmd, &request.Order)
	cmd.Flags().BoolVar(&request.Tree, "tree", false, "also kill every descendant, and refuse new ones")
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		// A whole id needs no query, so it works even while queries do not.
		request.Session = target.Session
		if request.Session == "" {
			finding, cancel := in.Bound(ctx, 0)
			defer cancel()
			session, err := in.FindSession(finding, target)
			if err != nil {
				return err
			}
			request.Session = session.ID
		}
		reply, err := base.OrderSession(ctx, in,
			func(ctx context.Context, as base.Authority) (wire.SessionsReply, error) { return as.Kill(ctx, request) })
		if err != nil {
			return err
		}
		return base.PrintReply(in, reply, (*render.Screen).Killed)
	})
}
