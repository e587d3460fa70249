package work

import (
	"fmt"
	"time"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/budgets"
	"github.com/muster/muster/services/work/items"
)

// tightestCap returns the one with the least left, of those of an item and its ancestors, or nil.
func (e *entry) tightestCap() (tightest *wire.SpendCap) {
	for at := range e.lineage() {
		most := at.item.MaxSpend
		if spent := at.totalSpent(); most > 0 && (tightest == nil || most-spent < tightest.MaxSpend-tightest.Spent) {
			tightest = &wire.SpendCap{Item: at.item.ID, MaxSpend: most, Spent: spent, Level: budgets.Level(spent, most)}
		}
	}
	return tightest
}

// warnOfCaps raises an alarm for each cap that a spend is about to take to four fifths.
func warnOfCaps(tx *txn.Tx, e *entry, units int64) {
	for at := range e.lineage() {
		most, before := at.item.MaxSpend, at.totalSpent()
		after := budgets.Sum(before, units)
		if most > 0 && budgets.Level(before, most) == wire.BudgetOK && budgets.Level(after, most) == wire.BudgetLow {
			tx.Raise(role.Alarm{
				Kind: wire.AlarmBudgetLow, Agent: tx.Actor.Agent, Session: tx.Actor.ID, About: itemKey(at.item.ID),
				Detail: fmt.Sprintf("%s: it has spent %d of its cap of %d", items.Label(at.item), after, most),
			})
		}
	}
}

// capReached says why an agent's attempt at an item may spend no more, or returns nothing.
func (b *backlog) capReached(e *entry, agent wire.Agent, now time.Time) string {
	for at := range e.lineage() {
		if at.capped(at.item) {
			return fmt.Sprintf("item %s reached its cap of %d", at.item.ID.Short(), at.item.MaxSpend)
		}
	}
	if budget := b.budget(agent, now); budgets.Stops(budget) {
		return fmt.Sprintf("agent %s reached its hard budget of %d", agent, budget.Units)
	}
	return ""
}

// spendReply takes the entry that the spend is counted against, if there is one.
func (b *backlog) spendReply(tx *txn.Tx, e *entry, spend *wire.Spend) wire.SpendReply {
	reply := wire.SpendReply{Spend: *spend, Budget: b.budget(tx.Actor.Agent, tx.Now)}
	if e != nil && e.item != nil {
		reply.Cap = e.tightestCap()
	}
	reply.Capped = budgets.Stops(reply.Budget) || reply.Cap != nil && reply.Cap.Level == wire.BudgetExhausted
	return reply
}
