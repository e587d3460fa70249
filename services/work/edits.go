package work

import (
	"cmp"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/gates"
	"github.com/muster/muster/services/work/items"
)

func (b *backlog) editItem(tx *txn.Tx, r *wire.EditRequest) (wire.ItemReply, error) {
	e, err := b.ordered(tx, &r.ItemOrder)
	if err != nil {
		return wire.ItemReply{}, err
	}
	if err := cmp.Or(checkNotDone(e.item), b.checkUpgraded()); err != nil {
		return wire.ItemReply{}, err
	}
	item := b.exact(e)
	items.Change(item, &r.ItemChange, actor(tx))
	if err := checkEdited(e.item, item); err != nil {
		return wire.ItemReply{}, err
	}
	if err := b.relink(tx, e, item, &r.ItemChange); err != nil {
		return wire.ItemReply{}, err
	}
	if err := stepsRound(tx, item, b.othersLimit(e.item, item, actor(tx))); err != nil {
		return wire.ItemReply{}, err
	}
	described, err := b.redescribe(tx, e, r.Body)
	if err != nil {
		return wire.ItemReply{}, err
	}
	if item.Title != e.item.Title || described != nil {
		gates.VoidAll(item)
	}
	reply, err := b.commitItem(tx, e, item, described...)
	if err == nil {
		b.unstick(tx, e)
	}
	return reply, err
}

func checkEdited(old, item *wire.Item) error {
	switch {
	case item.Goal && item.Stall != 0:
		return wire.Errorf(wire.CodeInvalid, "a goal has no attempts, so it takes no stall")
	case item.Goal && len(item.Leases) > 0:
		return wire.Errorf(wire.CodeInvalid, "a goal has no attempts, so it takes no lease")
	case old.State == wire.ItemRunning && !slices.Equal(old.Leases, item.Leases):
		return wire.Errorf(wire.CodeConflict,
			"item %s is running, so its leases cannot change; pause it, and edit it once the attempt has ended",
			item.ID.Short())
	}
	return nil
}

// relink replaces an item's prerequisites.
func (b *backlog) relink(tx *txn.Tx, e *entry, item *wire.Item, change *wire.ItemChange) error {
	if change.After == nil && change.AfterAny == nil {
		return nil
	}
	if change.After != nil {
		after, err := findAll(*change.After, b.find)
		if err != nil {
			return err
		}
		require(item, after)
	}
	if change.AfterAny != nil {
		afterAny, err := findAll(*change.AfterAny, b.find)
		if err != nil {
			return err
		}
		item.AfterAny = idsOf(afterAny)
	}
	if count := len(item.After) + len(item.AfterAny); count > wire.MaxPrerequisites {
		return wire.Errorf(wire.CodeTooLarge, "it would have %d prerequisites; the limit is %d", count,
			wire.MaxPrerequisites)
	}
	items.Attribute(item, e.item, actor(tx))
	s := cycleSearch{
		backlog: b, changed: map[wire.ItemID]*wire.Item{item.ID: item},
		harmless: func(*entry, moment) bool { return false },
	}
	if cycle := s.from(moment{item.ID, false}); cycle != nil {
		return s.refusal(cycle)
	}
	return nil
}

// redescribe returns the change to an item's body, if there is one.
func (b *backlog) redescribe(tx *txn.Tx, e *entry, body *string) ([]ledger.Change, error) {
	if body == nil {
		return nil, nil
	}
	old, err := e.body(tx)
	if err != nil || old == *body {
		return nil, err
	}
	change := bodyChange(&wire.ItemBody{Item: e.item.ID, Body: *body})
	if *body == "" {
		change = forgotten(change)
	}
	return []ledger.Change{change}, b.unfinished.Room(b.core.Settings(), wire.QuotaItems, e.item.AddedBy, 0,
		len(*body)-len(old))
}
