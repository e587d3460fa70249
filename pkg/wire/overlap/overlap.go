// Package overlap finds what overlaps a resource without looking at the rest.
// It serves the mesh and its SDK alone, and its API may change.
package overlap

import (
	"iter"
	"slices"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
)

// Index maps resources to the values that hold or want them. Its zero value is
// empty. It is not safe for concurrent use.
type Index[V comparable] struct {
	paths btree.Map[wire.Resource, []V]
}

// Add files value under each resource, after the values already there.
func (x *Index[V]) Add(value V, resources ...wire.Resource) {
	for _, resource := range resources {
		values, _ := x.paths.Get(resource)
		x.paths.Set(resource, append(values, value))
	}
}

// Remove undoes Add.
func (x *Index[V]) Remove(value V, resources ...wire.Resource) {
	for _, resource := range resources {
		values, _ := x.paths.Get(resource)
		values = slices.DeleteFunc(values, func(v V) bool { return v == value })
		if len(values) > 0 {
			x.paths.Set(resource, values)
		} else {
			x.paths.Delete(resource)
		}
	}
}

// RemoveOne undoes one Add. Unlike Remove it takes no longer in a long list, if the value is among the first.
func (x *Index[V]) RemoveOne(value V, resources ...wire.Resource) {
	for _, resource := range resources {
		values := x.At(resource)
		switch i := slices.Index(values, value); {
		case i < 0:
		case len(values) == 1:
			x.paths.Delete(resource)
		default:
			copy(values[1:], values[:i])
			clear(values[:1])
			x.paths.Set(resource, values[1:])
		}
	}
}

// At returns the values filed under exactly that resource. Do not change the list.
func (x *Index[V]) At(resource wire.Resource) []V {
	values, _ := x.paths.Get(resource)
	return values
}

// Paths yields each that has a value, in order.
func (x *Index[V]) Paths() iter.Seq[wire.Resource] {
	return func(yield func(wire.Resource) bool) {
		x.paths.Scan(func(path wire.Resource, _ []V) bool { return yield(path) })
	}
}

// Overlapping yields the values filed at, above or beneath any of the resources,
// a value once for each pair that overlaps. Do not change the index meanwhile.
func (x *Index[V]) Overlapping(resources ...wire.Resource) iter.Seq[V] {
	return func(yield func(V) bool) {
		for _, values := range x.Lists(resources...) {
			for _, value := range values {
				if !yield(value) {
					return
				}
			}
		}
	}
}

// Lists is Overlapping, a path at a time. No list is empty, and each is in the order of Add.
func (x *Index[V]) Lists(resources ...wire.Resource) iter.Seq2[wire.Resource, []V] {
	return func(yield func(wire.Resource, []V) bool) {
		more := x.paths.Len() > 0
		for _, resource := range resources {
			for end := 1; more && end <= len(resource); end++ {
				if end == len(resource) || resource[end] == '/' {
					values := x.At(resource[:end])
					more = len(values) == 0 || yield(resource[:end], values)
				}
			}
			if !more {
				return
			}
			x.paths.Ascend(resource+"/", func(path wire.Resource, values []V) bool {
				if !resource.Covers(path) {
					return false
				}
				more = yield(path, values)
				return more
			})
		}
	}
}
