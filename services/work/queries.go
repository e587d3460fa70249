package work

import (
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
)

// topicBroken is woken when any item fails, is cancelled or gets stuck, which may strand others.
const topicBroken txn.Topic = "broken"

func (b *backlog) show(tx *txn.Tx, r *wire.ItemRequest) (wire.ItemDetail, error) {
	e, err := b.find(r.Item)
	if err != nil {
		return wire.ItemDetail{}, err
	}
	v := b.viewer(tx)
	c := e.circumstances(v)
	detail := wire.ItemDetail{
		Item: *v.explain(e.item, c), Handoff: e.handoff, Effects: e.effects.List(), Monitor: c.Monitor, Needs: c.Needs,
		Spent: e.totalSpent(),
	}
	for up := range e.parent().lineage() {
		detail.Ancestors = append(detail.Ancestors, up.item.ID)
	}
	if e.family != nil {
		detail.Children = e.family.children.Len()
	}
	detail.Item.Body, err = e.body(tx)
	for i := range detail.Effects {
		detail.Effects[i].ETag = etag.Effect(&detail.Effects[i])
	}
	return detail, err
}

// circumstances adds to a viewer's what only the item's family can tell.
func (e *entry) circumstances(v viewer) items.Circumstances {
	c := v.circumstances(e.item)
	c.Childless = e.childless()
	if e.item.Stuck {
		c.Broken = e.firstBroken()
	}
	return c
}

func (b *backlog) await(tx *txn.Tx, r *wire.AwaitRequest) (wire.ItemReply, error) {
	e, err := b.find(r.Item)
	if err != nil {
		return wire.ItemReply{}, err
	}
	v := b.viewer(tx)
	c := e.circumstances(v)
	if !e.item.Stuck && e.item.State == wire.ItemWaiting {
		c.Broken = b.strandedBy(e)
	}
	item := v.explain(e.item, c)
	item.Stuck = c.Broken != nil
	if !item.State.Finished() && !item.Stuck {
		topics := []txn.Topic{txn.Topic(itemKey(item.ID))}
		if e.halted { // Otherwise it is woken when it halts.
			topics = append(topics, topicBroken)
		}
		if tx.Park(r.Wait, topics...) {
			b.noteAwait(r, item.ID)
		}
	}
	return wire.ItemReply{Item: *item}, nil
}

// wakeAwaiting takes an item that has changed from old, which is nil if it is new.
func (b *backlog) wakeAwaiting(old, item *wire.Item) {
	if item.State.Finished() || item.Stuck {
		b.core.Wake(txn.Topic(itemKey(item.ID)), nil)
	}
	// An edit may have put it after a failure.
	if items.Broken(item) || item.Stuck || old != nil && old.Edits != item.Edits {
		b.core.Wake(topicBroken, nil)
	}
}
