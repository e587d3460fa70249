// Package agenda orders things by when they fall due, so that finding what is
// due costs no look at the rest. It serves the mesh alone, and its API may change.
package agenda

import (
	"cmp"

	"github.com/tidwall/btree"
)

type item[K cmp.Ordered] struct {
	at  int64
	key K
}

// Agenda is a set of keys, each due at a time on any one clock. It is not safe for concurrent use.
type Agenda[K cmp.Ordered] struct {
	items *btree.BTreeG[item[K]]
}

// New returns an empty agenda.
func New[K cmp.Ordered]() Agenda[K] {
	return Agenda[K]{btree.NewBTreeGOptions(func(a, b item[K]) bool {
		return a.at < b.at || a.at == b.at && a.key < b.key
	}, btree.Options{NoLocks: true})}
}

// Add puts key on the agenda at a time.
func (a Agenda[K]) Add(at int64, key K) { a.items.Set(item[K]{at, key}) }

// Remove undoes Add, given the same time.
func (a Agenda[K]) Remove(at int64, key K) { a.items.Delete(item[K]{at, key}) }

// First returns the earliest key and its time, unless the agenda is empty.
func (a Agenda[K]) First() (at int64, key K, ok bool) {
	first, ok := a.items.Min()
	return first.at, first.key, ok
}

// Len returns how many keys are on the agenda.
func (a Agenda[K]) Len() int { return a.items.Len() }

// Due returns at most limit of the keys that are due by now, earliest first. They stay on the agenda.
func (a Agenda[K]) Due(now int64, limit int) []K {
	var due []K
	a.items.Scan(func(it item[K]) bool {
		if it.at > now || len(due) == limit {
			return false
		}
		due = append(due, it.key)
		return true
	})
	return due
}
