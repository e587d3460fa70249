package presence

import (
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
)

// stalls times the sessions that have a limit on going without progress. Like silence, that counts only while we
// listen.
type stalls struct {
	listened time.Duration
	watched  map[wire.SessionID]*watched
	due      deadline.Queue[wire.SessionID]
}

// watched is a session that has such a limit, or has yet to recover from reaching one.
type watched struct {
	// attempt is the one whose limit applies, or 0 for the session's own.
	attempt wire.Fence
	item    wire.ItemID
	limit   time.Duration
	// at is when it is due, on the clock of listening, or 0 if it is not.
	at                 time.Duration
	stalled, reprieved bool
}

// watchStalls begins a term, which is a gap.
func (p *presence) watchStalls(state *ledger.State) {
	p.stalls = stalls{watched: map[wire.SessionID]*watched{}, due: deadline.New[wire.SessionID]()}
	if state.Format < ledger.TeamsFormat {
		return
	}
	for e := range state.All(wire.KindSession) {
		if session := ledger.As[wire.Session](e); session.Stalled {
			p.watched[session.ID] = &watched{
				attempt: session.StalledAttempt, limit: session.Stall.Duration(), stalled: true,
			}
		} else {
			p.setLimit(p.members[session.ID], 0, session.Stall)
		}
	}
	for e := range state.All(wire.KindItem) {
		p.followAttempt(ledger.As[wire.Item](e))
	}
	p.countListening(silence.Digest{Gap: true})
}

// followProgress takes a fact that the roster has had.
func (p *presence) followProgress(e *ledger.Entry) {
	switch item := ledger.As[wire.Item](e); {
	case item != nil:
		p.followAttempt(item)
	case e.Type == wire.FactSessionOpened:
		p.setLimit(p.members[e.Session], 0, ledger.As[wire.Session](e).Stall)
	case e.Type == wire.FactWorkNoted:
		p.progress(p.members[e.Session])
	case e.Type == wire.FactSessionEnded && p.watched[e.Session] != nil:
		p.schedule(e.Session, 0)
		delete(p.watched, e.Session)
	}
}

func (p *presence) followAttempt(item *wire.Item) {
	if len(item.Attempts) == 0 {
		return
	}
	last := &item.Attempts[len(item.Attempts)-1]
	if last.Stall == 0 {
		return
	}
	m, w := p.members[last.Session], p.watched[last.Session]
	switch known := w != nil && w.attempt == last.Fence; {
	case m == nil:
	case last.Outcome == "" && !known:
		p.setLimit(m, last.Fence, last.Stall)
		p.watched[last.Session].item = item.ID
	case last.Outcome != "" && known: // It stays stalled, if it was, until it shows that it has stopped.
		w.attempt, w.item, w.limit = 0, "", m.Session.Stall.Duration()
		if !w.stalled {
			p.progress(m)
		}
	}
}

func (p *presence) setLimit(m *member, attempt wire.Fence, limit wire.Millis) {
	if limit == 0 {
		return
	}
	w := p.watched[m.Session.ID]
	if w == nil {
		w = &watched{}
		p.watched[m.Session.ID] = w
	}
	w.attempt, w.limit = attempt, limit.Duration()
	p.progress(m)
}

// progress starts a member's time afresh. It appends nothing, unless the member was stalled.
func (p *presence) progress(m *member) {
	if m == nil || p.watched[m.Session.ID] == nil {
		return
	}
	id := m.Session.ID
	w := p.watched[id]
	if w.stalled {
		p.report(m, role.Status{Session: id, Stall: &role.Stall{}})
	}
	w.stalled, w.reprieved = false, false
	if w.limit == 0 {
		p.schedule(id, 0)
		delete(p.watched, id)
		return
	}
	p.schedule(id, p.listened+w.limit+usualPeriod) // The open period has yet to be counted.
}

func (s *stalls) schedule(id wire.SessionID, at time.Duration) {
	w := s.watched[id]
	s.due.Remove(int64(w.at), id)
	w.at = at
	if at != 0 {
		s.due.Add(int64(at), id)
	}
}

// countListening moves the clock by a period, and reports the members that have now stalled.
func (p *presence) countListening(period silence.Digest) {
	p.listened += period.Listened.Duration()
	if period.Gap {
		for id, w := range p.watched {
			if w.at != 0 && !w.reprieved {
				w.reprieved = true
				p.schedule(id, max(w.at, p.listened+silence.Reprieve))
			}
		}
	}
	for _, id := range p.due.Due(int64(p.listened), len(p.watched)) {
		w := p.watched[id]
		w.stalled = true
		p.schedule(id, 0)
		stall := &role.Stall{For: wire.ToMillis(w.limit), Attempt: w.attempt, Item: w.item}
		p.report(p.members[id], role.Status{Session: id, Stall: stall})
	}
}
