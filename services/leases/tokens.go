package leases

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
	"github.com/muster/muster/services/leases/rules"
)

// errHasKeys keeps a token from being issued that would not work, and from seeming revoked while it still does.
var errHasKeys = wire.Errorf(wire.CodeConflict,
	"this mesh keeps its tokens with its keys; run `muster creds` on its machine, with its --data")

func (t *term) serveTokens(server *rpc.Server) {
	order(t, server, wire.TokenAdd, unlessKeys(t, (*rules.Decision).AddToken),
		func(facts []*ledger.Entry) wire.TokenReply { return wire.TokenReply{Token: first[wire.Token](facts)} })
	order(t, server, wire.TokenRevoke, unlessKeys(t, (*rules.Decision).RevokeTokens),
		func(facts []*ledger.Entry) wire.Tokens { return rules.Revoked(states[wire.Token](facts)) })
	list := unlessKeys(t, func(d *rules.Decision, r *wire.TokensRequest) (wire.Tokens, error) {
		return d.Tokens(r), nil
	})
	rpc.Handle(server, wire.TokenList, func(a rpc.Asker, r *wire.TokensRequest) {
		t.admit(a, true, func() {
			reply, err := list(t.decide(ledger.Receipt{}), r)
			answer(t, a, reply, err)
		})
	})
}

func unlessKeys[Request, Reply any](
	t *term, rule func(*rules.Decision, Request) (Reply, error),
) func(*rules.Decision, Request) (Reply, error) {
	if !t.Local.HasKeys {
		return rule
	}
	return func(*rules.Decision, Request) (none Reply, _ error) { return none, errHasKeys }
}
