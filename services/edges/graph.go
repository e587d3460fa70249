package edges

import (
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
)

type seat struct {
	agent wire.Agent
	seat  wire.Seat
}

// sets maps a key to a set, and keeps no empty one.
type sets[K, V comparable] map[K]map[V]struct{}

func (s sets[K, V]) put(key K, value V, present bool) {
	if !present {
		if delete(s[key], value); len(s[key]) == 0 {
			delete(s, key)
		}
		return
	}
	if s[key] == nil {
		s[key] = map[V]struct{}{}
	}
	s[key][value] = struct{}{}
}

// graph indexes the edges, and notes what each fact leaves to be looked at.
type graph struct {
	edges    map[string]*wire.Edge
	touching sets[wire.SessionID, string]
	// prompts lists each sender's prompts and replies, oldest first, and ages lists them all.
	prompts map[wire.SessionID][]*wire.Edge
	ages    deadline.Queue[string]
	seats   map[seat]wire.SessionID
	// wards are the sessions whose parent has, or had, that seat.
	wards sets[seat, wire.SessionID]

	// suspects may have lost an end, and children may need another spawn edge.
	suspects map[string]struct{}
	children map[wire.SessionID]struct{}
	// told has the edges of each sender's messages, which may be missing.
	told map[wire.SessionID]map[string]*wire.Edge
}

func newGraph(state *ledger.State) *graph {
	g := &graph{
		edges: map[string]*wire.Edge{}, touching: sets[wire.SessionID, string]{}, prompts: map[wire.SessionID][]*wire.Edge{},
		ages: deadline.New[string](), seats: map[seat]wire.SessionID{}, wards: sets[seat, wire.SessionID]{},
		suspects: map[string]struct{}{}, children: map[wire.SessionID]struct{}{}, told: map[wire.SessionID]map[string]*wire.Edge{},
	}
	for e := range state.All(wire.KindSession, wire.KindEdge, wire.KindMessage) {
		g.apply(e)
	}
	return g
}

func (g *graph) apply(e *ledger.Entry) {
	if session := ledger.As[wire.Session](e); session != nil {
		g.applySession(session, !e.Removed)
	} else if edge := ledger.As[wire.Edge](e); edge != nil {
		g.applyEdge(edge, !e.Removed)
	} else if message := ledger.As[wire.Message](e); message != nil && !e.Removed {
		g.applyMessage(message)
	}
}

// parentSeat returns the seat that a session's parent had, which is zero if it had none.
func parentSeat(session *wire.Session) seat {
	if n := len(session.Ancestors); n > 0 && session.Ancestors[n-1].Seat != "" {
		return seat{session.Ancestors[n-1].Agent, session.Ancestors[n-1].Seat}
	}
	return seat{}
}

func (g *graph) applySession(session *wire.Session, live bool) {
	if own := (seat{session.Agent, session.Seat}); own.seat != "" && !live {
		delete(g.seats, own)
	} else if own.seat != "" && g.seats[own] != session.ID {
		g.seats[own] = session.ID
		for ward := range g.wards[own] {
			g.children[ward] = struct{}{}
		}
	}
	if above := parentSeat(session); above != (seat{}) {
		g.wards.put(above, session.ID, live)
	}
	if live && session.Parent != "" {
		g.children[session.ID] = struct{}{}
	}
	if !live {
		for id := range g.touching[session.ID] {
			g.suspects[id] = struct{}{}
		}
	}
}

func (g *graph) applyEdge(edge *wire.Edge, present bool) {
	g.touching.put(edge.From, edge.ID, present)
	g.touching.put(edge.To, edge.ID, present)
	spawn := edge.Kind == wire.EdgeKindSpawn
	if present {
		g.edges[edge.ID], g.suspects[edge.ID] = edge, struct{}{} // An end may have left before it was stored.
	} else if delete(g.edges, edge.ID); spawn {
		g.children[edge.To] = struct{}{}
	}
	switch {
	case spawn:
	case present:
		g.ages.Add(edge.At.UnixMicro(), edge.ID)
		place, _ := slices.BinarySearchFunc(g.prompts[edge.From], edge, byAge)
		g.prompts[edge.From] = slices.Insert(g.prompts[edge.From], place, edge)
	default:
		g.ages.Remove(edge.At.UnixMicro(), edge.ID)
		g.prompts[edge.From] = slices.DeleteFunc(g.prompts[edge.From], func(e *wire.Edge) bool { return e.ID == edge.ID })
		if len(g.prompts[edge.From]) == 0 {
			delete(g.prompts, edge.From)
		}
	}
}
