//go:build unix

package rig

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// Up is a `muster up` process.
type Up struct {
	*Process
	URL  string
	Data string
}

// StartUp starts `muster up` on a new directory, with more flags if given. It does not wait for it.
func StartUp(t testing.TB, flags ...string) *Up {
	t.Helper()
	listen, data := FreeAddr(t), t.TempDir()
	process := Muster(t, append([]string{"up", "--http", "off", "--data", data, "--listen", listen}, flags...)...)
	return &Up{Process: process, URL: "nats://" + listen, Data: data}
}

// Connect waits until a server answers, and returns a client that is closed when the test ends.
func Connect(t testing.TB, urls string, options ...nats.Option) *muster.Client {
	t.Helper()
	var client *muster.Client
	Eventually(t, "NATS answers", func() (err error) {
		client, err = muster.Connect(context.Background(), muster.Config{Server: urls, Fleet: wire.DefaultFleet, Options: options})
		return err
	})
	t.Cleanup(client.Close)
	return client
}

// Ready waits until every role is served and views are current.
func Ready(t testing.TB, client *muster.Client) (status wire.FleetStatus) {
	t.Helper()
	Eventually(t, "the mesh is ready", func() (err error) {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		if status, err = client.Status(ctx); err != nil {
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
