// Package budgets has the rules for how much an agent may spend. It serves the
// mesh alone, and its API may change. A nil budget is an agent that has none.
package budgets

import (
	"cmp"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// DefaultWindow is that of a budget that is given none.
const DefaultWindow = 24 * time.Hour

// At returns the budget in the window that now is in. A new window needs no fact.
func At(b *wire.Budget, now time.Time) *wire.Budget {
	if b == nil || now.Before(b.ResetsAt) {
		return b
	}
	next, window := *b, b.Window.Duration()
	next.Spent, next.ResetsAt = 0, b.ResetsAt.Add(now.Sub(b.ResetsAt).Truncate(window)+window)
	return leveled(next)
}

// Set returns the budget that an operator asks for. The present window keeps its start, and what was spent in it.
func Set(b *wire.Budget, r *wire.BudgetRequest, now time.Time) *wire.Budget {
	fresh := &wire.Budget{Agent: r.Agent, Window: wire.ToMillis(DefaultWindow), ResetsAt: now.Add(DefaultWindow)}
	next := *cmp.Or(At(b, now), fresh)
	window := *cmp.Or(r.Window, &next.Window)
	next.Units, next.Window, next.ResetsAt = *r.Units, window, next.ResetsAt.Add((window - next.Window).Duration())
	next.Hard = *cmp.Or(r.Hard, &next.Hard)
	return At(leveled(next), now)
}

// Charge returns the budget after a spend, and the kind of alarm if that took it to another level.
func Charge(b *wire.Budget, units int64, now time.Time) (*wire.Budget, wire.AlarmKind) {
	before := At(b, now)
	next := *before
	next.Spent = Sum(next.Spent, units)
	switch after := leveled(next); after.Level {
	case before.Level:
		return after, ""
	case wire.BudgetLow:
		return after, wire.AlarmBudgetLow
	default:
		return after, wire.AlarmBudgetExhausted
	}
}

// Sum adds units, and stops short of what JSON parsers cannot read exactly.
func Sum(a, b int64) int64 { return min(a+b, int64(wire.MaxFence)) }

// Total is a sum of units that can be taken apart again, however large it gets. Its zero value is none.
type Total struct{ high, low int64 }

const lowBits = 25

// TotalOf returns the total of one spend.
func TotalOf(units int64) Total { return Total{units >> lowBits, units & (1<<lowBits - 1)} }

// Merge adds another, or with a sign of -1 takes it away.
func (t *Total) Merge(other Total, sign int) {
	t.high, t.low = t.high+int64(sign)*other.high, t.low+int64(sign)*other.low
}

// Units stops short as [Sum] does.
func (t Total) Units() int64 {
	return Sum(min(t.high, int64(wire.MaxFence)>>lowBits+1)<<lowBits, t.low)
}

// Level returns how much of a budget or a cap is used.
func Level(spent, most int64) wire.BudgetLevel {
	switch {
	case spent >= most:
		return wire.BudgetExhausted
	case 5*spent >= 4*most:
		return wire.BudgetLow
	}
	return wire.BudgetOK
}

// Stops reports whether the budget stops its agent's attempts.
func Stops(b *wire.Budget) bool { return b != nil && b.Hard && b.Level == wire.BudgetExhausted }

func leveled(b wire.Budget) *wire.Budget {
	b.Level = Level(b.Spent, b.Units)
	return &b
}

// Judge says whether the budget lets its agent start new work.
func Judge(b *wire.Budget, now time.Time) wire.Verdict {
	b = At(b, now)
	if b == nil {
		return wire.Verdict{Run: true, Reason: wire.GroundsClear, Why: "it has no budget to run out of"}
	}
	verdict := wire.Verdict{Run: true, Reason: wire.GroundsClear, Why: Describe(b), Budget: b}
	switch b.Level {
	case wire.BudgetLow:
		verdict.Reason = wire.GroundsLow
	case wire.BudgetExhausted:
		verdict.Run = false
		verdict.Reason = wire.GroundsExhausted
		verdict.AskAgain = wire.ToMillis(b.ResetsAt.Sub(now)) + 1
	default:
	}
	return verdict
}

// Describe says how much is spent.
func Describe(b *wire.Budget) string {
	return fmt.Sprintf("it has spent %d of %d units in the window that ends at %s", b.Spent, b.Units,
		units.Time(b.ResetsAt))
}
