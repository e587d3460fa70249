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
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/render"
)

type itemVerb func(base.Authority, context.Context, wire.ItemOrder) (wire.Item, error)

// batch is one run of an order about the items that are named, or about those of a queue.
type batch struct {
	verb  itemVerb
	order wire.ItemOrder
	named []wire.ItemRef
	queue wire.Queue
	// states are those of the queue's items that the order is for.
	states []wire.ItemState
	// followsParent reports whether the mesh does the same to an item when its parent gets the order.
	followsParent func(wire.Item) bool

	changed  wire.Items
	followed int
	refusals []error
}

func newBatch(cmd *cobra.Command, verb itemVerb) *batch {
	b := &batch{verb: verb, followsParent: func(wire.Item) bool { return false }}
	cmd.Args = b.parse
	base.OrderFlags(cmd, &b.order.Order)
	base.IfMatchFlag(cmd, &b.order.IfMatch, "item", "work show")
	return b
}

func (b *batch) parse(cmd *cobra.Command, args []string) error {
	switch {
	case b.queue != "" && len(args) > 0:
		return errors.New("give either items or --queue, not both")
	case b.queue == "" && len(args) == 0:
		return base.ExactArgs(1)(cmd, args)
	case b.order.IfMatch != "" && len(args) != 1:
		return errors.New("--if-match goes with one item")
	}
	for _, arg := range args {
		item, err := base.ParseItemRef(arg)
		if err != nil {
			return err
		}
		b.named = append(b.named, item)
	}
	return nil
}

func (b *batch) give(ctx context.Context, in *base.Invocation, item wire.ItemRef) (wire.Item, error) {
	order := b.order
	order.Item = item
	return base.OrderWork(ctx, in, func(ctx context.Context, as base.Authority) (wire.Item, error) {
		return b.verb(as, ctx, order)
	})
}

// run prints no item until it has dealt with all, so that a closed pipe or a pager stops none of it.
func (b *batch) run(ctx context.Context, in *base.Invocation) error {
	if len(b.named) == 1 {
		item, err := b.give(ctx, in, b.named[0])
		if err != nil {
			return err
		}
		return base.PrintReply(in, wire.ItemReply{Item: item}, (*render.Screen).ItemChanged)
	}
	items, err := b.find(ctx, in)
	if err != nil {
		return err
	}
	b.giveEach(ctx, in, parentsFirst(items))
	if err := base.PrintReply(in, b.changed, b.show); err != nil {
		return err
	}
	return b.tellRefusals(in)
}

// tellRefusals names each, and fails as the first does.
func (b *batch) tellRefusals(in *base.Invocation) error {
	if len(b.refusals) == 0 {
		return nil
	}
	for _, refusal := range b.refusals {
		in.Notice(refusal.Error())
	}
	return exit.Error{Code: exit.For(b.refusals[0])}
}

func (b *batch) find(ctx context.Context, in *base.Invocation) (items []wire.Item, _ error) {
	if b.queue != "" {
		return allItems(ctx, in, wire.ItemsRequest{Queue: b.queue, States: b.states})
	}
	for _, ref := range b.named {
		switch item, err := lookUp(ctx, in, ref); {
		case errors.Is(err, muster.ErrUnavailable):
			return nil, err
		case err != nil:
			b.refusals = append(b.refusals, fmt.Errorf("%s: %w", ref, err))
		case !slices.ContainsFunc(items, func(found wire.Item) bool { return found.ID == item.ID }):
			items = append(items, item)
		}
	}
	return items, nil
}

// giveEach leaves to the mesh those that follow their parents. A child that is cancelled by
// an order of its own would not start again with its parent.
func (b *batch) giveEach(ctx context.Context, in *base.Invocation, items []wire.Item) {
	reached := map[wire.ItemID]bool{}
	for i, item := range items {
		if reached[item.Parent] && b.followsParent(item) {
			reached[item.ID] = true
			b.followed++
			continue
		}
		switch changed, err := b.give(ctx, in, wire.ItemRef(item.ID)); {
		case err == nil:
			reached[item.ID] = true
			b.changed.Items = append(b.changed.Items, changed)
		case errors.Is(err, muster.ErrUnavailable):
			b.refusals = append(b.refusals,
				fmt.Errorf("after %d of %d items: %w; run it again for the rest", i, len(items), err))
			return
		case !b.leftMeanwhile(ctx, in, item, err):
			b.refusals = append(b.refusals, fmt.Errorf("%s: %w", cmp.Or(item.Key, item.ID.Short()), err))
		}
	}
}

// leftMeanwhile reports whether a refusal is only because an item is no longer among those that --queue stands for.
func (b *batch) leftMeanwhile(ctx context.Context, in *base.Invocation, listed wire.Item, refusal error) bool {
	if b.queue == "" || !errors.Is(refusal, muster.ErrConflict) {
		return false
	}
	item, err := lookUp(ctx, in, wire.ItemRef(listed.ID))
	return err == nil && !slices.Contains(b.states, item.State)
}

func (b *batch) show(screen *render.Screen, changed wire.Items) {
	if len(changed.Items)+len(b.refusals) == 0 {
		screen.Line("Queue %s has no such item.", b.queue)
	}
	screen.ItemsChanged(changed, b.followed)
}

// parentsFirst keeps their order, but for moving each parent ahead of its children.
func parentsFirst(items []wire.Item) (ordered []wire.Item) {
	unplaced := map[wire.ItemID]wire.Item{}
	for _, item := range items {
		unplaced[item.ID] = item
	}
	var place func(wire.ItemID)
	place = func(id wire.ItemID) {
		if item, found := unplaced[id]; found {
			delete(unplaced, id)
			place(item.Parent)
			ordered = append(ordered, item)
		}
	}
	for _, item := range items {
		place(item.ID)
	}
	return ordered
}
