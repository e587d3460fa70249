package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// queue is how a queue is doing.
type queue struct {
	wire.QueueStatus
	// ReadySince is when its oldest wait began, which stays true while the answer is kept.
	ReadySince time.Time `json:"ready_since,omitzero"`
}

func (q *queue) unserved() bool { return q.Ready > 0 && q.Workers == 0 }

var queueFilters = filters[queue]{
	"unserved": (*queue).unserved,
	"paused":   func(q *queue) bool { return q.Paused },
	"capped":   func(q *queue) bool { return q.MaxRunning > 0 },
}

// queues is read again at a change of an item or a queue, or of a key of one of the other kinds.
func (w *watch) queues(others ...wire.Kind) ([]queue, error) {
	kinds := append(others, wire.KindItem, wire.KindQueue)
	return recallAll(w, fmt.Sprint("queues ", kinds), kinds,
		func(ctx context.Context, page wire.Page) (queues []queue, _ wire.Page, _ error) {
			reply, err := w.client.Queues(ctx, wire.QueuesRequest{Page: page})
			for _, status := range reply.Queues {
				q := queue{QueueStatus: status}
				if q.Ready > 0 {
					q.ReadySince = time.Now().Add(-q.OldestWait.Duration())
				}
				queues = append(queues, q)
			}
			return queues, reply.NextPage, err
		})
}

func readQueues(w *watch, r *http.Request) (filtered[queue], error) {
	// No fact says that a worker has begun or ceased to ask, so this is also read whenever the status is.
	queues, err := w.queues(wire.KindSession, wire.KindLease, wire.KindBudget, wire.KindAlarm, wire.KindRole)
	return filter(r, queues, func(q *queue) []string { return []string{string(q.Name)} }, queueFilters), err
}

var budgetFilters = filters[wire.Budget]{
	"low":       func(b *wire.Budget) bool { return b.Level == wire.BudgetLow },
	"exhausted": func(b *wire.Budget) bool { return b.Level == wire.BudgetExhausted },
}

// budgets takes the time on the mesh's clock, which ends their windows.
func (w *watch) budgets(now time.Time) ([]wire.Budget, error) {
	const key = "budgets"
	budgets, err := recallAll(w, key, []wire.Kind{wire.KindBudget},
		func(ctx context.Context, page wire.Page) ([]wire.Budget, wire.Page, error) {
			reply, err := w.client.Budgets(ctx, wire.BudgetsRequest{Page: page})
			return reply.Budgets, reply.NextPage, err
		})
	// No fact says that a window has ended.
	ended := func(b wire.Budget) bool { return b.Spent > 0 && now.After(b.ResetsAt) }
	if err == nil && slices.ContainsFunc(budgets, ended) {
		w.forget(key)
	}
	return budgets, err
}

func readBudgets(w *watch, r *http.Request) (filtered[wire.Budget], error) {
	status, _ := w.status() // Without it, a window that has ended is shown for longer.
	budgets, err := w.budgets(status.At)
	return filter(r, budgets, func(b *wire.Budget) []string { return []string{string(b.Agent)} }, budgetFilters), err
}
