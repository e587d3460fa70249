package audit

import (
	"hash/maphash"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
)

// knowledge is the live state, as far as the facts so far reveal it.
type knowledge struct {
	// whole is set if a key that is not in live is certainly not live.
	whole bool
	live  map[wire.Key]*ledger.Entry
	// gone holds a hash of each key that was removed, since there may be millions.
	gone map[uint64]struct{}
	seed maphash.Seed

	leases, claims overlap.Index[*ledger.Entry]
	leasesOf       map[wire.SessionID]int
	slots          map[slot]wire.Fence
	// removedVersion is the highest at which a record was seen to be removed.
	removedVersion uint64

	// working has the item of each current attempt, and lastAttempt the highest fence that any attempt has had.
	working     map[wire.SessionID]wire.ItemID
	lastAttempt wire.Fence
	// unsettled has the state of each item's effects that are open or unknown.
	unsettled map[wire.ItemID]map[string]wire.EffectState
}

type slot struct {
	resource wire.Resource
	number   int
}

// slotOf returns the zero slot for a lease that has none.
func slotOf(lease *wire.Lease) slot {
	if lease.Slot == nil || len(lease.Resources) == 0 {
		return slot{}
	}
	return slot{lease.Resources[0], *lease.Slot}
}

func newKnowledge(whole bool) *knowledge {
	return &knowledge{
		whole: whole, live: map[wire.Key]*ledger.Entry{}, gone: map[uint64]struct{}{},
		seed: maphash.MakeSeed(), leasesOf: map[wire.SessionID]int{}, slots: map[slot]wire.Fence{},
		working: map[wire.SessionID]wire.ItemID{}, unsettled: map[wire.ItemID]map[string]wire.EffectState{},
	}
}

func (k *knowledge) removed(key wire.Key) bool {
	_, gone := k.gone[maphash.String(k.seed, string(key))]
	return gone
}

// absent reports whether the key is certainly not live.
func (k *knowledge) absent(key wire.Key) bool {
	return k.live[key] == nil && (k.whole || k.removed(key))
}

func (k *knowledge) learn(e *ledger.Entry) {
	old := k.live[e.Key]
	k.learnWork(old, e)
	if lease := ledger.As[wire.Lease](old); lease != nil {
		k.leases.RemoveOne(old, lease.Resources...)
		delete(k.slots, slotOf(lease))
		k.leasesOf[lease.Session]--
		if k.leasesOf[lease.Session] == 0 {
			delete(k.leasesOf, lease.Session)
		}
	} else if claim := ledger.As[wire.Claim](old); claim != nil {
		k.claims.Remove(old, claim.Resource)
	}
	hash := maphash.String(k.seed, string(e.Key))
	if e.Removed {
		delete(k.live, e.Key)
		k.gone[hash] = struct{}{}
		return
	}
	delete(k.gone, hash)
	k.live[e.Key] = e
	if lease := ledger.As[wire.Lease](e); lease != nil {
		k.leases.Add(e, lease.Resources...)
		if lease.Slot != nil {
			k.slots[slotOf(lease)] = lease.Fence
		}
		k.leasesOf[lease.Session]++
	} else if claim := ledger.As[wire.Claim](e); claim != nil {
		k.claims.Add(e, claim.Resource)
	}
}

// settings returns nil if they are not known.
func (k *knowledge) settings() *wire.Settings {
	return ledger.As[wire.Settings](k.live[ledger.KeySettings])
}

func sessionKey(id wire.SessionID) wire.Key { return wire.KindSession.Key(string(id)) }
