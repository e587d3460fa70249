package base

import (
	"context"

	"github.com/spf13/cobra"
)

// NewerCommand is [ClientCommand] for requests that an older mesh would leave unanswered.
func NewerCommand(g *Globals, cmd *cobra.Command, run func(context.Context, *Invocation) error) *cobra.Command {
	return ClientCommand(g, cmd, func(ctx context.Context, in *Invocation) error {
		if err := in.RequireUpgraded(ctx); err != nil {
			return err
		}
		return run(ctx, in)
	})
}

// RequireUpgraded is [Invocation.CheckUpgraded] within --timeout.
func (in *Invocation) RequireUpgraded(ctx context.Context) error {
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	return in.CheckUpgraded(ctx)
}
