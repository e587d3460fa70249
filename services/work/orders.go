package work

import (
	"cmp"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
)

// ordered finds the item that an order is about, if the asker may give one and it is as it was seen.
func (b *backlog) ordered(tx *txn.Tx, r *wire.ItemOrder) (*entry, error) {
	e, err := b.find(r.Item)
	if err != nil {
		return nil, err
	}
	if tx.Actor != nil {
		err = cmp.Or(b.mayOrder(tx, e), b.checkUpgraded())
	}
	return e, cmp.Or(err, etag.Check(r.IfMatch, e.item, etag.Item, "item "+e.item.ID.Short()))
}

// amend commits what a rule makes of an item.
func (b *backlog) amend(tx *txn.Tx, r *wire.ItemOrder, rule func(*entry, *wire.Item) error) (wire.ItemReply, error) {
	e, err := b.ordered(tx, r)
	if err != nil {
		return wire.ItemReply{}, err
	}
	item := b.exact(e)
	if err := rule(e, item); err != nil {
		return wire.ItemReply{}, err
	}
	if err := b.checkFormat(item); err != nil {
		return wire.ItemReply{}, err
	}
	reply, err := b.commitItem(tx, e, item)
	if err == nil {
		b.unstick(tx, e)
	}
	return reply, err
}

// unstick follows the commit of an item. It adds those above it that are no longer stuck, or leaves them to upkeep.
func (b *backlog) unstick(tx *txn.Tx, e *entry) {
	b.assessAll()
	// What is beneath it seems to move until it has been cancelled too.
	settling := e.item.State.Finished() && e.share().unfinished > 0
	for up := range e.parent().lineage() {
		if !up.item.Stuck || up.stuck() || settling && up.family.beneath.broken > 0 {
			continue
		}
		item := b.exact(up)
		item.Stuck = false
		if tx.CommitAlso(b.becomes(tx, up, item)) != nil {
			return
		}
	}
}

func (b *backlog) cancel(tx *txn.Tx, r *wire.ItemOrder) (wire.ItemReply, error) {
	return b.amend(tx, r, func(_ *entry, item *wire.Item) error {
		if err := stepsRound(tx, item, restoresHold(item)); err != nil {
			return err
		}
		return items.Cancel(item, r.Note, actor(tx), tx.Now)
	})
}

func (b *backlog) retry(tx *txn.Tx, r *wire.ItemOrder) (wire.ItemReply, error) {
	return b.amend(tx, r, func(e *entry, item *wire.Item) error {
		if err := stepsRound(tx, item, operatorsEnding(item)); err != nil {
			return err
		}
		if up := e.parent(); up != nil && items.Broken(item) {
			if err := checkOpen(up.item, "can have no child started again"); err != nil {
				return err
			}
		}
		if item.Goal && item.Stuck && !item.Restored {
			broken := e.firstBroken()
			return wire.Errorf(wire.CodeConflict, "goal %s is stuck because %s is %s; retry or skip that one",
				item.ID.Short(), items.Name(broken), broken.State)
		}
		return items.Retry(item, tx.Now)
	})
}

func (b *backlog) skip(tx *txn.Tx, r *wire.ItemOrder) (wire.ItemReply, error) {
	return b.amend(tx, r, func(e *entry, item *wire.Item) error {
		if err := cmp.Or(checkNotDone(item), b.maySkip(tx, e), e.checkAtRest()); err != nil {
			return err
		}
		for below := range e.undone() {
			if err := below.checkAtRest(); err != nil {
				return err
			}
		}
		items.Skip(item, r.Note, tx.Now)
		return nil
	})
}

func checkNotDone(item *wire.Item) error {
	if item.State == wire.ItemDone {
		return wire.Errorf(wire.CodeConflict, "item %s is already done", item.ID.Short())
	}
	return nil
}

func (e *entry) checkAtRest() error {
	if e.item.State == wire.ItemRunning {
		return wire.Errorf(wire.CodeConflict, "item %s is running; wait for it, or cancel it first", e.item.ID.Short())
	}
	return e.effects.Settled()
}

// setPaused changes nothing if that is how it is, but an operator takes over an agent's pause.
func (b *backlog) setPaused(tx *txn.Tx, r *wire.PauseRequest, paused bool) (wire.PauseReply, error) {
	if r.Queue != "" {
		return b.pauseQueue(tx, r.Queue, paused)
	}
	e, err := b.ordered(tx, &wire.ItemOrder{Item: r.Item, IfMatch: r.IfMatch})
	if err != nil {
		return wire.PauseReply{}, err
	}
	item, pauser := b.exact(e), actor(tx)
	if paused {
		err = checkNotDone(item)
	} else {
		pauser, err = "", stepsRound(tx, item, othersPause(item, pauser))
	}
	if err != nil || item.Paused == paused && (pauser != "" || item.PausedBy == "") {
		return wire.PauseReply{Item: item}, err
	}
	item.Paused, item.PausedBy = paused, pauser
	if err := b.checkFormat(item); err != nil {
		return wire.PauseReply{}, err
	}
	_, err = b.commitItem(tx, e, item)
	return wire.PauseReply{Item: item}, err
}

func (b *backlog) approve(tx *txn.Tx, r *wire.ApproveRequest) (wire.ItemReply, error) {
	return b.amend(tx, &r.ItemOrder, func(_ *entry, item *wire.Item) error { return items.Approve(item, r, tx.Now) })
}

func (b *backlog) reject(tx *txn.Tx, r *wire.RejectRequest) (wire.ItemReply, error) {
	return b.amend(tx, &r.ItemOrder, func(_ *entry, item *wire.Item) error { return items.Reject(item, r, tx.Now) })
}
