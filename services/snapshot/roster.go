package snapshot

import (
	"context"
	"iter"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// pageOrder is the order in which a roster's keys are paged.
var pageOrder = []wire.Kind{wire.KindSession, wire.KindEdge, wire.KindLease, wire.KindClaim}

func (s *snapshot) roster(_ context.Context, q query, r *wire.SnapshotRequest) (wire.Snapshot, error) {
	s.follower.RLock()
	defer s.follower.RUnlock()
	reply := wire.Snapshot{Cursor: s.cursor(), Stale: q.stale, Work: s.work.Counts}
	mark, err := parsePage(r.Page, s.state.Life)
	if err == nil && r.Cursor != "" {
		_, err = parseCursor(r.Cursor)
	}
	if err != nil {
		return reply, err
	}
	bytes, after := 0, mark.After
	for _, kind := range pageOrder[max(0, slices.Index(pageOrder, after.Kind())):] {
		for e := range s.entriesAfter(r.Agent, kind, after) {
			if s.dangles(e) {
				continue
			}
			bytes += e.Size()
			if bytes > s.pageBytes() {
				reply.NextPage = mark.page()
				return reply, nil
			}
			mark.After = e.Key
			switch kind {
			case wire.KindSession:
				reply.Sessions = append(reply.Sessions, s.onRoster(ledger.As[wire.Session](e)))
			case wire.KindEdge:
				reply.Edges = append(reply.Edges, *ledger.As[wire.Edge](e))
			default:
				reply.Leases, reply.Claims = appendHolding(reply.Leases, reply.Claims, e)
			}
		}
		after = ""
	}
	return reply, nil
}

func appendHolding(leases []wire.Lease, claims []wire.Claim, e *ledger.Entry) ([]wire.Lease, []wire.Claim) {
	if lease := ledger.As[wire.Lease](e); lease != nil {
		return append(leases, *lease), claims
	}
	return leases, append(claims, *ledger.As[wire.Claim](e))
}

// entriesAfter yields the entries of a kind that sort after key: one agent's, or everyone's if that is empty.
func (v *view) entriesAfter(agent wire.Agent, kind wire.Kind, key wire.Key) iter.Seq[*ledger.Entry] {
	if agent == "" {
		return v.state.After(kind, key)
	}
	return v.agents.after(agent, kind, key)
}

// dangles reports whether an entry is an edge that has lost an end, and has yet to be removed.
func (v *view) dangles(e *ledger.Entry) bool {
	edge := ledger.As[wire.Edge](e)
	return edge != nil && (v.state.Session(edge.From) == nil || v.state.Session(edge.To) == nil)
}

// onRoster returns a live session as a view shows it.
func (s *snapshot) onRoster(stored *wire.Session) wire.Session {
	session := *stored
	session.Ancestors, session.LastBeatAt = nil, s.follower.Clock.Track(session.Serial).LastBeat()
	session.Item = s.work.Running[session.ID]
	if session.Parent != "" && s.state.Session(session.Parent) == nil {
		session.Parent = ""
		edge := ledger.As[wire.Edge](s.state.Get(wire.KindEdge.Key(wire.SpawnEdgeID(session.ID))))
		if edge != nil && s.state.Session(edge.From) != nil {
			session.Parent = edge.From // The parent's successor at its seat.
		}
	}
	return session
}
