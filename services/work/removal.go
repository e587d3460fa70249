package work

import (
	"cmp"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/schedules"
)

// removal is an order to forget a family. That may take many commits, so the order is stored, and upkeep carries it
// out. Upkeep comes before requests, also under a new holder, so none of those sees half a family.
type removal struct {
	*wire.Removal
	// checked is set once this term has found that nothing needs the family. An older version, which takes no notice
	// of the order, may have served since it was given.
	checked bool
}

func removalChange(fact wire.FactType, r *wire.Removal) ledger.Change {
	return ledger.Change{
		Type: fact, Key: wire.KindRemoval.Key(string(r.Item)), State: ledger.Of(r),
		Removed: fact == wire.FactRemovalEnded,
	}
}

func (b *backlog) remove(tx *txn.Tx, r *wire.ItemOrder) (wire.RemovalReply, error) {
	e, err := b.ordered(tx, r)
	if err != nil {
		return wire.RemovalReply{}, err
	}
	if err := cmp.Or(b.checkRemovable(e), b.checkUpgraded()); err != nil {
		return wire.RemovalReply{}, err
	}
	order := &wire.Removal{Item: e.item.ID, Key: e.item.Key, Title: e.item.Title, Descendants: e.share().items - 1}
	return wire.RemovalReply{Removal: *order}, tx.Commit(removalChange(wire.FactRemovalBegun, order))
}

func recallRemoval(_ *txn.Tx, _ *wire.ItemOrder, first *ledger.Entry) (wire.RemovalReply, error) {
	return wire.RemovalReply{Removal: *ledger.As[wire.Removal](first)}, nil
}

func (b *backlog) applyRemoval(c ledger.Change) {
	order := ledger.Is[wire.Removal](c.State)
	b.removals = upsert(b.removals, order.Item, &removal{Removal: order}, !c.Removed)
	b.core.TouchLast(c.Key)
}

func (b *backlog) tendRemoval(tx *txn.Tx, id wire.ItemID) error {
	order, root := b.removals[id], b.entries[id]
	switch {
	case order == nil:
		return nil
	case root == nil || root.item == nil || !order.checked && b.checkRemovable(root) != nil:
		if !b.upgraded() { // An older leases would refuse the change. The next term tries again.
			return nil
		}
		return tx.Commit(removalChange(wire.FactRemovalEnded, order.Removal))
	}
	order.checked = true
	b.core.TouchLast(wire.KindRemoval.Key(string(id)))
	return b.forgetNext(tx, root)
}

// checkRemovable says why an item and all beneath it must be kept, if they must.
func (b *backlog) checkRemovable(e *entry) error {
	name, root := items.Name(e.item), e.root()
	switch {
	case !e.item.State.Finished():
		return wire.Errorf(wire.CodeConflict, "%s is %s; let it finish, or first run: muster work cancel %s",
			name, e.item.State, e.item.ID.Short())
	case root.share().unfinished > 0:
		return wire.Errorf(wire.CodeConflict,
			"%s is in the family of %s, which is unfinished; see what is left with: muster work tree %s",
			name, items.Name(root.item), root.item.ID.Short())
	case root != e:
		return wire.Errorf(wire.CodeConflict,
			"%s is in the family of %s, which goes only as a whole; remove that with: muster work rm %s",
			name, items.Name(root.item), root.item.ID.Short())
	}
	if err := cmp.Or(b.checkUnneeded(e, root), b.checkNotInLine(e.item)); err != nil {
		return err
	}
	for below := range e.descendants(func(*entry) bool { return true }) {
		if err := b.checkUnneeded(below, root); err != nil {
			return err
		}
	}
	return nil
}

// checkUnneeded looks at one member of a finished family.
func (b *backlog) checkUnneeded(e, root *entry) error {
	if err := e.effects.Settled(); err != nil {
		return err
	}
	if b.followers[e.item.ID].unfinished > 0 {
		follower := b.firstUnfinishedFollower(e.item.ID)
		return wire.Errorf(wire.CodeConflict,
			"%s comes after %s, and is %s; let it finish, or first run: muster work cancel %s",
			items.Name(follower), items.Name(e.item), follower.State, follower.ID.Short())
	}
	if !items.Broken(e.item) {
		return nil
	}
	var first *entry
	for dependant := range b.dependants[e.item.ID] {
		keeps := dependant.root() != root && dependant.item.State != wire.ItemDone // A skipped one is never retried.
		if keeps && (first == nil || dependant.item.Serial < first.item.Serial) {
			first = dependant
		}
	}
	if first != nil { // Two families may keep each other, and then only the edit helps.
		return wire.Errorf(wire.CodeConflict,
			"%s would wait for %s if it were retried; remove it first, or replace its prerequisites with: "+
				"muster work edit %s --after \"\"",
			items.Name(first.item), items.Name(e.item), first.item.ID.Short())
	}
	return nil
}

// firstUnfinishedFollower looks at every item, since only a refusal needs it. There must be one.
func (b *backlog) firstUnfinishedFollower(id wire.ItemID) (first *wire.Item) {
	b.byID.Ascend(0, func(_ uint64, item *wire.Item) bool {
		if !item.State.Finished() && (slices.Contains(item.After, id) || slices.Contains(item.AfterAny, id)) {
			first = item
		}
		return first == nil
	})
	return first
}

// checkNotInLine keeps a schedule's item while an earlier one is unfinished. The schedule finds that one only through
// those after it, and would otherwise start another beside it.
func (b *backlog) checkNotInLine(item *wire.Item) error {
	s, scheduled := b.schedules.Get(schedules.Of(item))
	if !scheduled {
		return nil
	}
	if earlier := b.unfinishedRun(s); earlier != nil && earlier.Serial < item.Serial {
		return wire.Errorf(wire.CodeConflict,
			"%s follows an earlier run of schedule %s that is %s; let that finish, or first run: muster work cancel %s",
			items.Name(item), s.Name, earlier.State, earlier.ID.Short())
	}
	return nil
}
