package leases

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// endOfLine is later than every ticket.
const endOfLine = math.MaxUint64

// react looks again at the waiters that these facts may concern.
func (l *line) react(facts []*ledger.Entry) {
	var released, claimed []wire.Resource
	for _, e := range facts {
		switch e.Type {
		case wire.FactSessionEnded:
			for _, p := range slices.Clone(l.bySession[e.Session]) {
				l.dismiss(p)
			}
		case wire.FactLeaseReleased:
			released = append(released, ledger.As[wire.Lease](e).Resources...)
		case wire.FactClaimTaken:
			claimed = append(claimed, ledger.As[wire.Claim](e).Resource)
		default:
		}
	}
	l.retry(released)
	if len(claimed) > 0 {
		l.serve(l.wanted.Overlapping(distinct(claimed)...))
	}
}

func (l *line) retryAll() {
	var all []wire.Resource
	for _, places := range l.bySession {
		for _, p := range places {
			all = append(all, p.request.Resources...)
		}
	}
	l.retry(all)
}

// retry serves the waiters for resources that may have become free. It begins with
// the front of the line, since a grant there leaves nothing to look at behind it.
func (l *line) retry(resources []wire.Resource) {
	if len(resources) == 0 {
		return
	}
	resources = distinct(resources)
	var front uint64
	for _, resource := range resources {
		if p := l.first(resource); p != nil {
			front = max(front, p.ticket)
		}
	}
	l.serve(slices.Values(l.candidates(front, resources...)))
	l.serve(slices.Values(l.candidates(endOfLine, resources...)))
}

// offer is retry for when a place has left the line but the leases are as they were.
// That changes nothing for other sessions behind the first that still wants all of a resource.
func (l *line) offer(resources []wire.Resource) {
	var places []*waiter
	for _, resource := range resources {
		front := uint64(endOfLine)
		if p := l.first(resource); p != nil {
			front = p.ticket
			places = append(places, l.bySession[p.request.Session]...)
		}
		places = append(places, l.candidates(front, resource)...)
	}
	l.serve(slices.Values(places))
}

// first returns the earliest place that wants all of a resource, or nil.
func (l *line) first(resource wire.Resource) (first *waiter) {
	for path, places := range l.wanted.Lists(resource) {
		if !path.Covers(resource) {
			break
		}
		if first == nil || places[0].ticket < first.ticket {
			first = places[0]
		}
	}
	return first
}

// candidates returns the places for these resources, up to a ticket. Of those
// that want a path on which there is a lease, only its holder's can be served.
func (l *line) candidates(last uint64, resources ...wire.Resource) (found []*waiter) {
	holders := map[wire.SessionID]struct{}{}
	for path, places := range l.wanted.Lists(resources...) {
		if holder, leased := l.t.state.Lessee(path); leased {
			holders[holder] = struct{}{}
			places = nil
		}
		for _, p := range places {
			if p.ticket > last {
				break
			}
			found = append(found, p)
		}
	}
	for holder := range holders {
		for _, p := range l.bySession[holder] {
			if p.ticket <= last {
				found = append(found, p)
			}
		}
	}
	return found
}

// serve decides, in order, those of these places that nothing holds up any more.
func (l *line) serve(waiters iter.Seq[*waiter]) {
	places := slices.SortedFunc(waiters, func(a, b *waiter) int { return cmp.Compare(a.ticket, b.ticket) })
	if len(places) == 0 {
		return
	}
	d := l.t.decide(ledger.Receipt{}) // It only looks, so one serves for all.
	for _, p := range slices.Compact(places) {
		if len(p.asks) == 0 || d.Taken(p.agent, p.request) {
			l.setQueued(p, false)
			continue
		}
		if err := l.refusal(d, p); passing(err) {
			p.refusal = err
			l.setQueued(p, true)
			continue
		}
		// The place stays while its first ask is decided, or it would go to the back.
		first := p.asks[0]
		first.timer.Stop()
		p.asks = p.asks[1:]
		first.mutation.run(l.t)
		l.dismiss(p)
	}
}

// distinct drops repeats, each of which would find the whole line again.
func distinct(resources []wire.Resource) []wire.Resource {
	return slices.Compact(slices.Sorted(slices.Values(resources)))
}
