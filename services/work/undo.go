package work

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// undo has the changes that take back a part of an apply which is too large for one commit.
type undo struct {
	Life    wire.Life       `json:"life,omitzero"`
	Changes []ledger.Change `json:"changes,omitempty"`
}

var (
	kindUndo = ledger.Private[undo]("undo")
	keyApply = wire.KindApply.Key("fleet")
)

const (
	factUndoNoted     wire.FactType = "undo.noted"
	factUndoForgotten wire.FactType = "undo.forgotten"
	// undoBytes is the size at which an undo takes no more changes.
	undoBytes = 16 << 10
)

// undoing is what a large apply leaves until it is whole.
type undoing struct {
	// begun is nil unless one is under way, which upkeep sees only if it was cut short.
	begun *wire.Applied
	undos map[wire.Key]*undo
}

func (b *backlog) applyUndoing(c ledger.Change) {
	if c.Key == keyApply {
		b.begun = present(c, ledger.Is[wire.Applied](c.State))
	} else {
		b.undos = upsert(b.undos, c.Key, ledger.Is[undo](c.State), !c.Removed)
	}
	b.core.Touch(keyApply)
}

func applyChange(fact wire.FactType, applied *wire.Applied) ledger.Change {
	return ledger.Change{Type: fact, Key: keyApply, State: ledger.Of(applied), Removed: fact != wire.FactApplyBegun}
}

// commitWhole makes an apply's changes, all or none. If they take several commits, it first stores their reverse.
func (b *backlog) commitWhole(tx *txn.Tx, applied *wire.Applied, changes []ledger.Change) error {
	done := applyChange(wire.FactApplyDone, applied)
	if err := tx.Commit(slices.Concat([]ledger.Change{done}, changes)...); !errors.Is(err, wire.CodeTooLarge) {
		return err
	}
	undos, err := b.reverse(changes)
	if err != nil {
		return err
	}
	for _, change := range slices.Concat([]ledger.Change{applyChange(wire.FactApplyBegun, applied)}, undos, changes) {
		if err := tx.CommitPart(change); err != nil {
			return err
		}
	}
	return tx.Commit(done)
}

// reverse returns the changes that store the undos of others.
func (b *backlog) reverse(changes []ledger.Change) (stored []ledger.Change, _ error) {
	var last *undo
	bytes := undoBytes
	for _, change := range changes {
		back, existed := b.declaredState(change.Key)
		if !existed {
			back = ledger.Change{Key: change.Key, State: ledger.Of(&struct{}{}), Removed: true}
		}
		size, err := back.Encode()
		if err != nil {
			return nil, err
		}
		bytes += size
		if bytes > undoBytes {
			last, bytes = &undo{Life: b.life}, size
			key := kindUndo.Key(strconv.Itoa(len(stored)))
			stored = append(stored, ledger.Change{Type: factUndoNoted, Key: key, State: ledger.Of(last)})
		}
		last.Changes = append(last.Changes, back)
	}
	return stored, nil
}

// declaredState returns the change that gives a key of a declared entry its present state, if it has one.
func (b *backlog) declaredState(key wire.Key) (_ ledger.Change, exists bool) {
	switch name := idOf(key); key.Kind() {
	case wire.KindQueue:
		policy := b.policy(wire.Queue(name))
		change := policyChange(&policy)
		return change, !change.Removed
	case wire.KindSchedule:
		if s, ok := b.schedules.Get(wire.ScheduleName(name)); ok {
			return scheduleChange(wire.FactScheduleSet, s), true
		}
	case wire.KindTemplate:
		if t := b.templates[wire.ScheduleName(name)]; t != nil {
			return templateChange(wire.FactTemplateSet, t), true
		}
	case wire.KindExpectation:
		if x := b.expectation(wire.Agent(name)); x != nil {
			return expectationChange(wire.FactExpectationSet, x), true
		}
	case wire.KindLineup:
		if lineup, ok := b.lineups.Get(wire.Channel(name)); ok {
			return lineupChange(wire.FactLineupSet, lineup), true
		}
	default:
		if budget, ok := b.budgets.Get(wire.Agent(name)); ok {
			return budgetChange(wire.FactBudgetSet, budget), true
		}
	}
	return ledger.Change{}, false
}

var removals = map[wire.Kind]wire.FactType{
	wire.KindQueue: wire.FactQueueReset, wire.KindSchedule: wire.FactScheduleRemoved,
	wire.KindTemplate: wire.FactTemplateRemoved, wire.KindExpectation: wire.FactExpectationRemoved,
	wire.KindBudget: wire.FactBudgetRemoved, wire.KindLineup: wire.FactLineupRemoved,
}

// tendApply takes back one that was cut short, and forgets the undos of any. It is one step, and a term's first,
// so that no other upkeep acts on half an apply.
func (b *backlog) tendApply(tx *txn.Tx) error {
	keys := slices.Sorted(maps.Keys(b.undos))
	if b.begun != nil {
		for _, key := range keys {
			if err := b.takeBack(tx, b.undos[key]); err != nil {
				return err
			}
		}
		if err := tx.CommitPart(applyChange(wire.FactApplyUndone, b.begun)); err != nil {
			return err
		}
	}
	for _, key := range keys {
		err := tx.Commit(ledger.Change{Type: factUndoForgotten, Key: key, State: ledger.Of(&undo{}), Removed: true})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *backlog) takeBack(tx *txn.Tx, u *undo) error {
	for _, back := range u.Changes {
		back, err := back.Typed()
		if err != nil {
			return err
		}
		made, exists := b.declaredState(back.Key)
		switch s := ledger.Is[wire.Schedule](back.State); {
		case back.Removed && !exists:
			continue
		case back.Removed:
			back.Type, back.State = removals[back.Key.Kind()], made.State
		case s != nil && u.Life != b.life: // The fleet was restored since.
			paused := *s
			paused.Paused = true
			back.State = ledger.Of(&paused)
		}
		if err := tx.CommitPart(back); err != nil {
			return err
		}
	}
	return nil
}
