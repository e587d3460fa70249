package work

import (
	"cmp"
	"strings"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/txn"
)

// minSuffix keeps a key that no item has, such as a ticket's number, from matching the end of some id.
const minSuffix = 6

// catalog finds items by what never changes about them.
type catalog struct {
	byKey map[string]*entry
	byID  index.Index[wire.ItemID, *entry]
}

func (c *catalog) enlist(e *entry, item *wire.Item) {
	if item.Key != "" {
		c.byKey[item.Key] = e
	}
	c.byID.Add(item.ID, item.Serial, e)
}

func (c *catalog) delist(e *entry, item *wire.Item) {
	if c.byKey[item.Key] == e {
		delete(c.byKey, item.Key)
	}
	c.byID.Remove(item.ID, item.Serial)
}

// find takes a whole id first, then a key, then the end of an id.
func (c *catalog) find(ref wire.ItemRef) (*entry, error) {
	suffix := strings.ToLower(string(ref))
	e := cmp.Or(c.byID.Get(wire.ItemID(suffix)), c.byKey[string(ref)])
	var err error
	if e == nil && len(suffix) >= minSuffix {
		e, err = index.Only("item's", string(ref), c.byID.EndingIn(suffix), nil)
	}
	if e == nil && err == nil {
		err = wire.Errorf(wire.CodeNotFound, "no item has the id or key %q; `muster work ls` lists them", ref)
	}
	return e, err
}

// queues has the ready items, by queue and assignee, in the order that they are to be taken.
type queues struct{ *btree.BTreeG[*wire.Item] }

func turn(a, b *wire.Item) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Serial, b.Serial))
}

func newQueues() queues {
	return queues{btree.NewBTreeGOptions(func(a, b *wire.Item) bool {
		return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Assignee, b.Assignee), turn(a, b)) < 0
	}, btree.Options{NoLocks: true})}
}

// head returns the first item with exactly that assignee, or nil.
func (q queues) head(queue wire.Queue, assignee wire.Agent) (head *wire.Item) {
	q.Ascend(&wire.Item{Queue: queue, Assignee: assignee, Priority: wire.MaxPriority}, func(item *wire.Item) bool {
		if item.Queue == queue && item.Assignee == assignee {
			head = item
		}
		return false
	})
	return head
}

// next returns the item that an agent would take, or nil.
func (q queues) next(queue wire.Queue, agent wire.Agent) *wire.Item {
	anyones, own := q.head(queue, ""), q.head(queue, agent)
	if anyones == nil || own != nil && turn(own, anyones) < 0 {
		return own
	}
	return anyones
}

func queueTopic(queue wire.Queue, assignee wire.Agent) txn.Topic {
	return txn.Topic("queue/" + string(queue) + "/" + string(assignee))
}
