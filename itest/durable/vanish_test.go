//go:build unix

package durable

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
)

func TestMeshStopsAndSaysWhyWhenItsFilesVanish(t *testing.T) {
	t.Parallel()
	block := func(f *dataDir) string { return filepath.Join(f.ledgerDir(), "msgs", "1.blk") }
	for name, harm := range map[string]func(*dataDir) error{
		"all moved": func(f *dataDir) error {
			return os.Rename(f.config.Data, filepath.Join(f.t.TempDir(), "gone"))
		},
		"a block deleted": func(f *dataDir) error { return os.Remove(block(f)) },
		"a block emptied": func(f *dataDir) error { return os.Truncate(block(f), 0) },
		"meta deleted":    func(f *dataDir) error { return os.Remove(filepath.Join(f.ledgerDir(), "meta.inf")) },
		"ledger deleted":  func(f *dataDir) error { return os.RemoveAll(f.ledgerDir()) },
		"lock deleted":    func(f *dataDir) error { return os.Remove(filepath.Join(f.config.Data, "lock")) },
		"a block replaced by its copy": func(f *dataDir) error {
			time.Sleep(time.Second) // Nothing shows when the mesh has first looked at its files.
			data, err := os.ReadFile(block(f))
			return errors.Join(err, os.WriteFile(block(f)+"~", data, 0o600), os.Rename(block(f)+"~", block(f)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newDataDir(t).start()
			rig.Check(t, harm(f))
			select {
			case <-f.hosted.Done():
			case <-time.After(rig.Patience):
				t.Fatal("it goes on")
			}
			damage, ok := errors.AsType[*ledger.Damage](f.hosted.Stop())
			f.hosted = nil
			if !ok {
				t.Fatal("it names no damage")
			}
			rig.Says(t, damage.Error(), "deleted, moved or replaced", f.config.Data, "muster restore")
		})
	}
}

func TestUpExitsWhenItsStoreIsDeletedAndDoctorIsNotContent(t *testing.T) {
	t.Parallel()
	up, _ := startUp(t)
	rig.Check(t, os.RemoveAll(filepath.Join(up.Data, "jetstream")))
	rig.Same(t, "exit code", up.Exit(), 1)
	rig.Says(t, up.Output(), "deleted, moved or replaced")
	rig.Says(t, run(t, 1, "doctor", "--server", up.URL), "FAIL")
}
