package mesh

import (
	"errors"
	"net/http"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/gateway"
	"github.com/muster/muster/services/internal/guard"
	"github.com/muster/muster/services/mesh/access"
)

// HTTPGuard says who may use the HTTP API. Set Locked, which reports whether a caller needs a token. Token is an
// operator's, and Hosts are the names by which callers reach it, besides localhost and IP addresses.
type HTTPGuard = guard.Rules

// Gateway returns the fleet's HTTP API, to be mounted at /v1/. It has a connection of its own, from its first
// request until stop is called.
func (m *Mesh) Gateway(rules HTTPGuard) (api http.Handler, stop func(), err error) {
	if rules.Locked == nil {
		return nil, nil, wire.Errorf(wire.CodeInvalid, "set the guard's Locked, to say whether callers need a token")
	}
	connect := func() (*nats.Conn, func(), error) {
		f, err := m.openFront("gateway")
		if err != nil {
			return nil, nil, err
		}
		return f.conn, f.close, nil
	}
	find := m.findToken
	if m.server != nil && m.server.keys != nil {
		find = (&access.Tokens{Keys: m.server.keys, Fleet: m.config.Fleet}).Find
	}
	g := gateway.New(gateway.Config{Fleet: m.config.Fleet, Connect: connect, Guard: rules, FindToken: find})
	return g, g.Close, nil
}

// findToken looks in this process's copy of the ledger.
func (m *Mesh) findToken(id wire.TokenID) (token *wire.Token, _ error) {
	mirror := m.currentMirror()
	if mirror == nil || !m.Loaded() {
		return nil, errors.New("this copy of the mesh is waiting for NATS or reading the ledger; try again shortly")
	}
	mirror.Read(func(state *ledger.State) {
		if e := state.Get(wire.KindToken.Key(string(id))); e != nil {
			token = ledger.As[wire.Token](e)
		}
	})
	return token, nil
}
