// Package deadline orders things by when they fall due, so that finding what is
// due costs no look at the rest. It serves the mesh alone, and its API may change.
package deadline

import (
	"cmp"
	"slices"
	"sort"
)

// maxRun is how many items lie together in memory. With the allocator's header, they fill a size class.
const maxRun = 127

type item[K cmp.Ordered] struct {
	at  int64
	key K
}

func compare[K cmp.Ordered](a, b item[K]) int {
	if a.at != b.at {
		return cmp.Compare(a.at, b.at)
	}
	return cmp.Compare(a.key, b.key)
}

// Queue is a set of keys, each due at a time on any one clock. It is not safe for concurrent use.
type Queue[K cmp.Ordered] struct{ *runs[K] }

// runs is one sorted list in pieces, of which none is empty. Deadlines mostly
// arrive in order, which fills these, but would leave two thirds of a B-tree unused.
type runs[K cmp.Ordered] struct {
	all   [][]item[K]
	count int
}

// New returns an empty queue.
func New[K cmp.Ordered]() Queue[K] { return Queue[K]{&runs[K]{}} }

// find returns where an item is or would go. There must be a run.
func (r *runs[K]) find(it item[K]) (run, place int, found bool) {
	run = sort.Search(len(r.all)-1, func(i int) bool { return compare(r.all[i+1][0], it) > 0 })
	place, found = slices.BinarySearchFunc(r.all[run], it, compare)
	return run, place, found
}

// Add puts key in the queue at a time.
func (q Queue[K]) Add(at int64, key K) {
	it := item[K]{at, key}
	if q.count == 0 {
		q.all, q.count = [][]item[K]{{it}}, 1
		return
	}
	run, place, found := q.find(it)
	if found {
		return
	}
	q.count++
	if place == maxRun && run == len(q.all)-1 {
		q.all = append(q.all, append(make([]item[K], 0, maxRun), it))
		return
	}
	items := slices.Insert(q.all[run], place, it)
	if len(items) > maxRun {
		q.all = slices.Insert(q.all, run+1, slices.Clone(items[maxRun/2:]))
		items = slices.Clone(items[:maxRun/2])
	}
	q.all[run] = items
}

// Remove undoes Add, given the same time.
func (q Queue[K]) Remove(at int64, key K) {
	if q.count == 0 {
		return
	}
	run, place, found := q.find(item[K]{at, key})
	if !found {
		return
	}
	q.count--
	switch items := slices.Delete(q.all[run], place, place+1); {
	case len(items) == 0:
		q.all = slices.Delete(q.all, run, run+1)
	case len(items) < cap(items)/4:
		q.all[run] = slices.Clone(items)
	default:
		q.all[run] = items
	}
}

// First returns the earliest key and its time, unless the queue is empty.
func (q Queue[K]) First() (at int64, key K, ok bool) {
	if q.count == 0 {
		return at, key, false
	}
	return q.all[0][0].at, q.all[0][0].key, true
}

// Len returns how many keys are in the queue.
func (q Queue[K]) Len() int { return q.count }

// Due returns at most limit of the keys that are due by now, earliest first. They stay in the queue.
func (q Queue[K]) Due(now int64, limit int) []K {
	var due []K
	for _, run := range q.all {
		for _, it := range run {
			if it.at > now || len(due) == limit {
				return due
			}
			due = append(due, it.key)
		}
	}
	return due
}
