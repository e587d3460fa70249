package mesh

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/gateway"
	"github.com/muster/muster/services/internal/guard"
	"github.com/muster/muster/services/mesh/access"
)

// catchUpWithin is how long a caller waits to hear whether its token is a new one.
const catchUpWithin = 2 * time.Second

var errBehind = errors.New("this copy of the mesh is waiting for NATS or reading the ledger; try again shortly")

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
	tokens := gateway.Tokens{Find: m.findToken, CatchUp: m.catchUp}
	if m.server != nil && m.server.keys != nil {
		tokens = gateway.Tokens{Find: (&access.Tokens{Keys: m.server.keys, Fleet: m.config.Fleet}).Find}
	}
	g := gateway.New(gateway.Config{Fleet: m.config.Fleet, Connect: connect, Guard: rules, Tokens: tokens})
	return g, g.Close, nil
}

// findToken looks in this process's copy of the ledger.
func (m *Mesh) findToken(id wire.TokenID) (token *wire.Token, _ error) {
	mirror := m.currentMirror()
	if mirror == nil || !m.Loaded() {
		return nil, errBehind
	}
	mirror.Read(func(state *ledger.State) {
		if e := state.Get(wire.KindToken.Key(string(id))); e != nil {
			token = ledger.As[wire.Token](e)
		}
	})
	return token, nil
}

// catchUp waits until that copy has all that the ledger has now. Its error is for anyone to read, so it has no cause.
func (m *Mesh) catchUp(ctx context.Context) error {
	mirror := m.currentMirror()
	if mirror == nil {
		return errBehind
	}
	ctx, cancel := context.WithTimeout(ctx, catchUpWithin)
	defer cancel()
	info, err := mirror.Store.LeaderInfo(ctx)
	if err != nil || mirror.Reach(ctx, info.State.LastSeq) != nil {
		return errBehind
	}
	return nil
}
