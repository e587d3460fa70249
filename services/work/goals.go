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
	item.Stuck = b.stuck(e)
	switch {
	case item.Goal && b.achieved(e):
		items.Achieve(item, e.lastWord(), tx.Now)
	case !item.Goal && (e.allDone() || e.hasNews(item.Stuck)):
		item.AwaitsChildren, item.Stuck = false, false
	case item.Stuck == e.item.Stuck:
		return nil
	}
	return tx.Commit(b.becomes(tx, e, item))
}

func (e *entry) allDone() bool { return e.family == nil || e.family.done == e.family.children.Len() }

// achieved reports whether a goal's children are done, and nothing but a cap holds it. One that was sent
// back from its review needs another.
func (b *backlog) achieved(e *entry) bool {
	held := b.holds(e, e.item)
	held.Cap = ""
	if e.family == nil || !e.allDone() || e.item.Restored || held != (items.Holds{}) {
		return false
	}
	last := gates.Last(e.item)
	return last.State != wire.GateRejected || e.childFinishedAfter(last.DecidedAt)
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
func (e *entry) hasNews(stuck bool) bool {
	told := items.Last(e.item).StartedAt
	if f := e.family; f != nil && f.finished == f.children.Len() && e.childFinishedAfter(told) {
		return true
	}
	if !stuck {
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

// dateAfterLeads makes an item's end later than the start of any attempt above it, which one batch's time may not
// be. That is how a lead is known not to have seen it.
func (e *entry) dateAfterLeads(item *wire.Item) {
	for up := range e.parent().lineage() {
		if started := items.Last(up.item).StartedAt; !item.FinishedAt.After(started) {
			item.FinishedAt = started.Add(time.Microsecond)
		}
	}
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
