package edges

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// applyMessage notes the edge that a message stands for. It has the message's id and
// one of the message's times, so whoever works it out, however late, gets the same.
func (g *graph) applyMessage(m *wire.Message) {
	if m.FromSession == "" || m.ToSession == "" {
		return
	}
	edge := &wire.Edge{ID: string(m.ID), Kind: wire.EdgeKindPrompt, From: m.FromSession, To: m.ToSession, At: cmp.Or(m.DeliveredAt, m.ClosedAt)}
	if m.ReplyTo != "" {
		edge.Kind, edge.At = wire.EdgeKindReply, m.SentAt
	}
	if g.told[edge.From] == nil {
		g.told[edge.From] = map[string]*wire.Edge{}
	}
	g.told[edge.From][edge.ID] = edge
}

// draw returns the next changes that give messages their edges, and the senders, who must
// still be live. A sender stays noted until nothing is left to do, since the commit may be refused.
func (g *graph) draw(state *ledger.State, now time.Time) (changes []ledger.Change, senders []wire.SessionID) {
	for sender := range g.told {
		if len(changes) > maxChanges-2*maxPrompts {
			break
		}
		if own := g.drawFrom(state, now, sender); len(own) > 0 {
			changes, senders = append(changes, own...), append(senders, sender)
		} else {
			delete(g.told, sender)
		}
	}
	return changes, senders
}

// drawFrom leaves a sender with the newest of the edges that it has and those that it lacks.
func (g *graph) drawFrom(state *ledger.State, now time.Time, sender wire.SessionID) (changes []ledger.Change) {
	if from := state.Session(sender); from == nil || !state.At.Before(from.ExpiresAt) {
		return nil
	}
	wanted := slices.Clone(g.prompts[sender])
	for id, edge := range g.told[sender] {
		drawn := g.edges[id]
		if drawn != nil && drawn.To == edge.To || edge.To == sender || state.Session(edge.To) == nil || aged(state, edge, now) {
			delete(g.told[sender], id)
			continue
		}
		wanted = append(slices.DeleteFunc(wanted, func(e *wire.Edge) bool { return e == drawn }), edge)
		if len(wanted) > maxPrompts {
			slices.SortFunc(wanted, byAge)
			delete(g.told[sender], wanted[0].ID)
			wanted = wanted[1:]
		}
	}
	for _, edge := range g.prompts[sender] {
		if !slices.Contains(wanted, edge) {
			changes = append(changes, change(state, wire.FactEdgeRemoved, edge))
		}
	}
	for _, edge := range wanted {
		if g.edges[edge.ID] != edge {
			changes = append(changes, change(state, wire.FactEdgeAdded, edge))
		}
	}
	return changes
}

func byAge(a, b *wire.Edge) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID)) }
