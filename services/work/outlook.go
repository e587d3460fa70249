package work

import (
	"maps"
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
)

// keyOutlook is tended to bring every outlook up to date.
const keyOutlook wire.Key = "outlook"

// outlook is whether an item will get on without a person. Its zero value is that of an item that will, so a sound plan
// costs nothing, and a change is passed on only as far as it makes a difference.
type outlook struct {
	// stranded is set if a prerequisite that it or an ancestor waits for will not get on.
	stranded bool
	// due is set if it waits for its children, and is about to finish or wake.
	due bool
	// halted is set if it is unfinished, and neither it nor anything beneath it moves.
	halted, broken bool
}

// moves reports whether an item itself runs, or is going to.
func (e *entry) moves() bool {
	switch item := e.item; {
	case item.State != wire.ItemWaiting:
		return !item.State.Finished()
	case item.WaitingFor == wire.ForOperator || item.WaitingFor == wire.ForGate || item.WaitingFor == wire.ForEffect:
		return false
	}
	return !e.stranded && (e.due || !items.WaitsForChildren(e.item))
}

// stuck reports whether something beneath an item has failed or was cancelled, and nothing there can run without a
// person. Every outlook must be up to date.
func (e *entry) stuck() bool {
	return e.family != nil && e.family.beneath.broken > 0 && e.family.beneath.moving == 0
}

// doubt has an item's outlook worked out again, unless that is sure to stay as it is.
func (b *backlog) doubt(e *entry) {
	sound := e.outlook == outlook{} && e.family == nil
	if e.doubted || e.item == nil || sound && e.item.State != wire.ItemWaiting && !items.Broken(e.item) {
		return
	}
	e.doubted, b.doubted = true, append(b.doubted, e)
	b.core.Touch(keyOutlook)
}

// assessAll brings every outlook up to date. It commits nothing.
func (b *backlog) assessAll() {
	for len(b.doubted) > 0 {
		e := b.doubted[0]
		b.doubted, e.doubted = b.doubted[1:], false
		if e.item != nil {
			b.assess(e)
		}
	}
	b.doubted = nil
}

func (b *backlog) assess(e *entry) {
	was, item := e.outlook, e.item
	var change tally
	change.moving = -e.moving()
	e.stranded = !item.State.Finished() && (e.parent() != nil && e.up.stranded || b.needsHalted(item))
	e.due = items.WaitsForChildren(item) && e.ripe()
	change.moving += e.moving()
	e.halted, e.broken = !item.State.Finished() && e.moving() == 0, items.Broken(item)
	if change.moving != 0 {
		b.carry(e.up, change)
	}
	if e.halted && !was.halted { // Whoever awaits it must see whether a failure is why.
		b.core.Wake(txn.Topic(itemKey(item.ID)), nil)
	}
	if e.stranded != was.stranded {
		for child := range e.children() {
			b.doubt(child)
		}
	}
	if e.halted != was.halted || e.broken != was.broken {
		followers := slices.Collect(maps.Keys(b.dependants[item.ID]))
		followers = slices.AppendSeq(followers, maps.Keys(b.anyFollowers[item.ID]))
		slices.SortFunc(followers, bySerial)
		for _, follower := range followers {
			b.doubt(follower)
		}
	}
}

func (b *backlog) needsHalted(item *wire.Item) bool {
	return slices.ContainsFunc(b.unmet(item), func(need wire.Prerequisite) bool {
		return need.State.Finished() || b.entries[need.ID].halted
	})
}

// firstBroken returns an item beneath this one that failed, or else one that was cancelled, or nil.
func (e *entry) firstBroken() (broken *wire.Item) {
	for below := range e.descendants(func(child *entry) bool { return child.share().broken > 0 }) {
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
	seen, open := map[*entry]bool{}, []*entry{e}
	for ; len(open) > 0; open = open[1:] {
		at := open[0]
		if seen[at] || !at.halted {
			continue
		}
		seen[at] = true
		if at.item.Stuck && !at.led() {
			return at.firstBroken()
		}
		if items.WaitsForChildren(at.item) {
			open = slices.AppendSeq(open, at.children())
		}
		for up := range at.lineage() {
			for _, need := range b.unmet(up.item) {
				switch next := b.entries[need.ID]; {
				case next == nil || next.item == nil:
					return &wire.Item{ID: need.ID, State: need.State, Result: "it is no longer kept"}
				case !need.State.Finished():
					open = append(open, next)
				case !next.led():
					return next.item
				}
			}
		}
	}
	return nil
}
