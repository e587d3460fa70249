package render

import (
	"fmt"
	"strconv"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Budgets shows a table of budgets. Agent is the one that the list was narrowed to, if any.
func (s *Screen) Budgets(list wire.Budgets, agent wire.Agent) {
	switch {
	case !s.isEmpty(len(list.Budgets)):
		rows := []row{{"AGENT", "SPENT", "UNITS", "WINDOW", "LEVEL", "RESETS"}}
		for _, b := range list.Budgets {
			rows = append(rows, row{
				string(b.Agent), strconv.FormatInt(b.Spent, 10), strconv.FormatInt(b.Units, 10), millis(b.Window),
				string(b.Level) + when(b.Hard, ",hard"), "in " + roughly(b.ResetsAt.Sub(s.now)),
			})
		}
		s.table(rows)
	case agent != "":
		s.Line("Agent %s has no budget, so nothing limits it. Give it one with: muster budget set %[1]s UNITS", agent)
	default:
		s.Line("No agent has a budget. Give one with: muster budget set AGENT UNITS")
	}
}

// BudgetWarning returns what an agent should be told of its budget, if anything.
func BudgetWarning(b *wire.Budget) string {
	if b == nil || b.Level == wire.BudgetOK {
		return ""
	}
	spent, left := fmt.Sprintf("agent %s has spent %d of its %d units", b.Agent, b.Spent, b.Units),
		roughly(time.Until(b.ResetsAt))
	if b.Level == wire.BudgetExhausted {
		return fmt.Sprintf("budget exhausted: %s, and gets no new work for %s", spent, left)
	}
	return fmt.Sprintf("budget low: %s, with %s to go", spent, left)
}

// CapWarning returns what an attempt should be told of the cap that it is nearest to, if anything.
func CapWarning(c *wire.SpendCap) string {
	if c == nil || c.Level == wire.BudgetOK {
		return ""
	}
	spent := fmt.Sprintf("item %s has spent %d of its cap of %d", c.Item.Short(), c.Spent, c.MaxSpend)
	if c.Level == wire.BudgetExhausted {
		return fmt.Sprintf("cap reached: %s, and waits for: muster work edit %s --max-spend N", spent, c.Item.Short())
	}
	return "cap near: " + spent
}

// Verdict shows whether an agent should start new work. Its first word is yes or no.
func (s *Screen) Verdict(verdict wire.Verdict) {
	if verdict.Run {
		s.Line("yes: %s. Ask again before the next piece of work.", s.Localize(verdict.Why))
		return
	}
	s.Line("no: %s. Ask again in %s.", s.Localize(verdict.Why),
		roughly(verdict.AskAgain.Duration()+time.Second-1))
}
