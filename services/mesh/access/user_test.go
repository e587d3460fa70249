package access

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func TestCheckpointsCanBeReadWithEitherFormOfFlowControl(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	fleet := wire.Fleet(strings.Repeat("f", wire.MaxNameBytes)) // The longest name makes the longest credentials.
	for _, v2 := range []bool{false, true} {
		keys, err := Create(t.TempDir())
		must(err)
		options := &server.Options{
			NoSigs: true, Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(),
			FeatureFlags: map[string]bool{server.FeatureFlagJsAckFormatV2: v2},
		}
		connectAs := map[Kind][]nats.Option{}
		for _, kind := range []Kind{Service, Operator} {
			user, path := User{Fleet: fleet, Kind: kind}, filepath.Join(t.TempDir(), "creds")
			_, creds, err := keys.Issue(user, 0)
			must(err)
			must(os.WriteFile(path, creds, 0o600))
			connectAs[kind] = []nats.Option{nats.UserCredentials(path), nats.CustomInboxPrefix(user.Inbox())}
		}
		_, err = keys.Guard(options)
		must(err)
		s, err := server.NewServer(options)
		must(err)
		s.Start()
		t.Cleanup(func() {
			s.Shutdown()
			s.WaitForShutdown()
		})
		if !s.ReadyForConnections(time.Minute) {
			t.Fatal("the server does not listen")
		}

		large := make([]byte, 6<<20) // The server stops to ask after 2 MiB.
		for _, kind := range []Kind{Service, Operator} {
			conn, err := nats.Connect(s.ClientURL(), append(connectAs[kind], nats.Timeout(time.Minute))...)
			must(err)
			t.Cleanup(conn.Close)
			store := ledger.NewStore(conn, fleet, 1)
			must(store.CreateCheckpoints(ctx, "life"))
			objects, err := store.JetStream().ObjectStore(ctx, store.CheckpointBucket())
			must(err)
			if kind == Service {
				_, err = objects.PutBytes(ctx, "large", large)
				must(err)
			}
			got, err := objects.GetBytes(ctx, "large")
			if !bytes.Equal(got, large) || conn.LastError() != nil {
				t.Fatalf("with v2=%v, the %s read %d bytes: %v, %v", v2, kind, len(got), err, conn.LastError())
			}
		}
	}
}
