package work

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// minSuffix keeps a key that no item has, such as a ticket's number, from matching the end of some id.
const minSuffix = 6

// catalog finds items by what never changes about them.
type catalog struct {
	byKey    map[string]*entry
	bySerial btree.Map[uint64, *entry]
	// byTail has ids backwards, so that a suffix is a prefix.
	byTail btree.Map[string, *entry]
}

func backwards[T ~string](id T) string {
	tail := []byte(id)
	slices.Reverse(tail)
	return string(tail)
}

func (c *catalog) enlist(e *entry, item *wire.Item) {
	if item.Key != "" {
		c.byKey[item.Key] = e
	}
	c.bySerial.Set(item.Serial, e)
	c.byTail.Set(backwards(item.ID), e)
}

func (c *catalog) delist(e *entry, item *wire.Item) {
	if c.byKey[item.Key] == e {
		delete(c.byKey, item.Key)
	}
	c.bySerial.Delete(item.Serial)
	c.byTail.Delete(backwards(item.ID))
}

// find takes a whole id first, then a key, then the end of an id.
func (c *catalog) find(ref wire.ItemRef) (*entry, error) {
	tail := backwards(strings.ToLower(string(ref)))
	whole, _ := c.byTail.Get(tail)
	if e := cmp.Or(whole, c.byKey[string(ref)]); e != nil {
		return e, nil
	}
	var matches []*entry
	c.byTail.Ascend(tail, func(id string, e *entry) bool {
		if len(tail) < minSuffix || !strings.HasPrefix(id, tail) {
			return false
		}
		matches = append(matches, e)
		return len(matches) < 2
	})
	switch len(matches) {
	case 0:
		return nil, wire.Errorf(wire.CodeNotFound, "no item has the id or key %q; `muster work ls` lists them", ref)
	case 1:
		return matches[0], nil
	}
	return nil, wire.Errorf(wire.CodeConflict, "%q is the end of more than one item's id, such as %s and %s; give more of it", ref, matches[0].item.ID, matches[1].item.ID)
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
