package mesh

import (
	"context"
	"errors"
	"log/slog"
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
	return nats.CustomInboxPrefix(access.Holder{Fleet: fleet, Kind: access.Service}.Inbox())
}

// dial opens the connections that last as long as the mesh.
func (m *Mesh) dial() (err error) {
	if m.backstage, err = connect(m.config, m.server, "backstage"); err != nil {
		return err
	}
	if m.server != nil {
		m.conn, err = connect(m.config, m.server, "ledger")
		return err
	}
	m.conn = m.backstage
	if m.front, err = connect(m.config, nil, "front"); err != nil {
		return err
	}
	m.reach, err = newReach(m.config, m.front, m.backstage)
	return err
}

// reachable reports whether agents that reach the ledger can also reach this process's endpoints.
func (m *Mesh) reachable() bool { return m.reach == nil || m.reach.reachable() }

// connect returns a service's connection, which keeps trying even if NATS is not there yet.
func connect(config Config, server *embedded, name string) (*nats.Conn, error) {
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
	return nats.Connect(config.Server, append(options, admitted...)...)
}
