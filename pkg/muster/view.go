package muster

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
)

// View is a fleet's roster exactly as it was at one cursor. It never changes.
// A session's LastBeatAt is as old as the first view of its watch.
type View struct {
	// Cursor is where [Client.Changes] would go on from.
	Cursor wire.Cursor
	// Stale is set if the fleet may have moved on unseen.
	Stale bool
	// Facts are those applied since the watch's previous view.
	Facts []wire.Fact
	// Reset is set if this view was read afresh rather than from Facts: it is the
	// first, or the watch fell behind the ledger, or the fleet began another life.
	Reset bool

	sessions *btree.Map[wire.SessionID, *wire.Session]
	edges    *btree.Map[string, *wire.Edge]
	leases   *btree.Map[wire.Fence, *wire.Lease]
	claims   *btree.Map[wire.Resource, *wire.Claim]
}

func newView() *View {
	return &View{
		sessions: new(btree.Map[wire.SessionID, *wire.Session]),
		edges:    new(btree.Map[string, *wire.Edge]),
		leases:   new(btree.Map[wire.Fence, *wire.Lease]),
		claims:   new(btree.Map[wire.Resource, *wire.Claim]),
	}
}

// publish returns a copy that later changes to v leave alone. It takes constant time.
func (v *View) publish() *View {
	c := *v
	c.sessions, c.edges, c.leases, c.claims = v.sessions.Copy(), v.edges.Copy(), v.leases.Copy(), v.claims.Copy()
	return &c
}

// Session returns a live session.
func (v *View) Session(id wire.SessionID) (wire.Session, bool) {
	stored, ok := v.sessions.Get(id)
	if !ok {
		return wire.Session{}, false
	}
	session := *stored
	session.Ancestors = nil
	if session.Parent != "" && !v.has(session.Parent) {
		session.Parent = ""
		if edge, ok := v.edges.Get(wire.SpawnEdgeID(id)); ok && v.has(edge.From) {
			session.Parent = edge.From // The parent's successor at its seat.
		}
	}
	return session, true
}

// Sessions returns the live sessions, oldest first.
func (v *View) Sessions() []wire.Session {
	sessions := make([]wire.Session, 0, v.sessions.Len())
	for id := range iter.Seq2[wire.SessionID, *wire.Session](v.sessions.Scan) {
		session, _ := v.Session(id)
		sessions = append(sessions, session)
	}
	slices.SortFunc(sessions, func(a, b wire.Session) int { return cmp.Compare(a.Serial, b.Serial) })
	return sessions
}

// Edges returns the edges between live sessions.
func (v *View) Edges() []wire.Edge {
	return slices.DeleteFunc(values(v.edges), func(e wire.Edge) bool { return !v.has(e.From) || !v.has(e.To) })
}

// Leases returns the leases, oldest first.
func (v *View) Leases() []wire.Lease { return values(v.leases) }

// Claims returns the claims, in order of resource.
func (v *View) Claims() []wire.Claim { return values(v.claims) }

func (v *View) has(id wire.SessionID) bool {
	_, ok := v.sessions.Get(id)
	return ok
}

func values[K cmp.Ordered, V any](m *btree.Map[K, *V]) []V {
	list := make([]V, 0, m.Len())
	for _, value := range iter.Seq2[K, *V](m.Scan) {
		list = append(list, *value)
	}
	return list
}

func (v *View) add(page wire.Snapshot) {
	for _, session := range page.Sessions {
		v.sessions.Set(session.ID, &session)
	}
	for _, edge := range page.Edges {
		v.edges.Set(edge.ID, &edge)
	}
	for _, lease := range page.Leases {
		v.leases.Set(lease.Fence, &lease)
	}
	for _, claim := range page.Claims {
		v.claims.Set(claim.Resource, &claim)
	}
}

// news is changes, with the states that a view needs decoded. Watches share it, so it is never changed.
type news struct {
	wire.Changes
	// states has each fact's, or nil.
	states []any
}

// itemAttempts is the part of a [wire.Item] that says which session works on it.
type itemAttempts struct {
	id      wire.ItemID
	last    wire.SessionID
	running bool
}

func readNews(changes wire.Changes) (*news, error) {
	n := &news{Changes: changes, states: make([]any, len(changes.Facts))}
	for i, fact := range changes.Facts {
		var err error
		switch fact.Key.Kind() {
		case wire.KindSession:
			n.states[i], err = stateOf[wire.Session](fact)
		case wire.KindItem:
			n.states[i], err = attemptsOf(fact)
		case wire.KindEdge:
			n.states[i], err = stateOf[wire.Edge](fact)
		case wire.KindLease:
			n.states[i], err = stateOf[wire.Lease](fact)
		case wire.KindClaim:
			n.states[i], err = stateOf[wire.Claim](fact)
		default:
		}
		if err != nil {
			return nil, fmt.Errorf("read fact %d: %w", fact.N, err)
		}
	}
	return n, nil
}

func stateOf[State any](fact wire.Fact) (*State, error) {
	state := new(State)
	return state, wire.Unmarshal(fact.State, state)
}

// attemptsOf relies on this: a fact that starts or ends an attempt has that attempt last.
func attemptsOf(fact wire.Fact) (itemAttempts, error) {
	item, err := stateOf[wire.Item](fact)
	if err != nil || len(item.Attempts) == 0 {
		return itemAttempts{}, err
	}
	last := item.Attempts[len(item.Attempts)-1]
	return itemAttempts{id: item.ID, last: last.Session, running: item.Current() != nil}, nil
}

func (v *View) apply(n *news) {
	for i, state := range n.states {
		removed := n.Facts[i].Removed
		switch state := state.(type) {
		case *wire.Session:
			upsert(v.sessions, state.ID, v.carryOver(*state), removed)
		case itemAttempts:
			v.applyItem(state)
		case *wire.Edge:
			upsert(v.edges, state.ID, state, removed)
		case *wire.Lease:
			upsert(v.leases, state.Fence, state, removed)
		case *wire.Claim:
			upsert(v.claims, state.Resource, state, removed)
		}
	}
	v.Cursor, v.Stale = n.Cursor, n.Stale
}

// carryOver adds what the view knows of a session, and its facts do not say.
func (v *View) carryOver(session wire.Session) *wire.Session {
	if old, ok := v.sessions.Get(session.ID); ok {
		session.Item = old.Item
		if old.LastBeatAt.After(session.LastBeatAt) {
			session.LastBeatAt = old.LastBeatAt
		}
	}
	return &session
}

// applyItem keeps each session's Item.
func (v *View) applyItem(item itemAttempts) {
	stored, ok := v.sessions.Get(item.last)
	if !ok || item.running == (stored.Item == item.id) {
		return
	}
	session := *stored
	session.Item = ""
	if item.running {
		session.Item = item.id
	}
	v.sessions.Set(session.ID, &session)
}

func upsert[K cmp.Ordered, V any](m *btree.Map[K, *V], key K, state *V, removed bool) {
	if removed {
		m.Delete(key)
	} else {
		m.Set(key, state)
	}
}
