package work

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/budgets"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/monitors"
)

func (b *backlog) circumstances(e *entry, now time.Time) items.Circumstances {
	c := items.Circumstances{Monitor: monitors.View(e.monitor, now), Unknown: e.effects.First(wire.EffectUnknown)}
	for _, id := range b.exact(e).Needs {
		c.Needs = append(c.Needs, wire.Prerequisite{ID: id, State: b.stateOf(id)})
	}
	return c
}

// view returns the item as queries show it.
func (b *backlog) view(e *entry, c items.Circumstances) *wire.Item {
	item := *b.exact(e)
	item.ETag = etag.Item(&item)
	items.Explain(&item, c)
	return &item
}

func (b *backlog) show(tx *txn.Tx, r *wire.ItemRequest) (wire.ItemDetail, error) {
	e, err := b.find(r.Item)
	if err != nil {
		return wire.ItemDetail{}, err
	}
	c := b.circumstances(e, tx.Now)
	detail := wire.ItemDetail{
		Item: *b.view(e, c), Handoff: e.handoff, Effects: e.effects.List(), Monitor: c.Monitor, Needs: c.Needs,
	}
	detail.Item.Body, err = e.body(tx)
	for i := range detail.Effects {
		detail.Effects[i].ETag = etag.Effect(&detail.Effects[i])
	}
	return detail, err
}

func page[Row any](b *backlog, start wire.Page, limit int, show func(*entry) *Row) ([]Row, wire.Page, error) {
	return index.Page(&b.byID, start, limit, b.core.PageBytes(), show)
}

func (b *backlog) list(tx *txn.Tx, r *wire.ItemsRequest) (reply wire.Items, err error) {
	reply.Items, reply.NextPage, err = page(b, r.Page, *cmp.Or(r.Limit, new(100)), func(e *entry) *wire.Item {
		if !matches(e, r) {
			return nil
		}
		return b.view(e, b.circumstances(e, tx.Now))
	})
	return reply, err
}

func matches(e *entry, r *wire.ItemsRequest) bool {
	item := e.item
	return (r.Queue == "" || r.Queue == item.Queue) &&
		(len(r.States) == 0 || slices.Contains(r.States, item.State)) &&
		(r.WaitingFor == "" || r.WaitingFor == item.WaitingFor) &&
		(r.Agent == "" || r.Agent == item.Assignee || r.Agent == items.Last(item).Agent) &&
		(!r.Unknown || e.effects.First(wire.EffectUnknown) != nil)
}

func (b *backlog) listMonitors(tx *txn.Tx, r *wire.MonitorsRequest) (reply wire.Monitors, err error) {
	reply.Monitors, reply.NextPage, err = page(b, r.Page, wire.MaxListLimit, func(e *entry) *wire.Monitor {
		if m := e.monitor; m == nil || m.State != wire.MonitorWatching || r.Queue != "" && r.Queue != m.Queue {
			return nil
		}
		return monitors.View(e.monitor, tx.Now)
	})
	return reply, err
}

func (b *backlog) listBudgets(tx *txn.Tx, r *wire.BudgetsRequest) (reply wire.Budgets, _ error) {
	b.budgets.Ascend(cmp.Or(r.Agent, wire.Agent(r.Page)), func(agent wire.Agent, budget *wire.Budget) bool {
		if r.Agent != "" && r.Agent != agent {
			return false
		}
		if len(reply.Budgets) == wire.MaxListLimit {
			reply.NextPage = wire.Page(agent)
			return false
		}
		shown := *budgets.At(budget, tx.Now)
		shown.ETag = etag.Budget(&shown)
		reply.Budgets = append(reply.Budgets, shown)
		return true
	})
	return reply, nil
}
