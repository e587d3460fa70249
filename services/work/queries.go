package work

import (
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/monitors"
)

// circumstances has only the needs that are not done.
func (a annex) circumstances(stateOf func(wire.ItemID) wire.ItemState, now time.Time) items.Circumstances {
	c := items.Circumstances{Monitor: monitors.View(a.monitor, now), Unknown: a.unknown}
	for _, id := range a.item.Needs {
		if state := stateOf(id); state != wire.ItemDone {
			c.Needs = append(c.Needs, wire.Prerequisite{ID: id, State: state})
		}
	}
	return c
}

// view returns the item as queries show it.
func view(stored *wire.Item, c items.Circumstances) *wire.Item {
	item := *stored
	item.Needs = nil
	for _, need := range c.Needs {
		item.Needs = append(item.Needs, need.ID)
	}
	item.ETag = etag.Item(&item)
	items.Explain(&item, c)
	return &item
}

func (b *backlog) show(tx *txn.Tx, r *wire.ItemRequest) (wire.ItemDetail, error) {
	e, err := b.find(r.Item)
	if err != nil {
		return wire.ItemDetail{}, err
	}
	c := e.annex().circumstances(b.stateOf, tx.Now)
	detail := wire.ItemDetail{
		Item: *view(e.item, c), Handoff: e.handoff, Effects: e.effects.List(), Monitor: c.Monitor, Needs: c.Needs,
	}
	detail.Item.Body, err = e.body(tx)
	for i := range detail.Effects {
		detail.Effects[i].ETag = etag.Effect(&detail.Effects[i])
	}
	return detail, err
}
