package mesh

import (
	"log/slog"
	"sync"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"

	"github.com/muster/muster/pkg/wire"
)

// The race detector is what finds a fault here.
func TestARevocationMayFallAmidALookAtTheStore(t *testing.T) {
	e, err := startEmbedded(Config{
		Data: t.TempDir(), Fleet: wire.DefaultFleet, Auth: true, Log: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.stop)
	options := &server.JSzOptions{Accounts: true}
	info, err := e.Jsz(options)
	if err != nil || len(info.AccountDetails) != 1 {
		t.Fatalf("got %+v (%v), want the fleet's account", info, err)
	}
	account, err := e.LookupAccount(info.AccountDetails[0].Id)
	if err != nil {
		t.Fatal(err)
	}
	claims := jwt.NewAccountClaims(account.Name)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: jwt.NoLimit, DiskStorage: jwt.NoLimit}

	const times = 200
	var updating sync.WaitGroup
	defer updating.Wait()
	updating.Go(func() {
		for range times {
			e.UpdateAccountClaims(account, claims)
		}
	})
	for range times {
		if _, err := e.Jsz(options); err != nil {
			t.Fatal(err)
		}
	}
}
