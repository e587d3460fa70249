package work

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/reservations"
)

// The kinds of the keys that an item waits behind when slots are in its way. Each is followed by <slots>/<resource>.
const (
	kindPool wire.Kind = "pool" // It waits until all of them are free.
	kindSlot wire.Kind = "slot" // It waits until any one is.
)

// holders is who has resources now: running items, and the leases of others.
type holders struct {
	// pools has one owner for all the holders of a resource's slots, and taken counts those by its key.
	plain, shared, pools reservations.Set
	taken                *btree.Map[wire.Key, int]
	// seated lets a holder be put twice and counted once. No snapshot has it.
	seated map[seat]struct{}
}

type seat struct{ pool, holder wire.Key }

func newHolders() holders {
	return holders{
		plain: reservations.New(), shared: reservations.New(), pools: reservations.New(),
		taken: new(btree.Map[wire.Key, int]), seated: map[seat]struct{}{},
	}
}

func (h holders) snapshot() holders {
	return holders{
		plain: h.plain.Snapshot(), shared: h.shared.Snapshot(), pools: h.pools.Snapshot(), taken: h.taken.Copy(),
	}
}

func slotsKey(kind wire.Kind, lease *wire.Lease) wire.Key {
	return kind.Key(strconv.Itoa(lease.Slots) + "/" + string(lease.Resources[0]))
}

// put adds a holder's lease, or if it is not to be present removes it. It returns the keys of slots that this frees.
func (h holders) put(holder wire.Key, lease *wire.Lease, present bool) (freed []wire.Key) {
	switch {
	case lease.Plain():
		h.plain.Put(reservations.Owner{Key: holder}, lease.Resources, present)
		return nil
	case lease.Shared:
		h.shared.Put(reservations.Owner{Key: holder}, lease.Resources, present)
		return nil
	}
	pool := slotsKey(kindPool, lease)
	taken, _ := h.taken.Get(pool)
	switch _, seated := h.seated[seat{pool, holder}]; {
	case seated == present:
		return nil
	case present:
		h.seated[seat{pool, holder}] = struct{}{}
		taken++
	default:
		delete(h.seated, seat{pool, holder})
		taken--
		freed = append(freed, slotsKey(kindSlot, lease))
	}
	h.pools.Put(reservations.Owner{Key: pool}, lease.Resources, taken > 0)
	if taken == 0 {
		h.taken.Delete(pool)
		return append(freed, pool)
	}
	h.taken.Set(pool, taken)
	return freed
}

// rival returns the key of something that keeps a lease from being granted, or nothing.
func (h holders) rival(lease *wire.Lease) wire.Key {
	for holder := range h.plain.Overlapping(lease.Resources) {
		return holder.Key
	}
	if !lease.Shared {
		for reader := range h.shared.Overlapping(lease.Resources) {
			return reader.Key
		}
	}
	for pool := range h.pools.Overlapping(lease.Resources) {
		if pool.Key != slotsKey(kindPool, lease) {
			return pool.Key
		}
		if taken, _ := h.taken.Get(pool.Key); taken >= lease.Slots {
			return slotsKey(kindSlot, lease)
		}
	}
	return ""
}

// describeSlots names the holders of the slots that an item waits behind.
func describeSlots(key wire.Key, item *wire.Item) string {
	id := idOf(key)
	slots, resource, _ := strings.Cut(id, "/")
	if key.Kind() == kindSlot {
		return fmt.Sprintf("the holders of %q, who have taken every slot of %s", resource, slots)
	}
	for _, lease := range item.Leases {
		if lease.Slots > 0 && string(lease.Resource) == resource {
			return fmt.Sprintf("the holders of %q, who set its slots to %s, not %d", resource, slots, lease.Slots)
		}
	}
	return fmt.Sprintf("the holders of the slots of %q", resource)
}
