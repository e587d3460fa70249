package edges

import (
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// maxChanges keeps a commit within its size: an edge's change takes under 600 bytes.
const maxChanges = 300

func change(state *ledger.State, fact wire.FactType, edge *wire.Edge) ledger.Change {
	c := ledger.Change{Type: fact, Key: wire.KindEdge.Key(edge.ID), State: ledger.Of(edge), Removed: fact == wire.FactEdgeRemoved, Session: edge.From}
	from := state.Session(edge.From)
	if from == nil {
		from = state.Endings.Get(edge.From)
	}
	if from != nil {
		c.Agent, c.AgentID = from.Agent, from.AgentID
	}
	return c
}

func aged(state *ledger.State, edge *wire.Edge, now time.Time) bool {
	return edge.Kind != wire.EdgeKindSpawn && now.Sub(edge.At) >= state.Settings().EdgeWindow.Duration()
}

// mend returns the next changes that bring the edges into line with the roster and the window.
func (g *graph) mend(state *ledger.State, now time.Time) []ledger.Change {
	for _, id := range g.ages.Due(now.Add(-state.Settings().EdgeWindow.Duration()).UnixMicro(), maxChanges) {
		g.suspects[id] = struct{}{}
	}
	var changes []ledger.Change
	for id := range g.suspects {
		if len(changes) == maxChanges {
			return changes
		}
		delete(g.suspects, id)
		edge := g.edges[id]
		if edge == nil {
			continue
		}
		if aged(state, edge, now) || state.Session(edge.From) == nil || state.Session(edge.To) == nil {
			changes = append(changes, change(state, wire.FactEdgeRemoved, edge))
		}
	}
	for id := range g.children {
		if len(changes) == maxChanges {
			break
		}
		delete(g.children, id) // If its edge is being removed, that brings it back here.
		child := state.Session(id)
		if child == nil || g.edges[wire.SpawnEdgeID(id)] != nil {
			continue
		}
		parent := child.Parent
		if state.Session(parent) == nil {
			parent = g.seats[parentSeat(child)]
		}
		if parent != id && state.Session(parent) != nil {
			changes = append(changes, change(state, wire.FactEdgeAdded, &wire.Edge{ID: wire.SpawnEdgeID(id), Kind: wire.EdgeKindSpawn, From: parent, To: id, At: now}))
		}
	}
	return changes
}
