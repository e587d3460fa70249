package work

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/reservations"
)

const (
	// keyLeases is tended to begin following leases, which a term does only once an item names any.
	keyLeases wire.Key = "leases"
	// kindLine is that of the key under which a resource counts as held for a while, because a session was found
	// to wait for it.
	kindLine wire.Kind = "line"
	yieldFor           = time.Second
)

// dispatch keeps the items that cannot have their resources out of the queues. It is in no ledger: a new
// holder begins with all in their queues, and its first takes pass over them again.
type dispatch struct {
	contention
	places
	followsLeases bool
	// aside has the items that are looked at again when a key changes.
	aside map[wire.Key]map[*entry]struct{}
	// granted has each item's leases in order, and yielded each key of [kindLine].
	granted map[wire.ItemID][]*wire.Lease
	yielded map[wire.Key]struct{}
}

// candidacy is where a ready item with leases is.
type candidacy struct {
	// offered is what its queue has of it, if anything. For an agent with a claim, that is a copy assigned to it.
	offered *wire.Item
	// behind is its key in aside, if it has one.
	behind wire.Key
	passed bool
	// first is set once leases has said that no session is ahead of it in line.
	first bool
}

func newDispatch() dispatch {
	return dispatch{
		contention: newContention(), aside: map[wire.Key]map[*entry]struct{}{},
		granted: map[wire.ItemID][]*wire.Lease{}, yielded: map[wire.Key]struct{}{},
		places: newPlaces(),
	}
}

// next returns the item that an agent would take, or nil. Those that it passes over on the way keep their
// resources from later ones, until they start.
func (b *backlog) next(queue wire.Queue, agent wire.Agent) *wire.Item {
	for {
		head := b.ready.next(queue, agent)
		if head == nil || len(head.Leases) == 0 {
			return head
		}
		e := b.entries[head.ID]
		obstacle, claimant := b.obstacle(e.item, e.candidacy.first)
		if obstacle == "" || claimant == agent {
			return e.item
		}
		b.withdraw(e)
		e.candidacy.behind, e.candidacy.passed = obstacle, true
		nest(b.aside, obstacle, e, struct{}{}, true)
		b.keepPlace(e.item, true)
		b.notePassed(e.item)
		if claimant != "" {
			own := *e.item
			own.Assignee, e.candidacy.offered = claimant, &own
			b.offer(&own)
		}
	}
}

// withdraw takes a ready item from wherever it is.
func (b *backlog) withdraw(e *entry) {
	c := e.candidacy
	if c.offered != nil {
		b.ready.Delete(c.offered)
	}
	nest(b.aside, c.behind, e, struct{}{}, false)
	c.offered, c.behind = nil, ""
}

func (b *backlog) reoffer(e *entry) {
	b.withdraw(e)
	e.candidacy.offered = e.item
	b.offer(e.item)
}

// unblock puts back in their queues the items that were set aside for a key.
func (b *backlog) unblock(key wire.Key) {
	for _, e := range slices.SortedFunc(maps.Keys(b.aside[key]), bySerial) {
		b.reoffer(e)
	}
}

// putHolder adds or removes a lease of a running item, or of a session.
func (b *backlog) putHolder(holder wire.Key, lease *wire.Lease, present bool) {
	for _, slots := range b.held.put(holder, lease, present) {
		b.unblock(slots)
	}
}

// contend takes an entry whose item has changed from old, if either has leases. Either may be nil.
func (b *backlog) contend(e *entry, old *wire.Item) {
	is := func(item *wire.Item, state wire.ItemState) bool {
		return item != nil && item.State == state && len(item.Leases) > 0
	}
	item, either := e.item, cmp.Or(e.item, old)
	same := old != nil && item != nil && slices.Equal(old.Leases, item.Leases)
	if same && is(old, wire.ItemRunning) && is(item, wire.ItemRunning) {
		return
	}
	key, passed := itemKey(either.ID), false
	hold := func(running *wire.Item, holds bool) {
		for _, lease := range ledger.LeasesFor(running) {
			b.putHolder(key, &lease, holds)
		}
	}
	if is(old, wire.ItemRunning) {
		hold(old, false)
	}
	if is(old, wire.ItemReady) {
		b.withdraw(e)
		b.keepPlace(old, false)
		b.heldUp.Delete(old)
		passed, e.candidacy = e.candidacy.passed, nil
	}
	if is(item, wire.ItemRunning) {
		hold(item, true)
	}
	if is(item, wire.ItemReady) {
		// In another queue, or for another agent, it may have no worker.
		e.candidacy = &candidacy{passed: passed && same && old.Queue == item.Queue && old.Assignee == item.Assignee}
		b.keepPlace(item, e.candidacy.passed)
		b.reoffer(e)
	} else if item != nil && item.State == wire.ItemReady { // It has lost its leases, and was withdrawn with them.
		b.offer(item)
	}
	b.unblock(key)
	if !b.followsLeases && !either.State.Finished() {
		b.core.Touch(keyLeases)
	}
}

// followLeases comes before the term's first attempt with a lease, so any that runs is an earlier term's.
func (b *backlog) followLeases() {
	if b.followsLeases {
		return
	}
	b.followsLeases = true
	b.core.FollowAlso(wire.KindLease, wire.KindClaim, ledger.KindRestore)
	var revoked []wire.ItemID
	for _, e := range b.running {
		if len(b.granted[e.item.ID]) < len(ledger.LeasesFor(e.item)) {
			e.revoked, revoked = e.item.Current().Fence, append(revoked, e.item.ID)
		}
	}
	b.touchInOrder(revoked)
}

// applyHolding takes a lease, a claim or a restore's hold.
func (b *backlog) applyHolding(c ledger.Change) {
	switch lease, claim := ledger.Is[wire.Lease](c.State), ledger.Is[wire.Claim](c.State); {
	case lease != nil && lease.Item != "":
		b.applyGrant(lease, c.Removed)
	case lease != nil:
		b.putHolder(c.Key, lease, !c.Removed)
		for _, resource := range lease.Resources {
			if !c.Removed { // Whoever waited has had its turn.
				b.stopYielding(kindLine.Key(string(resource)))
			}
		}
	case claim != nil:
		b.claimed.Put(reservations.Owner{Key: c.Key, Agent: claim.Agent}, []wire.Resource{claim.Resource}, !c.Removed)
		if c.Removed { // An item that two agents' claims kept waits for only one of them.
			for _, key := range slices.Sorted(maps.Keys(b.aside)) {
				if key.Kind() == wire.KindClaim {
					b.unblock(key)
				}
			}
		}
	default:
		b.restoring = !c.Removed
	}
	if c.Removed {
		b.unblock(c.Key)
	}
}

func (b *backlog) applyGrant(lease *wire.Lease, freed bool) {
	leases := b.granted[lease.Item]
	byFence := func(a, b *wire.Lease) int { return cmp.Compare(a.Fence, b.Fence) }
	i, known := slices.BinarySearchFunc(leases, lease, byFence)
	switch {
	case !freed && !known:
		b.granted[lease.Item] = slices.Insert(leases, i, lease)
	case freed && known && len(leases) > 1:
		b.granted[lease.Item] = slices.Delete(leases, i, i+1)
	case freed && known:
		delete(b.granted, lease.Item)
	}
	if !freed {
		return
	}
	if e := b.entries[lease.Item]; e != nil {
		e.revoked = lease.Attempt // That is nothing to an attempt that is over.
		b.core.Touch(itemKey(lease.Item))
	}
}

// yield lets the sessions in leases' line go first. Any other cause of a refusal is in the facts by now.
func (b *backlog) yield(refused ledger.RefusedCommit) {
	// The more there are, the longer it takes to hear of them all, and the first must last until then.
	wait := yieldFor + time.Duration(len(b.yielded))*time.Millisecond
	for _, resource := range refused.Awaited {
		key := kindLine.Key(string(resource))
		b.yielded[key] = struct{}{}
		b.awaited.Put(reservations.Owner{Key: key}, []wire.Resource{resource}, true)
		b.core.TendAfter(key, wait)
	}
	for _, id := range refused.First { // Those sessions wait for these items.
		if e := b.entries[id]; e != nil && e.candidacy != nil {
			e.candidacy.first = true
			if e.candidacy.behind.Kind() == kindLine {
				b.reoffer(e)
			}
		}
	}
}

func (b *backlog) stopYielding(key wire.Key) {
	if _, yields := b.yielded[key]; !yields {
		return
	}
	resource := idOf(key)
	b.awaited.Put(reservations.Owner{Key: key}, []wire.Resource{wire.Resource(resource)}, false)
	delete(b.yielded, key)
	b.unblock(key)
}

// reserveLease keeps room for the facts that grant or free an item's leases.
func reserveLease(tx *txn.Tx, item *wire.Item) {
	const framing = 800
	tx.Reserve(framing * len(ledger.LeasesFor(item)))
	for _, lease := range item.Leases {
		tx.Reserve(wire.TextSize(lease.Resource) + len(`"",`))
	}
}

// addLease completes the reply to a take.
func (b *backlog) addLease(reply *wire.TakeReply) {
	if reply == nil || reply.Attempt == nil {
		return
	}
	leases := b.granted[reply.Item.ID]
	if len(leases) == 0 || leases[0].Attempt != reply.Attempt.Fence || len(leases) < len(ledger.LeasesFor(reply.Item)) {
		return
	}
	reply.Lease, reply.OtherLeases = leases[0], nil
	for _, other := range leases[1:] {
		reply.OtherLeases = append(reply.OtherLeases, *other)
	}
}
