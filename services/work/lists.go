package work

import (
	"cmp"
	"maps"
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

func (b *backlog) listQueues(tx *txn.Tx, r *wire.QueuesRequest) (func() (wire.Queues, error), error) {
	v, all := b.viewer(tx).snapshot(), map[wire.Queue]*wire.QueueStatus{}
	for name, q := range b.queues {
		b.dismissWorkers(q, tx.Now)
		if len(q.workers) > 0 || q.policy != (wire.QueuePolicy{Name: name}) {
			all[name] = &wire.QueueStatus{QueuePolicy: q.policy, Workers: len(q.workers)}
		}
	}
	return func() (reply wire.Queues, _ error) {
		v.byID.Ascend(0, func(_ uint64, item *wire.Item) bool {
			if !item.Goal && !item.State.Finished() {
				v.countIn(all, item)
			}
			return true
		})
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if len(reply.Queues) == wire.MaxListLimit {
				reply.NextPage = wire.Page(name)
				break
			}
			if name >= wire.Queue(r.Page) {
				reply.Queues = append(reply.Queues, *all[name])
			}
		}
		return reply, nil
	}, nil
}

func (v viewer) countIn(all map[wire.Queue]*wire.QueueStatus, item *wire.Item) {
	status := all[item.Queue]
	if status == nil {
		status = &wire.QueueStatus{QueuePolicy: wire.QueuePolicy{Name: item.Queue}}
		all[item.Queue] = status
	}
	switch v.shown(item).State {
	case wire.ItemReady:
		wait := wire.ToMillis(v.now.Sub(items.ReadySince(item, v.byID.Get)))
		if status.Ready == 0 || wait > status.OldestWait {
			status.Oldest, status.OldestWait = item.ID, max(0, wait)
		}
		status.Ready++
	case wire.ItemRunning:
		status.Running++
	default:
		status.Waiting++
		if status.Oldest == "" {
			status.Oldest = item.ID
		}
	}
}
