package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh/access"
)

// admission returns what lets this process into its NATS, which is the embedded server if there is one.
func admission(config Config, server *embedded) ([]nats.Option, error) {
	if server != nil {
		return server.admission, nil
	}
	return link.Access(config.Access).Options(config.Server, config.Creds)
}

// serviceInbox is where the ledger's private parts arrive, so it is not NATS's own, which others may hear.
func serviceInbox(fleet wire.Fleet) nats.Option {
	return nats.CustomInboxPrefix(access.User{Fleet: fleet, Kind: access.Service}.Inbox())
}

// dial opens the connections that last as long as the mesh.
func (m *Mesh) dial() (err error) {
	m.backstage, err = m.connectOrStop("backstage")
	if err != nil {
		return err
	}
	if m.server != nil {
		m.local.Embedded, m.local.HasKeys = true, m.server.keys != nil
		m.conn, err = m.connectOrStop("ledger")
		return err
	}
	m.conn = m.backstage
	m.front, err = m.openFront("front")
	return err
}

// connectOrStop returns a connection that ends the mesh if NATS closes it for good, since the mesh could then serve
// nobody. That happens when a reload lowers max_payload: the server does not tell its clients, and drops one that
// passes it.
func (m *Mesh) connectOrStop(name string) (*nats.Conn, error) {
	return connect(m.config, m.server, name, nats.NoCallbacksAfterClientClose(),
		nats.ClosedHandler(func(conn *nats.Conn) {
			cause := cmp.Or(conn.LastError(), nats.ErrConnectionClosed)
			m.stop(fmt.Errorf("NATS closed a connection for good, so start this copy again: %w", cause))
		}))
}

// unconnected returns why one of the copy's connections is not up, or nil.
func (m *Mesh) unconnected() error {
	conns := []*nats.Conn{m.backstage, m.conn}
	if m.front != nil {
		conns = append(conns, m.front.conn)
	}
	for _, conn := range conns {
		if !conn.IsConnected() {
			return cmp.Or(conn.LastError(), nats.ErrNoServers)
		}
	}
	return nil
}

// connect returns a service's connection, which keeps trying even if NATS is not there yet.
func connect(config Config, server *embedded, name string, more ...nats.Option) (*nats.Conn, error) {
	admitted, err := admission(config, server)
	if err != nil {
		return nil, err
	}
	options := append(link.Options("muster-"+name), nats.RetryOnFailedConnect(true), nats.IgnoreAuthErrorAbort(),
		// Leave a frozen server within 1.75 s, so as to be there when a client first retries.
		nats.PingInterval(250*time.Millisecond), nats.MaxPingsOutstanding(6),
		serviceInbox(config.Fleet),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			config.Log.Debug("connected to NATS", "connection", name, "server", conn.ConnectedServerName())
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			level := slog.LevelWarn
			if errors.Is(err, nats.ErrSlowConsumer) { // Each subscriber makes up for what it drops.
				level = slog.LevelDebug
			}
			config.Log.Log(context.Background(), level, "NATS reported an error", "service", name, "error", err)
		}))
	return nats.Connect(config.Server, slices.Concat(options, admitted, more)...)
}
