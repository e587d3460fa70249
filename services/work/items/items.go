// Package items has the rules for an item's course and its attempts. It serves
// the mesh alone, and its API may change.
//
// Each function changes the item that it is given, which must be the caller's own
// copy. It replaces the item's lists, and leaves the old ones as they were.
package items

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/gates"
)

// New returns the item that a spec describes, before its prerequisites are filled in and it is scheduled.
func New(spec *wire.ItemSpec, adder wire.Agent, now time.Time) *wire.Item {
	item := &wire.Item{
		Queue: cmp.Or(spec.Queue, wire.DefaultQueue), Title: spec.Title, Key: spec.Key, Priority: spec.Priority,
		Assignee: spec.Assignee,
		Timeout:  spec.Timeout, MaxFailures: *cmp.Or(spec.MaxFailures, new(5)),
		Backoff: *cmp.Or(spec.Backoff, new(wire.ToMillis(time.Second))),
		Cost:    *cmp.Or(spec.Cost, new(int64(1))), Review: spec.Review, Revision: spec.Revision, AddedAt: now,
		AddedBy: adder, Goal: spec.Goal, MaxSpend: spec.MaxSpend, State: wire.ItemWaiting,
		Leases: leasesOf(spec.Leases), Stall: spec.Stall,
	}
	if spec.MaxSpend > 0 {
		item.CappedBy = adder
	}
	if spec.Delay > 0 {
		item.NotBefore = now.Add(spec.Delay.Duration())
	}
	if spec.Gate {
		gates.Ask(item, wire.StageStart, "", now)
	}
	return item
}

// leasesOf returns each resource once, in its one spelling, and in order.
func leasesOf(given []wire.ItemLease) (leases []wire.ItemLease) {
	for _, lease := range given {
		lease.Resource, _ = wire.ParseResource(string(lease.Resource)) // They have been checked.
		leases = append(leases, lease)
	}
	slices.SortFunc(leases, func(a, b wire.ItemLease) int { return cmp.Compare(a.Resource, b.Resource) })
	return slices.Compact(leases)
}

// Schedule makes an item that is neither running nor finished ready, or has it wait for the first obstacle
// of its own.
func Schedule(item *wire.Item, now time.Time) {
	if !now.Before(item.NotBefore) {
		item.NotBefore = time.Time{}
	}
	gates.AskAgain(item, now)
	item.State, item.BlockedBy, item.HeldBy = wire.ItemWaiting, "", ""
	switch {
	case item.Restored:
		item.WaitingFor = wire.ForOperator
	case gates.Last(item).State == wire.GatePending:
		item.WaitingFor = wire.ForGate
	case len(item.Needs) > 0:
		item.WaitingFor = wire.ForPrerequisites
	case item.Awaits != "":
		item.WaitingFor = item.Awaits
	case item.Goal || item.AwaitsChildren:
		item.WaitingFor, item.BlockedBy = wire.ForPrerequisites, wire.ByChildren
	case !item.NotBefore.IsZero():
		item.WaitingFor = wire.ForTime
	default:
		item.State, item.WaitingFor = wire.ItemReady, ""
	}
}

// Finish ends an item that has no current attempt.
func Finish(item *wire.Item, state wire.ItemState, result string, now time.Time) {
	item.State, item.Result, item.FinishedAt = state, wire.CutText(result, wire.MaxResultBytes), now
	item.WaitingFor, item.Awaits, item.NotBefore, item.Restored = "", "", time.Time{}, false
	item.BlockedBy, item.HeldBy, item.AwaitsChildren, item.Stuck = "", "", false, false
	if state == wire.ItemDone { // An edit may have given it some while it ran.
		item.Needs = nil
	}
}

// Cancel ends an item, and its attempt if it has one. The agent is empty for an operator.
func Cancel(item *wire.Item, note string, agent wire.Agent, now time.Time) error {
	if item.State.Finished() {
		return wire.Errorf(wire.CodeConflict, "item %s is already %s", item.ID.Short(), item.State)
	}
	if item.Current() != nil {
		Stop(item, wire.OutcomeCancelled, note, now)
	}
	Finish(item, wire.ItemCancelled, note, now)
	item.CancelledBy = agent
	return nil
}

// Skip finishes as done an item that has no current attempt. The note is its result.
func Skip(item *wire.Item, note string, now time.Time) {
	Finish(item, wire.ItemDone, note, now)
	item.Skipped, item.CancelledBy, item.WithParent = true, "", false
}

// Revive starts a failed or cancelled item again.
func Revive(item *wire.Item, now time.Time) {
	item.Failures, item.Crashes, item.SignOuts, item.Result, item.FinishedAt = 0, 0, 0, "", time.Time{}
	item.CancelledBy, item.WithParent = "", false
	gates.Reopen(item, now)
	Schedule(item, now)
}

// Retry starts a failed or cancelled item again, or lifts a restore's hold, or cuts short a wait that an attempt chose.
func Retry(item *wire.Item, now time.Time) error {
	switch {
	case Broken(item):
		item.Restored = false
		Revive(item, now)
	case item.Restored:
		item.Restored = false
	case item.WaitingFor == wire.ForTime || item.WaitingFor == wire.ForMonitor || item.WaitingFor == wire.ForEffect:
		item.Awaits, item.NotBefore = "", time.Time{}
	case item.BlockedBy == wire.ByChildren && !item.Goal:
		item.AwaitsChildren, item.Stuck = false, false
	case item.State == wire.ItemWaiting:
		return wire.Errorf(wire.CodeConflict, "item %s waits for its %s, which a retry does not pass", item.ID.Short(),
			cmp.Or(string(item.BlockedBy), string(item.WaitingFor)))
	default:
		return wire.Errorf(wire.CodeConflict, "item %s is %s, so there is nothing to retry",
			item.ID.Short(), item.State)
	}
	Schedule(item, now)
	return nil
}

// Approve passes the pending gate.
func Approve(item *wire.Item, r *wire.ApproveRequest, now time.Time) error {
	if err := gates.Decide(item, wire.GateApproved, r.Revision, r.Order, now); err != nil {
		return err
	}
	if gates.Last(item).Stage == wire.StageReview {
		Finish(item, wire.ItemDone, item.Result, now)
	} else {
		Schedule(item, now)
	}
	return nil
}

// Reject refuses the pending gate.
func Reject(item *wire.Item, r *wire.RejectRequest, now time.Time) error {
	if err := gates.Decide(item, wire.GateRejected, r.Revision, r.Order, now); err != nil {
		return err
	}
	switch stage := gates.Last(item).Stage; {
	case !r.Rework:
		Finish(item, wire.ItemFailed, withNote(fmt.Sprintf("rejected at its %s gate", stage), r.Note), now)
	case stage == wire.StageStart:
		return wire.Errorf(wire.CodeConflict,
			"item %s has not started, so there is nothing to rework; approve or reject it", item.ID.Short())
	default:
		item.Result = ""
		Schedule(item, now)
	}
	return nil
}

func withNote(what, note string) string {
	if note == "" {
		return what
	}
	return what + ": " + note
}
