package teams

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
)

type leases struct {
	held []*wire.Lease
	// started has the items with leases as their attempts began in this frame, each with those yet to be granted.
	started []*wire.Item
	// freed has the leases of items that this frame has freed, and nobody revoked.
	freed []*wire.Lease
}

func overlap(a, b []wire.Resource) bool {
	return slices.ContainsFunc(a, func(r wire.Resource) bool { return slices.ContainsFunc(b, r.Overlaps) })
}

// judgeOverlap takes an item whose attempt has just started.
func (r *Replay) judgeOverlap(next *wire.Item) {
	if len(next.Leases) == 0 {
		return
	}
	owed := *next
	owed.Leases = slices.Clone(next.Leases)
	r.leases.started = append(r.leases.started, &owed)
	rival := func(state wire.ItemState) *item {
		return r.first(func(it *item) bool {
			return it.ID != next.ID && it.State == state && rivals(it.Item, next)
		})
	}
	if other := rival(wire.ItemRunning); other != nil {
		r.fail(ItemLeases, "items %s and %s run together, on %q and %q", next.ID, other.ID, next.Resources(),
			other.Resources())
	}
	r.Seen.note(contended, rival(wire.ItemReady) != nil)
}

func (r *Replay) judgeLease(f Fact, lease *wire.Lease) {
	l := &r.leases
	if f.Type == wire.FactLeaseReleased {
		l.held = slices.DeleteFunc(l.held, func(other *wire.Lease) bool { return other.Fence == lease.Fence })
		if lease.Item != "" && f.By == "" {
			l.freed = append(l.freed, lease)
		}
	}
	if f.Type != wire.FactLeaseGranted {
		return
	}
	if lease.Item != "" {
		r.judgeGrant(lease)
	}
	l.held = append(l.held, lease)
}

func (r *Replay) judgeGrant(lease *wire.Lease) {
	l := &r.leases
	i := slices.IndexFunc(l.started, func(it *wire.Item) bool {
		return it.ID == lease.Item && it.Current().Fence == lease.Attempt && it.Current().Session == lease.Session
	})
	if i < 0 || !settle(l.started[i], lease) || OutOfRange(lease) {
		r.fail(ItemLeases, "lease %d is not that of an attempt that its frame starts", lease.Fence)
		return
	}
	if len(l.started[i].Leases) == 0 {
		l.started = slices.Delete(l.started, i, i+1)
	}
	for _, other := range l.held {
		if Clash(other, lease) {
			r.fail(ItemLeases, "lease %d of item %s overlaps lease %d", lease.Fence, lease.Item, other.Fence)
		}
		beside := overlap(other.Resources, lease.Resources)
		r.Seen.note(besideReader, beside && lease.Shared)
		r.Seen.note(besideSlot, beside && lease.Slots > 0)
	}
}

// settle takes a lease's resources from those that an item is owed, and reports whether it was owed them all.
func settle(owed *wire.Item, lease *wire.Lease) bool {
	before := len(owed.Leases)
	owed.Leases = slices.DeleteFunc(owed.Leases, func(named wire.ItemLease) bool {
		return named.Sharing == lease.Sharing && slices.Contains(lease.Resources, named.Resource)
	})
	return before-len(owed.Leases) == len(lease.Resources)
}

// runs reports whether the attempt that a lease is for is still current.
func (s *fleet) runs(lease *wire.Lease) bool {
	it := s.items[lease.Item]
	return it != nil && it.Current() != nil && it.Current().Fence == lease.Attempt
}

// closeLeases checks what must share a frame.
func (r *Replay) closeLeases() {
	l := &r.leases
	for _, it := range l.started {
		r.fail(ItemLeases, "item %s starts, and its frame grants it no lease", it.ID)
	}
	for _, lease := range l.freed {
		if r.runs(lease) && r.live(lease.Session) {
			r.fail(ItemLeases, "lease %d is freed while item %s runs", lease.Fence, lease.Item)
		}
		r.Seen.note(leaseFreed, !r.runs(lease))
	}
	for _, lease := range l.held {
		if lease.Item != "" && !r.runs(lease) {
			r.fail(ItemLeases, "lease %d outlasts the frame that ends its attempt at item %s", lease.Fence, lease.Item)
		}
	}
	l.started, l.freed = nil, nil
}
