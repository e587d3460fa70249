package console

import (
	"sort"

	"github.com/tidwall/btree"
)

// ordered is one set in several orders. The first order tells which values are the same.
type ordered[T any] []*btree.BTreeG[T]

func newOrdered[T any](orders ...func(a, b T) int) (o ordered[T]) {
	for _, compare := range orders {
		less := func(a, b T) bool { return compare(a, b) < 0 }
		o = append(o, btree.NewBTreeGOptions(less, btree.Options{NoLocks: true}))
	}
	return o
}

// update adds, replaces or removes a value, and reports whether it was there.
func (o ordered[T]) update(value T, removed bool) bool {
	old, found := o[0].Get(value)
	for _, tree := range o {
		if found {
			tree.Delete(old)
		}
		if !removed {
			tree.Set(value)
		}
	}
	return found
}

// snapshot returns a copy that later updates leave alone. It takes constant time.
func (o ordered[T]) snapshot() (copied ordered[T]) {
	for _, tree := range o {
		copied = append(copied, tree.Copy())
	}
	return copied
}

// list is values that can be read by position.
type list[T any] struct {
	length int
	at     func(int) T
}

func listOf[T any](values []T) list[T] {
	return list[T]{len(values), func(i int) T { return values[i] }}
}

// span returns the values that compare as 0 in one of the orders, which must have those before them as less.
func (o ordered[T]) span(order int, compare func(T) int) list[T] {
	all := o.all(order)
	first := sort.Search(all.length, func(i int) bool { return compare(all.at(i)) >= 0 })
	end := sort.Search(all.length, func(i int) bool { return compare(all.at(i)) > 0 })
	return list[T]{end - first, func(i int) T { return all.at(first + i) }}
}

func (o ordered[T]) all(order int) list[T] {
	return list[T]{o[order].Len(), func(i int) T {
		value, _ := o[order].GetAt(i)
		return value
	}}
}

// where returns the values that keep accepts, in the first order. It looks at every one.
func (o ordered[T]) where(keep func(T) bool) (kept []T) {
	o[0].Scan(func(value T) bool {
		if keep(value) {
			kept = append(kept, value)
		}
		return true
	})
	return kept
}
