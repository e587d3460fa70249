package act

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func beatCommand(g *base.Globals) *cobra.Command {
	var status wire.Status
	var note *string
	cmd := &cobra.Command{
		Use:     "beat --status STATUS",
		Short:   "Say what the surrounding session is doing",
		Example: `  muster beat --status blocked --note "waiting for review"`,
		Args:    base.ExactArgs(0),
	}
	base.ParsedFlag(cmd, &status, "status", "`status`: starting, idle, working, blocked or done",
		func(s string) (wire.Status, error) {
			return wire.Status(s), wire.Status(s).Check()
		})
	base.ParsedFlag(cmd, &note, "note", "`text` shown beside the status; \"\" clears it (default unchanged)",
		func(s string) (*string, error) {
			return &s, nil
		})
	cobra.CheckErr(cmd.MarkFlagRequired("status"))
	return base.ActorCommand(g, cmd, func(ctx context.Context, actor *muster.Actor) (wire.BeatReply, error) {
		link.TellProgress(ctx) // In a run inside an attempt, this session is not the one that has the attempt.
		return wire.BeatReply{Live: true}, actor.Beat(ctx, status, note)
	}, func(*render.Screen, wire.BeatReply) {}) // Silent, since scripts call it between their own lines.
}
