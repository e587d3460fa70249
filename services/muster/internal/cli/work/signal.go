package work

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

const signalHelp = `Push an observation to every monitor of a target, with no observer.

Each item that waits on the target wakes, unless that is what it last saw there.
With no observation, all of them wake. A target's last signal is kept for a day,
and a later wait compares it with its --seen.`

func signalCommand(g *base.Globals) *cobra.Command {
	var request wire.AdminSignalRequest
	cmd := &cobra.Command{
		Use:     "signal TARGET [OBSERVATION]",
		Short:   "Push an observation to every monitor of a target",
		Long:    signalHelp,
		Example: "  muster signal ci/build-512 passed",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return base.ExactArgs(2)(cmd, args)
			}
			request.Target = args[0]
			if len(args) == 2 {
				request.Observation = args[1]
			}
			return request.Check()
		},
	}
	base.OrderFlags(cmd, &request.Order)
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (wire.SignalReply, error) {
		switch actor, err := in.Surrounding(ctx); {
		case errors.Is(err, muster.ErrNoSession):
			return in.Signal(ctx, request)
		case err != nil:
			return wire.SignalReply{}, err
		default:
			return actor.Signal(ctx, request.SignalSpec)
		}
	}, (*render.Screen).Signalled)
}
