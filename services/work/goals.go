package work

import (
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/gates"
	"github.com/muster/muster/services/work/items"
)

// kindFamily is that of the keys by which parents are tended, after all that is beneath them. They are in no ledger.
const kindFamily wire.Kind = "family"

func familyKey(id wire.ItemID) wire.Key { return kindFamily.Key(string(id)) }

// tendFamily finishes a goal, wakes a lead, or says whether either is stuck.
func (b *backlog) tendFamily(tx *txn.Tx, e *entry) error {
	if e == nil || e.item == nil || !items.WaitsForChildren(e.item) {
		return nil
	}
	item := b.exact(e)
	item.Stuck = e.stuck()
	switch ripe := e.ripe(); {
	case ripe && !item.Goal:
		item.AwaitsChildren, item.Stuck = false, false
	case ripe && b.mayFinish(e):
		items.Achieve(item, e.lastWord(), tx.Now)
	case item.Stuck == e.item.Stuck:
		return nil
	}
	return tx.Commit(b.becomes(tx, e, item))
}

// ripe reports whether an item has no more to wait for from its children. A goal that was sent back from its review
// needs another.
func (e *entry) ripe() bool {
	if !e.item.Goal {
		return e.allDone() || e.hasNews()
	}
	last := gates.Last(e.item)
	return e.family != nil && e.allDone() && (last.State != wire.GateRejected || e.childFinishedAfter(last.DecidedAt))
}

func (e *entry) allDone() bool { return e.family == nil || e.family.done == e.family.children.Len() }

// childless reports whether a goal waits for a child that somebody has yet to add.
func (e *entry) childless() bool {
	return e.item.Goal && e.item.BlockedBy == wire.ByChildren && e.allDone() && !e.ripe()
}

// mayFinish reports whether nothing but a cap holds a goal.
func (b *backlog) mayFinish(e *entry) bool {
	held := b.holds(e, e.item)
	held.Cap = ""
	return !e.item.Restored && held == items.Holds{}
}

func (e *entry) childFinishedAfter(at time.Time) bool {
	for child := range e.children() {
		if child.item.FinishedAt.After(at) {
			return true
		}
	}
	return false
}

// lastWord returns the result of a goal: that of the one child that all the others lead up to, if there is one.
func (e *entry) lastWord() string {
	needed := map[wire.ItemID]bool{}
	for child := range e.children() {
		for _, id := range items.Prerequisites(child.item) {
			needed[id] = true
		}
	}
	result, ends := "", 0
	for child := range e.children() {
		if !needed[child.item.ID] {
			result, ends = child.item.Result, ends+1
		}
	}
	if ends != 1 {
		return ""
	}
	return result
}

// hasNews reports whether a lead that waits has something to act on that its last attempt was not told of: a
// failure that leaves it stuck, or the end of its last child.
func (e *entry) hasNews() bool {
	f, told := e.family, items.Last(e.item).StartedAt
	if f.finished == f.children.Len() && e.childFinishedAfter(told) {
		return true
	}
	if !e.stuck() || !f.beneath.lastBreak.After(told) {
		return false
	}
	for below := range e.undone() {
		if below.item.FinishedAt.After(told) {
			return true
		}
	}
	return false
}

// mustWaitForChildren reports whether completing an item would leave a child unfinished, or its failure unseen.
func (e *entry) mustWaitForChildren() bool {
	if e.allDone() {
		return false
	}
	for child := range e.children() {
		if item := child.item; !item.State.Finished() ||
			item.State == wire.ItemFailed && item.FinishedAt.After(e.item.Current().StartedAt) {
			return true
		}
	}
	return false
}

// followParent returns an item as it is once it is cancelled or started again with its parent, or else nil.
func (b *backlog) followParent(e *entry, now time.Time) *wire.Item {
	up := e.parent()
	if up == nil {
		return nil
	}
	var item *wire.Item
	switch ended := up.item.State.Finished(); {
	case ended && !e.item.State.Finished():
		item = b.exact(e)
		items.CancelWith(item, up.item, now)
	case !ended && e.item.WithParent:
		item = b.exact(e)
		items.Revive(item, now)
	}
	return item
}
