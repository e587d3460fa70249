package leases

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
)

// endOfLine is later than every ticket.
const endOfLine = math.MaxUint64

// react looks again at the waiters that these facts may concern.
func (l *line) react(facts []*ledger.Entry) {
	var released, unread, claimed []wire.Resource
	// freed and granted count the slots of each resource.
	var freed, granted tally
	for _, e := range facts {
		switch e.Type {
		case wire.FactSessionEnded:
			for _, p := range slices.Clone(l.bySession[e.Session]) {
				l.dismiss(p)
			}
		case wire.FactLeaseGranted:
			if lease := ledger.As[wire.Lease](e); lease.Slots > 0 {
				granted.add(lease.Resources[0])
			}
		case wire.FactLeaseReleased:
			switch lease := ledger.As[wire.Lease](e); {
			case lease.Shared:
				unread = append(unread, lease.Resources...)
			case lease.Slots > 0:
				freed.add(lease.Resources[0])
			default:
				released = append(released, lease.Resources...)
			}
		case wire.FactClaimTaken:
			claimed = append(claimed, ledger.As[wire.Claim](e).Resource)
		default:
			l.dropItem(e.Key)
		}
	}
	for resource, count := range freed {
		if _, free := l.t.state.Slots(resource); free <= count { // Otherwise nobody was waiting for want of a slot.
			released = append(released, resource)
		}
	}
	l.retry(released, unread)
	for resource, count := range granted {
		if slots, free := l.t.state.Slots(resource); slots-free <= count { // These holders have set the number.
			l.refuseOtherNumbers(resource, slots)
		}
	}
	if len(claimed) > 0 {
		l.serve(l.wanted.Overlapping(distinct(claimed)...))
		l.serve(l.reading.Overlapping(distinct(claimed)...))
	}
}

// tally counts resources. Its zero value is empty.
type tally map[wire.Resource]int

func (t *tally) add(resource wire.Resource) {
	if *t == nil {
		*t = tally{}
	}
	(*t)[resource]++
}

// refuseOtherNumbers answers those that wait for another number of slots, who would hold up all behind them.
func (l *line) refuseOtherNumbers(resource wire.Resource, slots int) {
	l.serve(func(yield func(*waiter) bool) {
		for _, p := range l.wanted.At(resource) {
			if p.request.Slots != 0 && p.request.Slots != slots && !yield(p) {
				return
			}
		}
	})
}

func (l *line) retryAll() {
	var all []wire.Resource
	for _, places := range l.bySession {
		for _, p := range places {
			all = append(all, p.request.Resources...)
		}
	}
	l.retry(all, nil)
}

// retry serves the waiters for resources that may have become free. Those that are unread have only lost a reader,
// which held up no other. It begins with the front of the line, since a grant there leaves little to look at behind it.
func (l *line) retry(released, unread []wire.Resource) {
	if len(released)+len(unread) == 0 {
		return
	}
	all, released := distinct(append(unread, released...)), distinct(released)
	var front uint64
	for _, resource := range all {
		if p := earlier(firstFor(&l.wanted, resource), firstFor(&l.reading, resource)); p != nil {
			front = max(front, p.ticket)
		}
	}
	for _, last := range []uint64{front, endOfLine} {
		l.serve(slices.Values(append(l.candidates(&l.wanted, last, all...),
			l.candidates(&l.reading, last, released...)...)))
	}
}

// offer is retry for when a place has left the line but the leases are as they were.
// That changes nothing for other sessions behind the first rival that still wants all of a resource.
func (l *line) offer(left *wire.AcquireRequest) {
	var places []*waiter
	upTo := func(rival *waiter, index *overlap.Index[*waiter], resource wire.Resource) {
		front := uint64(endOfLine)
		if rival != nil {
			front = rival.ticket
			places = append(places, l.bySession[rival.request.Session]...)
		}
		places = append(places, l.candidates(index, front, resource)...)
	}
	for _, resource := range left.Resources {
		writer := firstFor(&l.wanted, resource)
		upTo(earlier(writer, firstFor(&l.reading, resource)), &l.wanted, resource)
		if !left.Shared {
			upTo(writer, &l.reading, resource)
		}
	}
	l.serve(slices.Values(places))
}

// firstFor returns the earliest place in an index that wants all of a resource, or nil.
func firstFor(index *overlap.Index[*waiter], resource wire.Resource) (first *waiter) {
	for path, places := range index.Lists(resource) {
		if !path.Covers(resource) {
			break
		}
		first = earlier(first, places[0])
	}
	return first
}

// earlier takes nil for the end of the line.
func earlier(a, b *waiter) *waiter {
	if a == nil || b != nil && b.ticket < a.ticket {
		return b
	}
	return a
}

// candidates returns the places in an index for these resources, up to a ticket. Of those
// that want a path on which there is a plain lease, only its holder's can be served.
func (l *line) candidates(index *overlap.Index[*waiter], last uint64, resources ...wire.Resource) (found []*waiter) {
	holders := map[wire.SessionID]struct{}{}
	for path, places := range index.Lists(resources...) {
		if holder, leased := l.t.state.Lessee(path); leased {
			holders[holder] = struct{}{}
			continue
		}
		if l.t.state.Closed(path, index == &l.reading) {
			continue
		}
		rival := firstFor(&l.wanted, path)
		for _, p := range places {
			if p.ticket > last {
				break
			}
			if !p.knownToBeBehind(rival) {
				found = append(found, p)
			}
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

// knownToBeBehind spares a look at each reader or slot that waits behind a rival, whenever some ahead of that are
// served. Such a place is looked at when the rival leaves, or when it need no longer queue.
func (p *waiter) knownToBeBehind(rival *waiter) bool {
	return p.queued && !p.request.Plain() &&
		rival != nil && rival.ticket < p.ticket && rival.request.Session != p.request.Session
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
