//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// hubAndLeaf starts two servers, each with a JetStream domain of its own. They are apart until
// join is called, which returns the link between them.
func hubAndLeaf(t *testing.T) (hub, leaf *rig.Fleet, join func() *proxy.Proxy) {
	t.Helper()
	accepts := rig.FreeAddr(t)
	relay := proxy.Start(t, accepts)
	relay.Keep(0)
	start := func(name, leafnodes string) *rig.Fleet {
		dir, listen := t.TempDir(), rig.FreeAddr(t)
		path := filepath.Join(dir, "nats.conf")
		config := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream { store_dir: %q, domain: %[1]s }\n",
			name, listen, dir)
		rig.Check(t, os.WriteFile(path, []byte(config+"leafnodes { "+leafnodes+" }"), 0o600))
		server := &rig.Server{URL: "nats://" + listen}
		server.Launch(t, name, path)
		return rig.Cluster{server}.Fleet(t)
	}
	hub = start("hub", fmt.Sprintf("listen: %q, no_advertise: true", accepts))
	leaf = start("leaf", fmt.Sprintf("remotes: [{url: %q}]", relay.URL()))
	return hub, leaf, func() *proxy.Proxy {
		relay.Heal()
		_, err := rig.Dial(t, hub.Servers.URLs()).Subscribe("hub", func(msg *nats.Msg) { _ = msg.Respond(nil) })
		rig.Check(t, err)
		conn := rig.Dial(t, leaf.Servers.URLs())
		rig.Eventually(t, "the leaf reaches its hub", func() error {
			_, err := conn.RequestWithContext(rig.Context(t), "hub", nil)
			return err
		})
		return relay
	}
}

func stopsForAnotherDomain(t *testing.T, process *rig.Process) {
	t.Helper()
	if code := process.Exit(); code != 1 || !strings.Contains(process.Output(), "another JetStream domain") {
		t.Errorf("it exited with %d, and said: %s", code, process.Output())
	}
}

func TestLeafWithItsOwnDomainStartsNoSecondLife(t *testing.T) {
	inTurn(t)
	hub, leaf, join := hubAndLeaf(t)
	original := hub.Serve()
	life := hub.Ready().Life
	original.Signal(syscall.SIGTERM)
	original.Exit()
	join().Delay(1200 * time.Millisecond) // An answer takes longer than any other request is given.

	stopsForAnotherDomain(t, leaf.Serve())

	store := ledger.NewStore(rig.Dial(t, leaf.Servers.URLs()), wire.DefaultFleet, 1)
	if _, err := store.Info(t.Context()); !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("looking for a ledger on the leaf gave %v", err)
	}
	original.Start()
	if resumed := rig.Ready(t, hub.Client).Life; resumed != life {
		t.Errorf("the hub has life %s, not %s", resumed, life)
	}
}

func TestTwoLivesThatMeetDoNotBothGoOnAndDamageNeither(t *testing.T) {
	inTurn(t)
	hub, leaf, join := hubAndLeaf(t)
	copies := []*rig.Process{hub.Serve(), leaf.Serve()}
	hub.Ready()
	leaf.Ready()

	join()
	conn := rig.Dial(t, hub.Servers.URLs())
	rig.Check(t,
		conn.PublishRequest(wire.SessionOpen.Subject(wire.DefaultFleet, "alice"), conn.NewInbox(), []byte("{}")))

	select {
	case <-copies[0].Exited():
		stopsForAnotherDomain(t, copies[0])
	case <-copies[1].Exited():
		stopsForAnotherDomain(t, copies[1])
	case <-rig.Context(t).Done():
		t.Fatal("both go on")
	}
	for _, f := range []*rig.Fleet{hub, leaf} {
		f.Copies[0].Kill()
	}
	verify(hub)
	verify(leaf)
}

func TestWriterCannotAppendToAnotherLifesStream(t *testing.T) {
	inTurn(t)
	store := ledger.NewStore(rig.Dial(t, rig.StartNATS(t, 1, "").URLs()), wire.DefaultFleet, 1)
	rig.Check(t, store.Create(t.Context(), "new", false))
	giveUp := func(cause error) error { return cause }

	stale := store.Put(t.Context(), &ledger.Frame{Seq: 1, Life: "old", Term: "a", First: 1}, giveUp)
	own := store.Put(t.Context(), &ledger.Frame{Seq: 1, Life: "new", Term: "b", First: 1}, giveUp)

	if !errors.Is(stale, nats.ErrNoResponders) || own != nil {
		t.Errorf("the old life's append gave %v, and the new one's %v", stale, own)
	}
}

func TestLedgerWithOnlyThePlainSubjectIsGivenItsLifes(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	server := f.Serve()
	life := f.Ready().Life
	server.Signal(syscall.SIGTERM)
	server.Exit()
	store := ledger.NewStore(rig.Dial(t, f.Servers.URLs()), wire.DefaultFleet, 1)
	config := func(ctx context.Context) jetstream.StreamConfig {
		info, err := store.Info(ctx)
		rig.Check(t, err)
		return info.Config
	}
	plain := config(t.Context())
	plain.Subjects, plain.SubjectTransform = []string{store.Subject}, nil
	_, err := store.JetStream().UpdateStream(t.Context(), plain)
	rig.Check(t, err)

	server.Start()
	hold(t, f.Client, "alice")

	if got, want := config(t.Context()).Subjects,
		[]string{store.Subject, store.Subject + "." + string(life)}; !slices.Equal(got, want) {
		t.Errorf("the ledger takes %q, want %q", got, want)
	}
}
