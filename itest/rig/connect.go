package rig

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Connect waits until a server answers, and returns a client of the default fleet that is closed when the test ends.
func Connect(t testing.TB, urls string, options ...nats.Option) *muster.Client {
	t.Helper()
	return ConnectWith(t, muster.Config{Server: urls, Fleet: wire.DefaultFleet, Options: options})
}

// ConnectWith is [Connect] for any fleet and credential.
func ConnectWith(t testing.TB, config muster.Config) (client *muster.Client) {
	t.Helper()
	Eventually(t, "NATS answers", func() (err error) {
		client, err = muster.Connect(context.Background(), config)
		return err
	})
	t.Cleanup(client.Close)
	return client
}

// Dial is [Connect] for a bare connection, which speaks the protocol without the SDK's retries.
func Dial(t testing.TB, urls string, options ...nats.Option) (conn *nats.Conn) {
	t.Helper()
	Eventually(t, "NATS answers", func() (err error) {
		conn, err = nats.Connect(urls, append(link.Options("test"), options...)...)
		return err
	})
	t.Cleanup(conn.Close)
	return conn
}

// Ready waits until every role is served and views are current.
func Ready(t testing.TB, client *muster.Client) (status wire.FleetStatus) {
	t.Helper()
	Eventually(t, "the mesh is ready", func() (err error) {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		status, err = client.Status(ctx)
		if err != nil {
			return err
		}
		for _, service := range wire.Services() {
			if status.Stale || !status.Roles[service].Live {
				return fmt.Errorf("stale is %v; warnings: %q", status.Stale, status.Warnings)
			}
		}
		return nil
	})
	return status
}
