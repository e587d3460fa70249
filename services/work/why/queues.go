package why

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/budgets"
)

// workersThing is the workers of a queue, or those of them that are one agent's.
type workersThing struct {
	queue wire.Queue
	agent wire.Agent
}

// supplyThing is the items of a queue that an agent may take.
type supplyThing workersThing

// pauseThing is a queue's pause.
type pauseThing wire.Queue

func (workersThing) needsOnlyOne() {}
func (supplyThing) needsOnlyOne()  {}

func pausedQueue(queue wire.Queue, tell func() step) []wait {
	return []wait{{on: pauseThing(queue), tell: tell}}
}

func (t pauseThing) waits(*world) []wait {
	queue := wire.Queue(t)
	return byPerson(func() step { return aboutQueue(queue, wire.WaitPause, "is paused").endedBy(resumeQueue(queue)) })
}

func (w *world) workers(queue wire.Queue, agent wire.Agent) (workers []*wire.Session) {
	for _, id := range w.Workers[queue] {
		if s := w.State.Session(id); s != nil && (agent == "" || agent == s.Agent) {
			workers = append(workers, s)
		}
	}
	return workers
}

func (t workersThing) waits(w *world) (waits []wait) {
	workers := w.workers(t.queue, t.agent)
	if len(workers) == 0 {
		return t.missing(w)
	}
	if full := w.full(t.queue); len(full) > 0 {
		return full
	}
	busy := func() step {
		return aboutQueue(t.queue, wire.WaitBusy, "has %s for it, and none is free", count(len(workers), "worker")).
			endedBy(startWorker(t.queue, t.agent))
	}
	for _, s := range workers {
		budget, item := w.spentBudget(s.Agent), w.work().running[s.ID]
		switch {
		case budget != nil:
			waits = append(waits, spent(budget)...)
		case item != nil:
			waits = append(waits, wait{on: itemThing{item}, tell: busy})
		case s.Status == wire.StatusBlocked:
			waits = append(waits, wait{on: sessionThing{s, forOthers}, tell: busy})
		default:
			return byItself(func() step {
				return aboutSession(s, wire.WaitWork, "is free to take from queue %s%s", t.queue, noted(s.Note))
			})
		}
	}
	return waits
}

// missing is for a queue with no such worker.
func (t workersThing) missing(w *world) []wait {
	if frozen := w.frozen(t.agent); frozen != nil {
		return frozen
	}
	return byPerson(func() step {
		s := aboutQueue(t.queue, wire.WaitUnserved, "has no worker").endedBy(startWorker(t.queue, t.agent))
		if t.agent != "" {
			s.Text, s.Agent = s.Text+" that is agent "+string(t.agent), t.agent
		}
		return s
	})
}

// full returns a wait for each of a queue's running items, if no more may run. One of them is enough.
func (w *world) full(queue wire.Queue) (waits []wait) {
	most := w.policy(queue).MaxRunning
	if most == 0 {
		return nil
	}
	running := slices.DeleteFunc(slices.Clone(w.work().unfinished[queue]), func(item *wire.Item) bool {
		return item.State != wire.ItemRunning
	})
	if len(running) < most {
		return nil
	}
	tell := func() step {
		return aboutQueue(queue, wire.WaitQueueFull, "runs as many items as it may, which is %d", most).
			endedBy(raiseMaxRunning(queue, len(running)))
	}
	for _, item := range running {
		waits = append(waits, wait{on: itemThing{item}, tell: tell})
	}
	return waits
}

// spent needs a person if the budget is nothing, since the next window's is then spent too.
func spent(budget *wire.Budget) []wait {
	return []wait{{person: budget.Units == 0, tell: func() step {
		return aboutAgent(budget.Agent, wire.WaitBudget, "takes nothing, since %s", budgets.Describe(budget)).
			endedBy(raiseBudget(budget))
	}}}
}

func (t supplyThing) waits(w *world) (waits []wait) {
	if w.policy(t.queue).Paused {
		return pausedQueue(t.queue, nil)
	}
	if full := w.full(t.queue); len(full) > 0 {
		return full
	}
	for _, item := range w.work().unfinished[t.queue] {
		if item.State != wire.ItemRunning && (item.Assignee == "" || item.Assignee == t.agent) {
			waits = append(waits, wait{on: itemThing{item}})
		}
	}
	if len(waits) > 0 {
		return waits
	}
	return byItself(func() step { return aboutQueue(t.queue, wire.WaitWork, "has no item for it") })
}
