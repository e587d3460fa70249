package teams

import "github.com/muster/muster/pkg/wire"

func (it *item) capped() bool { return it.MaxSpend > 0 && it.spent >= it.MaxSpend }

// cappedAt returns the nearest of an item and its ancestors that has reached its cap, or nil.
func (s *fleet) cappedAt(it *item) *item {
	for up := range s.lineage(it) {
		if up.capped() {
			return up
		}
	}
	return nil
}

// stopped reports whether an agent has used up a hard budget.
func (s *fleet) stopped(agent wire.Agent) bool {
	budget := s.budgets[agent]
	return budget != nil && budget.Hard && budget.Spent >= budget.Units && s.now.Before(budget.ResetsAt)
}

func (r *Replay) judgeSpend(spend *wire.Spend) {
	if top := r.cappedAt(r.items[spend.Item]); top != nil {
		r.fail(Caps, "item %s spends after %s has spent %d of its cap of %d", spend.Item, top.ID, top.spent,
			top.MaxSpend)
	}
	if spend.Item != "" && r.stopped(spend.Agent) {
		r.fail(Caps, "item %s spends after agent %q has used up its hard budget", spend.Item, spend.Agent)
	}
}

// judgeStop takes an item before and after the end of an attempt.
func (r *Replay) judgeStop(was *item, next *wire.Item) {
	top, hard := r.cappedAt(was), r.stopped(was.Current().Agent)
	if top == nil && !hard {
		return
	}
	switch outcome := next.Attempts[len(next.Attempts)-1].Outcome; {
	case outcome != wire.OutcomeCancelled && outcome != wire.OutcomeLost:
		r.fail(Caps, "item %s was not stopped at its limit, and its attempt ends as %s", next.ID, outcome)
	case next.Failures > was.Failures:
		r.fail(Caps, "item %s is stopped at its limit, and counts a failure", next.ID)
	}
	r.Seen.note(cappedFromUp, top != nil && top != was)
	r.Seen.note(hardStop, hard)
}
