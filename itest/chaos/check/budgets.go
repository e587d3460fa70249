package check

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// SpendsCountOnce checks W6: each key is spent once, a budget is charged exactly its agent's spends
// and attempts' costs, and an agent at 100% is given no item. No run outlasts a budget's window.
func SpendsCountOnce(e *Evidence) error {
	type spend struct {
		item wire.ItemID
		key  string
	}
	s, counted := newFleet(), map[spend]bool{}
	budgets, owed := map[wire.Agent]*wire.Budget{}, map[wire.Agent]int64{}
	use := func(agent wire.Agent, units int64) {
		if budgets[agent] != nil {
			owed[agent] += units
		}
	}
	for f := range s.replay(e) {
		switch attempt := s.concluded(f); {
		case f.Spend != nil && counted[spend{f.Spend.Item, f.Spend.Key}]:
			return fmt.Errorf("fact %d counts spend %q a second time", f.N, f.Spend.Key)
		case f.Spend != nil:
			counted[spend{f.Spend.Item, f.Spend.Key}] = true
			use(f.Spend.Agent, f.Spend.Units)
		case attempt != nil && costs(attempt, s.sessions[attempt.Session]):
			use(attempt.Agent, f.Item.Cost)
		case f.Budget != nil && f.Budget.Spent != owed[f.Budget.Agent]:
			return fmt.Errorf("fact %d charges %q %d units, not %d",
				f.N, f.Budget.Agent, f.Budget.Spent, owed[f.Budget.Agent])
		case f.Budget != nil:
			budgets[f.Budget.Agent] = f.Budget
		case f.Type == wire.FactWorkTaken:
			if budget := budgets[f.Agent]; budget != nil && owed[f.Agent] >= budget.Units {
				return fmt.Errorf("fact %d gives an item to %q, which has spent its budget", f.N, f.Agent)
			}
		}
	}
	for agent, budget := range budgets {
		if budget.Spent != owed[agent] {
			return fmt.Errorf("the ledger charges %q %d units, not %d", agent, budget.Spent, owed[agent])
		}
	}
	exhausted := func(c Call) bool { return c.Reply.Idle != nil && c.Reply.Idle.Reason == wire.GroundsExhausted }
	return cmp.Or(need(e.anyCall(wire.BudgetSpend, repeated), "a spend whose reply was lost"),
		need(e.anyCall(wire.WorkTake, exhausted), "an agent that asked for work at 100%"))
}

// costs reports whether an attempt that has ended takes its item's cost from a budget.
func costs(attempt *wire.Attempt, session *wire.Session) bool {
	if attempt.Outcome == wire.OutcomeLost {
		return session != nil && alarmFor(session) != "" // It crashed.
	}
	return attempt.Outcome == wire.OutcomeCompleted || attempt.Outcome == wire.OutcomeFailed
}
