package console

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

var budgetList = listKind[wire.Budget]{
	text: func(b *wire.Budget) []string { return []string{string(b.Agent)} },
	filters: filters[wire.Budget]{
		"low":       func(b *wire.Budget) bool { return b.Level == wire.BudgetLow },
		"exhausted": func(b *wire.Budget) bool { return b.Level == wire.BudgetExhausted },
	},
}

// budgets are by agent. It takes the time on the mesh's clock, which ends their windows.
func (w *watch) budgets(now time.Time) (*listing[wire.Budget], error) {
	const key = "budgets"
	budgets, err := recallAll(w, key, []wire.Kind{wire.KindBudget}, budgetList,
		func(ctx context.Context, page wire.Page) ([]wire.Budget, wire.Page, error) {
			reply, err := w.client.Budgets(ctx, wire.BudgetsRequest{Page: page})
			return reply.Budgets, reply.NextPage, err
		})
	// No fact says that a window has ended.
	ended := func(b *wire.Budget) bool { return b.Spent > 0 && now.After(b.ResetsAt) }
	if err == nil && slices.ContainsFunc(budgets.rows, ended) {
		w.forget(key)
	}
	return budgets, err
}

func readBudgets(w *watch, r *http.Request) (filtered[wire.Budget], error) {
	status, _ := w.status() // Without it, a window that has ended is shown for longer.
	budgets, err := w.budgets(status.At)
	return budgets.page(r), err
}
