package edges

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// Keys of these kinds name a session. They are tended like any other, but are in no ledger.
const (
	keySpawn  wire.Kind = "spawn"
	keySender wire.Kind = "sender"
)

// Tend implements [txn.Rules]. It brings the edges into line with the roster, the messages and the window.
func (g *graph) Tend(tx *txn.Tx, key wire.Key) error {
	_, id, _ := strings.Cut(string(key), "/")
	switch key.Kind() {
	case keySpawn:
		return g.tendSpawn(tx, wire.SessionID(id))
	case keySender:
		return g.tendSender(tx, wire.SessionID(id))
	default:
		g.core.TendAt(key, time.Time{})
		return g.tendEdge(tx, key, g.edges[id])
	}
}

func (g *graph) aged(edge *wire.Edge, now time.Time) bool {
	return edge.Kind != wire.EdgeKindSpawn && now.Sub(edge.At) >= g.window
}

func (g *graph) tendEdge(tx *txn.Tx, key wire.Key, edge *wire.Edge) error {
	switch {
	case edge == nil:
	case g.aged(edge, tx.Now) || g.session(edge.From) == nil || g.session(edge.To) == nil:
		return tx.Commit(g.change(wire.FactEdgeRemoved, edge))
	case edge.Kind != wire.EdgeKindSpawn:
		g.core.TendAt(key, edge.At.Add(g.window))
	}
	return nil
}

// tendSpawn joins a session to its parent, or else to whoever has taken that one's seat.
func (g *graph) tendSpawn(tx *txn.Tx, id wire.SessionID) error {
	child := g.session(id)
	if child == nil || g.edges[wire.SpawnEdgeID(id)] != nil {
		return nil
	}
	parent := child.Parent
	if g.session(parent) == nil {
		parent = g.seats[parentSeat(child)]
	}
	if parent == id || g.session(parent) == nil {
		return nil
	}
	edge := &wire.Edge{ID: wire.SpawnEdgeID(id), Kind: wire.EdgeKindSpawn, From: parent, To: id, At: tx.Now}
	return tx.Commit(g.change(wire.FactEdgeAdded, edge))
}

// tendSender leaves a sender with the newest of the edges that it has and those that its messages call for.
func (g *graph) tendSender(tx *txn.Tx, sender wire.SessionID) error {
	g.core.Read(func(state *ledger.State) { g.dropSettled(state, sender, tx.Now) })
	kept := slices.Clone(g.prompts[sender])
	for _, edge := range g.wanted[sender] {
		if drawn := g.edges[edge.ID]; drawn == nil || drawn.To != edge.To {
			kept = append(slices.DeleteFunc(kept, func(e *wire.Edge) bool { return e == drawn }), edge)
		}
	}
	slices.SortFunc(kept, byAge)
	for ; len(kept) > maxPrompts; kept = kept[1:] {
		delete(g.wanted[sender], kept[0].ID)
	}
	var changes []ledger.Change
	for _, edge := range g.prompts[sender] {
		if !slices.Contains(kept, edge) {
			changes = append(changes, g.change(wire.FactEdgeRemoved, edge))
		}
	}
	for _, edge := range kept {
		if g.edges[edge.ID] != edge {
			changes = append(changes, g.change(wire.FactEdgeAdded, edge))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return tx.CommitFor(sender, changes...)
}

// dropSettled forgets the wanted edges that are stored, or can no longer be. One that is only decided may be undone.
func (g *graph) dropSettled(state *ledger.State, sender wire.SessionID, now time.Time) {
	from := state.Session(sender)
	ended := from == nil || !state.At.Before(from.ExpiresAt)
	maps.DeleteFunc(g.wanted[sender], func(id string, edge *wire.Edge) bool {
		stored := ledger.As[wire.Edge](state.Get(wire.KindEdge.Key(id)))
		return ended || stored != nil && stored.To == edge.To ||
			edge.To == sender || state.Session(edge.To) == nil || g.aged(edge, now)
	})
	if len(g.wanted[sender]) == 0 {
		delete(g.wanted, sender)
	}
}
