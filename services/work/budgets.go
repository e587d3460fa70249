package work

import (
	"fmt"
	"strings"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/budgets"
	"github.com/muster/muster/services/work/items"
)

func budgetKey(agent wire.Agent) wire.Key { return wire.KindBudget.Key(string(agent)) }

func (b *backlog) applyBudget(c ledger.Change) {
	budget := ledger.Is[wire.Budget](c.State)
	b.budgets.Set(budget.Agent, budget)
	if c.Removed {
		b.budgets.Delete(budget.Agent)
	}
	b.core.Touch(c.Key)
}

func budgetChange(fact wire.FactType, budget *wire.Budget) ledger.Change {
	return ledger.Change{
		Type: fact, Key: budgetKey(budget.Agent), State: ledger.Of(budget), Removed: fact == wire.FactBudgetRemoved,
	}
}

// budget returns an agent's, in its present window, or nil.
func (b *backlog) budget(agent wire.Agent, now time.Time) *wire.Budget {
	budget, _ := b.budgets.Get(agent)
	return budgets.At(budget, now)
}

// charge returns the change to an agent's budget, if there is one to make, and raises its alarm.
func (b *backlog) charge(tx *txn.Tx, agent wire.Agent, units int64) []ledger.Change {
	budget := b.budget(agent, tx.Now)
	if budget == nil || units == 0 {
		return nil
	}
	budget, kind := budgets.Charge(budget, units, tx.Now)
	if kind != "" {
		tx.Raise(role.Alarm{Kind: kind, Agent: agent, About: budgetKey(agent), Detail: budgets.Describe(budget)})
	}
	return []ledger.Change{budgetChange(wire.FactBudgetCharged, budget)}
}

// countAgainst adds units to the item's latest attempt.
func countAgainst(item *wire.Item, units int64) {
	attempt := items.Edit(item)
	attempt.Spent = budgets.Sum(attempt.Spent, units)
}

func spendKey(agent wire.Agent, item wire.ItemID, key string) wire.Key {
	if item != "" {
		return wire.KindSpend.Key("item/" + string(item) + "/" + key)
	}
	return wire.KindSpend.Key("agent/" + string(agent) + "/" + key)
}

func (b *backlog) spend(tx *txn.Tx, r *wire.SpendRequest) (wire.SpendReply, error) {
	agent := tx.Actor.Agent
	key, counted := spendKey(agent, r.Item, r.Key), b.spends[agent]
	e := b.entries[r.Item]
	if e != nil {
		counted = e.spends
	}
	if earlier := counted[key]; earlier != nil && earlier.Units != r.Units {
		return wire.SpendReply{}, wire.Errorf(wire.CodeConflict,
			"spend %q was counted as %d units, not %d; give each spend a key of its own", r.Key, earlier.Units, r.Units)
	} else if earlier != nil {
		return b.spendReply(tx, e, earlier), nil
	}
	spend := &wire.Spend{Key: r.Key, Units: r.Units, Agent: agent, Item: r.Item, At: tx.Now}
	changes := []ledger.Change{{Type: wire.FactBudgetSpent, Key: key, State: ledger.Of(spend)}}
	if r.Item != "" {
		_, err := b.attempted(tx, &wire.AttemptRequest{Item: r.Item, Fence: r.Fence})
		if err == nil {
			err = b.mayGrow(e)
		}
		if err != nil {
			return wire.SpendReply{}, err
		}
		item := b.exact(e)
		countAgainst(item, r.Units)
		warnOfCaps(tx, e, r.Units)
		spend.Attempt, changes = item.Current().Number, append(changes, b.becomes(tx, e, item))
	}
	if len(counted) >= wire.MaxSpends {
		return wire.SpendReply{}, wire.Errorf(wire.CodeFull,
			"at most %d spends are remembered for one item or agent; count several as one", wire.MaxSpends)
	}
	err := tx.Commit(append(changes, b.charge(tx, agent, r.Units)...)...)
	return b.spendReply(tx, e, spend), err
}

// tendSpend forgets a spend that belongs to no item, once no retry of it is to be expected.
func (b *backlog) tendSpend(tx *txn.Tx, key wire.Key) (next time.Time, _ error) {
	const remembered = 24 * time.Hour
	spend := b.spends[wire.Agent(strings.SplitN(string(key), "/", 4)[2])][key]
	if spend == nil {
		return next, nil
	}
	if until := spend.At.Add(remembered); tx.Now.Before(until) {
		return until, nil
	}
	return next, tx.Commit(forgotten(ledger.Change{Key: key, State: ledger.Of(spend)}))
}

// tendBudget lets an agent's workers look again whenever it may have units once more, and has a hard one stop them.
func (b *backlog) tendBudget(tx *txn.Tx, agent wire.Agent) (next time.Time, err error) {
	budget, key := b.budget(agent, tx.Now), budgetKey(agent)
	if budget != nil && budget.Level == wire.BudgetExhausted {
		next = budget.ResetsAt
	} else {
		b.core.Wake(txn.Topic(key), nil)
	}
	var causes []cause
	if budgets.Stops(budget) {
		var running []wire.ItemID
		for _, e := range b.running {
			if e.item.Current().Agent == agent {
				running = append(running, e.item.ID)
			}
		}
		b.touchInOrder(running)
		detail := fmt.Sprintf("%s; raise that with: muster budget set %s UNITS", budgets.Describe(budget), agent)
		causes = append(causes, cause{Alarm: role.Alarm{Kind: wire.AlarmSpendCapped, Agent: agent, Detail: detail}})
	}
	_, err = b.stand(tx, key, causes...)
	return next, err
}

func (b *backlog) setBudget(tx *txn.Tx, r *wire.BudgetRequest) (wire.BudgetReply, error) {
	budget := b.budget(r.Agent, tx.Now)
	if err := etag.Check(r.IfMatch, budget, etag.Budget, fmt.Sprintf("the budget of agent %q", r.Agent)); err != nil {
		return wire.BudgetReply{}, err
	}
	switch {
	case !r.Remove:
		budget = budgets.Set(budget, r, tx.Now)
		if err := b.checkUpgraded(); err != nil && budget.Hard {
			return wire.BudgetReply{}, err
		}
		return wire.BudgetReply{Budget: budget}, tx.Commit(budgetChange(wire.FactBudgetSet, budget))
	case budget == nil:
		return wire.BudgetReply{}, wire.Errorf(wire.CodeNotFound, "agent %q has no budget", r.Agent)
	}
	return wire.BudgetReply{}, tx.Commit(budgetChange(wire.FactBudgetRemoved, budget))
}

func recallBudget(_ *txn.Tx, _ *wire.BudgetRequest, first *ledger.Entry) (wire.BudgetReply, error) {
	return wire.BudgetReply{Budget: present(first.Gist(), ledger.As[wire.Budget](first))}, nil
}

// judge says whether an agent should start new work. With a queue, that takes an item, which it returns.
func (b *backlog) judge(agent wire.Agent, queue wire.Queue, now time.Time) (*wire.Item, wire.Verdict) {
	verdict := budgets.Judge(b.budget(agent, now), now)
	if !verdict.Run || queue == "" {
		return nil, verdict
	}
	why := "has nothing ready for it"
	switch q := b.queues[queue]; {
	case q.full():
		why = fmt.Sprintf("runs as many items as it may, which is %d", q.policy.MaxRunning)
	case q != nil && q.policy.Paused:
		why = "is paused"
	default:
		if next := b.next(queue, agent); next != nil {
			return next, verdict
		}
	}
	verdict.Run, verdict.Reason, verdict.AskAgain = false, wire.GroundsNoWork, wire.ToMillis(10*time.Second)
	verdict.Why = fmt.Sprintf("queue %s %s", queue, why)
	return nil, verdict
}

func (b *backlog) shouldRun(tx *txn.Tx, r *wire.ShouldRunRequest) (wire.Verdict, error) {
	_, verdict := b.judge(r.Agent, r.Queue, tx.Now)
	b.core.Read(func(state *ledger.State) {
		if identity := ledger.As[wire.Identity](state.Get(wire.KindAgent.Key(string(r.Agent)))); identity != nil &&
			identity.Frozen != nil {
			verdict.Run, verdict.Reason, verdict.AskAgain = false, wire.GroundsFrozen, wire.ToMillis(time.Minute)
			verdict.Why = "it is frozen; an operator lifts that with: muster unfreeze " + string(r.Agent)
		}
	})
	return verdict, nil
}

func (b *backlog) applySpend(c ledger.Change, spend *wire.Spend) {
	if spend.Item != "" {
		b.edit(spend.Item, func(e *entry) {
			if old := e.spends[c.Key]; old != nil {
				e.spent.Merge(budgets.TotalOf(old.Units), -1)
			}
			if !c.Removed {
				e.spent.Merge(budgets.TotalOf(spend.Units), +1)
			}
			e.spends = upsert(e.spends, c.Key, spend, !c.Removed)
		})
		return
	}
	nest(b.spends, spend.Agent, c.Key, spend, !c.Removed)
	b.core.Touch(c.Key)
}
