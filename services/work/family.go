package work

import (
	"iter"
	"time"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/budgets"
	"github.com/muster/muster/services/work/items"
)

// family is what an entry has once it has children. They may be loaded before its item is.
type family struct {
	// children are by serial. Done and finished count some of them.
	children       btree.Map[uint64, *entry]
	done, finished int
	beneath        tally
	// restraints are those that its descendants were last tended for.
	restraints restraints
}

// tally sums up some items. A change costs a step for each ancestor, so no rule has to walk a family that is sound.
type tally struct {
	// moving counts those that run, or will without a person. Broken counts those that failed or were
	// cancelled, unless an item above them is done all the same.
	items, unfinished, moving, broken int
	bytes                             int
	spent                             budgets.Total
	// lastBreak is no earlier than the end of any that is broken.
	lastBreak time.Time
}

func (t *tally) add(other tally, sign int) {
	t.items += sign * other.items
	t.unfinished += sign * other.unfinished
	t.moving += sign * other.moving
	t.broken += sign * other.broken
	t.bytes += sign * other.bytes
	t.spent.Merge(other.spent, sign)
	if other.lastBreak.After(t.lastBreak) {
		t.lastBreak = other.lastBreak
	}
}

// share returns the tally of an entry that has an item, and of all beneath it.
func (e *entry) share() (t tally) {
	if e.family != nil {
		t = e.family.beneath
	}
	t.items++
	t.bytes += e.bytes()
	t.spent.Merge(e.spent, 1)
	switch item := e.item; {
	case item.State == wire.ItemDone:
		t.broken = 0
	case item.State.Finished():
		t.add(tally{broken: 1, lastBreak: item.FinishedAt}, 1)
	default:
		t.unfinished++
	}
	t.moving = e.moving()
	return t
}

// moving counts those that move, of an item and all beneath it.
func (e *entry) moving() (count int) {
	if e.family != nil {
		count = e.family.beneath.moving
	}
	if e.moves() {
		count++
	}
	return count
}

// totalSpent returns what the entry's item and all beneath it have spent.
func (e *entry) totalSpent() int64 {
	total := e.spent
	if e.family != nil {
		total.Merge(e.family.beneath.spent, 1)
	}
	return total.Units()
}

// adopt adds an entry to its parent's children, or removes it.
func (b *backlog) adopt(e *entry, add bool) {
	item := e.item
	if item.Parent == "" {
		return
	}
	up, step := b.entry(item.Parent), -1
	if up.family == nil {
		up.family = &family{}
		b.core.Touch(itemKey(item.Parent)) // Its restraints must be noted now, or their lifting would be missed.
	}
	e.up = nil
	if add {
		e.up, step = up, 1
		up.family.children.Set(item.Serial, e)
	} else {
		up.family.children.Delete(item.Serial)
	}
	if item.State.Finished() {
		up.family.finished += step
	}
	if item.State == wire.ItemDone {
		up.family.done += step
	}
}

// carry takes a change in what is beneath an entry to it and its ancestors, and touches those that it may concern.
func (b *backlog) carry(up *entry, change tally) {
	for ; up != nil; up = up.up {
		f, item := up.family, up.item
		wasStill := f.beneath.moving == 0
		f.beneath.add(change, 1)
		if item == nil {
			return
		}
		if item.State == wire.ItemDone {
			change.broken = 0
		}
		if up.capped(item) != f.restraints.capped || item.State.Finished() && f.beneath.unfinished == 0 ||
			change.items != 0 && item.Goal {
			b.core.Touch(itemKey(item.ID))
		}
		if wasStill || f.beneath.moving == 0 || up.allDone() || item.Stuck {
			b.doubt(up)
			b.tendLast(up)
		}
	}
}

// tendLast has an item tended that may be due to finish, wake, or become or stop being stuck.
func (b *backlog) tendLast(e *entry) {
	if items.WaitsForChildren(e.item) {
		b.core.TouchLast(familyKey(e.item.ID))
	}
}

// parent returns nil if there is none, or a repair has lost it.
func (e *entry) parent() *entry {
	if e.up == nil || e.up.item == nil {
		return nil
	}
	return e.up
}

// lineage yields the entry, and then its ancestors from its parent up.
func (e *entry) lineage() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for at := e; at != nil && yield(at); {
			at = at.parent()
		}
	}
}

func (e *entry) root() *entry {
	for e.parent() != nil {
		e = e.up
	}
	return e
}

// within reports whether the entry is that one, or beneath it.
func (e *entry) within(other *entry) bool {
	for at := range e.lineage() {
		if at == other {
			return true
		}
	}
	return false
}

// children yields them oldest first.
func (e *entry) children() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		if e.family != nil {
			e.family.children.Scan(func(_ uint64, child *entry) bool { return yield(child) })
		}
	}
}

// undone yields the descendants that are not done, nor beneath one that is, each before its children.
func (e *entry) undone() iter.Seq[*entry] {
	return e.descendants(func(child *entry) bool { return child.item.State != wire.ItemDone })
}

// descendants yields each before its children. It leaves out those that keep refuses, with all beneath them.
func (e *entry) descendants(keep func(*entry) bool) iter.Seq[*entry] {
	var walk func(*entry, func(*entry) bool) bool
	walk = func(parent *entry, yield func(*entry) bool) bool {
		for child := range parent.children() {
			if keep(child) && (!yield(child) || !walk(child, yield)) {
				return false
			}
		}
		return true
	}
	return func(yield func(*entry) bool) { walk(e, yield) }
}
