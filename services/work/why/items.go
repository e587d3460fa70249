package why

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/work/gates"
	"github.com/muster/muster/services/work/items"
)

type itemThing struct{ *wire.Item }

// holdThing is an item's start gate, prerequisites, pause or cap. Its descendants wait for that, and not for the item.
type holdThing struct {
	item *wire.Item
	hold hold
}

// hold is the exact cause of an item's wait.
type hold string

func holdOf(item *wire.Item) hold { return cmp.Or(hold(item.BlockedBy), hold(item.WaitingFor)) }

// holds has each [wire.Obstacle], and each [wire.Blocker] that a fact can show. It is filled in by init, since its
// functions lead back to it.
var holds map[hold]func(*world, *wire.Item) []wait

func init() {
	holds = map[hold]func(*world, *wire.Item) []wait{
		hold(wire.ForOperator): (*world).restored, hold(wire.ForGate): (*world).gate,
		hold(wire.ForPrerequisites): (*world).prerequisites, hold(wire.ForMonitor): (*world).monitor,
		hold(wire.ForEffect): (*world).effect, hold(wire.ForTime): (*world).delay,
		hold(wire.ByChildren): (*world).children, hold(wire.ByPause): (*world).pause,
		hold(wire.ByBudget): (*world).capped, hold(wire.ByLease): (*world).ready,
	}
}

func (t holdThing) waits(w *world) []wait {
	if explain := holds[t.hold]; explain != nil {
		return explain(w, t.item)
	}
	return byPerson(func() step { // A newer copy wrote it.
		return aboutItem(t.item, wire.WaitReason(t.hold), " waits for %s, which this version does not know", t.hold)
	})
}

func (t itemThing) waits(w *world) []wait {
	item := t.Item
	switch ancestor := w.Items.Get(item.HeldBy); {
	case item.State == wire.ItemDone:
		return byItself(func() step { return aboutItem(item, wire.WaitDone, " is done").since(item.FinishedAt) })
	case item.State.Finished():
		return w.broken(item)
	case item.State == wire.ItemRunning:
		return w.running(item)
	case item.State == wire.ItemReady:
		return w.ready(item)
	case ancestor != nil:
		return []wait{{on: holdThing{ancestor, holdOf(item)}, tell: func() step {
			return aboutItem(item, wire.WaitAncestor, " is held with all else beneath %s", ancestor.ID.Short())
		}}}
	}
	return holdThing{item, holdOf(item)}.waits(w)
}

func (w *world) running(item *wire.Item) []wait {
	attempt := item.Current()
	return []wait{{on: w.session(attempt.Session, forOthers), tell: func() step {
		s := aboutItem(item, wire.WaitRunning, " is running, in attempt %d by agent %s", attempt.Number, attempt.Agent)
		s.Agent = attempt.Agent
		return s.since(attempt.StartedAt)
	}}}
}

// broken is for an item that failed or was cancelled. A lead that has not given up on it may still mend it.
func (w *world) broken(item *wire.Item) []wait {
	var lead *wire.Item
	for up := range w.lineage(w.Items.Get(item.Parent)) {
		if lead == nil && !up.Goal && !up.Stuck && !up.State.Finished() {
			lead = up
		}
	}
	tell := func() step {
		how := " has failed"
		if item.State == wire.ItemCancelled {
			how = " was cancelled"
		}
		if lead != nil {
			how += fmt.Sprintf(", which is for the lead of %s to mend", lead.ID.Short())
		}
		s := aboutItem(item, wire.WaitFailed, "%s%s", how, noted(item.Result)).since(item.FinishedAt)
		return s.endedBy(w.repairs(item)...)
	}
	switch {
	case lead == nil:
		return byPerson(tell)
	case lead.BlockedBy == wire.ByChildren: // The failure wakes it, unless something else holds it.
		return byItself(tell)
	}
	return []wait{{on: itemThing{lead}, tell: tell}}
}

// repairs offers only what would be accepted: nothing is retried beneath a finished parent, nor skipped with an
// unknown effect.
func (w *world) repairs(item *wire.Item) (fixes []wire.Fix) {
	top := item
	for up := range w.lineage(item) {
		if up.State.Finished() {
			top = up
		}
	}
	if top.State != wire.ItemDone {
		fixes = append(fixes, onItem(top, wire.FixRetry, "starts it again"))
	}
	if unknown := w.Items.Circumstances(item).Unknown; unknown != nil {
		return append(fixes, resolve(item, unknown)...)
	}
	return append(fixes, onItem(item, wire.FixSkip, "goes on without it"))
}

func (w *world) restored(item *wire.Item) []wait {
	return byPerson(func() step {
		return aboutItem(item, wire.WaitRestore, " is held after a restore, since it may have run after the backup").
			endedBy(onItem(item, wire.FixRetry, "lets it go on, once you have checked what was done"))
	})
}

// gate is also for an item whose turn has not come. What its prerequisites wait for is then the better answer.
func (w *world) gate(item *wire.Item) []wait {
	gate := gates.Last(item)
	earlier := w.unmet(item)
	own := wait{person: true, minor: len(earlier) > 0 && item.ID != w.subject, tell: func() step {
		return aboutItem(item, wire.WaitGate, " waits at a gate, since %s", items.ExplainGate(item)).
			since(gate.AskedAt).endedBy(decide(item, gate)...)
	}}
	return append(earlier, own)
}

func (w *world) prerequisites(item *wire.Item) []wait {
	if waits := w.unmet(item); len(waits) > 0 {
		return waits
	}
	return byItself(func() step { return aboutItem(item, wire.WaitPrerequisite, " has just seen its last one done") })
}

func (w *world) unmet(item *wire.Item) (waits []wait) {
	needs := w.Items.Circumstances(item).Needs
	for _, need := range needs {
		prerequisite := w.Items.Get(need.ID)
		if prerequisite == nil {
			waits = append(waits, byPerson(func() step {
				return aboutItem(item, wire.WaitPrerequisite, " comes after %s, which is lost", need.ID.Short()).
					endedBy(onItem(item, wire.FixSkip, "counts "+item.ID.Short()+" as done, without running it"))
			})...)
			continue
		}
		waits = append(waits, wait{on: itemThing{prerequisite}, tell: func() step {
			s := aboutItem(item, wire.WaitPrerequisite, " comes after %s", need.ID.Short())
			if len(needs) > 1 {
				s.Text += fmt.Sprintf(", and %d more", len(needs)-1)
			}
			return s
		}})
	}
	return waits
}

func (w *world) children(item *wire.Item) (waits []wait) {
	children := w.work().children[item.ID]
	var left int
	tell := func() step {
		return aboutItem(item, wire.WaitChildren, " waits for its children, with %d of %d done",
			len(children)-left, len(children))
	}
	for _, child := range children {
		if child.State != wire.ItemDone {
			waits = append(waits, wait{on: itemThing{child}, tell: tell})
		}
	}
	left = len(waits)
	if left > 0 {
		return waits
	}
	if !item.Goal || len(children) > 0 && gates.Last(item).State != wire.GateRejected {
		return byItself(func() step { return aboutItem(item, wire.WaitChildren, " has just seen its last child done") })
	}
	return byPerson(func() step {
		return aboutItem(item, wire.WaitChildless, " cannot finish, since %s", items.ExplainChildless(item)).
			endedBy(wire.Fix{
				Action: wire.FixAdd, Item: item.ID, Text: "gives it a child",
				Command: "muster work add --parent " + item.ID.Short() + " TITLE",
			})
	})
}

func (w *world) pause(item *wire.Item) []wait {
	if !item.Paused {
		return pausedQueue(item.Queue, func() step {
			return aboutItem(item, wire.WaitWorker, " is in queue %s", item.Queue)
		})
	}
	return byPerson(func() step {
		by := "an operator"
		if item.PausedBy != "" {
			by = "agent " + string(item.PausedBy)
		}
		return aboutItem(item, wire.WaitPause, " was paused by %s", by).
			endedBy(onItem(item, wire.FixResume, "lets it go on"))
	})
}

func (w *world) capped(item *wire.Item) []wait {
	return byPerson(func() step {
		spent := w.totalSpent(item)
		return aboutItem(item, wire.WaitCap, " has spent %d, and its cap is %d", spent, item.MaxSpend).
			endedBy(raiseCap(item, spent))
	})
}

func (w *world) monitor(item *wire.Item) []wait {
	m, wake := w.Items.Circumstances(item).Monitor, onItem(item, wire.FixRetry, "wakes it now")
	if m == nil { // A repair may have lost it.
		return byPerson(func() step {
			return aboutItem(item, wire.WaitMonitor, " waits for a monitor that is gone").endedBy(wake)
		})
	}
	return []wait{{person: m.Unattended, tell: func() step {
		s := aboutItem(item, wire.WaitMonitor, " waits for %q to change", wire.CutText(m.Target, maxQuoted))
		s = s.since(items.Last(item).EndedAt).endedBy(wake, wire.Fix{
			Action: wire.FixSignal, Item: item.ID, Command: command("signal", m.Target, "OBSERVATION"),
			Text: "tells it what is there now",
		})
		if !m.Unattended {
			s.Text += ", or else until " + units.Time(m.Deadline) + noted(m.Problem)
			return s
		}
		s.Text += ", and nobody observes that"
		return s.endedBy(append([]wire.Fix{{
			Action: wire.FixStart, Command: "muster monitor serve --agent NAME -- COMMAND", Text: "starts an observer",
		}}, s.fixes...)...)
	}}}
}

func (w *world) effect(item *wire.Item) []wait {
	unknown := w.Items.Circumstances(item).Unknown
	return byPerson(func() step {
		if unknown == nil { // A repair may have lost it.
			return aboutItem(item, wire.WaitEffect, " waits for an effect that is gone").
				endedBy(onItem(item, wire.FixRetry, "wakes it now"))
		}
		return aboutItem(item, wire.WaitEffect, " waits to be told whether effect %q happened", unknown.Key).
			since(items.UnknownSince(item, unknown)).endedBy(resolve(item, unknown)...)
	})
}

func (*world) delay(item *wire.Item) []wait {
	return byItself(func() step {
		s := aboutItem(item, wire.WaitTime, " waits until %s", units.Time(item.NotBefore))
		if last := items.Last(item); last.Outcome == wire.OutcomeFailed || last.Outcome == wire.OutcomeTimedOut {
			s.Text += fmt.Sprintf(", after failure %d of %d%s", item.Failures, item.MaxFailures, noted(last.Note))
		}
		return s.endedBy(onItem(item, wire.FixRetry, "makes it ready now"))
	})
}

// ready is for an item that nothing stored holds. If it lacks its resources, its lack of a worker says less.
func (w *world) ready(item *wire.Item) []wait {
	waits, taker := w.resourcesOf(item)
	return append(waits, wait{on: workersThing{item.Queue, taker}, minor: len(waits) > 0, tell: func() step {
		s := aboutItem(item, wire.WaitWorker, " is ready in queue %s", item.Queue)
		if taker != "" {
			s.Text += ", for agent " + string(taker) + " alone"
		}
		s.Queue = item.Queue
		return s.since(items.ReadySince(item, w.Items.Get))
	}})
}
