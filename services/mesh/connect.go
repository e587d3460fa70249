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
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			level := slog.LevelWarn
			if errors.Is(err, nats.ErrSlowConsumer) { // Each subscriber makes up for what it drops.
				level = slog.LevelDebug
			}
			config.Log.Log(context.Background(), level, "NATS reported an error", "service", name, "error", err)
		}))
	return nats.Connect(config.Server, append(options, admitted...)...)
}
