//go:build unix

package durable

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// dataDir is a data directory, and the mesh that this process hosts on it from time to time.
type dataDir struct {
	t      *testing.T
	config mesh.Config
	hosted *mesh.Mesh
	clock  rig.Clock

	// These work while the mesh runs.
	*rig.Fleet
	store ledger.Store
}

// newDataDir does not start it. Its sessions outlast any test without a beat.
func newDataDir(t *testing.T) *dataDir {
	f := &dataDir{t: t}
	f.config = mesh.Config{
		Fleet: wire.DefaultFleet, Data: t.TempDir(), Listen: "127.0.0.1:0", Instance: "test",
		Settings: wire.SettingsChange{
			Interval: new(wire.ToMillis(time.Hour)), Lifetime: new(wire.ToMillis(wire.MaxLifetime)),
		},
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		Now: f.clock.Now,
	}
	t.Cleanup(f.stop)
	return f
}

func (f *dataDir) start() *dataDir {
	f.t.Helper()
	f.hosted = rig.Must(mesh.Start(f.config))(f.t)
	f.dial(f.hosted.URL())
	rig.Check(f.t, f.hosted.Ready(rig.Context(f.t)))
	return f
}

func (f *dataDir) dial(url string) {
	f.t.Helper()
	f.Fleet = rig.Join(f.t, url, f.config.Fleet)
	f.store = f.Store()
}

func (f *dataDir) stop() {
	if f.Fleet != nil {
		f.Close()
		f.store.Conn.Close()
		f.Fleet = nil
	}
	if f.hosted != nil {
		if err := f.hosted.Stop(); err != nil {
			f.t.Errorf("the mesh had stopped by itself: %v", err)
		}
		f.hosted = nil
	}
}

func (f *dataDir) restart() {
	f.t.Helper()
	f.stop()
	f.start()
}

// refusal returns why the mesh will not start.
func (f *dataDir) refusal() *ledger.Damage {
	f.t.Helper()
	hosted, err := mesh.Start(f.config)
	if err == nil {
		_ = hosted.Ready(rig.Context(f.t)) // It returns when the mesh serves or stops.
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
	s := rig.Must(server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: dir,
	}))(t)
	s.Start()
	if !s.ReadyForConnections(rig.Patience) {
		t.Fatal("NATS did not start")
	}
	conn := rig.Must(nats.Connect(s.ClientURL()))(t)
	stop = sync.OnceFunc(func() {
		conn.Close()
		s.Shutdown()
		s.WaitForShutdown()
	})
	t.Cleanup(stop)
	return ledger.NewStore(conn, wire.DefaultFleet, 1), stop
}

// offline lets a test at the store of a stopped fleet.
func (f *dataDir) offline(do func(ledger.Store)) {
	f.t.Helper()
	store, stop := bareServer(f.t, f.config.Data)
	defer stop()
	do(store)
}

// serve moves a stopped fleet to a NATS server of its own, where there is no head file.
func (f *dataDir) serve() ledger.Store {
	f.t.Helper()
	store, _ := bareServer(f.t, f.config.Data)
	f.t.Cleanup(f.stop)
	f.config.Data, f.config.Server = "", store.Conn.ConnectedUrl()
	return store
}

func (f *dataDir) headFile() string { return filepath.Join(f.config.Data, "default.head.json") }

func (f *dataDir) head() (at ledger.Position) {
	f.t.Helper()
	rig.Check(f.t, wire.Unmarshal(rig.Must(os.ReadFile(f.headFile()))(f.t), &at))
	return at
}

// until waits for the ledger's state to satisfy holds.
func (f *dataDir) until(what string, holds func(*ledger.State) bool) (state *ledger.State) {
	f.t.Helper()
	rig.Eventually(f.t, what, func() error {
		state = rig.Load(f.t, f.store)
		if !holds(state) {
			return fmt.Errorf("the ledger is at frame %d, and starts at %d", state.Seq, state.Start())
		}
		return nil
	})
	return state
}
