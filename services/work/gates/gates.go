// Package gates has the rules for an operator's approvals. It serves the mesh
// alone, and its API may change. Each function replaces the item's list, and leaves the old one as it was.
package gates

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Ask holds the item at a gate, for its present revision. It replaces any earlier asking of that question.
func Ask(item *wire.Item, stage wire.GateStage, question string, now time.Time) {
	kept := slices.DeleteFunc(slices.Clone(item.Gates), func(g wire.Gate) bool {
		return g.Stage == stage && g.Question == question
	})
	kept = append(kept, wire.Gate{
		Stage: stage, State: wire.GatePending, Question: question, Revision: item.Revision, AskedAt: now,
	})
	item.Gates = kept[max(0, len(kept)-wire.KeptGates):]
}

// Last returns the gate that was asked last, which is the only one that can be pending. It is zero if there is none.
func Last(item *wire.Item) wire.Gate {
	if len(item.Gates) == 0 {
		return wire.Gate{}
	}
	return item.Gates[len(item.Gates)-1]
}

// Passes reports whether an attempt that asks this question may simply go on.
func Passes(item *wire.Item, question string) bool {
	return Check(item) == nil && slices.ContainsFunc(item.Gates, func(g wire.Gate) bool {
		return g.Stage == wire.StageMidway && g.Question == question && g.State == wire.GateApproved
	})
}

// Decide answers the pending gate. A revision, if given, must be the one that the gate is about.
func Decide(item *wire.Item, state wire.GateState, revision wire.Revision, order wire.Order, now time.Time) error {
	gate := Last(item)
	if gate.State != wire.GatePending || item.State.Finished() {
		return wire.Errorf(wire.CodeConflict, "item %s is %s, and waits at no gate", item.ID.Short(), item.State)
	}
	if revision != "" && revision != gate.Revision {
		return wire.Errorf(wire.CodeConflict, "the gate of item %s is about revision %q, not %q; look at it again",
			item.ID.Short(), gate.Revision, revision)
	}
	gate.State, gate.DecidedAt = state, now
	gate.By, gate.Note = wire.CutText(order.By, wire.MaxByBytes), wire.CutText(order.Note, wire.MaxQuestionBytes)
	item.Gates = append(slices.Clone(item.Gates[:len(item.Gates)-1]), gate)
	return nil
}

// Reopen readies the gates of an item that starts again. Leave to start that was refused
// is asked for afresh, and a pending review is dropped, since its result went with the item's ending.
// So is the rejection that failed a goal, or that would wait for more children.
func Reopen(item *wire.Item, now time.Time) {
	failedGoal := item.Goal && item.State == wire.ItemFailed
	switch last := Last(item); {
	case last.Stage == wire.StageStart && last.State == wire.GateRejected:
		Ask(item, wire.StageStart, "", now)
	case last.Stage == wire.StageReview && (last.State == wire.GatePending || failedGoal):
		item.Gates = item.Gates[:len(item.Gates)-1]
	}
}

// Revise gives the item a revision, unless that is empty, and voids the approvals
// of any other. Leave to start that named no revision stands, since work is expected to make one.
func Revise(item *wire.Item, revision wire.Revision) {
	if revision == "" || revision == item.Revision {
		return
	}
	item.Revision, item.Gates = revision, slices.Clone(item.Gates)
	for i, g := range item.Gates {
		if g.State == wire.GateApproved && (g.Stage != wire.StageStart || g.Revision != "") {
			item.Gates[i].State = wire.GateVoid
		}
	}
}

// VoidAll voids every approval, because the title or the body has changed.
func VoidAll(item *wire.Item) {
	item.Gates = slices.Clone(item.Gates)
	for i, g := range item.Gates {
		if g.State == wire.GateApproved || g.State == wire.GateVoid {
			item.Gates[i].State, item.Gates[i].Edited = wire.GateVoid, true
		}
	}
}

// HoldsStart reports whether the item lacks leave to start that it needs.
func HoldsStart(item *wire.Item) bool {
	return slices.ContainsFunc(item.Gates, func(g wire.Gate) bool {
		return g.Stage == wire.StageStart && (g.State == wire.GatePending || g.State == wire.GateRejected || g.Edited)
	})
}

// AskAgain asks for leave to start that an edit has voided, once no other gate is pending.
func AskAgain(item *wire.Item, now time.Time) {
	if HoldsStart(item) && Last(item).State != wire.GatePending {
		Ask(item, wire.StageStart, "", now)
	}
}

// Check refuses to let an item act outside unless the last thing that it asked leave for stands approved.
func Check(item *wire.Item) error {
	for _, g := range slices.Backward(item.Gates) {
		switch {
		case g.Stage == wire.StageReview:
			continue
		case g.Edited:
			return wire.Errorf(wire.CodeConflict,
				"the item was edited after its approval; ask again with: muster work wait --gate QUESTION")
		case g.State == wire.GateVoid:
			return wire.Errorf(wire.CodeConflict,
				"the approval was for revision %q, and the item is now at %q; ask again with: "+
					"muster work wait --gate QUESTION", g.Revision, item.Revision)
		case g.State != wire.GateApproved:
			return wire.Errorf(wire.CodeConflict,
				"the item's last gate was %s; ask again with: muster work wait --gate QUESTION", g.State)
		}
		break
	}
	return nil
}
