package teams

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// Clash reports whether two leases overlap and may not: they are not both shared, nor two slots of one resource with
// one number. Whose they are is left to the caller.
func Clash(a, b *wire.Lease) bool {
	if a.Slot != nil && b.Slot != nil && a.Slots == b.Slots && slices.Equal(a.Resources, b.Resources) {
		return *a.Slot == *b.Slot
	}
	return overlap(a.Resources, b.Resources) && (!a.Shared || !b.Shared)
}

// OutOfRange reports whether a lease lacks a slot below its number of them, or has one and no number.
func OutOfRange(l *wire.Lease) bool {
	if l.Slot == nil {
		return l.Slots != 0
	}
	return *l.Slot < 0 || *l.Slot >= l.Slots
}

// rivals reports whether two items may never run together. How many may share slots is left to their leases.
func rivals(a, b *wire.Item) bool {
	return slices.ContainsFunc(a.Leases, func(x wire.ItemLease) bool {
		return slices.ContainsFunc(b.Leases, func(y wire.ItemLease) bool {
			together := x.Shared && y.Shared || x.Slots > 0 && x == y
			return x.Resource.Overlaps(y.Resource) && !together
		})
	})
}
