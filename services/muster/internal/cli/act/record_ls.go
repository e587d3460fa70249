package act

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func recordLsCommand(g *base.Globals) *cobra.Command {
	var prefix wire.Resource
	cmd := &cobra.Command{
		Use:   "ls [PREFIX]",
		Short: "Show the records, or those at and beneath a path",
		Long: `Show the records, or those at and beneath a path.

PREFIX is whole parts of a path: deploy has deploy/prod, but not deployments.
The table cuts long values short. JSON has all of each.`,
		Example: "  muster record ls\n  muster record ls deploy --json",
		Args:    base.OptionalArg(&prefix, wire.ParseResource),
	}
	return base.NewerCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return recordList(in, prefix).Print(ctx, in)
	})
}

func recordList(in *base.Invocation, prefix wire.Resource) base.List[wire.Record, wire.Records] {
	var stale bool
	return base.List[wire.Record, wire.Records]{
		Read: func(ctx context.Context, page wire.Page) ([]wire.Record, wire.Page, error) {
			ctx, cancel := in.Bound(ctx, 0)
			defer cancel()
			request := wire.RecordsRequest{Prefix: prefix, Page: page, Limit: new(wire.MaxListLimit)}
			reply, err := in.Records(ctx, request)
			stale = stale || reply.Stale
			return reply.Records, reply.NextPage, err
		},
		Reply: func(records []wire.Record) wire.Records { return wire.Records{Records: records, Stale: stale} },
		Show:  func(screen *render.Screen, list wire.Records) { screen.Records(list, prefix) },
	}
}
