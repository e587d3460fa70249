package edges

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// maxPrompts is how many edges one sender keeps; the oldest makes way.
const maxPrompts = 64

func (g *graph) prompt(tx *txn.Tx, r *wire.PromptRequest) (wire.EdgeReply, error) {
	edge := &wire.Edge{ID: g.core.NewID().String(), Kind: wire.EdgeKindPrompt, From: r.Session, To: r.To, At: tx.Now}
	if r.To == r.Session || g.session(r.To) == nil {
		tx.Forget()
		return wire.EdgeReply{Edge: *edge, Dropped: true}, nil
	}
	changes := []ledger.Change{g.change(wire.FactEdgeAdded, edge)}
	if kept := g.prompts[r.Session]; len(kept) >= maxPrompts {
		changes = append(changes, g.change(wire.FactEdgeRemoved, kept[0]))
	}
	return wire.EdgeReply{Edge: *edge}, tx.Commit(changes...)
}

func recall(_ *txn.Tx, _ *wire.PromptRequest, first *ledger.Entry) (wire.EdgeReply, error) {
	return wire.EdgeReply{Edge: *ledger.As[wire.Edge](first)}, nil
}
