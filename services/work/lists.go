package work

import (
	"cmp"
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/budgets"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/monitors"
)

// Each list takes a snapshot in the loop, and returns the function that scans it outside.

func (b *backlog) list(tx *txn.Tx, r *wire.ItemsRequest) (func() (wire.Items, error), error) {
	l, now := b.snapshot(), tx.Now
	limit, bytes := *cmp.Or(r.Limit, new(100)), b.core.PageBytes()
	show := func(item *wire.Item) *wire.Item {
		if !matches(item, r) {
			return nil
		}
		a, _ := l.annexes.Get(item.Serial)
		a.item = item
		return view(item, a.circumstances(l.stateOf, now))
	}
	showUnknown := func(a annex) *wire.Item {
		if a.unknown == nil {
			return nil
		}
		return show(a.item)
	}
	return func() (reply wire.Items, err error) {
		if r.Unknown {
			reply.Items, reply.NextPage, err = index.Page(l.annexes, r.Page, limit, bytes, showUnknown)
		} else {
			reply.Items, reply.NextPage, err = index.Page(l.byID, r.Page, limit, bytes, show)
		}
		return reply, err
	}, nil
}

func matches(item *wire.Item, r *wire.ItemsRequest) bool {
	return (r.Queue == "" || r.Queue == item.Queue) &&
		(len(r.States) == 0 || slices.Contains(r.States, item.State)) &&
		(r.WaitingFor == "" || r.WaitingFor == item.WaitingFor) &&
		(r.Agent == "" || r.Agent == item.Assignee || r.Agent == items.Last(item).Agent)
}

func (b *backlog) listMonitors(tx *txn.Tx, r *wire.MonitorsRequest) (func() (wire.Monitors, error), error) {
	annexes, now, bytes := b.annexes.Copy(), tx.Now, b.core.PageBytes()
	show := func(a annex) *wire.Monitor {
		if m := a.monitor; m == nil || m.State != wire.MonitorWatching || r.Queue != "" && r.Queue != m.Queue {
			return nil
		}
		return monitors.View(a.monitor, now)
	}
	return func() (reply wire.Monitors, err error) {
		reply.Monitors, reply.NextPage, err = index.Page(annexes, r.Page, wire.MaxListLimit, bytes, show)
		return reply, err
	}, nil
}

func (b *backlog) listBudgets(tx *txn.Tx, r *wire.BudgetsRequest) (func() (wire.Budgets, error), error) {
	all, now := b.budgets.Copy(), tx.Now
	return func() (reply wire.Budgets, _ error) {
		all.Ascend(cmp.Or(r.Agent, wire.Agent(r.Page)), func(agent wire.Agent, budget *wire.Budget) bool {
			if r.Agent != "" && r.Agent != agent {
				return false
			}
			if len(reply.Budgets) == wire.MaxListLimit {
				reply.NextPage = wire.Page(agent)
				return false
			}
			shown := *budgets.At(budget, now)
			shown.ETag = etag.Budget(&shown)
			reply.Budgets = append(reply.Budgets, shown)
			return true
		})
		return reply, nil
	}, nil
}
