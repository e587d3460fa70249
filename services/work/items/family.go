package items

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/gates"
)

// Holds names the nearest item, of one and its ancestors, that holds it in each way. A queue's pause counts as its own.
type Holds struct{ Pause, Cap, Gate, Prerequisites wire.ItemID }

// Restrain has an item that was just scheduled show what holds it, unless it has a gate or a restore's hold to show.
func Restrain(item *wire.Item, h Holds) {
	by := item.ID
	switch {
	case item.Restored || item.WaitingFor == wire.ForGate:
	case h.Pause != "":
		Block(item, wire.ByPause)
		by = h.Pause
	case h.Cap != "":
		Block(item, wire.ByBudget)
		by = h.Cap
	case h.Gate != "":
		item.State, item.WaitingFor, item.BlockedBy, by = wire.ItemWaiting, wire.ForGate, "", h.Gate
	case h.Prerequisites != "":
		item.State, item.WaitingFor, item.BlockedBy, by = wire.ItemWaiting, wire.ForPrerequisites, "", h.Prerequisites
	}
	if by != item.ID {
		item.HeldBy = by
	}
}

// Block has the item wait for that.
func Block(item *wire.Item, by wire.Blocker) {
	item.State, item.WaitingFor, item.BlockedBy = wire.ItemWaiting, wire.ForPrerequisites, by
	if by == wire.ByPause || by == wire.ByBudget {
		item.WaitingFor = wire.ForOperator
	}
}

// WaitsAlike reports whether scheduling has made no difference between two states of an item.
func WaitsAlike(a, b *wire.Item) bool {
	return a.State == b.State && a.WaitingFor == b.WaitingFor && a.BlockedBy == b.BlockedBy && a.HeldBy == b.HeldBy &&
		a.Awaits == b.Awaits && a.NotBefore.Equal(b.NotBefore)
}

// WaitsForChildren reports whether the item is a goal that has not been handed in, or a lead that waits.
func WaitsForChildren(item *wire.Item) bool {
	if item.State != wire.ItemWaiting || !item.Goal {
		return item.AwaitsChildren
	}
	last := gates.Last(item)
	return last.Stage != wire.StageReview || last.State != wire.GatePending
}

// Broken reports whether the item failed or was cancelled.
func Broken(item *wire.Item) bool { return item.State.Finished() && item.State != wire.ItemDone }

// Prerequisites returns those of both kinds. The list must not be changed.
func Prerequisites(item *wire.Item) []wire.ItemID {
	if len(item.AfterAny) == 0 {
		return item.After
	}
	return slices.Concat(item.After, slices.DeleteFunc(slices.Clone(item.AfterAny), func(id wire.ItemID) bool {
		return slices.Contains(item.After, id)
	}))
}

// Unmet returns the prerequisites that the item waits for.
func Unmet(item *wire.Item, stateOf func(wire.ItemID) wire.ItemState) (unmet []wire.Prerequisite) {
	for _, id := range item.Needs {
		if state := stateOf(id); state != wire.ItemDone {
			unmet = append(unmet, wire.Prerequisite{ID: id, State: state})
		}
	}
	for _, id := range item.AfterAny {
		if state := stateOf(id); !state.Finished() && !slices.Contains(item.Needs, id) {
			unmet = append(unmet, wire.Prerequisite{ID: id, State: state})
		}
	}
	return unmet
}

// Achieve finishes a goal, or puts it up for review.
func Achieve(item *wire.Item, result string, now time.Time) {
	if !item.Review {
		Finish(item, wire.ItemDone, result, now)
		return
	}
	item.Result = result
	gates.Ask(item, wire.StageReview, "", now)
}

// CancelWith cancels an unfinished item because its parent has finished. Any hold of a restore stays.
func CancelWith(item, parent *wire.Item, now time.Time) {
	how, restored := string(parent.State), item.Restored
	if parent.Skipped {
		how = "skipped"
	}
	_ = Cancel(item, fmt.Sprintf("its parent %s is %s", parent.ID.Short(), how), parent.CancelledBy, now)
	item.WithParent, item.Restored = true, restored
}

// LastEvent returns when the item was last added, taken, finished, or at a gate.
func LastEvent(item *wire.Item) time.Time {
	gate := gates.Last(item)
	times := []time.Time{item.AddedAt, Last(item).StartedAt, item.FinishedAt, gate.AskedAt, gate.DecidedAt}
	return slices.MaxFunc(times, time.Time.Compare)
}

// TimeTaken returns how long the attempts that it keeps have run.
func TimeTaken(item *wire.Item, now time.Time) (taken time.Duration) {
	for _, attempt := range item.Attempts {
		if attempt.Outcome == "" {
			attempt.EndedAt = now
		}
		taken += attempt.EndedAt.Sub(attempt.StartedAt)
	}
	return taken
}

// ReadySince returns when a ready item last had something else to wait for, as far as it and its prerequisites tell.
func ReadySince(item *wire.Item, find func(wire.ItemID) *wire.Item) time.Time {
	times := []time.Time{item.AddedAt, Last(item).EndedAt, gates.Last(item).DecidedAt}
	for _, id := range Prerequisites(item) {
		if prerequisite := find(id); prerequisite != nil {
			times = append(times, prerequisite.FinishedAt)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
