package work

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// ageing decides when finished items are forgotten. A keyed one outlasts the items
// that come after it, or adding their plan again would run it a second time.
type ageing struct {
	// followers counts, for each item, those that have it as a prerequisite, met or not.
	followers map[wire.ItemID]followers
	// free go by age, or when there are too many. Followed go only when there are too many,
	// which bounds a chain that never ends. What an unfinished item keeps is in neither.
	free, followed archive
}

type followers struct{ all, unfinished int }

// archive is finished items, in the order that they finished.
type archive struct {
	deadline.Queue[wire.ItemID]
	bytes int
}

// filing is the archive that an entry is in, if any, and what it counts for there.
type filing struct {
	in    *archive
	bytes int
}

func newAgeing() ageing {
	return ageing{
		followers: map[wire.ItemID]followers{},
		free:      archive{Queue: deadline.New[wire.ItemID]()},
		followed:  archive{Queue: deadline.New[wire.ItemID]()},
	}
}

func (a *archive) overfull() bool { return a.Len() > wire.KeptItems || a.bytes > wire.KeptItemBytes }

// recount updates the followers of an item's prerequisites. Either of its states may be nil.
func (b *backlog) recount(old, item *wire.Item) {
	stays := old != nil && item != nil
	if stays && old.State.Finished() == item.State.Finished() && slices.Equal(old.After, item.After) {
		return
	}
	b.follow(old, -1)
	b.follow(item, +1)
}

func (b *backlog) follow(item *wire.Item, sign int) {
	if item == nil {
		return
	}
	for _, id := range item.After {
		count := b.followers[id]
		count.all += sign
		if !item.State.Finished() {
			count.unfinished += sign
		}
		b.followers[id] = count
		if count.all == 0 {
			delete(b.followers, id)
		}
		if e := b.entries[id]; e != nil && e.item != nil && e.item.State.Finished() && b.archiveFor(e) != e.filed.in {
			b.core.Touch(itemKey(id))
		}
	}
}

// archiveFor returns where a finished item belongs, or nil if it must be kept.
func (b *backlog) archiveFor(e *entry) *archive {
	switch count := b.followers[e.item.ID]; {
	case e.item.State != wire.ItemDone && b.dependants[e.item.ID] != nil: // They must be able to say why they wait.
		return nil
	case e.item.Key == "" || count.all == 0:
		return &b.free
	case count.unfinished == 0:
		return &b.followed
	}
	return nil
}

// file moves a finished item to where it belongs now.
func (b *backlog) file(e *entry) {
	e.unfile()
	if in := b.archiveFor(e); in != nil {
		e.filed = filing{in: in, bytes: e.bytes()}
		in.Add(e.item.FinishedAt.UnixMicro(), e.item.ID)
		in.bytes += e.filed.bytes
		b.core.Touch(keyAgeing)
	}
}

func (e *entry) unfile() {
	if in := e.filed.in; in != nil {
		in.Remove(e.item.FinishedAt.UnixMicro(), e.item.ID)
		in.bytes -= e.filed.bytes
		e.filed = filing{}
	}
}

// age forgets the item that finished first, if that was long enough ago or too many have since.
func (b *backlog) age(tx *txn.Tx) error {
	from := &b.free
	if b.followed.overfull() {
		from = &b.followed
	}
	at, id, ok := from.First()
	if !ok {
		return nil
	}
	if until := time.UnixMicro(at).Add(b.retention.Duration()); tx.Now.Before(until) && !from.overfull() {
		b.core.TendAt(keyAgeing, until)
		return nil
	}
	b.core.Touch(keyAgeing)
	e := b.entries[id]
	if b.archiveFor(e) != from { // It has yet to be tended since its followers changed.
		b.file(e)
		return nil
	}
	if b.dependants[id] != nil {
		e.unfile()
		b.unpin(id)
		return nil
	}
	return forget(tx, id, e)
}
