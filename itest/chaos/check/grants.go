package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/muster/muster/itest/chaos/check/teams"
	"github.com/muster/muster/pkg/wire"
)

// OneHolderAtATime checks P7: leases overlap only as readers, as different slots of the same number, or as one
// session's plain ones. Every fence is higher than all before it, and each record is written under a lease that is
// held and authorises it.
func OneHolderAtATime(e *Evidence) error {
	held := map[wire.Fence]*wire.Lease{}
	var top wire.Fence
	var readers, lastSlot bool
	for _, f := range e.Facts() {
		switch l := f.Lease; f.Type {
		case wire.FactLeaseGranted:
			if l.Fence <= top {
				return fmt.Errorf("fact %d grants fence %d after %d", f.N, l.Fence, top)
			}
			if teams.OutOfRange(l) {
				return fmt.Errorf("lease %d is in none of its %d slots", l.Fence, l.Slots)
			}
			for _, other := range held {
				own := other.Session == l.Session && other.Plain() && l.Plain()
				if !own && teams.Clash(other, l) {
					return fmt.Errorf("lease %d on %q overlaps lease %d on %q", l.Fence, l.Resources,
						other.Fence, other.Resources)
				}
				readers = readers || l.Shared && other.Covers(l.Resources[0])
			}
			lastSlot = lastSlot || l.Slots > 1 && *l.Slot == l.Slots-1
			held[l.Fence], top = l, l.Fence
		case wire.FactLeaseReleased:
			delete(held, l.Fence)
		case wire.FactRecordPut:
			if l := held[f.Record.Fence]; l == nil || l.Session != f.Record.Session || !l.MayWrite(f.Record.Resource) {
				return fmt.Errorf("fact %d writes %q without lease %d", f.N, f.Record.Resource, f.Record.Fence)
			}
		case wire.FactRecordRemoved:
			if f.Actor != "" && !mayWrite(held, f.Actor, f.Record.Resource) { // An operator needs no lease.
				return fmt.Errorf("fact %d removes %q without lease", f.N, f.Record.Resource)
			}
		}
	}
	contended := slices.ContainsFunc(e.Calls, func(c Call) bool { return c.Code == wire.CodeHeld })
	return cmp.Or(need(top != 0 && contended, "contention for a lease"), need(readers, "two readers of one resource"),
		need(lastSlot, "a resource with every slot taken"))
}

func mayWrite(held map[wire.Fence]*wire.Lease, session wire.SessionID, resource wire.Resource) bool {
	for _, l := range held {
		if l.Session == session && l.MayWrite(resource) {
			return true
		}
	}
	return false
}

// ActionsCarryIdentity checks P8: every grant and write names its agent and a live
// session of that agent, a frozen agent opens none, and nobody can use another's.
func ActionsCarryIdentity(e *Evidence) error {
	identities, live := map[wire.Agent]*wire.Identity{}, map[wire.SessionID]wire.Agent{}
	acted := false
	for _, f := range e.Facts() {
		if f.Identity != nil {
			identities[f.Identity.Name] = f.Identity
		}
		switch f.Type {
		case wire.FactSessionEnded:
			delete(live, f.Session.ID)
			continue
		case wire.FactSessionOpened:
			live[f.Session.ID] = f.Session.Agent
		case wire.FactLeaseGranted, wire.FactRecordPut:
			acted = true
		default:
			continue
		}
		switch identity := identities[f.Agent]; {
		case identity == nil || identity.ID != f.AgentID:
			return fmt.Errorf("fact %d (%s) carries no known identity", f.N, f.Type)
		case live[f.Actor] != f.Agent:
			return fmt.Errorf("fact %d (%s) carries no live session of agent %q", f.N, f.Type, f.Agent)
		case identity.Frozen != nil:
			return fmt.Errorf("fact %d (%s) is an act of frozen agent %q", f.N, f.Type, f.Agent)
		}
	}
	x, posed := e.index(), false
	for _, c := range e.Calls {
		owner := x.opened[c.Session]
		if owner == nil || owner.Agent == c.Agent || !c.Answered() || !acts(c) && c.Endpoint != wire.Beat {
			continue
		}
		if c.Code != wire.CodeNotLive {
			return fmt.Errorf("agent %q was let use a session of %q for %s", c.Agent, owner.Agent, c.Endpoint)
		}
		posed = posed || x.ended[c.Session] != nil && e.since(x.ended[c.Session].At) > c.To
	}
	return cmp.Or(need(acted, "an agent's action"), need(posed, "an attempt to use another agent's live session"))
}
