package rules

import (
	"iter"
	"math/bits"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
)

// holdings finds the leases that overlap a resource. Those that hold one path together are one entry, so that no
// decision looks at each of them.
type holdings struct {
	plain         overlap.Index[*lease]
	read, slotted overlap.Index[*group]
}

// group is the readers of one path, or the holders of its slots. It is never empty.
type group struct {
	resource wire.Resource
	slots    int
	leases   btree.Map[wire.Fence, *lease]
	// taken has a bit for each slot.
	taken []uint64
}

const wordBits = 64

func (g *group) oldest() *lease {
	_, l, _ := g.leases.Min()
	return l
}

func (g *group) free() int { return g.slots - g.leases.Len() }

func (g *group) flip(slot *int) {
	if slot == nil {
		return
	}
	for len(g.taken) <= *slot/wordBits {
		g.taken = append(g.taken, 0)
	}
	g.taken[*slot/wordBits] ^= 1 << (*slot % wordBits)
}

func groupAt(groups *overlap.Index[*group], resource wire.Resource) *group {
	if found := groups.At(resource); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (h *holdings) groupsOf(l *lease) *overlap.Index[*group] {
	if l.Shared {
		return &h.read
	}
	return &h.slotted
}

func (h *holdings) add(l *lease) {
	if l.Plain() {
		h.plain.Add(l, l.Resources...)
		return
	}
	groups := h.groupsOf(l)
	for _, resource := range l.Resources {
		g := groupAt(groups, resource)
		if g == nil {
			g = &group{resource: resource, slots: l.Slots}
			groups.Add(g, resource)
		}
		g.leases.Set(l.Fence, l)
		g.flip(l.Slot)
	}
}

func (h *holdings) remove(l *lease) {
	if l.Plain() {
		h.plain.Remove(l, l.Resources...)
		return
	}
	groups := h.groupsOf(l)
	for _, resource := range l.Resources {
		g := groupAt(groups, resource)
		g.leases.Delete(l.Fence)
		g.flip(l.Slot)
		if g.leases.Len() == 0 {
			groups.Remove(g, resource)
		}
	}
}

// rival returns a lease that keeps the resources from one of that kind, or nil. It passes over own's plain ones.
func (h *holdings) rival(kind wire.Sharing, resources []wire.Resource, own wire.SessionID) *lease {
	for l := range h.plain.Overlapping(resources...) {
		if l.Session != own {
			return l
		}
	}
	if !kind.Shared {
		for g := range h.read.Overlapping(resources...) {
			return g.oldest()
		}
	}
	for g := range h.slotted.Overlapping(resources...) {
		if g.slots != kind.Slots || g.resource != resources[0] || g.free() == 0 {
			return g.oldest()
		}
	}
	return nil
}

// slotFor returns the lowest that is free, or nil if the kind has no slots. The lease must have no rival.
func (h *holdings) slotFor(kind wire.Sharing, resource wire.Resource) *int {
	if kind.Slots == 0 {
		return nil
	}
	g := groupAt(&h.slotted, resource)
	if g == nil {
		return new(0)
	}
	for i, word := range g.taken {
		if free := bits.TrailingZeros64(^word); free < wordBits {
			return new(i*wordBits + free)
		}
	}
	return new(len(g.taken) * wordBits)
}

// Overlapping yields every lease that overlaps any of the resources, some of them more than once.
func (s *State) Overlapping(resources []wire.Resource) iter.Seq[*wire.Lease] {
	return func(yield func(*wire.Lease) bool) {
		for l := range s.held.plain.Overlapping(resources...) {
			if !yield(l.Lease) {
				return
			}
		}
		more := true
		for _, groups := range []*overlap.Index[*group]{&s.held.read, &s.held.slotted} {
			for g := range groups.Overlapping(resources...) {
				g.leases.Scan(func(_ wire.Fence, l *lease) bool {
					more = yield(l.Lease)
					return more
				})
				if !more {
					return
				}
			}
		}
	}
}

// Lessee returns a session with a plain lease that overlaps the resource, if there is one. No other can have the
// resource.
func (s *State) Lessee(resource wire.Resource) (wire.SessionID, bool) {
	for l := range s.held.plain.Overlapping(resource) {
		return l.Session, true
	}
	return "", false
}

// Closed reports whether readers or the holders of slots keep a path from all that ask for it: from those that would
// share it, or else from all the others.
func (s *State) Closed(path wire.Resource, shared bool) bool {
	if !shared {
		for range s.held.read.Overlapping(path) {
			return true
		}
	}
	for g := range s.held.slotted.Overlapping(path) {
		return shared || g.resource != path || g.free() == 0
	}
	return false
}

// Slots returns how many a resource has, and how many of them are free. It has none while nobody holds one.
func (s *State) Slots(resource wire.Resource) (slots, free int) {
	if g := groupAt(&s.held.slotted, resource); g != nil {
		return g.slots, g.free()
	}
	return 0, 0
}
