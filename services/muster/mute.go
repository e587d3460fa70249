package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/render"
)

func muteCommand(g *globals) *cobra.Command {
	var request wire.MuteRequest
	cmd := &cobra.Command{
		Use:   "mute DURATION",
		Short: "Keep alarms out of notifications for a time",
		Long: `Keep alarms out of notifications for a time, of at most 30 days.

Sessions end and alarms are listed as ever. When the mute ends, one notification
counts what it held back. See what is muted with: muster notify ls`,
		Example: `  muster mute 2h --note "moving racks"
  muster mute 1d --agent ci --kind agent_session_failed`,
		Args: oneArg(&request.Duration, func(s string) (wire.Millis, error) {
			d, err := durationWithin(wire.MinMute, wire.MaxMute)(s)
			return wire.ToMillis(d), err
		}),
	}
	muteScopeFlags(cmd, &request.MuteScope)
	ifMatchFlag(cmd, &request.IfMatch, "mute", "notify ls --json")
	orderFlags(cmd, &request.Order)
	return operatorOnly(replyCommand(g, cmd, func(ctx context.Context, in *invocation) (reply wire.MuteReply, err error) {
		reply.Mute, err = in.Mute(ctx, request)
		return reply, err
	}, (*render.Screen).Muted))
}

func unmuteCommand(g *globals) *cobra.Command {
	var request wire.UnmuteRequest
	cmd := &cobra.Command{
		Use:   "unmute",
		Short: "Lift the mute that has the same --agent and --kind",
		Args:  exactArgs(0),
	}
	muteScopeFlags(cmd, &request.MuteScope)
	cmd.Flags().BoolVar(&request.All, "all", false, "lift every mute")
	cmd.MarkFlagsMutuallyExclusive("all", "agent")
	cmd.MarkFlagsMutuallyExclusive("all", "kind")
	ifMatchFlag(cmd, &request.IfMatch, "mute", "notify ls --json")
	cmd.MarkFlagsMutuallyExclusive("all", "if-match")
	orderFlags(cmd, &request.Order)
	return operatorOnly(replyCommand(g, cmd, func(ctx context.Context, in *invocation) (wire.EmptyReply, error) {
		return wire.EmptyReply{}, in.Unmute(ctx, request)
	}, func(screen *render.Screen, _ wire.EmptyReply) { screen.Unmuted(request) }))
}

func muteScopeFlags(cmd *cobra.Command, scope *wire.MuteScope) {
	parsedFlag(cmd, &scope.Agent, "agent", "only the alarms of the agent of this `name`", wire.ParseAgent)
	parsedFlag(cmd, &scope.Kind, "kind", "only the alarms of this `kind`, such as "+string(wire.AlarmSessionSilent), func(s string) (wire.AlarmKind, error) {
		if s == "" { // A script's unset variable must not mute every kind.
			return "", wire.Errorf(wire.CodeInvalid, "give one of %v", wire.AlarmKinds())
		}
		return wire.AlarmKind(s), wire.MuteScope{Kind: wire.AlarmKind(s)}.Check()
	})
}
