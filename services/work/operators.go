package work

import (
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
)

// amend commits what a rule makes of an item.
func (b *backlog) amend(tx *txn.Tx, r *wire.ItemOrder, rule func(*wire.Item) error) (wire.ItemReply, error) {
	e, err := b.find(r.Item)
	if err != nil {
		return wire.ItemReply{}, err
	}
	if err := etag.Check(r.IfMatch, e.item, etag.Item, "item "+e.item.ID.Short()); err != nil {
		return wire.ItemReply{}, err
	}
	item := *b.exact(e)
	if err := rule(&item); err != nil {
		return wire.ItemReply{}, err
	}
	return commitItem(tx, e, &item)
}

func (b *backlog) cancel(tx *txn.Tx, r *wire.ItemOrder) (wire.ItemReply, error) {
	return b.amend(tx, r, func(item *wire.Item) error { return items.Cancel(item, r.Order, tx.Now) })
}

func (b *backlog) retry(tx *txn.Tx, r *wire.ItemOrder) (wire.ItemReply, error) {
	return b.amend(tx, r, func(item *wire.Item) error { return items.Retry(item, tx.Now) })
}

func (b *backlog) approve(tx *txn.Tx, r *wire.ApproveRequest) (wire.ItemReply, error) {
	return b.amend(tx, &r.ItemOrder, func(item *wire.Item) error { return items.Approve(item, r, tx.Now) })
}

func (b *backlog) reject(tx *txn.Tx, r *wire.RejectRequest) (wire.ItemReply, error) {
	return b.amend(tx, &r.ItemOrder, func(item *wire.Item) error { return items.Reject(item, r, tx.Now) })
}
