package teams

import (
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// hold is something that keeps an item, and all beneath it, from starting.
type hold struct {
	what   string
	setter wire.Agent
}

// holds returns those of an item and of its ancestors.
func (s *fleet) holds(it *item) (holds []hold) {
	for at := range s.lineage(it) {
		add := func(held bool, what string, setter wire.Agent) {
			if held {
				holds = append(holds, hold{fmt.Sprintf("%s of item %s", what, at.ID), setter})
			}
		}
		add(!at.mayStart, "the start gate", at.adder)
		add(at.Paused, "the pause", at.pauser)
		add(at.capped(), "the cap", at.capper)
		for _, id := range at.After {
			add(s.stateOf(id) != wire.ItemDone, "a prerequisite", at.setters[id])
		}
		for _, id := range at.AfterAny {
			add(!s.stateOf(id).Finished(), "a prerequisite", at.setters[id])
		}
	}
	return holds
}

// stateOf is empty for an item that is yet to be added.
func (s *fleet) stateOf(id wire.ItemID) wire.ItemState {
	if it := s.items[id]; it != nil {
		return it.State
	}
	return ""
}

// judgeHolds takes an item as it was before an attempt started.
func (r *Replay) judgeHolds(it *item) {
	for _, held := range r.holds(it) {
		r.fail(Holds, "item %s starts in spite of %s", it.ID, held.what)
	}
	for up := range r.lineage(r.items[it.Parent]) {
		if up.State.Finished() {
			r.fail(Holds, "item %s starts beneath %s, which is %s", it.ID, up.ID, up.State)
		}
	}
	others := map[wire.ItemState]int{}
	for _, other := range r.order {
		if other != it && other.Queue == it.Queue {
			others[other.State]++
		}
	}
	switch policy := r.queues[it.Queue]; {
	case policy.Paused:
		r.fail(Holds, "item %s starts in queue %s, which is paused", it.ID, it.Queue)
	case policy.MaxRunning > 0 && others[wire.ItemRunning] >= policy.MaxRunning:
		r.fail(Holds, "item %s starts in queue %s, which is full", it.ID, it.Queue)
	default:
		r.Seen.note(queueFilled, others[wire.ItemRunning]+1 == policy.MaxRunning && others[wire.ItemReady] > 0)
	}
}

// noteRelease takes an item as it was before it became ready.
func (r *Replay) noteRelease(it *item) {
	r.Seen.note(heldByPause, it.BlockedBy == wire.ByPause)
	r.Seen.note(heldFromUp, it.HeldBy != "")
	r.Seen.note(heldByAny, len(it.AfterAny) > 0 && it.WaitingFor == wire.ForPrerequisites)
}
