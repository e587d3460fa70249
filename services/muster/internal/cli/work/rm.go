package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func workRmCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rm ITEM...",
		Short: "Forget finished items now, with all beneath them, their output and their keys",
		Long: `Forget finished items now, with all beneath them, their output and their keys.

A key is free again, so adding it again runs the work again. A family goes only
as a whole: name its root. It refuses an item that is unfinished, has an
unsettled effect, or is needed by other work. The log keeps its facts for as
long as it keeps any, under its whole id.` + severalHelp,
		Example: "  muster work rm 4b8df2bb\n  muster work rm trial-1 trial-2 --note \"added by mistake\"",
	}
	r := &remover{batch: newBatch(cmd, nil)}
	return base.OperatorOnly(base.NewerCommand(g, cmd, r.run))
}

// remover is one run of work rm.
type remover struct {
	*batch
	removed render.RemovalList
}

// run prints nothing until it has dealt with all, so that a closed pipe or a pager stops none of it.
func (r *remover) run(ctx context.Context, in *base.Invocation) error {
	if len(r.named) == 1 {
		if err := r.remove(ctx, in, r.named[0]); err != nil {
			return err
		}
		return base.PrintReply(in, r.removed, (*render.Screen).ItemsRemoved)
	}
	items, err := r.find(ctx, in)
	if err != nil {
		return err
	}
	// An item mostly needs older ones, so it goes before them.
	slices.SortFunc(items, func(a, b wire.Item) int { return cmp.Compare(b.Serial, a.Serial) })
	r.refusals = append(r.refusals, r.removeAll(ctx, in, items)...)
	if err := base.PrintReply(in, r.removed, (*render.Screen).ItemsRemoved); err != nil {
		return err
	}
	return r.tellRefusals(in)
}

// removeAll tries the refused ones again for as long as others go, since those may be what kept them.
func (r *remover) removeAll(ctx context.Context, in *base.Invocation, items []wire.Item) []error {
	for {
		var kept []wire.Item
		var refusals []error
		for _, item := range items {
			switch err := r.remove(ctx, in, wire.ItemRef(item.ID)); {
			case err == nil || errors.Is(err, muster.ErrNotFound): // It may have gone with its root.
			case errors.Is(err, muster.ErrUnavailable):
				return []error{fmt.Errorf("%w; run it again for the rest", err)}
			default:
				kept = append(kept, item)
				refusals = append(refusals, fmt.Errorf("%s: %w", cmp.Or(item.Key, item.ID.Short()), err))
			}
		}
		if len(kept) == len(items) {
			return refusals
		}
		items = kept
	}
}

func (r *remover) remove(ctx context.Context, in *base.Invocation, item wire.ItemRef) error {
	ctx, cancel := in.Bound(ctx, 0)
	defer cancel()
	order := r.order
	order.Item = item
	removal, err := in.RemoveItem(ctx, order)
	if err == nil {
		r.removed.Removals = append(r.removed.Removals, removal)
	}
	return err
}
