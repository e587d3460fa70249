//go:build unix

package durable

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/restore"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

func TestRefusedRestoreChangesNothing(t *testing.T) {
	t.Parallel()
	f, dir := unpack(t, format1), t.TempDir()
	whole, before := rig.Must(os.ReadFile(format1+".backup"))(t), f.contents()
	file := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		rig.Check(t, os.WriteFile(path, data, 0o600))
		return path
	}
	good, flipped := file("good", whole), bytes.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	for _, bad := range []string{
		file("cut", whole[:len(whole)-1]), file("flipped", flipped), file("empty", nil), file("text", []byte("{}\n")),
	} {
		rig.Says(t, run(t, 1, "restore", bad, "--data", f.config.Data, "--force"), "not a whole backup")
	}
	rig.Says(t, run(t, 1, "restore", good, "--data", f.config.Data), "--force")
	rig.Same(t, "code", runJSON[wire.Refusal](t, 1, "repair", "--data", f.config.Data).Error.Code, wire.CodeConflict)
	rig.Says(t, run(t, 64, "restore", good, "--data", f.config.Data, "--force", "--save", good), "exists")
	rig.Says(t, run(t, 1, "restore", good, "--data", f.config.Data, "--force", "--save",
		filepath.Join(dir, "no", "such")), "Nothing was changed")
	rig.Says(t, run(t, 64, "restore", good, "--data", f.config.Data, "--force", "--replicas", "3"), "cluster")
	rig.Same(t, "the data", f.contents(), before)
}

func TestNothingReplacesAFleetThatIsServed(t *testing.T) {
	t.Parallel()
	f, file := unpack(t, format1).start(), rig.Must(filepath.Abs(format1+".backup"))(t)
	life := rig.Load(t, f.store).Life
	rig.Says(t, run(t, 1, "repair", "--force", "--server", f.hosted.URL()), "a mesh is serving")
	rig.Check(t, f.hosted.StopService(wire.ServiceLeases)) // Snapshot still answers.
	rig.Says(t, run(t, 1, "restore", file, "--force", "--server", f.hosted.URL()), "a mesh is serving")
	rig.Same(t, "life", rig.Load(t, f.store).Life, life)
	rig.Says(t, run(t, 0, "backup", "unconfirmed", "--server", f.hosted.URL()), "Leases did not answer")
	rig.Check(t, f.hosted.StartService(wire.ServiceLeases))
}

func TestNothingReplacesANewerFormat(t *testing.T) {
	t.Parallel()
	for _, harm := range newerFormats {
		t.Run(harm.name, func(t *testing.T) {
			t.Parallel()
			f, force := unpack(t, format1), mesh.RestoreOptions{Force: true}
			harm.do(t, f)
			before := f.contents()
			_, restoring := mesh.Restore(t.Context(), f.config, format1+".backup", force)
			_, repairing := mesh.Repair(t.Context(), f.config, force)
			_, verifying := mesh.Verify(t.Context(), f.config)
			for _, err := range []error{restoring, repairing, verifying} {
				rig.Says(t, fmt.Sprint(err), "Upgrade muster")
			}
			rig.Same(t, "the data", f.contents(), before)
		})
	}
}

func TestRestoreThatWasCutShortStopsAStartUntilItIsRunAgain(t *testing.T) {
	t.Parallel()
	f, ctx := unpack(t, format1), t.Context()
	life := rig.Must(restore.Plan(readBackup(t, format1+".backup"),
		restore.Terms{Life: "unfinished", Now: time.Now()}))(t)
	f.offline(func(store ledger.Store) {
		rig.Same(t, "error", life.Install(ctx, store, nil, func(ledger.Position) error { return io.ErrShortWrite }),
			io.ErrShortWrite)
	})
	rig.Says(t, f.refusal().Error(), "has not finished", "muster restore")
	_, err := mesh.Repair(ctx, f.config, noHold)
	rig.Says(t, fmt.Sprint(err), "has not finished")
	restored := rig.Must(mesh.Restore(ctx, f.config, format1+".backup", noHold))(t)
	rig.Same(t, "life", rig.Must(f.start().Status(ctx))(t).Life, restored.Life)
}

func TestFailedBackupKeepsTheLastOne(t *testing.T) {
	t.Parallel()
	f, dir := unpack(t, format1), t.TempDir()
	file := filepath.Join(dir, "fleet.backup")
	rig.Says(t, run(t, 0, "backup", file, "--data", f.config.Data), string(f.head().Life), "records: 1")
	last := rig.Must(os.ReadFile(file))(t)
	rig.Says(t, run(t, 1, "backup", file, "--data", f.config.Data, "--fleet", "other"), "does not exist")
	rig.Says(t, run(t, 1, "backup", file, "--data", filepath.Join(dir, "typo")), "not a data directory")
	rig.Says(t, run(t, 69, "backup", file, "--server", "nats://"+rig.FreeAddr(t)), "--data")
	rig.Says(t, run(t, 64, "backup", dir, "--data", f.config.Data), "not a regular file")
	f.spoil(`"value":"v3"`, flip)
	rig.Says(t, run(t, 1, "backup", file, "--data", f.config.Data), "muster repair")
	rig.Same(t, "the backup", rig.Must(os.ReadFile(file))(t), last)
	rig.Same(t, "files", len(rig.Must(os.ReadDir(dir))(t)), 1)
}
