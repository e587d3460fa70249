//go:build unix

package durable

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// startUp runs `muster up` as a process, and returns a fleet that speaks to it.
func startUp(t *testing.T) (*rig.Up, *dataDir) {
	t.Helper()
	up, f := rig.StartUp(t, "--interval", "1h"), newDataDir(t)
	rig.Ready(t, rig.Connect(t, up.URL))
	f.config.Data = up.Data
	f.dial(up.URL)
	return up, f
}

func TestSecondUpIsRefusedAndNamesTheFirst(t *testing.T) {
	t.Parallel()
	up, f := startUp(t)
	first := []string{"in use", fmt.Sprint("pid ", up.PID()), strings.TrimPrefix(up.URL, "nats://")}
	rig.Says(t, run(t, 1, "up", "--http", "off", "--listen", "127.0.0.1:0", "--data", up.Data), first...)
	rig.Says(t, run(t, 1, "repair", "--force", "--data", up.Data), first...)
	f.populate()
	f.Audit()
}

func TestSIGTERMHandsRolesOverAndLeavesTheHeadExact(t *testing.T) {
	t.Parallel()
	up, f := startUp(t)
	f.populate()
	up.Signal(syscall.SIGTERM)
	rig.Same(t, "exit code", up.Exit(), 0)
	f.offline(func(store ledger.Store) {
		state := rig.Load(t, store)
		rig.Same(t, "head file", f.head(), state.Position)
		rig.Same(t, "live sessions", state.Count(wire.KindSession), 2)
		for _, service := range wire.Services() {
			if service != wire.ServiceLeases { // Whoever appends next has that role.
				rig.Same(t, "role "+string(service), state.Role(service), wire.Role{})
			}
		}
	})
	rig.Must(os.Stat(filepath.Join(up.Data, "lock")))(t)
}

func TestKillResumesTheSameLifeWithAllThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	up, f := startUp(t)
	c := f.populate()
	before := rig.Load(t, f.store)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	body := rig.Must(wire.Marshal(wire.PutRequest{
		Session: c.alice.ID, Fence: c.lease.Fence, Resource: "deploy/prod", Value: []byte("0"),
	}))(t)
	var acknowledged atomic.Uint64
	var writing sync.WaitGroup
	writing.Go(func() {
		for ctx.Err() == nil {
			if reply, err := link.Ask[wire.RecordReply](ctx, f.store.Conn,
				wire.RecordPut.Subject(wire.DefaultFleet, "alice"), body, rig.Patience); err == nil {
				acknowledged.Store(reply.Record.Version)
			}
		}
	})
	f.until("writes are under way", func(*ledger.State) bool { return acknowledged.Load() > 20 })
	up.Kill()
	cancel()
	writing.Wait()

	f.stop()
	up.Start()
	rig.Same(t, "life", rig.Ready(t, rig.Connect(t, up.URL)).Life, before.Life)
	f.dial(up.URL)
	if got, want := rig.Must(f.Record(t.Context(), "deploy/prod"))(t).Version,
		acknowledged.Load(); got != want && got != want+1 {
		t.Errorf("the record is at version %d, but %d was acknowledged and one more was in flight", got, want)
	}
	kinds := []wire.Kind{wire.KindAgent, wire.KindSession, wire.KindLease, wire.KindClaim, wire.KindAlarm}
	rig.Same(t, "live state", facts(t, rig.Load(t, f.store), kinds...), facts(t, before, kinds...))
	f.Audit()
}

func TestUpOnDamagedDataExitsWithTheCauseAndTheWayOut(t *testing.T) {
	t.Parallel()
	f := unpack(t, format1)
	rig.Check(t, os.RemoveAll(f.ledgerDir()))
	rig.Says(t, run(t, 1, "up", "--http", "off", "--listen", "127.0.0.1:0", "--data", f.config.Data),
		"the ledger is missing", "muster restore", "muster repair")
}
