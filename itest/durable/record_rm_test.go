//go:build unix

package durable

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

func TestRemovedVersionsAndLastEndingsOutlastATrimAndARestore(t *testing.T) {
	t.Parallel()
	f, ctx, file := newDataDir(t), t.Context(), filepath.Join(t.TempDir(), "fleet.backup")
	f.config.Settings.HistoryBytes = new(int64(1 << 20))
	alice := f.start().open("alice")
	f.exit(f.open("past"), 3)
	lastEnding := func() wire.KnownAgent {
		past := rig.Must(f.Agents(ctx, wire.AgentsRequest{}))(t).Agents[1]
		past.CreatedAt = time.Time{}
		return past
	}
	ending := lastEnding()
	rig.Same(t, "exit code", *ending.ExitCode, 3)
	lease := rig.Must(f.acquire(alice, "r"))(t)
	comesAndGoes := func(lease wire.Lease, version uint64) {
		t.Helper()
		rig.Same(t, "version", rig.Must(f.put(lease, "", "v"))(t).Version, version)
		rig.Must(f.RemoveRecord(ctx, wire.RecordOrder{Resource: "r"}))(t)
	}
	comesAndGoes(lease, 1)
	removed, scratch := rig.Load(t, f.store).Seq, rig.Must(f.acquire(alice, "scratch"))(t)
	for range 30 {
		rig.Must(f.put(scratch, "", bulk))(t)
	}
	f.trimmedPast(removed)

	f.restart()
	comesAndGoes(lease, 2)
	rig.SameJSON(t, "the ending after a trim", lastEnding(), ending)
	kept := rig.Must(f.Changes(ctx, wire.ChangesRequest{Last: new(uint64(wire.MaxFence))}))(t).Facts[0]
	since := rig.Must(f.Changes(ctx, wire.ChangesRequest{Since: alice.StartedAt}))(t).Facts[0]
	rig.Same(t, "a time that was trimmed starts at what is kept", since.N >= kept.N && kept.N > lease.Fence, true)
	f.Audit()
	rig.Must(mesh.Backup(ctx, mesh.Config{Server: f.hosted.URL()}, file))(t)
	f.stop()

	f.config.Data = t.TempDir()
	rig.Must(mesh.Restore(ctx, f.config, file, noHold))(t)
	f.start()
	comesAndGoes(f.awaitLease(f.open("alice"), "r"), 3)
	rig.SameJSON(t, "the ending after a restore", lastEnding(), ending)
	state := rig.Load(t, f.store)
	rig.Same(t, "keys of records and floors", []int{state.Count(wire.KindRecord), state.Count(ledger.KindFloor)},
		[]int{1, 1})
	f.Audit()
}
