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

func (v *View) apply(changes wire.Changes) error {
	for _, fact := range changes.Facts {
		var err error
		switch fact.Key.Kind() {
		case wire.KindSession:
			err = upsert(v.sessions, fact, func(s *wire.Session) wire.SessionID {
				if old, ok := v.sessions.Get(s.ID); ok {
					s.Item = old.Item
					if old.LastBeatAt.After(s.LastBeatAt) {
						s.LastBeatAt = old.LastBeatAt
					}
				}
				return s.ID
			})
		case wire.KindItem:
			err = v.applyItem(fact)
		case wire.KindEdge:
			err = upsert(v.edges, fact, func(e *wire.Edge) string { return e.ID })
		case wire.KindLease:
			err = upsert(v.leases, fact, func(l *wire.Lease) wire.Fence { return l.Fence })
		case wire.KindClaim:
			err = upsert(v.claims, fact, func(c *wire.Claim) wire.Resource { return c.Resource })
		default:
		}
		if err != nil {
			return fmt.Errorf("read fact %d: %w", fact.N, err)
		}
	}
	v.Cursor, v.Stale = changes.Cursor, changes.Stale
	return nil
}

// applyItem keeps each session's Item. A fact that starts or ends an attempt has that attempt last.
func (v *View) applyItem(fact wire.Fact) error {
	var item wire.Item
	if err := wire.Unmarshal(fact.State, &item); err != nil || len(item.Attempts) == 0 {
		return err
	}
	stored, ok := v.sessions.Get(item.Attempts[len(item.Attempts)-1].Session)
	if running := item.Current() != nil; ok && running != (stored.Item == item.ID) {
		session := *stored
		session.Item = ""
		if running {
			session.Item = item.ID
		}
		v.sessions.Set(session.ID, &session)
	}
	return nil
}

func upsert[K cmp.Ordered, V any](m *btree.Map[K, *V], fact wire.Fact, key func(*V) K) error {
	state := new(V)
	if err := wire.Unmarshal(fact.State, state); err != nil {
		return err
	}
	if fact.Removed {
		m.Delete(key(state))
	} else {
		m.Set(key(state), state)
	}
	return nil
}
