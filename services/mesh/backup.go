package mesh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/audit"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/disk"
)

// Saved describes a backup file.
type Saved struct {
	File  string    `json:"file"`
	Bytes int64     `json:"bytes"`
	Life  wire.Life `json:"life"`
	// Head is the last fact in it, and At the ledger's time there.
	Head   wire.Fence  `json:"head"`
	At     time.Time   `json:"at"`
	Counts wire.Counts `json:"counts"`
	// Confirmed is set if it certainly holds all that was acknowledged before it was
	// begun: leases answered a barrier, or the data directory was locked.
	Confirmed bool `json:"confirmed"`
}

// Backup writes a fleet's live state to a file, whole or not at all. With
// config.Server the mesh may be running; with config.Data it must be stopped.
func Backup(ctx context.Context, config Config, file string) (Saved, error) {
	v, err := openOffline(config, toRead)
	if err != nil {
		return Saved{}, err
	}
	defer v.close()
	// With no leases to ask, or a ledger too full to take a barrier, a backup is needed all the more.
	head, unconfirmed := ask[role.Head](ctx, v, role.Barrier)
	state, err := v.load(ctx, head.Seq)
	if err != nil {
		return Saved{}, err
	}
	saved, err := writeBackup(file, state, v.store.Spill)
	saved.Confirmed = unconfirmed == nil || v.server != nil
	return saved, err
}

// writeBackup reads the new file back before it replaces an older one.
func writeBackup(file string, state *ledger.State, spill *ledger.Spill) (Saved, error) {
	saved := Saved{File: file, Life: state.Life, Head: state.N, At: state.At, Counts: state.Counts()}
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return Saved{}, wire.Errorf(wire.CodeInvalid, "%s is not a regular file; name one to write the backup to", file)
	}
	if err := disk.Replace(file, disk.Private, func(partial *os.File) error {
		if err := state.Image().Write(partial); err != nil {
			return err
		}
		info, err := partial.Stat()
		if err != nil {
			return err
		}
		saved.Bytes = info.Size()
		_, err = readBackup(partial.Name(), spill)
		return err
	}); err != nil {
		return Saved{}, fmt.Errorf("write %s: %w", file, err)
	}
	return saved, nil
}

func readBackup(file string, spill *ledger.Spill) (*ledger.State, error) {
	in, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer in.Close() //nolint:errcheck // It was only read.
	state, err := ledger.ReadImage(in, spill)
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole backup that this muster can read: %w", file, err)
	}
	return state, nil
}

// Verify replays all that is kept of a fleet, and reports the promises that it
// shows to be broken. With config.Server the mesh may be running.
func Verify(ctx context.Context, config Config) (audit.Report, error) {
	v, err := openOffline(config, toRead)
	if err != nil {
		return audit.Report{}, err
	}
	defer v.close()
	damage, damaged := errors.AsType[*ledger.Damage](v.headErr)
	if v.headErr != nil && (!damaged || damage.Newer) {
		return audit.Report{}, v.headErr
	}
	var report audit.Report
	err = v.outlast(ctx, func() (err error) {
		report, err = audit.Reaching(ctx, v.store, v.head.saved)
		return err
	})
	if errors.Is(err, audit.ErrEmpty) {
		return report, fmt.Errorf("fleet %q: %w; check --fleet, and --data or --server", v.config.Fleet, audit.ErrEmpty)
	}
	if damaged {
		report.Add(audit.Unbroken, report.Last, "%s", damage.Cause)
	}
	return report, err
}
