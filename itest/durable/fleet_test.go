//go:build unix

package durable

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/audit"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh"
)

var discard = slog.New(slog.DiscardHandler)

// fleet is a data directory, and the mesh that this process hosts on it from time to time.
type fleet struct {
	t      *testing.T
	config mesh.Config
	hosted *mesh.Mesh
	// ahead is how far the mesh's wall clock is from the real one.
	ahead atomic.Int64

	// These work while the mesh runs.
	*muster.Client
	store ledger.Store
}

// newFleet does not start it. Its sessions outlast any test without a beat.
func newFleet(t *testing.T) *fleet {
	f := &fleet{t: t}
	f.config = mesh.Config{
		Fleet: wire.DefaultFleet, Data: t.TempDir(), Listen: "127.0.0.1:0", Instance: "test",
		Settings: wire.SettingsChange{Interval: new(wire.ToMillis(time.Hour)), Lifetime: new(wire.ToMillis(wire.MaxLifetime))},
		Log:      slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		Now:      func() time.Time { return time.Now().Add(time.Duration(f.ahead.Load())) },
	}
	t.Cleanup(f.stop)
	return f
}

func (f *fleet) start() *fleet {
	f.t.Helper()
	f.hosted = try(mesh.Start(f.config)).or(f.t)
	f.dial(f.hosted.URL())
	ctx, cancel := context.WithTimeout(f.t.Context(), rig.Patience)
	defer cancel()
	check(f.t, f.hosted.Ready(ctx))
	return f
}

func (f *fleet) dial(url string) {
	f.t.Helper()
	f.Client = try(muster.Connect(f.t.Context(), muster.Config{Server: url, Fleet: f.config.Fleet})).or(f.t)
	f.store = ledger.NewStore(try(nats.Connect(url, link.Options("test")...)).or(f.t), f.config.Fleet, 1)
}

func (f *fleet) stop() {
	if f.Client != nil {
		f.Close()
		f.store.Conn.Close()
		f.Client = nil
	}
	if f.hosted != nil {
		if err := f.hosted.Stop(); err != nil {
			f.t.Errorf("the mesh had stopped by itself: %v", err)
		}
		f.hosted = nil
	}
}

func (f *fleet) restart() {
	f.t.Helper()
	f.stop()
	f.start()
}

// refusal returns why the mesh will not start.
func (f *fleet) refusal() *ledger.Damage {
	f.t.Helper()
	hosted, err := mesh.Start(f.config)
	if err == nil {
		ctx, cancel := context.WithTimeout(f.t.Context(), rig.Patience)
		defer cancel()
		_ = hosted.Ready(ctx) // It returns when the mesh serves or stops.
		err = hosted.Stop()
	}
	damage, ok := errors.AsType[*ledger.Damage](err)
	if !ok {
		f.t.Fatalf("the mesh did not stop for damage, but with: %v", err)
	}
	return damage
}

// bareServer runs a NATS server with no mesh on a data directory, until stop is called or the test ends.
func bareServer(t *testing.T, dir string) (store ledger.Store, stop func()) {
	t.Helper()
	s := try(server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: dir})).or(t)
	if s.Start(); !s.ReadyForConnections(rig.Patience) {
		t.Fatal("NATS did not start")
	}
	conn := try(nats.Connect(s.ClientURL())).or(t)
	stop = sync.OnceFunc(func() {
		conn.Close()
		s.Shutdown()
		s.WaitForShutdown()
	})
	t.Cleanup(stop)
	return ledger.NewStore(conn, wire.DefaultFleet, 1), stop
}

// offline lets a test at the store of a stopped fleet.
func (f *fleet) offline(do func(ledger.Store)) {
	f.t.Helper()
	store, stop := bareServer(f.t, f.config.Data)
	defer stop()
	do(store)
}

// serve moves a stopped fleet to a NATS server of its own, where there is no head file.
func (f *fleet) serve() ledger.Store {
	f.t.Helper()
	store, _ := bareServer(f.t, f.config.Data)
	f.t.Cleanup(f.stop)
	f.config.Data, f.config.Server = "", store.Conn.ConnectedUrl()
	return store
}

func (f *fleet) headFile() string { return filepath.Join(f.config.Data, "default.head.json") }

func (f *fleet) head() (at ledger.Position) {
	f.t.Helper()
	check(f.t, wire.Unmarshal(try(os.ReadFile(f.headFile())).or(f.t), &at))
	return at
}

func load(t *testing.T, store ledger.Store) (state *ledger.State) {
	t.Helper()
	rig.Eventually(t, "the ledger loads", func() (err error) {
		state, err = store.Load(t.Context(), ledger.Position{}, discard)
		return err
	})
	return state
}

// until waits for the ledger's state to satisfy holds.
func (f *fleet) until(what string, holds func(*ledger.State) bool) (state *ledger.State) {
	f.t.Helper()
	rig.Eventually(f.t, what, func() error {
		if state = load(f.t, f.store); !holds(state) {
			return fmt.Errorf("the ledger is at frame %d, and starts at %d", state.Seq, state.Start())
		}
		return nil
	})
	return state
}

// sound fails the test unless the audit finds nothing wrong.
func (f *fleet) sound() audit.Report {
	f.t.Helper()
	report := try(audit.Ledger(f.t.Context(), f.store)).or(f.t)
	same(f.t, "violations", report.Violations, nil)
	return report
}
