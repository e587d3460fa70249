package work

import (
	"cmp"
	"iter"
	"strings"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/txn"
)

// minSuffix keeps a key that no item has, such as a ticket's number, from matching the end of some id.
const minSuffix = 6

// catalog finds items by their keys, and has the listing.
type catalog struct {
	byKey map[string]*entry
	listing
}

// enlist takes an entry whose item has changed from old. Either may be nil.
func (c *catalog) enlist(e *entry, old *wire.Item) {
	switch item := e.item; {
	case item != nil:
		c.byID.Set(item.Serial, item)
		if old == nil && item.Key != "" {
			c.byKey[item.Key] = e
		}
	case old != nil:
		c.byID.Remove(old.Serial)
		if c.byKey[old.Key] == e {
			delete(c.byKey, old.Key)
		}
	}
}

// find takes a whole id first, then a key, then the end of an id.
func (b *backlog) find(ref wire.ItemRef) (*entry, error) {
	suffix := strings.ToLower(string(ref))
	if e := b.entries[wire.ItemID(suffix)]; e != nil && e.item != nil {
		return e, nil
	}
	if e := b.byKey[string(ref)]; e != nil {
		return e, nil
	}
	if len(suffix) >= minSuffix {
		item, err := index.Only("item's", string(ref), b.byID.EndingIn(suffix), nil)
		if err != nil {
			return nil, err
		}
		if item != nil {
			return b.entries[item.ID], nil
		}
	}
	return nil, wire.Errorf(wire.CodeNotFound, "no item has the id or key %q; `muster work ls` lists them", ref)
}

// lanes has the ready items, by queue and assignee, in the order that they are to be taken.
type lanes struct {
	*btree.BTreeG[*wire.Item]
	// first sorts before every item of the queue and assignee that it is given. An item is too large to make each time.
	first *wire.Item
}

func turn(a, b *wire.Item) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Serial, b.Serial))
}

func newLanes() lanes {
	return lanes{btree.NewBTreeGOptions(func(a, b *wire.Item) bool {
		return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Assignee, b.Assignee), turn(a, b)) < 0
	}, btree.Options{NoLocks: true}), &wire.Item{Priority: wire.MaxPriority}}
}

// firstOf returns the first items with exactly that assignee, up to a number.
func (q lanes) firstOf(queue wire.Queue, assignee wire.Agent, most int) (first []*wire.Item) {
	q.first.Queue, q.first.Assignee = queue, assignee
	q.Ascend(q.first, func(item *wire.Item) bool {
		if item.Queue != queue || item.Assignee != assignee {
			return false
		}
		first = append(first, item)
		return len(first) < most
	})
	return first
}

// head returns the first item with exactly that assignee, or nil.
func (q lanes) head(queue wire.Queue, assignee wire.Agent) (head *wire.Item) {
	q.first.Queue, q.first.Assignee = queue, assignee
	q.Ascend(q.first, func(item *wire.Item) bool {
		if item.Queue == queue && item.Assignee == assignee {
			head = item
		}
		return false
	})
	return head
}

// assignees yields those of a queue's items, and first the empty one if any agent may take some.
func (q lanes) assignees(queue wire.Queue) iter.Seq[wire.Agent] {
	return func(yield func(wire.Agent) bool) {
		for from, more := wire.Agent(""), true; more; {
			q.first.Queue, q.first.Assignee, more = queue, from, false
			q.Ascend(q.first, func(item *wire.Item) bool {
				from, more = item.Assignee+"\x00", item.Queue == queue && yield(item.Assignee)
				return false
			})
		}
	}
}

// next returns the first item that an agent may take, or nil.
func (q lanes) next(queue wire.Queue, agent wire.Agent) *wire.Item {
	anyones, own := q.head(queue, ""), q.head(queue, agent)
	if anyones == nil || own != nil && turn(own, anyones) < 0 {
		return own
	}
	return anyones
}

func queueTopic(queue wire.Queue, assignee wire.Agent) txn.Topic {
	return txn.Topic("queue/" + string(queue) + "/" + string(assignee))
}
