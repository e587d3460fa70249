package alarms

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func muteCommand(g *base.Globals) *cobra.Command {
	var request wire.MuteRequest
	cmd := &cobra.Command{
		Use:   "mute DURATION",
		Short: "Keep alarms out of notifications for a time",
		Long: `Keep alarms out of notifications for a time, of at most 30 days.

Sessions end and alarms are listed as ever. When the mute ends, one notification
counts what it held back. See what is muted with: muster notify ls`,
		Example: `  muster mute 2h --note "moving racks"
  muster mute 1d --agent ci --kind agent_session_failed`,
		Args: base.OneArg(&request.Duration, func(s string) (wire.Millis, error) {
			d, err := base.DurationWithin(wire.MinMute, wire.MaxMute)(s)
			return wire.ToMillis(d), err
		}),
	}
	muteScopeFlags(cmd, &request.MuteScope)
	base.IfMatchFlag(cmd, &request.IfMatch, "mute", "notify ls --json")
	base.OrderFlags(cmd, &request.Order)
	return base.OperatorOnly(base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (reply wire.MuteReply, err error) {
			reply.Mute, err = in.Mute(ctx, request)
			return reply, err
		}, (*render.Screen).Muted))
}

func unmuteCommand(g *base.Globals) *cobra.Command {
	var request wire.UnmuteRequest
	cmd := &cobra.Command{
		Use:   "unmute",
		Short: "Lift the mute that has the same --agent and --kind",
		Args:  base.ExactArgs(0),
	}
	muteScopeFlags(cmd, &request.MuteScope)
	cmd.Flags().BoolVar(&request.All, "all", false, "lift every mute")
	cmd.MarkFlagsMutuallyExclusive("all", "agent")
	cmd.MarkFlagsMutuallyExclusive("all", "kind")
	base.IfMatchFlag(cmd, &request.IfMatch, "mute", "notify ls --json")
	cmd.MarkFlagsMutuallyExclusive("all", "if-match")
	base.OrderFlags(cmd, &request.Order)
	return base.OperatorOnly(base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (wire.EmptyReply, error) {
			return wire.EmptyReply{}, in.Unmute(ctx, request)
		}, func(screen *render.Screen, _ wire.EmptyReply) { screen.Unmuted(request) }))
}

func muteScopeFlags(cmd *cobra.Command, scope *wire.MuteScope) {
	base.ParsedFlag(cmd, &scope.Agent, "agent", "only the alarms of the agent of this `name`", wire.ParseAgent)
	base.ParsedFlag(cmd, &scope.Kind, "kind", "only the alarms of this `kind`, such as "+
		string(wire.AlarmSessionSilent), func(s string) (wire.AlarmKind, error) {
		if s == "" { // A script's unset variable must not mute every kind.
			return "", wire.Errorf(wire.CodeInvalid, "give one of %v", wire.AlarmKinds())
		}
		return wire.AlarmKind(s), wire.MuteScope{Kind: wire.AlarmKind(s)}.Check()
	})
}
