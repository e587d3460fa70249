package why

import (
	"fmt"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// resourceThing is a resource as a newcomer would find it.
type resourceThing wire.Resource

// wantedThing is the leases that keep one resource from one kind of lease. All that want it so share one.
type wantedThing struct {
	resource wire.Resource
	kind     wire.Sharing
	// own is set for a session whose own plain lease overlaps the resource, and so is not in its way.
	own wire.SessionID
}

// slotsThing is the holders of all of a resource's slots.
type slotsThing wantedThing

// placeThing is a position in [World.Line].
type placeThing int

type leaseThing struct{ *wire.Lease }

type claimThing struct{ *wire.Claim }

// restoreThing is the time after a restore in which no lease is granted.
type restoreThing struct{}

func (slotsThing) needsOnlyOne() {}

func (t resourceThing) waits(w *world) (waits []wait) {
	resource := wire.Resource(t)
	waits = wantedThing{resource: resource}.rivals(w)
	for claim := range w.holdings().claims.Overlapping(resource) {
		waits = append(waits, wait{on: claimThing{claim}})
	}
	if w.restoring() {
		waits = append(waits, wait{on: restoreThing{}})
	}
	if len(waits) > 0 {
		return waits
	}
	for i, place := range w.Line.Places {
		if slices.ContainsFunc(place.Resources, resource.Overlaps) {
			return []wait{{on: w.waiter(i), tell: func() step {
				return aboutResource(resource, wire.WaitLine, "is free, but is kept for the first in line")
			}}}
		}
	}
	return byItself(func() step { return aboutResource(resource, wire.WaitFree, "is free") })
}

func (w *world) restoring() bool { return w.State.Get(ledger.KeyRestore) != nil }

func (restoreThing) waits(w *world) []wait {
	return byItself(func() step {
		hold := ledger.As[ledger.Restore](w.State.Get(ledger.KeyRestore)).Hold.Duration()
		text := "the fleet was restored, and grants no lease in its first " + units.Duration(hold) +
			", while earlier holders may trust theirs"
		return step{WaitLink: wire.WaitLink{Reason: wire.WaitRestore, Text: text}}
	})
}

// wanted returns nil if no lease is in the way.
func (w *world) wanted(resource wire.Resource, kind wire.Sharing, by wire.SessionID) thing {
	t := wantedThing{resource: resource, kind: kind}
	if slices.ContainsFunc(w.holdings().bySession[by], func(held *wire.Lease) bool {
		return held.Plain() && slices.ContainsFunc(held.Resources, resource.Overlaps)
	}) {
		t.own = by
	}
	if len(t.waits(w)) == 0 {
		return nil
	}
	return t
}

// waits is kept, since every waiter asks whether there are any.
func (t wantedThing) waits(w *world) []wait {
	waits, known := w.holdings().rivals[t]
	if !known {
		waits = t.rivals(w)
		w.holdings().rivals[t] = waits
	}
	return waits
}

// rivals follows the rule by which leases grants.
func (t wantedThing) rivals(w *world) (waits []wait) {
	for held := range w.holdings().leases.Overlapping(t.resource) {
		mine := held.Plain() && held.Session == t.own
		if !mine && (!held.Shared || !t.kind.Shared) && !t.sharesSlots(held) {
			waits = append(waits, wait{on: leaseThing{held}})
		}
	}
	if t.kind.Slots > 0 && len(slotsThing(t).waits(w)) >= t.kind.Slots {
		waits = append(waits, wait{on: slotsThing(t)})
	}
	return waits
}

func (t wantedThing) sharesSlots(held *wire.Lease) bool {
	return held.Slots > 0 && held.Slots == t.kind.Slots && held.Resources[0] == t.resource
}

func (t slotsThing) waits(w *world) (waits []wait) {
	tell := func() step {
		return aboutResource(t.resource, wire.WaitSlots, "has %s, and none is free", count(t.kind.Slots, "slot"))
	}
	for _, held := range w.holdings().leases.At(t.resource) {
		if wantedThing(t).sharesSlots(held) {
			waits = append(waits, wait{on: leaseThing{held}, tell: tell})
		}
	}
	return waits
}

func (t leaseThing) waits(w *world) []wait {
	tell := func() step {
		how := ""
		switch {
		case t.Shared:
			how = " as a reader"
		case t.Slot != nil:
			how = fmt.Sprintf(" in slot %d of %d", *t.Slot, t.Slots)
		}
		if len(t.Resources) > 1 {
			how += fmt.Sprintf(", with %d more", len(t.Resources)-1)
		}
		s := aboutResource(t.Resources[0], wire.WaitHeld, "is held by agent %s%s", t.Agent, how)
		s.Agent, s.Session = t.Agent, t.Session
		return s.since(t.GrantedAt).endedBy(revokeLease(t.Lease))
	}
	if item := w.Items.Get(t.Item); item != nil && item.State == wire.ItemRunning {
		return []wait{{on: itemThing{item}, tell: tell}}
	}
	waits := []wait{{on: w.session(t.Session, asHolder), tell: tell}}
	if t.Item != "" || w.State.Session(t.Session) == nil { // It is being freed.
		return waits
	}
	return append(waits, keeper{t.Agent, t.Session, t.GrantedAt}.waits(w, tell)...)
}

// waits needs a person unless the agent is there to drop it.
func (t claimThing) waits(w *world) (waits []wait) {
	tell := func() step {
		s := aboutResource(t.Resource, wire.WaitClaim, "is claimed by agent %s", t.Agent)
		s.Agent = t.Agent
		if len(w.sessions().byAgent[t.Agent]) == 0 {
			s.Text += ", which has no live session"
		}
		return s.since(t.At).endedBy(revokeClaim(t.Claim))
	}
	for _, s := range w.sessions().byAgent[t.Agent] {
		waits = append(waits, wait{on: sessionThing{s, asHolder}, tell: tell})
	}
	for _, item := range w.leftBy(t.Agent) {
		waits = append(waits, wait{on: leftThing{t.Agent, item}, tell: tell})
	}
	waits = append(waits, keeper{agent: t.Agent, since: t.At}.waits(w, tell)...)
	if len(w.sessions().byAgent[t.Agent]) == 0 {
		waits = append(waits, wait{tell: tell, person: true, minor: len(waits) > 0})
	}
	return waits
}

// waiter returns whoever has a place in line.
func (w *world) waiter(position int) thing {
	if item := w.Items.Get(w.Line.Places[position].Item); item != nil {
		return itemThing{item}
	}
	return placeThing(position)
}

func (t placeThing) waits(w *world) (waits []wait) {
	place := w.Line.Places[t]
	s := w.State.Session(place.Session)
	if s == nil {
		return endedThing(place.Session).waits(w)
	}
	about := func(resource wire.Resource, reason wire.WaitReason, rest string) func() step {
		return func() step {
			link := aboutSession(s, reason, "waits in line for %s%s", kindOf(resource, place.Sharing), rest)
			link.Resource = resource
			return link
		}
	}
	for _, resource := range place.Resources {
		if rivals := w.wanted(resource, place.Sharing, s.ID); rivals != nil {
			waits = append(waits, wait{on: rivals, tell: about(resource, wire.WaitLease, "")})
		}
	}
	first := place.Resources[0]
	if w.restoring() {
		waits = append(waits, wait{on: restoreThing{}, tell: about(first, wire.WaitLease, "")})
	}
	if place.Behind != nil {
		waits = append(waits, wait{on: w.waiter(*place.Behind), tell: about(first, wire.WaitLine, ", behind another")})
	}
	if len(waits) == 0 {
		return byItself(about(first, wire.WaitLine, ", and is next"))
	}
	return waits
}

func kindOf(resource wire.Resource, kind wire.Sharing) string {
	switch {
	case kind.Shared:
		return fmt.Sprintf("%q as a reader", resource)
	case kind.Slots > 0:
		return fmt.Sprintf("a slot of %q", resource)
	}
	return fmt.Sprintf("%q", resource)
}

// resourcesOf returns what keeps a ready item from its resources, and the only agent that may take it, if any is. That
// is its assignee, or a worker of its queue that has claimed what it needs.
func (w *world) resourcesOf(item *wire.Item) (waits []wait, taker wire.Agent) {
	taker = item.Assignee
	if len(item.Leases) == 0 {
		return nil, taker
	}
	add := func(on thing, lease wire.ItemLease, reason wire.WaitReason, rest string) {
		waits = append(waits, wait{on: on, tell: func() step {
			s := aboutItem(item, reason, " needs %s%s", kindOf(lease.Resource, lease.Sharing), rest)
			s.Resource = lease.Resource
			return s
		}})
	}
	for _, lease := range item.Leases {
		if rivals := w.wanted(lease.Resource, lease.Sharing, ""); rivals != nil {
			add(rivals, lease, wire.WaitLease, "")
		}
		for claim := range w.holdings().claims.Overlapping(lease.Resource) {
			if taker == "" && len(w.workers(item.Queue, claim.Agent)) > 0 {
				taker = claim.Agent
			}
			if claim.Agent != taker {
				add(claimThing{claim}, lease, wire.WaitLease, "")
			}
		}
	}
	if w.restoring() {
		add(restoreThing{}, item.Leases[0], wire.WaitLease, "")
	}
	if ahead := w.Items.Get(w.Items.Ahead(item)); ahead != nil {
		add(itemThing{ahead}, item.Leases[0], wire.WaitLine, ", and is behind another item")
	}
	for _, position := range w.holdings().turns[item.ID] {
		if ahead := w.Line.Places[position].Behind; ahead != nil {
			add(w.waiter(*ahead), item.Leases[0], wire.WaitLine, ", and is behind a session in line")
		}
	}
	return waits, taker
}
