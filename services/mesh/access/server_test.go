package access

import (
	"bytes"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/muster/muster/pkg/wire"
)

func TestARevocationOutlastsAFailedRead(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	keys, err := Create(t.TempDir())
	must(err)
	issued, _, err := keys.Issue(User{Fleet: wire.DefaultFleet, Kind: Viewer}, 0)
	must(err)
	resolver, err := keys.Guard(&server.Options{})
	must(err)
	account, err := resolver.Account(wire.DefaultFleet)
	must(err)
	_, err = resolver.Fetch(account)
	must(err)
	quiet := slog.New(slog.DiscardHandler)
	for range repeats {
		resolver.changed(quiet)
	}
	_, err = keys.Revoke(wire.DefaultFleet, func(Issued) bool { return true })
	must(err)

	// The file is unreadable, and then is mended with no change to its size or time.
	path, at := keys.path(registerName(wire.DefaultFleet)), time.Now().Add(time.Hour)
	good, err := os.ReadFile(path)
	must(err)
	for i, contents := range [][]byte{bytes.Repeat([]byte("x"), len(good)), good} {
		must(os.WriteFile(path, contents, 0o600))
		must(os.Chtimes(path, at, at))
		if told := resolver.changed(quiet); len(told) != i ||
			i == 1 && !told[0].Revocations.IsRevoked(issued.ID, issued.IssuedAt) {
			t.Fatalf("look %d told the server %v", i, told)
		}
	}
}
