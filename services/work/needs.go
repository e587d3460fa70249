package work

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/items"
)

// fewPrerequisites is the most that an item may have, and be written again as each is done. Each writing
// repeats them all, so an item with more keeps the done ones in its stored needs until the last is.
const fewPrerequisites = 16

// needs follows the stored needs of items. Those are never empty while a prerequisite is not done,
// and name no done item that has been forgotten.
type needs struct {
	// dependants has, for each item, those whose stored needs name it.
	dependants map[wire.ItemID]map[*entry]struct{}
	// met counts those of an item's stored needs that are done, if any is.
	met map[*entry]int
	// pinning has the items whose stored needs keep a done one from being forgotten.
	pinning map[*entry]bool
	// anyFollowers has, for each item, those that need it only to be finished. No fact keeps count of that, since a
	// retry makes them wait again.
	anyFollowers map[wire.ItemID]map[*entry]struct{}
}

func newNeeds() needs {
	return needs{
		dependants:   map[wire.ItemID]map[*entry]struct{}{},
		met:          map[*entry]int{},
		pinning:      map[*entry]bool{},
		anyFollowers: map[wire.ItemID]map[*entry]struct{}{},
	}
}

// indexNeeds adds or removes an item as a dependant, and as a prerequisite that is done.
func (b *backlog) indexNeeds(e *entry, add bool) {
	delete(b.met, e)
	delete(b.pinning, e)
	for _, id := range e.item.AfterAny {
		nest(b.anyFollowers, id, e, struct{}{}, add)
	}
	if add {
		e.anyOpen = b.countOpen(e.item.AfterAny)
	}
	for _, need := range e.item.Needs {
		nest(b.dependants, need, e, struct{}{}, add)
		switch {
		case add && b.stateOf(need) == wire.ItemDone:
			b.met[e]++
			b.core.Touch(itemKey(need)) // Its unpinning may have been undone.
		case !add && b.dependants[need] == nil:
			b.core.Touch(itemKey(need)) // It may now age out.
		}
	}
	if e.item.State != wire.ItemDone {
		return
	}
	var due []wire.ItemID
	for dependant := range b.dependants[e.item.ID] {
		b.countMet(dependant, add)
		if add && b.needsAreDue(dependant) {
			due = append(due, dependant.item.ID)
		}
	}
	b.touchInOrder(due)
}

func (b *backlog) countOpen(ids []wire.ItemID) (open int) {
	for _, id := range ids {
		if !b.stateOf(id).Finished() {
			open++
		}
	}
	return open
}

// tellAnyFollowers takes an item that has changed from old. Either may be nil.
func (b *backlog) tellAnyFollowers(id wire.ItemID, old, item *wire.Item) {
	was, is := old != nil && !old.State.Finished(), item != nil && !item.State.Finished()
	if was == is {
		return
	}
	var due []wire.ItemID
	for follower := range b.anyFollowers[id] {
		waited := follower.anyOpen > 0
		if is {
			follower.anyOpen++
		} else {
			follower.anyOpen--
		}
		if waited != (follower.anyOpen > 0) {
			due = append(due, follower.item.ID)
		}
	}
	b.touchInOrder(due)
}

func (b *backlog) unmet(item *wire.Item) []wire.Prerequisite { return items.Unmet(item, b.stateOf) }

func (n *needs) countMet(e *entry, more bool) {
	switch {
	case more:
		n.met[e]++
	case n.met[e] > 1:
		n.met[e]--
	default:
		delete(n.met, e)
	}
}

// needsAreDue reports whether an item is to be written for the sake of its needs alone.
func (n *needs) needsAreDue(e *entry) bool {
	met := n.met[e]
	return met > 0 && (met == len(e.item.Needs) || len(e.item.After) <= fewPrerequisites || n.pinning[e])
}

// unpin has the dependants of a done item written without it. The last of them touches it.
func (b *backlog) unpin(id wire.ItemID) {
	var due []wire.ItemID
	for dependant := range b.dependants[id] {
		b.pinning[dependant] = true
		due = append(due, dependant.item.ID)
	}
	b.touchInOrder(due)
}

func (b *backlog) touchInOrder(ids []wire.ItemID) {
	slices.Sort(ids)
	for _, id := range ids {
		b.core.Touch(itemKey(id))
	}
}

// exact returns a copy of an item with only the needs that are not done. Whatever
// shows or writes an item that may be waiting must begin with it.
func (b *backlog) exact(e *entry) *wire.Item {
	item := *e.item
	if b.met[e] > 0 {
		item.Needs = slices.DeleteFunc(slices.Clone(item.Needs), func(id wire.ItemID) bool {
			return b.stateOf(id) == wire.ItemDone
		})
	}
	return &item
}

// stateOf takes an item that a repair has lost for cancelled.
func (b *backlog) stateOf(id wire.ItemID) wire.ItemState {
	if e := b.entries[id]; e != nil && e.item != nil {
		return e.item.State
	}
	return wire.ItemCancelled
}
