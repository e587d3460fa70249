//go:build unix

package chaos_test

import (
	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

var startGate = []wire.Gate{{Stage: wire.StageStart, State: wire.GatePending}}

func ledGoal(f *check.Fact) bool { return f.Item.Goal && f.Item.Parent == "" && f.Item.AddedBy == "" }

func leased(f *check.Fact) bool { return f.Lease.Item != "" && f.Agent == "sharer" }

func stuck(f *check.Fact) bool { return f.Item.Stuck }

func orderedBy(agent wire.Agent) func(*check.Fact) bool {
	return func(f *check.Fact) bool { return f.OrderedBy == agent }
}

func alarmOf(kind wire.AlarmKind) func(*check.Fact) bool {
	return func(f *check.Fact) bool { return f.Alarm.Kind == kind }
}

// holding changes the lead's goal as it is added, and so before its item is taken.
func holding(change func(*wire.Item)) func(doctor) {
	return func(d doctor) { change(d.fact(wire.FactWorkAdded, ledGoal).Item) }
}

// stoppedAt returns the end of the first attempt of that agent that a limit stopped.
func (d doctor) stoppedAt(agent wire.Agent, kind wire.FactType) *wire.Item {
	return d.fact(kind, func(f *check.Fact) bool {
		attempts := f.Item.Attempts
		return len(attempts) == 1 && attempts[0].Agent == agent && attempts[0].Outcome == wire.OutcomeCancelled
	}).Item
}

// spendAgain has an agent's first spend followed by another.
func spendAgain(agent wire.Agent, after wire.FactType) func(doctor) {
	return func(d doctor) {
		spent := *d.fact(wire.FactBudgetSpent, of(agent))
		*d.follow(d.fact(after, of(agent))) = spent
	}
}

// reordering has the lead's skip of an operator's goal change that in another way instead.
func reordering(prepare, change func(*wire.Item)) func(doctor) {
	return func(d doctor) {
		order := d.fact(wire.FactWorkDone, orderedBy("lead"))
		added := d.fact(wire.FactWorkAdded, func(f *check.Fact) bool { return f.Item.ID == order.Item.ID })
		prepare(added.Item)
		if change != nil {
			*order.Item = *added.Item
			change(order.Item)
		}
	}
}

var goalForgeries = map[string][]forgery{
	"G1_GoalsFollowTheirChildren": {
		{"a goal that is taken", "is attempted", func(d doctor) { d.fact(wire.FactWorkTaken).Item.Goal = true }},
		{"a goal done too soon", "is done while its child", func(d doctor) {
			d.fact(wire.FactWorkUpdated, ledGoal).Item.State = wire.ItemDone
		}},
		{"a goal done with nothing", "with no child", func(d doctor) {
			d.follow(d.fact(wire.FactWorkAdded, ledGoal)).Item.State = wire.ItemDone
		}},
		{"a child of a finished item", "is added beneath", holding(func(goal *wire.Item) {
			goal.State = wire.ItemFailed
		})},
		{"a goal stuck for nothing", "nothing beneath it has failed", func(d doctor) {
			d.follow(d.fact(wire.FactWorkAdded, ledGoal)).Item.Stuck = true
		}},
		{"a goal stuck while its lead runs", "is stuck while", func(d doctor) {
			// Each goes right behind the failure, so the last comes first.
			for _, f := range []check.Fact{
				*d.fact(wire.FactWorkUpdated, ledGoal, stuck), *d.fact(wire.FactWorkTaken, of("lead")),
			} {
				*d.follow(d.fact(wire.FactWorkFailed, of("hand"))) = f
			}
		}},
		{"a child that outlives its parent", "is left ready beneath", func(d doctor) {
			child := *d.fact(wire.FactWorkCancelled, func(f *check.Fact) bool { return f.Item.WithParent }).Item
			child.State = wire.ItemReady
			d.commit(check.Fact{Type: wire.FactWorkReady, Item: &child})
		}},
	},
	"G2_HoldsAreKept": {
		{"a start beneath a pause", "in spite of the pause", holding(func(goal *wire.Item) { goal.Paused = true })},
		{"a start beneath a gate", "in spite of the start gate", holding(func(goal *wire.Item) {
			goal.Gates = startGate
		})},
		{"a start before an ancestor's prerequisite", "in spite of a prerequisite", holding(func(goal *wire.Item) {
			goal.AfterAny = []wire.ItemID{goal.ID}
		})},
		{"a start after a failed prerequisite", "in spite of a prerequisite", func(d doctor) {
			for _, f := range d.Facts() {
				if f.Item != nil && len(f.Item.AfterAny) > 0 {
					unshare(d.t, f).Item.After = f.Item.AfterAny
				}
			}
		}},
		{"a start beneath a cap", "in spite of the cap", func(d doctor) {
			d.fact(wire.FactBudgetSpent, of("hand")).Spend.Units = wire.MaxUnits
		}},
		{"a start beneath a finished item", "starts beneath", holding(func(goal *wire.Item) {
			goal.State = wire.ItemDone
		})},
		{"a start in a paused queue", "is paused", func(d doctor) { d.fact(wire.FactQueueSet).Queue.Paused = true }},
		{"a start in a full queue", "is full", func(d doctor) { d.fact(wire.FactQueueSet).Queue.MaxRunning = 1 }},
	},
	"G3_LeasesLastOneAttempt": {
		{"an attempt without its lease", "grants it no lease", func(d doctor) {
			erase(d.fact(wire.FactLeaseGranted, leased))
		}},
		{"a lease on other resources", "is not that of an attempt", func(d doctor) {
			d.fact(wire.FactLeaseGranted, leased).Lease.Resources[0] = "elsewhere"
		}},
		{"a lease that is kept", "outlasts", func(d doctor) { erase(d.fact(wire.FactLeaseReleased, leased)) }},
		{"a lease that is freed early", "is freed while", func(d doctor) {
			d.follow(d.fact(wire.FactLeaseGranted, leased)).Type = wire.FactLeaseReleased
		}},
		{"a lease over a session's", "overlaps lease", func(d doctor) {
			kept := d.fact(wire.FactLeaseGranted, func(f *check.Fact) bool { return f.Lease.Item == "" }).Lease
			kept.Resources = []wire.Resource{"desk"}
			erase(d.fact(wire.FactLeaseReleased, func(f *check.Fact) bool { return f.Lease.Fence == kept.Fence }))
		}},
		{"two items on one file", "run together", func(d doctor) {
			taken := d.fact(wire.FactWorkTaken, of("sharer"), func(f *check.Fact) bool { return f.Item.Leases == nil })
			taken.Item.Leases = []wire.ItemLease{{Resource: "desk/a/x"}}
		}},
	},
	"G4_CapsStopSpending": {
		{"a spend past a cap", "of its cap", spendAgain("hand", wire.FactBudgetSpent)},
		{"a spend past a hard budget", "hard budget", spendAgain("runaway", wire.FactBudgetCharged)},
		{"an attempt that goes on", "was not stopped", func(d doctor) {
			d.stoppedAt("runaway", wire.FactWorkReady).Attempts[0].Outcome = wire.OutcomeCompleted
		}},
		{"a stop that counts as a failure", "counts a failure", func(d doctor) {
			d.stoppedAt("hand", wire.FactWorkWaiting).Failures++
		}},
	},
	"G5_OrdersStayWithinAuthority": {
		{"an order about another's item", "did not add and does not lead", func(d doctor) {
			order := d.fact(wire.FactWorkUpdated, ledGoal)
			order.OrderedBy, order.Actor = "hand", d.fact(wire.FactSessionOpened, of("hand")).Session.ID
		}},
		{"an order in another's session", "outside any live session", func(d doctor) {
			d.fact(wire.FactWorkDone, orderedBy("lead")).OrderedBy = "hand"
		}},
		{"a stranger's child", "neither added nor works in", func(d doctor) {
			d.fact(wire.FactWorkAdded, of("lead")).Actor = d.fact(wire.FactSessionOpened, of("hand")).Session.ID
		}},
		{"a kill of no descendant", "descends from none", func(d doctor) {
			d.fact(wire.FactSessionEnded, orderedBy("lead")).OrderedBy = "hand"
		}},
		{"an agent's cap on a queue", "only an operator", func(d doctor) {
			d.fact(wire.FactQueueSet).OrderedBy = "lead"
		}},
		{"an operator's cap raised", "steps round a cap", reordering(
			func(*wire.Item) {}, func(item *wire.Item) { item.MaxSpend++ })},
		{"an operator's pause lifted", "steps round a pause", reordering(
			func(item *wire.Item) { item.Paused = true }, func(item *wire.Item) { item.Paused = false })},
		{"an operator's prerequisite dropped", "steps round a prerequisite", reordering(
			func(item *wire.Item) { item.After = []wire.ItemID{"other"} }, func(item *wire.Item) { item.After = nil })},
		{"an operator's review skipped", "steps round a review", reordering(
			func(item *wire.Item) { item.Review = true }, nil)},
		{"an operator's gate skipped", "steps round the start gate", reordering(
			func(item *wire.Item) { item.Gates = startGate }, nil)},
		{"an operator's cancellation undone", "steps round an operator's cancellation", reordering(
			func(item *wire.Item) { item.State = wire.ItemCancelled }, nil)},
	},
	"G6_StandingAlarmsAreRaisedOnce": {
		{"a second alarm", "is raised again", func(d doctor) {
			d.follow(d.fact(wire.FactAlarmRaised, alarmOf(wire.AlarmGoalStuck)))
		}},
		{"an alarm without cause", "without cause", func(d doctor) {
			d.fact(wire.FactAlarmRaised, alarmOf(wire.AlarmGoalStuck)).Alarm.Kind = wire.AlarmGateWaiting
		}},
		{"an alarm that is held back", "dedupe window", func(d doctor) {
			d.fact(wire.FactAlarmRaised, alarmOf(wire.AlarmGoalStuck)).Type = wire.FactAlarmSuppressed
		}},
		{"a second clearing", "did not stand", func(d doctor) { d.follow(d.fact(wire.FactAlarmCleared)) }},
		{"an alarm that is left", "left standing", func(d doctor) {
			unserved := &wire.Alarm{Kind: wire.AlarmQueueUnserved, About: wire.KindQueue.Key(string(jobs))}
			d.commit(check.Fact{Type: wire.FactAlarmRaised, Alarm: unserved})
		}},
		{"a goal stuck in silence", "nobody was told", func(d doctor) {
			for _, f := range d.Facts() {
				if f.Alarm != nil && f.Alarm.Kind == wire.AlarmGoalStuck {
					erase(f)
				}
			}
		}},
	},
}
