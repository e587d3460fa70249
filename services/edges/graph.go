package edges

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

type seat struct {
	agent wire.Agent
	seat  wire.Seat
}

// sets maps a key to a set, and keeps no empty one.
type sets[K comparable, V cmp.Ordered] map[K]map[V]struct{}

func (s sets[K, V]) put(key K, value V, present bool) {
	if !present {
		delete(s[key], value)
		if len(s[key]) == 0 {
			delete(s, key)
		}
		return
	}
	if s[key] == nil {
		s[key] = map[V]struct{}{}
	}
	s[key][value] = struct{}{}
}

func (s sets[K, V]) sorted(key K) []V { return slices.Sorted(maps.Keys(s[key])) }

// graph indexes the edges, and touches whatever each fact may have put out of date.
type graph struct {
	core     *txn.Core
	window   time.Duration
	edges    map[string]*wire.Edge
	touching sets[wire.SessionID, string]
	// prompts lists each sender's prompts and replies, oldest first.
	prompts map[wire.SessionID][]*wire.Edge
	seats   map[seat]wire.SessionID
	// children are the sessions whose parent has, or had, that seat.
	children sets[seat, wire.SessionID]
	// wanted has the edges of each sender's messages, until the ledger has them or they are too late.
	wanted map[wire.SessionID]map[string]*wire.Edge
}

func load(c *txn.Core, state *ledger.State) *graph {
	g := &graph{
		core: c, edges: map[string]*wire.Edge{}, touching: sets[wire.SessionID, string]{},
		prompts: map[wire.SessionID][]*wire.Edge{}, seats: map[seat]wire.SessionID{},
		children: sets[seat, wire.SessionID]{}, wanted: map[wire.SessionID]map[string]*wire.Edge{},
	}
	c.Follow(state, g, slices.Concat(
		[]wire.Kind{wire.KindSettings, wire.KindSession}, ledger.KindsOf(wire.ServiceEdges),
		[]wire.Kind{wire.KindMessage})...)
	return g
}

// Apply implements [txn.Rules].
func (g *graph) Apply(c ledger.Change) {
	switch c.Key.Kind() {
	case wire.KindSettings:
		g.window = ledger.Is[wire.Settings](c.State).EdgeWindow.Duration()
		for _, id := range slices.Sorted(maps.Keys(g.edges)) {
			g.core.Touch(wire.KindEdge.Key(id))
		}
	case wire.KindSession:
		g.applySession(ledger.Is[wire.Session](c.State), !c.Removed)
	case wire.KindEdge:
		g.applyEdge(ledger.Is[wire.Edge](c.State), !c.Removed)
	case wire.KindMessage:
		if !c.Removed {
			g.applyMessage(ledger.Is[wire.Message](c.State))
		}
	default:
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
		for _, child := range g.children.sorted(own) {
			g.core.Touch(keySpawn.Key(string(child)))
		}
	}
	if above := parentSeat(session); above != (seat{}) {
		g.children.put(above, session.ID, live)
	}
	if live && session.Parent != "" {
		g.core.Touch(keySpawn.Key(string(session.ID)))
	}
	if !live {
		delete(g.wanted, session.ID)
		for _, id := range g.touching.sorted(session.ID) {
			g.core.Touch(wire.KindEdge.Key(id))
		}
	}
}

func (g *graph) applyEdge(edge *wire.Edge, present bool) {
	if old := g.edges[edge.ID]; old != nil {
		g.unindex(old)
	}
	g.core.Touch(wire.KindEdge.Key(edge.ID)) // An end may have left before it was stored.
	if g.wanted[edge.From] != nil {
		g.core.Touch(keySender.Key(string(edge.From)))
	}
	if !present {
		return
	}
	g.edges[edge.ID] = edge
	g.touching.put(edge.From, edge.ID, true)
	g.touching.put(edge.To, edge.ID, true)
	if edge.Kind != wire.EdgeKindSpawn {
		i, _ := slices.BinarySearchFunc(g.prompts[edge.From], edge, byAge)
		g.prompts[edge.From] = slices.Insert(g.prompts[edge.From], i, edge)
	}
}

func (g *graph) unindex(edge *wire.Edge) {
	delete(g.edges, edge.ID)
	g.touching.put(edge.From, edge.ID, false)
	g.touching.put(edge.To, edge.ID, false)
	if edge.Kind == wire.EdgeKindSpawn {
		g.core.Touch(keySpawn.Key(string(edge.To)))
		return
	}
	g.prompts[edge.From] = slices.DeleteFunc(g.prompts[edge.From], func(e *wire.Edge) bool { return e == edge })
	if len(g.prompts[edge.From]) == 0 {
		delete(g.prompts, edge.From)
	}
}

// applyMessage notes the edge that a message stands for. It has the message's id and
// one of the message's times, so whoever works it out, however late, gets the same.
func (g *graph) applyMessage(m *wire.Message) {
	if m.FromSession == "" || m.ToSession == "" {
		return
	}
	edge := &wire.Edge{
		ID: string(m.ID), Kind: wire.EdgeKindPrompt, From: m.FromSession, To: m.ToSession,
		At: cmp.Or(m.DeliveredAt, m.ClosedAt),
	}
	if m.ReplyTo != "" {
		edge.Kind, edge.At = wire.EdgeKindReply, m.SentAt
	}
	if g.wanted[edge.From] == nil {
		g.wanted[edge.From] = map[string]*wire.Edge{}
	}
	g.wanted[edge.From][edge.ID] = edge
	g.core.Touch(keySender.Key(string(edge.From)))
}

func byAge(a, b *wire.Edge) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID)) }

// session returns a live session, or nil.
func (g *graph) session(id wire.SessionID) (session *wire.Session) {
	g.core.Read(func(state *ledger.State) { session = state.Session(id) })
	return session
}

func (g *graph) change(fact wire.FactType, edge *wire.Edge) ledger.Change {
	c := ledger.Change{
		Type: fact, Key: wire.KindEdge.Key(edge.ID), State: ledger.Of(edge),
		Removed: fact == wire.FactEdgeRemoved, Session: edge.From,
	}
	g.core.Read(func(state *ledger.State) {
		if from := cmp.Or(state.Session(edge.From), state.Endings.Get(edge.From)); from != nil {
			c.Agent, c.AgentID = from.Agent, from.AgentID
		}
	})
	return c
}
