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
	whole, before := try(os.ReadFile(format1+".backup")).or(t), f.contents()
	file := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		check(t, os.WriteFile(path, data, 0o600))
		return path
	}
	good, flipped := file("good", whole), bytes.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	for _, bad := range []string{file("cut", whole[:len(whole)-1]), file("flipped", flipped), file("empty", nil), file("text", []byte("{}\n"))} {
		says(t, run(t, 1, "restore", bad, "--data", f.config.Data, "--force"), "not a whole backup")
	}
	says(t, run(t, 1, "restore", good, "--data", f.config.Data), "--force")
	same(t, "code", runJSON[wire.Refusal](t, 1, "repair", "--data", f.config.Data).Error.Code, wire.CodeConflict)
	says(t, run(t, 64, "restore", good, "--data", f.config.Data, "--force", "--save", good), "exists")
	says(t, run(t, 1, "restore", good, "--data", f.config.Data, "--force", "--save", filepath.Join(dir, "no", "such")), "Nothing was changed")
	says(t, run(t, 64, "restore", good, "--data", f.config.Data, "--force", "--replicas", "3"), "cluster")
	same(t, "the data", f.contents(), before)
}

func TestNothingReplacesAFleetThatIsServed(t *testing.T) {
	t.Parallel()
	f, file := unpack(t, format1).start(), try(filepath.Abs(format1+".backup")).or(t)
	life := load(t, f.store).Life
	says(t, run(t, 1, "repair", "--force", "--server", f.hosted.URL()), "a mesh is serving")
	check(t, f.hosted.StopService(wire.ServiceLeases)) // Snapshot still answers.
	says(t, run(t, 1, "restore", file, "--force", "--server", f.hosted.URL()), "a mesh is serving")
	same(t, "life", load(t, f.store).Life, life)
	says(t, run(t, 0, "backup", "unconfirmed", "--server", f.hosted.URL()), "Leases did not answer")
	check(t, f.hosted.StartService(wire.ServiceLeases))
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
				says(t, fmt.Sprint(err), "Upgrade muster")
			}
			same(t, "the data", f.contents(), before)
		})
	}
}

func TestRestoreThatWasCutShortStopsAStartUntilItIsRunAgain(t *testing.T) {
	t.Parallel()
	f, ctx := unpack(t, format1), t.Context()
	life := try(restore.Plan(readBackup(t, format1+".backup"), restore.Terms{Life: "unfinished", Now: time.Now()})).or(t)
	f.offline(func(store ledger.Store) {
		same(t, "error", life.Install(ctx, store, nil, func(ledger.Position) error { return io.ErrShortWrite }), io.ErrShortWrite)
	})
	says(t, f.refusal().Error(), "has not finished", "muster restore")
	_, err := mesh.Repair(ctx, f.config, noHold)
	says(t, fmt.Sprint(err), "has not finished")
	restored := try(mesh.Restore(ctx, f.config, format1+".backup", noHold)).or(t)
	same(t, "life", try(f.start().Status(ctx)).or(t).Life, restored.Life)
}

func TestFailedBackupKeepsTheLastOne(t *testing.T) {
	t.Parallel()
	f, dir := unpack(t, format1), t.TempDir()
	file := filepath.Join(dir, "fleet.backup")
	says(t, run(t, 0, "backup", file, "--data", f.config.Data), string(f.head().Life), "records: 1")
	last := try(os.ReadFile(file)).or(t)
	says(t, run(t, 1, "backup", file, "--data", f.config.Data, "--fleet", "other"), "does not exist")
	says(t, run(t, 1, "backup", file, "--data", filepath.Join(dir, "typo")), "not a data directory")
	says(t, run(t, 69, "backup", file, "--server", "nats://"+rig.FreeAddr(t)), "--data")
	says(t, run(t, 64, "backup", dir, "--data", f.config.Data), "not a regular file")
	f.spoil(`"value":"v3"`, flip)
	says(t, run(t, 1, "backup", file, "--data", f.config.Data), "muster repair")
	same(t, "the backup", try(os.ReadFile(file)).or(t), last)
	same(t, "files", len(try(os.ReadDir(dir)).or(t)), 1)
}
