package edges

import (
	"context"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// Service is one copy of edges.
type Service struct{ role.Env }

// Run stands by or serves until ctx ends.
func (s Service) Run(ctx context.Context) error { return txn.Serve(ctx, s.Env, Open) }

// Open is a [txn.Open].
func Open(c *txn.Core, state *ledger.State) txn.Rules {
	g := load(c, state)
	c.Digests[wire.EdgePrompt] = func(request wire.Request) []byte {
		r := request.(*wire.PromptRequest)
		return []byte(r.Session + r.To)
	}
	txn.Handle(c, wire.EdgePrompt, g.prompt, recall)
	return g
}
