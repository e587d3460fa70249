package why

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// keeper is whoever has a lease or a claim that is no item's.
type keeper struct {
	agent wire.Agent
	// session is empty for a claim, which is all of its agent's sessions'.
	session wire.SessionID
	since   time.Time
}

// idleThing is a session that keeps a resource with nothing in hand, as a server does that was started with a lease.
type idleThing struct{ *wire.Session }

// waits returns what the resource may be kept for, whatever the keeper has gone on to. That is each waiting item in an
// attempt at which it was taken. Failing that, a keeper that rests has no reason to let go.
func (k keeper) waits(w *world, tell func() step) (waits []wait) {
	attempted := w.work().attempted[k.agent]
	for _, item := range attempted {
		if slices.ContainsFunc(item.Attempts, k.tookItIn) {
			waits = append(waits, wait{on: leftThing{k.agent, item}, tell: tell})
		}
	}
	sessions := w.sessions().byAgent[k.agent]
	if s := w.State.Session(k.session); s != nil {
		sessions = []*wire.Session{s}
	}
	if len(waits) > 0 || len(sessions) == 0 || !w.allRest(sessions) {
		return waits
	}
	return []wait{{on: idleThing{w.doer(sessions[0])}, minor: len(attempted) > 0, tell: tell}}
}

func (k keeper) tookItIn(attempt wire.Attempt) bool {
	return attempt.Agent == k.agent && (k.session == "" || attempt.Session == k.session) &&
		!k.since.Before(attempt.StartedAt) && !k.since.After(attempt.EndedAt)
}

// allRest reports whether the sessions, and all that they started, have nothing in hand and have asked for nothing.
func (w *world) allRest(sessions []*wire.Session) bool {
	return !slices.ContainsFunc(sessions, func(s *wire.Session) bool {
		return !isIdle(w.doer(s)) || s.Retiring != nil ||
			w.work().running[s.ID] != nil || !w.allRest(w.sessions().children[s.ID]) ||
			len(w.holdings().places[s.ID])+len(w.Awaits[s.ID])+len(w.questions()[s.ID]) > 0
	})
}

func isIdle(s *wire.Session) bool { return s.Status == wire.StatusIdle || s.Status == wire.StatusDone }

// doer returns the worker that a session runs under its own name, or else the session. A run says that it is working
// whatever its command does.
func (w *world) doer(s *wire.Session) *wire.Session {
	x := w.sessions()
	started := x.children[s.ID]
	if len(started) == 1 && started[0].Agent == s.Agent && len(x.queues[started[0].ID]) > 0 {
		return started[0]
	}
	return s
}

func (t idleThing) waits(*world) []wait {
	return byPerson(func() step {
		return aboutSession(t.Session, wire.WaitActive, "is %s, and may keep what it holds for as long as it lives%s",
			t.Status, noted(t.Note)).presumed(true)
	})
}

// standsBy reports whether a session is in line behind a resting one of its own agent, as a spare replica is meant to.
func (w *world) standsBy(s *wire.Session) bool {
	for _, position := range w.holdings().places[s.ID] {
		for held := range w.holdings().leases.Overlapping(w.Line.Places[position].Resources...) {
			if holder := w.State.Session(held.Session); held.Agent == s.Agent && holder != nil &&
				w.allRest([]*wire.Session{holder}) {
				return true
			}
		}
	}
	return false
}
