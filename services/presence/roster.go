package presence

import (
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/wire"
)

// roster is what presence knows of the ledger.
type roster struct {
	feed *ledger.Feed
	seq  uint64
	n    wire.Fence
	at   time.Time

	clock    *silence.Clock
	members  map[wire.SessionID]*member
	agents   map[wire.Agent]*agent
	children map[wire.SessionID]map[*member]struct{}
	holders  map[wire.Fence]wire.SessionID

	// changed and beaten are the members whose keys in the bucket are out of date,
	// by a fact and by a beat.
	changed, beaten []*member
	outdated        signal
}

// member is a session that is, or just was, on the roster.
type member struct {
	Session *wire.Session
	agent   *agent
	// period is the last one in which it was heard.
	period uint64
	// serial, expires (in Unix microseconds), ended and retiring repeat the session, which a beat then need not touch.
	serial          wire.Fence
	expires         int64
	ended, retiring bool
	// reports counts its statuses that are not yet committed.
	reports                   int16
	changed, beaten, inBucket bool
}

type agent struct {
	name    wire.Agent
	frozen  bool
	waiting int
}

func newRoster(state *ledger.State, feed *ledger.Feed) roster {
	r := roster{
		feed: feed, seq: state.Seq, n: state.N, at: state.At, clock: silence.NewClock(state.All(wire.KindSession)),
		members: make(map[wire.SessionID]*member, state.Count(wire.KindSession)),
		agents:  map[wire.Agent]*agent{}, holders: map[wire.Fence]wire.SessionID{}, outdated: make(signal, 1),
		children: map[wire.SessionID]map[*member]struct{}{},
	}
	for e := range state.All(wire.KindAgent, wire.KindSession, wire.KindLease) {
		r.apply(e)
	}
	return r
}

func (r *roster) apply(e *ledger.Entry) {
	if session := ledger.As[wire.Session](e); session != nil {
		r.applySession(e, session)
	} else if lease := ledger.As[wire.Lease](e); lease != nil {
		r.holders[lease.Fence] = lease.Session
		if e.Removed {
			delete(r.holders, lease.Fence)
		}
	} else if identity := ledger.As[wire.Identity](e); identity != nil {
		if r.agents[identity.Name] == nil {
			r.agents[identity.Name] = &agent{name: identity.Name}
		}
		r.agents[identity.Name].frozen = identity.Frozen != nil
		if e.Removed {
			delete(r.agents, identity.Name)
		}
	}
}

func (r *roster) applySession(e *ledger.Entry, session *wire.Session) {
	m := r.members[session.ID]
	if m == nil {
		m = &member{agent: r.agents[session.Agent], serial: session.Serial, expires: session.ExpiresAt.UnixMicro()}
		r.members[session.ID] = m
	}
	m.Session, m.retiring = session, session.Retiring != nil
	r.outdate(m)
	if session.Parent != "" && !e.Removed && r.members[session.Parent] != nil {
		if r.children[session.Parent] == nil {
			r.children[session.Parent] = map[*member]struct{}{}
		}
		r.children[session.Parent][m] = struct{}{}
	}
	m.ended = e.Removed
	if e.Removed {
		for child := range r.children[session.ID] {
			r.outdate(child) // Its key must stop naming this parent.
		}
		delete(r.children, session.ID)
		delete(r.children[session.Parent], m)
		r.clock.Remove(session.Serial)
		delete(r.members, session.ID)
	} else {
		r.clock.Set(session)
	}
}

// lapsed reports whether a member's grace has run out, while the ledger has yet to end it.
func (r *roster) lapsed(m *member) bool { return r.clock.HasLapsed(m.serial) }

func (r *roster) outdate(m *member) {
	if !m.changed {
		m.changed, r.changed = true, append(r.changed, m)
		r.outdated.raise()
	}
}
