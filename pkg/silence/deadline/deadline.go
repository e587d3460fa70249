// Package deadline orders things by when they fall due, so that finding what is
// due costs no look at the rest. It serves the mesh alone, and its API may change.
package deadline

import (
	"cmp"

	"github.com/tidwall/btree"
)

type item[K cmp.Ordered] struct {
	at  int64
	key K
}

// Queue is a set of keys, each due at a time on any one clock. It is not safe for concurrent use.
type Queue[K cmp.Ordered] struct {
	items *btree.BTreeG[item[K]]
}

// New returns an empty queue.
func New[K cmp.Ordered]() Queue[K] {
	return Queue[K]{btree.NewBTreeGOptions(func(a, b item[K]) bool {
		return a.at < b.at || a.at == b.at && a.key < b.key
	}, btree.Options{NoLocks: true})}
}

// Add puts key in the queue at a time.
func (q Queue[K]) Add(at int64, key K) { q.items.Set(item[K]{at, key}) }

// Remove undoes Add, given the same time.
func (q Queue[K]) Remove(at int64, key K) { q.items.Delete(item[K]{at, key}) }

// First returns the earliest key and its time, unless the queue is empty.
func (q Queue[K]) First() (at int64, key K, ok bool) {
	first, ok := q.items.Min()
	return first.at, first.key, ok
}

// Len returns how many keys are in the queue.
func (q Queue[K]) Len() int { return q.items.Len() }

// Due returns at most limit of the keys that are due by now, earliest first. They stay in the queue.
func (q Queue[K]) Due(now int64, limit int) []K {
	var due []K
	q.items.Scan(func(it item[K]) bool {
		if it.at > now || len(due) == limit {
			return false
		}
		due = append(due, it.key)
		return true
	})
	return due
}
