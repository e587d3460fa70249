// Package reservations finds who holds or wants a resource without looking at the others, however many want
// the same one or those beneath it. It serves the mesh alone, and its API may change.
package reservations

import (
	"cmp"
	"iter"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
)

// Owner is whoever has a reservation. Owners are in the order in which items are taken.
type Owner struct {
	Priority int
	Serial   uint64
	Key      wire.Key
	Agent    wire.Agent
}

func compare(a, b Owner) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Serial, b.Serial), cmp.Compare(a.Key, b.Key))
}

// list names the owners of exactly one path, or those of anything beneath it.
type list struct {
	path    wire.Resource
	beneath bool
}

type mark struct {
	list
	owner Owner
}

// Set has the reservations of owners that each have one list of resources.
type Set struct{ marks *btree.BTreeG[mark] }

// New returns an empty set.
func New() Set {
	return Set{btree.NewBTreeGOptions(func(a, b mark) bool {
		switch {
		case a.path != b.path:
			return a.path < b.path
		case a.beneath != b.beneath:
			return b.beneath
		}
		return compare(a.owner, b.owner) < 0
	}, btree.Options{NoLocks: true})}
}

// Snapshot returns a copy at no cost, which another goroutine may read.
func (s Set) Snapshot() Set { return Set{s.marks.Copy()} }

// lists yields each resource's own list, and one of each path above it.
func lists(resources []wire.Resource, above bool) iter.Seq[list] {
	return func(yield func(list) bool) {
		for _, resource := range resources {
			for i := range len(resource) {
				if resource[i] == '/' && !yield(list{resource[:i], above}) {
					return
				}
			}
			if !yield(list{resource, false}) || !above && !yield(list{resource, true}) {
				return
			}
		}
	}
}

// Put adds an owner's reservation, or if it is not to be present removes it.
func (s Set) Put(owner Owner, resources []wire.Resource, present bool) {
	for in := range lists(resources, true) {
		if present {
			s.marks.Set(mark{in, owner})
		} else {
			s.marks.Delete(mark{in, owner})
		}
	}
}

// Overlapping yields the owners of what overlaps any of the resources, some of them more than once.
func (s Set) Overlapping(resources []wire.Resource) iter.Seq[Owner] {
	return func(yield func(Owner) bool) {
		more := s.marks.Len() > 0
		for in := range lists(resources, false) {
			if !more {
				return
			}
			s.marks.Ascend(mark{in, Owner{Priority: wire.MaxPriority + 1}}, func(m mark) bool {
				if m.list != in {
					return false
				}
				more = yield(m.owner)
				return more
			})
		}
	}
}

// Before returns the last owner ahead of this one whose resources overlap these, if there is any.
func (s Set) Before(own Owner, resources []wire.Resource) (last Owner, found bool) {
	for in := range lists(resources, false) {
		s.marks.Descend(mark{in, own}, func(m mark) bool {
			if m.list == in && m.owner != own && (!found || compare(last, m.owner) < 0) {
				last, found = m.owner, true
			}
			return m.list == in && m.owner == own
		})
	}
	return last, found
}
