//go:build unix

package durable

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const format1 = "testdata/format1"

// unpack returns a stopped fleet with a fixture's data. Its clock goes on from
// when that was made, so that nothing in it has expired.
func unpack(t *testing.T, name string) *fleet {
	t.Helper()
	f := newFleet(t)
	archive := tar.NewReader(try(gzip.NewReader(bytes.NewReader(try(os.ReadFile(name + ".tar.gz")).or(t)))).or(t))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		path := filepath.Join(f.config.Data, header.Name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, try(io.ReadAll(archive)).or(t), 0o600))
	}
	f.ahead.Store(int64(time.Until(f.head().At)))
	return f
}

func readBackup(t *testing.T, file string) *ledger.State {
	t.Helper()
	return try(ledger.ReadImage(bytes.NewReader(try(os.ReadFile(file)).or(t)))).or(t)
}

func TestFormat1DataOpensWhole(t *testing.T) {
	t.Parallel()
	opensWhole(t, format1)
}

func opensWhole(t *testing.T, name string) {
	f, ctx := unpack(t, name), t.Context()
	was, backup := f.head(), readBackup(t, name+".backup")
	status := try(f.start().Status(ctx)).or(t)
	same(t, "life", status.Life, was.Life)
	same(t, "counts", status.Counts, wire.Counts{Agents: 3, Sessions: 2, Leases: 1, Claims: 2, Records: 1, Edges: 1})
	same(t, "frozen", status.Frozen, []wire.Agent{"mallory"})

	state := load(t, f.store)
	same(t, "the ledger against its backup", holdings(state), holdings(backup))
	for _, kind := range []wire.Kind{wire.KindAlarm, wire.KindRole, wire.KindSettings, ledger.KindBar, ledger.KindCheckpoint, ledger.KindTrim, kindOfTheFuture} {
		if state.Count(kind) == 0 {
			t.Errorf("there is no key of kind %s", kind)
		}
	}
	if report := f.sound(); report.First == 1 || report.Checkpoints < 2 {
		t.Errorf("want a trimmed ledger with two checkpoints, got %+v", report)
	}

	alice := try(f.FindSession(ctx, wire.SessionRequest{Agent: "alice", Seat: "desk"})).or(t)
	same(t, "session", []any{alice.Title, alice.Labels["team"], alice.Grace.Duration()}, []any{"ship it", "web", 3 * time.Hour})
	same(t, "record", string(try(f.Record(ctx, "deploy/prod")).or(t).Value), `"v4"`)
	same(t, "alarms", len(try(f.Alarms(ctx, wire.AlarmsRequest{})).or(t).Alarms), 1)
	lease := try(f.Holders(ctx, "deploy")).or(t).Leases[0]
	same(t, "version of a write under the old lease", try(f.put(lease, "", "v5")).or(t).Version, 5)

	f.stop()
	f.config.Fleet = "restored"
	same(t, "what the restored fleet carries", lasting(t, load(t, f.start().store)), lasting(t, backup))
	_, err := f.acquire(f.open("carol"), "anything")
	refused(t, err, wire.CodeUnavailable)
}
