package check

import (
	"cmp"
	"slices"

	"github.com/muster/muster/itest/chaos/check/teams"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// GoalsFollowTheirChildren checks G1: a goal is never attempted, and is done only when it has children and all are.
// Nothing is added or left unfinished beneath a finished item, and only a failure with nothing moving makes one stuck.
func GoalsFollowTheirChildren(e *Evidence) error { return e.keeps(teams.Families) }

// HoldsAreKept checks G2: no attempt starts against its own or an ancestor's start gate,
// prerequisites, pause or cap, beneath a finished item, or in a paused or full queue.
func HoldsAreKept(e *Evidence) error { return e.keeps(teams.Holds) }

// LeasesLastOneAttempt checks G3: an item's lease is granted in the frame that starts its attempt,
// and freed in the one that ends it, and items whose resources overlap never run together.
func LeasesLastOneAttempt(e *Evidence) error {
	refused := slices.ContainsFunc(e.Frames, func(frame Frame) bool {
		return slices.ContainsFunc(frame.Facts, func(f Fact) bool { return f.Type == ledger.FactCommitRefused })
	})
	return cmp.Or(e.keeps(teams.ItemLeases), need(refused, "a commit that was refused for want of a lease"))
}

// CapsStopSpending checks G4: nothing is spent beneath a cap that has been reached, or past
// a hard budget, and the attempts there are stopped as no failure.
func CapsStopSpending(e *Evidence) error {
	return cmp.Or(e.keeps(teams.Caps),
		need(e.anyCall(wire.BudgetSpend, refusedAs(wire.CodeStaleFence)), "a spend by an attempt that was stopped"))
}

// OrdersStayWithinAuthority checks G5: each order of an agent, and each child
// that it adds, is within its authority, and steps round nothing that another has set.
func OrdersStayWithinAuthority(e *Evidence) error {
	denied := func(c Call) bool { return c.Denied }
	return cmp.Or(e.keeps(teams.Authority), need(e.anyCall(wire.AgentWorkEdit, denied), "an edit that was denied"),
		need(e.anyCall(wire.AgentSessionKill, denied), "a kill that was denied"))
}

// StandingAlarmsAreRaisedOnce checks G6: such an alarm is raised once for what it is
// about until it is cleared, only with cause, and in the end none stands without one.
func StandingAlarmsAreRaisedOnce(e *Evidence) error { return e.keeps(teams.StandingAlarms) }

// keeps replays the ledger for one promise.
func (e *Evidence) keeps(promise teams.Promise) error {
	replay := teams.NewReplay()
	for _, frame := range e.Frames {
		var facts []teams.Fact
		for _, f := range frame.Facts {
			facts = append(facts, teams.Fact{
				N: f.N, Type: f.Type, At: f.At, Agent: f.Agent, Session: f.Actor, Actor: f.OrderedBy, By: f.Signed,
				State: teams.OneOf(f.Item, f.Session, f.Lease, f.Spend, f.Budget, f.Effect, f.Alarm, f.Queue),
			})
		}
		replay.Frame(facts)
	}
	replay.End()
	missing := replay.Seen.Missing(promise)
	return cmp.Or(replay.Broken(promise), need(missing == "", string(missing)))
}
