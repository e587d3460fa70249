package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/render"
)

func statusCommand(g *globals) *cobra.Command {
	var fleet wire.Fleet
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the health of the mesh: roles, lag, replicas and frozen agents",
		Args:  exactArgs(0),
	}
	return replyCommand(g, cmd, func(ctx context.Context, in *invocation) (wire.FleetStatus, error) {
		fleet = in.Fleet()
		return in.Status(ctx)
	}, func(screen *render.Screen, status wire.FleetStatus) { screen.Status(status, fleet) })
}

func settingsCommand(g *globals) *cobra.Command {
	var request wire.SettingsRequest
	cmd := &cobra.Command{
		Use:   "settings",
		Short: "Show the fleet's settings, or change those given as flags",
		Long: `Show the fleet's settings, or change those given as flags.

Live sessions keep the interval, grace and lifetime that they opened with.`,
		Example: "  muster settings --interval 5s --history-age 7d",
		Args:    exactArgs(0),
	}
	change := settingsFlags(cmd)
	ifMatchFlag(cmd, &request.IfMatch, "configuration", "status --json (settings_etag)")
	orderFlags(cmd, &request.Order)
	return replyCommand(g, cmd, func(ctx context.Context, in *invocation) (reply wire.SettingsReply, err error) {
		if request.SettingsChange, err = change(); err != nil {
			return reply, err
		}
		if request.SettingsChange != (wire.SettingsChange{}) {
			reply.Settings, err = in.ChangeSettings(ctx, request)
			return reply, err
		}
		status, err := in.Status(ctx)
		if status.Stale {
			in.notice("the mesh cannot confirm that these settings are current; see: muster status")
		}
		return wire.SettingsReply{Settings: status.Settings}, err
	}, (*render.Screen).Settings)
}
