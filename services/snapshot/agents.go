package snapshot

import (
	"iter"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// agents indexes the roster by agent, so that a page about one costs no look at the rest.
type agents struct {
	byName map[wire.Agent]*agent
	// ends has the agents at each edge's ends, since the edge outlasts their sessions.
	ends map[wire.Key][2]wire.Agent
}

// agent is one agent's part of the roster.
type agent struct {
	// entries has its sessions, edges, leases and claims, by key.
	entries *btree.BTreeG[*ledger.Entry]
	// lastChange spares most comparisons, since keys come and go at the ends.
	lastChange btree.PathHint
	sessions   btree.Map[wire.Fence, *ledger.Entry]
	seats      btree.Map[wire.Seat, *wire.Session]
}

func newAgents() agents {
	return agents{byName: map[wire.Agent]*agent{}, ends: map[wire.Key][2]wire.Agent{}}
}

func byKey(a, b *ledger.Entry) bool { return a.Key < b.Key }

// add adds or replaces an entry of an agent's.
func (x agents) add(name wire.Agent, e *ledger.Entry) {
	a := x.byName[name]
	if a == nil {
		a = &agent{entries: btree.NewBTreeGOptions(byKey, btree.Options{NoLocks: true})}
		x.byName[name] = a
	}
	a.entries.SetHint(e, &a.lastChange)
	if session := ledger.As[wire.Session](e); session != nil {
		a.sessions.Set(session.Serial, e)
		if session.Seat != "" {
			a.seats.Set(session.Seat, session)
		}
	}
}

func (x agents) remove(name wire.Agent, e *ledger.Entry) {
	a := x.byName[name]
	if a == nil {
		return
	}
	a.entries.DeleteHint(e, &a.lastChange)
	if session := ledger.As[wire.Session](e); session != nil {
		a.sessions.Delete(session.Serial)
		a.seats.Delete(session.Seat)
	}
	if a.entries.Len() == 0 {
		delete(x.byName, name)
	}
}

// apply takes the next fact of a session, a lease or a claim.
func (x agents) apply(name wire.Agent, e *ledger.Entry) {
	if e.Removed {
		x.remove(name, e)
	} else {
		x.add(name, e)
	}
}

// applyEdge takes the next fact of an edge, and files it under both ends if they are live in state.
func (x agents) applyEdge(e *ledger.Entry, state *ledger.State) {
	if ends, filed := x.ends[e.Key]; filed {
		x.remove(ends[0], e)
		x.remove(ends[1], e)
		delete(x.ends, e.Key)
	}
	edge := ledger.As[wire.Edge](e)
	from, to := state.Session(edge.From), state.Session(edge.To)
	if !e.Removed && from != nil && to != nil {
		x.add(from.Agent, e)
		x.add(to.Agent, e)
		x.ends[e.Key] = [2]wire.Agent{from.Agent, to.Agent}
	}
}

// after yields an agent's entries of a kind that sort after key, in order.
func (x agents) after(name wire.Agent, kind wire.Kind, key wire.Key) iter.Seq[*ledger.Entry] {
	return func(yield func(*ledger.Entry) bool) {
		if a := x.byName[name]; a != nil {
			a.entries.Ascend(&ledger.Entry{Key: max(key, kind.Key(""))}, func(e *ledger.Entry) bool {
				return e.Key == key || e.Key.Kind() == kind && yield(e)
			})
		}
	}
}

// openedBefore returns at most limit of an agent's live sessions with a lower serial, newest first.
func (x agents) openedBefore(name wire.Agent, serial wire.Fence, limit int) (sessions []*ledger.Entry) {
	if a := x.byName[name]; a != nil {
		a.sessions.Descend(serial-1, func(_ wire.Fence, e *ledger.Entry) bool {
			sessions = append(sessions, e)
			return len(sessions) < limit
		})
	}
	return sessions
}

// live counts an agent's live sessions.
func (x agents) live(name wire.Agent) int {
	if a := x.byName[name]; a != nil {
		return a.sessions.Len()
	}
	return 0
}

// seated returns the live session at an agent's seat, or nil.
func (x agents) seated(name wire.Agent, seat wire.Seat) (session *wire.Session) {
	if a := x.byName[name]; a != nil {
		session, _ = a.seats.Get(seat)
	}
	return session
}
