package leases

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// placeBytes is the size of a reported place, without its resources.
const placeBytes = 140

// report returns the places in line, as many as fit in one reply. Those of the agent go first, and then those that
// others may be waiting behind. Whoever is ahead of a reported place is reported too, if there is room.
func (l *line) report(agent wire.Agent, room int) (reply role.LineReply) {
	var own, holding, rest []*waiter
	for session, places := range l.bySession {
		switch {
		case places[0].agent == agent:
			own = append(own, places...)
		case l.holdsAny(session):
			holding = append(holding, places...)
		default:
			rest = append(rest, places...)
		}
	}
	for turn := range maps.Values(l.items) {
		holding = append(holding, turn.places...)
	}

	var chosen []*waiter
	ahead := map[*waiter]*waiter{}
	all := slices.Concat(own, holding, rest)
	for _, p := range all {
		for ; p != nil && room > 0; p = ahead[p] {
			if _, has := ahead[p]; has {
				break
			}
			room -= placeBytes
			for _, resource := range p.request.Resources {
				room -= wire.TextSize(resource) + len(`"",`)
			}
			if room < 0 {
				break
			}
			chosen, ahead[p] = append(chosen, p), l.passedBy(p)
		}
	}
	slices.SortStableFunc(chosen, func(a, b *waiter) int { return cmp.Compare(a.ticket, b.ticket) })
	positions := map[*waiter]*int{}
	for i, p := range chosen {
		positions[p] = &i
	}
	for _, p := range chosen {
		place := role.Place{
			Session: p.request.Session, Resources: p.request.Resources, Sharing: p.request.Sharing,
			Behind: positions[ahead[p]],
		}
		if !p.ofSession() {
			place.Item = p.item.id
		}
		reply.Places = append(reply.Places, place)
	}
	reply.Omitted = len(all) - len(chosen)
	return reply
}

// holdsAny reports whether a session or one of its ancestors has a lease.
func (l *line) holdsAny(id wire.SessionID) bool {
	for _, holder := range l.bySession[id][0].lineage {
		for range l.t.state.Held(holder) {
			return true
		}
	}
	return false
}

// passedBy returns an earlier place that this one must let go first, or nil.
func (l *line) passedBy(p *waiter) *waiter {
	ahead := l.ahead(p.request, p)
	if ahead != nil && p.ofSession() && l.holdsUp(p.request.Session) {
		return nil
	}
	return ahead
}
