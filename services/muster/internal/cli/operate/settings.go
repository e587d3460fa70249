package operate

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func settingsCommand(g *base.Globals) *cobra.Command {
	var request wire.SettingsRequest
	cmd := &cobra.Command{
		Use:   "settings",
		Short: "Show the fleet's settings, or change those given as flags",
		Long: `Show the fleet's settings, or change those given as flags.

Live sessions keep the interval, grace and lifetime that they opened with.`,
		Example: "  muster settings --interval 5s --history-age 7d",
		Args:    base.ExactArgs(0),
	}
	change := base.SettingsFlags(cmd)
	base.IfMatchFlag(cmd, &request.IfMatch, "configuration", "status --json (settings_etag)")
	base.OrderFlags(cmd, &request.Order)
	return base.ReplyCommand(g, cmd,
		func(ctx context.Context, in *base.Invocation) (reply wire.SettingsReply, err error) {
			request.SettingsChange, err = change()
			if err != nil {
				return reply, err
			}
			if request.SettingsChange != (wire.SettingsChange{}) {
				reply.Settings, err = in.ChangeSettings(ctx, request)
				return reply, err
			}
			status, err := in.Status(ctx)
			if status.Stale {
				in.Notice("the mesh cannot confirm that these settings are current; see: muster status")
			}
			return wire.SettingsReply{Settings: status.Settings}, err
		}, (*render.Screen).Settings)
}
