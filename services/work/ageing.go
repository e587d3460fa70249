package work

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
)

// ageing decides when finished items are forgotten. A family goes with its root. An item is kept while an unfinished
// one has it among its inputs, and a keyed one outlasts all that come after it, or adding their plan again would run
// it a second time.
type ageing struct {
	// followers counts, for each item, those that have it as a prerequisite, met or not.
	followers map[wire.ItemID]followers
	// free go by age, or when there are too many. Followed go only when there are too many,
	// which bounds a chain that never ends. What an unfinished item keeps is in neither.
	free, followed archive
	// forgetting is the root whose family was found free to go, while that is being forgotten.
	forgetting *entry
	// removals has the families that an operator has ordered to go.
	removals map[wire.ItemID]*removal
}

type followers struct{ all, unfinished int }

// archive is finished items, oldest first.
type archive struct {
	deadline.Queue[wire.ItemID]
	items, bytes int
}

// filing is the archive that an entry is in, if any, the time that it ages from, and what it counts for there.
type filing struct {
	in           *archive
	since        time.Time
	items, bytes int
}

func newAgeing() ageing {
	return ageing{
		followers: map[wire.ItemID]followers{},
		free:      archive{Queue: deadline.New[wire.ItemID]()},
		followed:  archive{Queue: deadline.New[wire.ItemID]()},
	}
}

func (a *archive) overfull() bool { return a.items > wire.KeptItems || a.bytes > wire.KeptItemBytes }

// recount updates the followers of an item's prerequisites. Either of its states may be nil.
func (b *backlog) recount(old, item *wire.Item) {
	stays := old != nil && item != nil
	if stays && old.State.Finished() == item.State.Finished() && slices.Equal(old.After, item.After) &&
		slices.Equal(old.AfterAny, item.AfterAny) {
		return
	}
	b.follow(old, -1)
	b.follow(item, +1)
}

func (b *backlog) follow(item *wire.Item, sign int) {
	if item == nil {
		return
	}
	for _, id := range items.Prerequisites(item) {
		count := b.followers[id]
		count.all += sign
		if !item.State.Finished() {
			count.unfinished += sign
		}
		b.followers[id] = count
		if count.all == 0 {
			delete(b.followers, id)
		}
		if e := b.entries[id]; e != nil && e.item != nil {
			if root := e.root(); root.item.State.Finished() && b.archiveFor(root) != root.filed.in {
				b.core.Touch(itemKey(root.item.ID))
			}
		}
	}
}

// archiveFor returns where an item with no parent belongs, or nil if it must be kept.
func (b *backlog) archiveFor(e *entry) *archive {
	switch count := b.followers[e.item.ID]; {
	case !e.item.State.Finished() || count.unfinished > 0 || e.family != nil && e.family.beneath.unfinished > 0:
		return nil
	case e.item.State != wire.ItemDone && b.dependants[e.item.ID] != nil: // They must be able to say why they wait.
		return nil
	case e.item.Key == "" || count.all == 0:
		return &b.free
	}
	return &b.followed
}

// file moves an item with no parent to where it belongs now.
func (b *backlog) file(e *entry) { b.fileSince(e, e.item.FinishedAt) }

func (b *backlog) fileSince(e *entry, since time.Time) {
	e.unfile()
	if in := b.archiveFor(e); in != nil {
		whole := e.share()
		e.filed = filing{in: in, since: since, items: whole.items, bytes: whole.bytes}
		in.Add(since.UnixMicro(), e.item.ID)
		in.items, in.bytes = in.items+whole.items, in.bytes+whole.bytes
		b.core.Touch(keyAgeing)
	}
}

func (e *entry) unfile() {
	if in := e.filed.in; in != nil {
		in.Remove(e.filed.since.UnixMicro(), e.item.ID)
		in.items, in.bytes = in.items-e.filed.items, in.bytes-e.filed.bytes
		e.filed = filing{}
	}
}

// age forgets the item that finished first, if that was long enough ago or too many have since.
func (b *backlog) age(tx *txn.Tx) (next time.Time, _ error) {
	root := b.forgetting
	if root == nil || root.filed.in == nil {
		root, next = b.nextToAge(tx.Now)
	}
	b.forgetting = root
	if root == nil {
		return next, nil
	}
	b.core.TouchLast(keyAgeing)
	return next, b.forgetNext(tx, root)
}

// forgetNext takes one step in forgetting a family, from its last descendant up to its root.
func (b *backlog) forgetNext(tx *txn.Tx, root *entry) error {
	e := root
	for e.family != nil {
		_, e, _ = e.family.children.Max()
	}
	if id := e.item.ID; e.item.State == wire.ItemDone && b.dependants[id] != nil {
		b.unpin(id)
		return nil
	}
	return forget(tx, e.item.ID, e)
}

// nextToAge returns an item whose family is free to go, or else when to look again.
func (b *backlog) nextToAge(now time.Time) (_ *entry, next time.Time) {
	for {
		from := &b.free
		if b.followed.overfull() {
			from = &b.followed
		}
		at, id, ok := from.First()
		if !ok {
			return nil, next
		}
		if until := time.UnixMicro(at).Add(b.retention.Duration()); now.Before(until) && !from.overfull() {
			return nil, until
		}
		e := b.entries[id]
		switch awaited, needed := b.useBeneath(e, now); {
		case e.parent() != nil || awaited: // It is filed again when that follower finishes or goes.
			e.unfile()
		case b.archiveFor(e) != from: // It has yet to be tended since its followers changed.
			b.file(e)
		case needed.Sub(e.filed.since) > time.Second: // Or an archive full of such would be gone through for each item.
			b.fileSince(e, needed)
		default:
			return e, next
		}
	}
}

// useBeneath reports whether a family has an unfinished item's input. If not, it returns the last time when a family
// that needs one of its failures was unfinished. A time runs out, so two finished families cannot keep each other.
func (b *backlog) useBeneath(root *entry, now time.Time) (awaited bool, needed time.Time) {
	for below := range root.descendants(func(*entry) bool { return true }) {
		if b.followers[below.item.ID].unfinished > 0 {
			return true, now
		}
		if !items.Broken(below.item) {
			continue
		}
		for dependant := range b.dependants[below.item.ID] {
			if until := cmp.Or(dependant.root().item.FinishedAt, now); until.After(needed) {
				needed = until
			}
		}
	}
	return false, needed
}
