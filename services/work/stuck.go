package work

import (
	"maps"
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/gates"
)

// stuck reports whether something beneath an item has failed or was cancelled, and nothing there can run without a
// person. It goes by no item's stored wait, so it is right before upkeep too.
func (b *backlog) stuck(e *entry) bool {
	if e.family == nil || e.family.beneath.broken == 0 || e.family.beneath.moving > 0 {
		return false
	}
	o := outlook{backlog: b, known: map[*entry]bool{}}
	stuck := !o.movesBeneath(e)
	for seen := range o.known {
		if !seen.within(e) {
			nest(b.onlookers, seen.item.ID, e.item.ID, struct{}{}, true)
		}
	}
	return stuck
}

// tellOnlookers has the parents tended whose outlook rested on an item outside their families.
func (b *backlog) tellOnlookers(id wire.ItemID) {
	onlookers := b.onlookers[id]
	if onlookers == nil {
		return
	}
	delete(b.onlookers, id)
	for _, parent := range slices.Sorted(maps.Keys(onlookers)) {
		b.core.TouchLast(familyKey(parent))
	}
}

// outlook works out which items will get on without a person.
type outlook struct {
	*backlog
	known map[*entry]bool
}

// moves reports whether an item, or one beneath it, runs or is going to.
func (o outlook) moves(e *entry) bool {
	if e == nil || e.item == nil {
		return false
	}
	moves, known := o.known[e]
	if !known {
		o.known[e] = false
		moves = !e.item.State.Finished() && (o.movesItself(e) || o.movesBeneath(e))
		o.known[e] = moves
	}
	return moves
}

func (o outlook) movesBeneath(e *entry) bool {
	for child := range e.children() {
		if child.item.State != wire.ItemDone && o.moves(child) {
			return true
		}
	}
	return false
}

func (o outlook) movesItself(e *entry) bool {
	item := e.item
	if item.State == wire.ItemRunning {
		return true
	}
	held := o.holds(e, item)
	if item.Restored || gates.Last(item).State == wire.GatePending || item.Awaits == wire.ForEffect ||
		held.Pause != "" || held.Cap != "" || held.Gate != "" {
		return false
	}
	for at := range e.lineage() {
		for _, need := range o.unmet(at.item) {
			if !o.moves(o.entries[need.ID]) {
				return false
			}
		}
	}
	switch {
	case item.Goal:
		return e.family != nil && e.allDone() && gates.Last(item).State != wire.GateRejected
	case item.AwaitsChildren:
		return e.allDone() || e.hasNews(true)
	}
	return true
}

// firstBroken returns an item beneath this one that failed, or else one that was cancelled, or nil.
func (e *entry) firstBroken() (broken *wire.Item) {
	for below := range e.undone() {
		switch item := below.item; {
		case item.State == wire.ItemFailed:
			return item
		case item.State == wire.ItemCancelled && broken == nil:
			broken = item
		}
	}
	return broken
}

// led reports whether an item is beneath a lead that may yet mend it.
func (e *entry) led() bool {
	for up := range e.parent().lineage() {
		if !up.item.Goal && !up.item.Stuck && !up.item.State.Finished() {
			return true
		}
	}
	return false
}

// strandedBy returns a failed or cancelled item that this one waits for, however indirectly, and that no lead will
// mend. Otherwise it returns nil.
func (b *backlog) strandedBy(e *entry) *wire.Item {
	seen, open := map[*entry]bool{}, slices.Collect(e.lineage())
	for len(open) > 0 {
		at := open[len(open)-1]
		open = open[:len(open)-1]
		for _, need := range b.unmet(at.item) {
			switch next := b.entries[need.ID]; {
			case next == nil || next.item == nil || seen[next] || next.led():
			case need.State.Finished():
				return next.item
			case next.item.Stuck:
				return next.firstBroken()
			default:
				seen[next], open = true, append(open, next)
			}
		}
	}
	return nil
}
