package look

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func statusCommand(g *base.Globals) *cobra.Command {
	var fleet wire.Fleet
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the health of the mesh: roles, lag, replicas and frozen agents",
		Args:  base.ExactArgs(0),
	}
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (wire.FleetStatus, error) {
		fleet = in.Fleet()
		return in.Status(ctx)
	}, func(screen *render.Screen, status wire.FleetStatus) { screen.Status(status, fleet) })
}
