//go:build unix

package durable

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const format1 = "testdata/format1"

// unpack returns a stopped fleet with a fixture's data. Its clock goes on from
// when that was made, so that nothing in it has expired.
func unpack(t *testing.T, name string) *dataDir {
	t.Helper()
	f := newDataDir(t)
	rig.Check(t, os.CopyFS(f.config.Data, rig.ReadArchive(t, name+".tar.gz")))
	f.clock.Step(time.Until(f.head().At))
	return f
}

func readBackup(t *testing.T, file string) *ledger.State {
	t.Helper()
	return rig.Must(ledger.ReadImage(bytes.NewReader(rig.Must(os.ReadFile(file))(t)), nil))(t)
}

func TestFormat1DataOpensWhole(t *testing.T) {
	t.Parallel()
	opensWhole(t, format1)
}

func opensWhole(t *testing.T, name string) {
	f, ctx := unpack(t, name), t.Context()
	was, backup := f.head(), readBackup(t, name+".backup")
	status := rig.Must(f.start().Status(ctx))(t)
	rig.Same(t, "life", status.Life, was.Life)
	rig.Same(t, "counts", status.Counts, wire.Counts{
		Agents: 3, Sessions: 2, Leases: 1, Claims: 2, Records: 1, Edges: 1,
	})
	rig.Same(t, "frozen", status.Frozen, []wire.Agent{"mallory"})

	state := rig.Load(t, f.store)
	rig.Same(t, "the ledger against its backup", holdings(t, state), holdings(t, backup))
	for _, kind := range []wire.Kind{
		wire.KindAlarm, wire.KindRole, wire.KindSettings, "bar", ledger.KindCheckpoint, ledger.KindTrim,
		kindOfTheFuture,
	} {
		if state.Count(kind) == 0 {
			t.Errorf("there is no key of kind %s", kind)
		}
	}
	if report := f.Audit(); report.First == 1 || report.Checkpoints < 2 {
		t.Errorf("want a trimmed ledger with two checkpoints, got %+v", report)
	}

	alice := rig.Must(f.FindSession(ctx, wire.SessionRequest{Agent: "alice", Seat: "desk"}))(t)
	rig.Same(t, "session", []any{alice.Title, alice.Labels["team"], alice.Grace.Duration()},
		[]any{"ship it", "web", 3 * time.Hour})
	rig.Same(t, "record", string(rig.Must(f.Record(ctx, "deploy/prod"))(t).Value), `"v4"`)
	rig.Same(t, "alarms", len(rig.Must(f.Alarms(ctx, wire.AlarmsRequest{}))(t).Alarms), 1)
	lease := rig.Must(f.Holders(ctx, "deploy"))(t).Leases[0]
	rig.Same(t, "version of a write under the old lease", rig.Must(f.put(lease, "", "v5"))(t).Version, 5)

	f.stop()
	f.config.Fleet = "restored"
	rig.Same(t, "what the restored fleet carries", lasting(t, rig.Load(t, f.start().store)), lasting(t, backup))
	_, err := f.acquire(f.open("carol"), "anything")
	rig.Is(t, err, wire.CodeUnavailable)
}
