package teams

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
)

func (r *Replay) judgeAuthority(f Fact) {
	switch state := f.State.(type) {
	case *wire.Item:
		switch was := r.items[state.ID]; {
		case f.Type == wire.FactWorkAdded && f.Agent != operator:
			r.judgeChild(f, r.items[state.Parent])
		case f.Actor != operator && was != nil && !onlyUnsticks(was, state):
			r.judgeOrder(f, was, state)
		}
	case *wire.Session:
		if f.Actor != operator {
			r.judgeKill(f.Actor, state)
		}
	case *wire.QueuePolicy, *wire.Budget, *wire.Effect:
		if f.Actor != operator {
			r.fail(Authority, "agent %q orders %s, which only an operator may", f.Actor, f.Type)
		}
	}
}

// onlyUnsticks reports whether a change is no order, but what follows from one about something beneath the item.
func onlyUnsticks(was *item, next *wire.Item) bool {
	return was.Stuck && !next.Stuck && next.State == was.State && next.AwaitsChildren == was.AwaitsChildren &&
		next.Edits == was.Edits && next.Paused == was.Paused
}

// workedOn returns the item of a session's attempt, or of the attempt of the same agent that it runs inside, or nil.
func (s *fleet) workedOn(id wire.SessionID) *item {
	for at := s.sessions[id]; at != nil && at.Agent == s.sessions[id].Agent; at = s.sessions[at.Parent] {
		own := s.first(func(it *item) bool { return it.Current() != nil && it.Current().Session == at.ID })
		if own != nil {
			return own
		}
	}
	return nil
}

func (r *Replay) judgeChild(f Fact, parent *item) {
	if parent == nil || parent.adder == f.Agent {
		return
	}
	if !r.within(r.workedOn(f.Session), parent) {
		r.fail(Authority, "agent %q adds a child to item %s, which it neither added nor works in", f.Agent, parent.ID)
	}
	r.Seen.note(leadsChild, true)
}

// judgeKill goes by the agent, since the fact does not name the session that gave the order.
func (r *Replay) judgeKill(actor wire.Agent, target *wire.Session) {
	for up := r.sessions[target.Parent]; up != nil; up = r.sessions[up.Parent] {
		if up.Agent == actor && (up.Live() || up.Seat != "") {
			r.Seen.note(leadsKill, true)
			return
		}
	}
	r.fail(Authority, "agent %q stops session %s, which descends from none of its own", actor, target.ID)
}

func (r *Replay) judgeOrder(f Fact, was *item, next *wire.Item) {
	own := r.workedOn(f.Session)
	switch {
	case !r.live(f.Session) || r.sessions[f.Session].Agent != f.Actor:
		r.fail(Authority, "agent %q gives an order outside any live session of its own", f.Actor)
	case was.adder == f.Actor:
		r.Seen.note(ownOrder, true)
	case own != nil && r.within(r.items[was.Parent], own):
		r.Seen.note(leadsOrder, true)
	default:
		r.fail(Authority, "agent %q orders item %s, which it did not add and does not lead", f.Actor, was.ID)
	}
	for _, lifted := range r.liftedBy(was, next) {
		if lifted.setter != f.Actor {
			r.fail(Authority, "agent %q steps round %s, with an order about item %s", f.Actor, lifted.what, was.ID)
		}
	}
}

// liftedBy returns all that a change to an item takes away, weakens or passes by.
func (s *fleet) liftedBy(was *item, next *wire.Item) (lifted []hold) {
	add := func(gone bool, what string, setter wire.Agent) {
		if gone {
			lifted = append(lifted, hold{what, setter})
		}
	}
	add(was.Paused && !next.Paused, "a pause", was.pauser)
	add(was.MaxSpend > 0 && (next.MaxSpend == 0 || next.MaxSpend > was.MaxSpend), "a cap", was.capper)
	add(was.Review && !next.Review, "a review", was.adder)
	add(!was.mayStart && startGate(next) == wire.GateApproved, "a gate", operator)
	add(was.Restored && !next.Restored, "a restore's hold", operator)
	for _, id := range was.After {
		add(!slices.Contains(next.After, id), "a prerequisite", was.setters[id])
	}
	for _, id := range was.AfterAny {
		add(!slices.Contains(prerequisites(next), id), "a prerequisite", was.setters[id])
	}
	policy, skipped := s.queues[was.Queue], next.State == wire.ItemDone
	add(next.Queue != was.Queue && (policy.Paused || policy.MaxRunning > 0), "a queue's pause or cap", operator)
	add(skipped && !was.Goal && policy.Paused, "a queue's pause", operator)
	add(skipped && was.Review, "a review", was.adder)
	if skipped {
		lifted = append(lifted, s.holds(was)...)
	}
	if next.State != was.State {
		add(s.cancelledByOperator(was), "an operator's cancellation", operator)
		add(was.State == wire.ItemFailed && was.rejected(), "an operator's rejection", operator)
	}
	return lifted
}

// cancelledByOperator also holds for an item that went with an ancestor which was.
func (s *fleet) cancelledByOperator(it *item) bool {
	for at := range s.lineage(it) {
		if !at.WithParent {
			return at.State == wire.ItemCancelled && at.canceller == operator
		}
	}
	return false
}

// rejected reports whether an item has had no attempt since its last gate was.
func (it *item) rejected() bool {
	gate := lastGate(it.Item)
	return gate.State == wire.GateRejected && !slices.ContainsFunc(it.Attempts, func(attempt wire.Attempt) bool {
		return !attempt.StartedAt.Before(gate.DecidedAt)
	})
}
