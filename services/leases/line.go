package leases

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
	"github.com/muster/muster/services/internal/quota"
	"github.com/muster/muster/services/internal/rpc"
	"github.com/muster/muster/services/leases/rules"
)

const (
	// keepPlace is how long a waiter whose wait has run out may take to ask again.
	keepPlace = time.Second
	// maxAsks bounds the repeats that wait in one place.
	maxAsks = 64
)

// line is the sessions and the items that wait for leases, in the order that they first asked.
type line struct {
	t       *term
	tickets uint64
	// count and used are of the places of sessions.
	count int
	used  quota.Load
	items map[wire.Key]*itemTurn
	// reading has the places for shared leases, which pass each other, and wanted all the rest.
	wanted, reading overlap.Index[*waiter]
	bySession       map[wire.SessionID][]*waiter
	// queued has the waiters of each session and of its descendants, of those that no lease held up when last seen.
	queued map[wire.SessionID]map[*waiter]struct{}
}

// waiter is one session's turn for one kind of lease on one set of resources, or a part of an item's.
type waiter struct {
	ticket  uint64
	request *wire.AcquireRequest
	// item is set in an item's place, which has none of the rest.
	item  *itemTurn
	agent wire.Agent
	bytes int
	// lineage is its session and that one's ancestors, and holder the last that it was seen to wait for.
	lineage []wire.SessionID
	holder  wire.SessionID
	// asks are the requests that wait here. With none, the place is vacant: it is granted
	// nothing, but nobody passes it until its session has had the time to ask again.
	asks    []*ask
	refusal error
	// vacancies counts the times that it has been vacant.
	vacancies int
	// patient is set once a request that asked to wait has been here.
	patient bool
	// queued is set while it is in the line's index of that name.
	queued bool
}

func (p *waiter) ofSession() bool { return p.item == nil }

type ask struct {
	mutation *mutation[wire.LeaseReply]
	request  *wire.AcquireRequest
	until    time.Time
	timer    *time.Timer
}

func newAsk(m *mutation[wire.LeaseReply], r *wire.AcquireRequest) *ask {
	return &ask{mutation: m, request: r, until: time.Now().Add(r.Wait.Duration())}
}

func newLine(t *term) *line {
	return &line{
		t: t, items: map[wire.Key]*itemTurn{},
		bySession: map[wire.SessionID][]*waiter{}, queued: map[wire.SessionID]map[*waiter]struct{}{},
	}
}

func (l *line) empty() bool { return l.count+len(l.items) == 0 }

func (l *line) indexOf(r *wire.AcquireRequest) *overlap.Index[*waiter] {
	if r.Shared {
		return &l.reading
	}
	return &l.wanted
}

func (l *line) find(r *wire.AcquireRequest) *waiter {
	for _, p := range l.bySession[r.Session] {
		if p.request.Sharing == r.Sharing && slices.Equal(p.request.Resources, r.Resources) {
			return p
		}
	}
	return nil
}

// acquire grants, refuses, or has the request wait and returns errInLine.
func (l *line) acquire(d *rules.Decision, a *ask) (wire.LeaseReply, error) {
	name, r := a.mutation.asker.Agent, a.request
	if l.empty() && a.request.Wait == 0 {
		return d.Acquire(name, r)
	}
	holding, err := d.Holding(name, r)
	if err != nil {
		return wire.LeaseReply{}, err
	}
	p := l.find(r)
	var unsure bool
	if holding == nil {
		unsure, err = l.obstacle(d, name, r, p)
	}
	if err == nil {
		if p != nil {
			defer l.dismiss(p) // Its other asks now get this same lease.
		}
		return d.Acquire(name, r)
	}
	if !passing(err) || a.request.Wait == 0 && !unsure {
		return wire.LeaseReply{}, err
	}
	if p == nil {
		if full := l.used.Room(d.Settings(), wire.QuotaWaiters, name, 1, a.mutation.asker.Bytes); full != nil {
			return wire.LeaseReply{}, full
		}
		p = l.join(name, r, a.mutation.asker.Bytes)
		l.waitsForSeveral(p)
	}
	if len(p.asks) == maxAsks {
		return wire.LeaseReply{}, wire.Errorf(wire.CodeOverloaded,
			"too many requests are waiting for leases; try again shortly")
	}
	r.Resources = p.request.Resources // The quota counts only one copy.
	p.asks, p.refusal = append(p.asks, a), err
	l.setQueued(p, !d.Taken(name, r))
	p.patient = p.patient || a.request.Wait > 0
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Holder != nil {
		l.waitsFor(p, refusal.Holder.Lease.Session)
	}
	wait := time.Until(a.until)
	if unsure { // Nobody is refused for the sake of a waiter that may have gone.
		wait = max(wait, keepPlace+2*tickEvery)
	}
	a.timer = time.AfterFunc(wait, func() { l.t.post(func() { l.timeOut(p, a) }) })
	return wire.LeaseReply{}, errInLine
}

// waitsFor notes whom a place waits for.
func (l *line) waitsFor(p *waiter, holder wire.SessionID) {
	if p.holder != holder {
		p.holder = holder
		l.letPass(holder)
	}
}

// letPass looks again at the places of a holder and its descendants, which now hold somebody up and need not queue.
func (l *line) letPass(holder wire.SessionID) {
	if len(l.queued[holder]) > 0 {
		l.t.later(func() { l.serve(maps.Keys(l.queued[holder])) })
	}
}

// waitsForSeveral is waitsFor for the readers or the holders of slots, of whom a refusal names only one. Only the
// first to wait for a path looks, since they hold somebody up from then on.
func (l *line) waitsForSeveral(p *waiter) {
	opens := func(resource wire.Resource) bool { return l.indexOf(p.request).At(resource)[0] == p }
	if len(l.queued) == 0 || !slices.ContainsFunc(p.request.Resources, opens) {
		return
	}
	for held := range l.t.state.Overlapping(p.request.Resources) {
		if !held.Plain() {
			l.letPass(held.Session)
		}
	}
}

// passing reports whether waiting may get past a refusal.
func passing(err error) bool {
	return errors.Is(err, wire.CodeHeld) || errors.Is(err, wire.CodeUnavailable)
}

// obstacle is what the rules refuse, or else an earlier waiter's: if free resources
// went to whoever came next, one that waits for several might never get them all.
// It is unsure if that hangs on whether a vacant place is asked for again.
func (l *line) obstacle(
	d *rules.Decision, name wire.Agent, r *wire.AcquireRequest, own *waiter,
) (unsure bool, _ error) {
	if err := d.Obstacle(name, r); err != nil {
		return false, err
	}
	ahead := l.ahead(r, own)
	if ahead == nil || l.holdsUp(r.Session) {
		return false, nil
	}
	if !ahead.ofSession() {
		return l.behindItem(d, ahead)
	}
	refusal, ok := errors.AsType[*wire.Error](ahead.refusal)
	if !ok {
		return false, nil
	}
	behind := wire.Errorf(refusal.Code,
		"agent %q is ahead in line for these resources, and waits for another lease", ahead.agent)
	behind.Holder = refusal.Holder
	return len(ahead.asks) == 0 || l.unblocked(d, ahead), behind
}

// rivals yields, a path at a time, the places that a lease of that kind on the resources would keep waiting.
func (l *line) rivals(kind wire.Sharing, resources []wire.Resource) iter.Seq2[wire.Resource, []*waiter] {
	return func(yield func(wire.Resource, []*waiter) bool) {
		for path, places := range l.wanted.Lists(resources...) {
			if !yield(path, places) {
				return
			}
		}
		if !kind.Shared {
			l.reading.Lists(resources...)(yield)
		}
	}
}

// ahead returns an earlier rival for any of the same resources, and one that is not vacant if it can.
func (l *line) ahead(r *wire.AcquireRequest, own *waiter) (ahead *waiter) {
	for _, places := range l.rivals(r.Sharing, r.Resources) {
		for _, p := range places {
			if own != nil && own.ticket <= p.ticket {
				break
			}
			if p.request.Session == r.Session {
				continue
			}
			if len(p.asks) > 0 || !p.ofSession() {
				return p
			}
			ahead = p
		}
	}
	return ahead
}

// unblocked reports whether no lease holds up a place or those ahead of it. The
// first of them is then vacant or an item's, and will soon be either served or given up.
func (l *line) unblocked(d *rules.Decision, p *waiter) bool { return l.firstObstacle(d, p) == nil }

// firstObstacle returns what the rules refuse a place, or else those ahead of it.
func (l *line) firstObstacle(d *rules.Decision, p *waiter) (err error) {
	for p != nil && err == nil {
		if p.ofSession() {
			err, p = d.Obstacle(p.agent, p.request), l.ahead(p.request, p)
		} else {
			err, p = p.item.heldFrom(d), l.aheadOfItem(p.item)
		}
	}
	return err
}

// holdsUp reports whether anyone waits for what a session holds, or for what an ancestor does, which may be
// waiting for it to finish. Such a session must not wait behind them, or each would wait for the other.
func (l *line) holdsUp(id wire.SessionID) bool {
	for _, holder := range l.t.state.SelfAndAncestors(id) {
		another := func(p *waiter) bool { return p.request.Session != id && p.request.Session != holder }
		for held := range l.t.state.Held(holder) {
			for _, places := range l.rivals(held.Sharing, held.Resources) {
				if slices.ContainsFunc(places, another) {
					return true
				}
			}
		}
	}
	return false
}

func (l *line) join(name wire.Agent, r *wire.AcquireRequest, bytes int) *waiter {
	l.tickets++
	p := &waiter{
		ticket: l.tickets, agent: name, request: r, bytes: bytes, lineage: l.t.state.SelfAndAncestors(r.Session),
	}
	l.count++
	l.used.Add(name, 1, bytes)
	l.indexOf(r).Add(p, r.Resources...)
	l.bySession[r.Session] = append(l.bySession[r.Session], p)
	return p
}

func (l *line) setQueued(p *waiter, queued bool) {
	if p.queued == queued {
		return
	}
	p.queued = queued
	for _, up := range p.lineage {
		if !queued {
			delete(l.queued[up], p)
			if len(l.queued[up]) == 0 {
				delete(l.queued, up)
			}
			continue
		}
		if l.queued[up] == nil {
			l.queued[up] = map[*waiter]struct{}{}
		}
		l.queued[up][p] = struct{}{}
	}
}

// leave takes a place out of the line, and returns its asks, which the caller must answer.
func (l *line) leave(p *waiter) []*ask {
	id := p.request.Session
	if l.find(p.request) != p {
		return nil
	}
	l.count--
	l.used.Add(p.agent, -1, -p.bytes)
	l.indexOf(p.request).RemoveOne(p, p.request.Resources...)
	l.bySession[id] = slices.DeleteFunc(l.bySession[id], func(other *waiter) bool { return other == p })
	if len(l.bySession[id]) == 0 {
		delete(l.bySession, id)
	}
	l.setQueued(p, false)
	asks := p.asks
	p.asks = nil
	for _, a := range asks {
		a.timer.Stop()
	}
	return asks
}

// dismiss has a place's asks decided again, now that the answer is certain.
func (l *line) dismiss(p *waiter) {
	if l.find(p.request) != p {
		return
	}
	asks := l.leave(p)
	l.t.later(func() {
		for _, a := range asks {
			a.mutation.run(l.t)
		}
		l.offer(p.request)
	})
}

func (l *line) timeOut(p *waiter, a *ask) {
	if !slices.Contains(p.asks, a) {
		return
	}
	d := l.t.decide(ledger.Receipt{})
	refusal := l.refusal(d, p)
	if passing(refusal) && l.unblocked(d, p) { // It would be told that what is free is held.
		a.timer.Reset(tickEvery)
		return
	}
	answer(l.t, a.mutation.asker, struct{}{}, cmp.Or(refusal, p.refusal))
	p.asks = slices.DeleteFunc(p.asks, func(other *ask) bool { return other == a })
	switch {
	case len(p.asks) > 0:
	case p.patient:
		l.keep(p)
	default:
		l.dismiss(p)
	}
}

// refusal returns why a place cannot be served now, or nil.
func (l *line) refusal(d *rules.Decision, p *waiter) error {
	if _, err := d.Holding(p.agent, p.request); err != nil {
		return err
	}
	_, err := l.obstacle(d, p.agent, p.request, p)
	return err
}

// keep gives up a place that has become vacant, unless its session asks again in time.
func (l *line) keep(p *waiter) {
	p.vacancies++
	vacancy := p.vacancies
	giveUp := func() {
		if p.vacancies == vacancy && len(p.asks) == 0 {
			l.dismiss(p)
		}
	}
	// Its time starts with our answer, which waits for a frame.
	l.t.writer.after(rpc.Asker{}, func() { time.AfterFunc(keepPlace, func() { l.t.post(giveUp) }) })
}

// withdraw ends a session's waits for these resources, of whatever kind.
func (l *line) withdraw(r *wire.ResourcesRequest) {
	for _, p := range slices.Clone(l.bySession[r.Session]) {
		if !slices.Equal(p.request.Resources, r.Resources) {
			continue
		}
		for _, a := range l.leave(p) {
			answer(l.t, a.mutation.asker, struct{}{}, p.refusal)
		}
		l.t.later(func() { l.offer(p.request) })
	}
}
