package work

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func workTreeCommand(g *base.Globals) *cobra.Command {
	var item wire.ItemRef
	cmd := &cobra.Command{
		Use:   "tree [ITEM]",
		Short: "Show an item and all beneath it, or every item, with time and spend",
		Long: `Show an item and all beneath it, or every item, with time and spend.

An item's time and spend include those of all beneath it. With --json it also has
its own.`,
		Args: base.OptionalArg(&item, base.ParseItemRef),
	}
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		var whole wire.Tree // An item's lines depend on the siblings that follow it.
		for page, err := range muster.Pages(func(page wire.Page) (wire.Tree, wire.Page, error) {
			ctx, cancel := in.Bound(ctx, 0)
			defer cancel()
			reply, err := in.Tree(ctx, wire.TreeRequest{Item: item, Page: page})
			return reply, reply.NextPage, err
		}) {
			if err != nil {
				return err
			}
			whole.Items, whole.Totals = append(whole.Items, page.Items...), page.Totals
		}
		return base.PrintReply(in, whole, (*render.Screen).Tree)
	})
}
