//go:build unix

package durable

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/audit"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func (f *dataDir) streamDir(name string) string {
	return filepath.Join(f.config.Data, "jetstream", "$G", "streams", name)
}

func (f *dataDir) ledgerDir() string { return f.streamDir(f.config.Fleet.LedgerStream()) }

// spoil changes the ledger's file, given the place where marker first stands in it.
func (f *dataDir) spoil(marker string, change func(data []byte, at int) []byte) {
	f.t.Helper()
	for _, path := range rig.Must(filepath.Glob(filepath.Join(f.ledgerDir(), "msgs", "*.blk")))(f.t) {
		if data := rig.Must(os.ReadFile(path))(f.t); bytes.Contains(data, []byte(marker)) {
			rig.Check(f.t, os.WriteFile(path, change(data, bytes.Index(data, []byte(marker))), 0o600))
			return
		}
	}
	f.t.Fatalf("the ledger's files do not hold %s", marker)
}

func cut(data []byte, at int) []byte { return data[:at] }

func flip(data []byte, at int) []byte {
	data[at+len(`"value":"`)] ^= 1 // It is still JSON, so only a checksum can tell.
	return data
}

func copyOf(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	rig.Check(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// harm is one way to damage the fixture's data.
type harm struct {
	name, cause string
	// needsHead marks what only the head file can show.
	needsHead bool
	do        func(*testing.T, *dataDir)
}

var harms = []harm{
	{name: "missing", cause: "is missing", do: func(t *testing.T, f *dataDir) {
		rig.Check(t, os.RemoveAll(f.ledgerDir()))
	}},
	{name: "whole store missing", cause: "is missing", needsHead: true, do: func(t *testing.T, f *dataDir) {
		rig.Check(t, os.RemoveAll(filepath.Join(f.config.Data, "jetstream")))
	}},
	{name: "recreated", cause: "recreated", do: func(t *testing.T, f *dataDir) {
		rig.Check(t, os.RemoveAll(f.ledgerDir()))
		f.offline(func(store ledger.Store) { rig.Check(t, store.Create(t.Context(), "another", false)) })
	}},
	{name: "recreated by hand", cause: "not made by Muster", do: func(t *testing.T, f *dataDir) {
		rig.Check(t, os.RemoveAll(f.ledgerDir()))
		f.offline(func(store ledger.Store) {
			rig.Must(store.JetStream().CreateStream(t.Context(), jetstream.StreamConfig{
				Name: store.Name, Subjects: []string{store.Subject},
			}))(t)
		})
	}},
	{name: "rolled back", cause: "truncated", needsHead: true, do: func(t *testing.T, f *dataDir) {
		store := filepath.Join(f.config.Data, "jetstream")
		old := copyOf(t, store)
		f.start().open("carol")
		f.stop()
		rig.Check(t, errors.Join(os.RemoveAll(store), os.CopyFS(store, os.DirFS(old))))
	}},
	{name: "tail cut off", cause: "the ledger is", needsHead: true, do: func(_ *testing.T, f *dataDir) {
		f.spoil(`"value":"v3"`, cut)
	}},
	{name: "cut behind a checkpoint", cause: "the ledger is", do: func(_ *testing.T, f *dataDir) {
		f.spoil("Muster-Life", cut)
	}},
	{name: "bit flipped", cause: "the ledger is", do: func(_ *testing.T, f *dataDir) { f.spoil(`"value":"v3"`, flip) }},
	{name: "purged", cause: "missing frames", do: func(t *testing.T, f *dataDir) {
		f.offline(func(store ledger.Store) { rig.Check(t, store.Purge(t.Context(), f.head().Seq)) })
	}},
	{name: "checkpoints missing", cause: "no readable checkpoint", do: func(t *testing.T, f *dataDir) {
		rig.Check(t, os.RemoveAll(f.streamDir("OBJ_muster_default_checkpoints")))
	}},
}

var newerFormats = []harm{
	{name: "newer stream", cause: "format 3", do: func(t *testing.T, f *dataDir) {
		f.offline(func(store ledger.Store) {
			config := rig.Must(store.Info(t.Context()))(t).Config
			config.Metadata["muster_format"] = "3"
			rig.Must(store.JetStream().UpdateStream(t.Context(), config))(t)
		})
	}},
	{name: "newer frame", cause: "format 3", do: func(t *testing.T, f *dataDir) {
		f.offline(func(store ledger.Store) {
			msg := rig.Must(frameAfter(t, f.head()).Message())(t)
			msg.Header.Set("Muster-Format", "3")
			rig.Must(store.Publish(t.Context(), msg))(t)
		})
	}},
	{name: "newer head file", cause: "format 3", needsHead: true, do: func(t *testing.T, f *dataDir) {
		head := rig.Must(os.ReadFile(f.headFile()))(t)
		rig.Check(t,
			os.WriteFile(f.headFile(), bytes.Replace(head, []byte(`"format":1`), []byte(`"format":3`), 1), 0o600))
	}},
}

// contents describes a stopped fleet's data. It opens a copy, so that the test's next start is the
// first to see any damage.
func (f *dataDir) contents() string {
	f.t.Helper()
	store, stop := bareServer(f.t, copyOf(f.t, f.config.Data))
	defer stop()
	return fmt.Sprintf("%+v\n%s", rig.Must(store.Survey(f.t.Context()))(f.t), rig.Must(os.ReadFile(f.headFile()))(f.t))
}

func TestDamageStopsAStartAndChangesNothing(t *testing.T) {
	t.Parallel()
	for _, harm := range slices.Concat(harms, newerFormats) {
		t.Run("up/"+harm.name, func(t *testing.T) {
			t.Parallel()
			f := unpack(t, format1)
			harm.do(t, f)
			before := f.contents()
			rig.Says(t, f.refusal().Error(), harm.cause, "Nothing was changed")
			rig.Same(t, "the data", f.contents(), before)
		})
		if harm.needsHead {
			continue
		}
		t.Run("serve/"+harm.name, func(t *testing.T) {
			t.Parallel()
			f := unpack(t, format1)
			harm.do(t, f)
			store := f.serve()
			before := rig.Must(store.Survey(t.Context()))(t)
			rig.Says(t, f.refusal().Error(), harm.cause, "Nothing was changed")
			rig.Same(t, "the store", rig.Must(store.Survey(t.Context()))(t), before)
		})
	}
}

func TestEmptyCheckpointBucketWitnessesALostLedger(t *testing.T) {
	t.Parallel()
	f := newDataDir(t)
	store := f.serve()
	f.start().until("the bucket is made", func(s *ledger.State) bool {
		return rig.Must(store.Survey(t.Context()))(t).CheckpointsLife == s.Life
	})
	f.stop()
	rig.Check(t, store.JetStream().DeleteStream(t.Context(), store.Name))
	rig.Says(t, f.refusal().Cause, "the ledger is missing")
}

func TestDamagedHeadFileStopsAStartUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	f := unpack(t, format1)
	life := f.head().Life
	rig.Check(t, os.WriteFile(f.headFile(), []byte(`{"form`), 0o600))
	rig.Says(t, f.refusal().Error(), f.headFile(), "muster verify")
	rig.Says(t, run(t, 1, "verify", "--data", f.config.Data), "Checked facts", f.headFile(), "Violations: 1")
	rig.Check(t, os.Remove(f.headFile()))
	rig.Same(t, "life", rig.Must(f.start().Status(t.Context()))(t).Life, life)
}

func TestForeignMessageIsSkipped(t *testing.T) {
	t.Parallel()
	f := newDataDir(t).start()
	c := f.populate()
	rig.Must(f.store.JetStream().Publish(t.Context(), f.store.Subject, []byte("not a frame")))(t)
	rig.Must(f.Open(t.Context(), muster.SessionConfig{Agent: "carol"}))(t) // The SDK rides out the writer's new term.
	f.restart()
	rig.Same(t, "version", rig.Must(f.put(c.lease, "", "v2"))(t).Version, 2)
	rig.Same(t, "live sessions", rig.Load(t, f.store).Count(wire.KindSession), 3)
	rig.Same(t, "foreign messages", f.Audit().Foreign, 1)
}

func TestDamagedNewestCheckpointFallsBackToTheOlder(t *testing.T) {
	t.Parallel()
	f := unpack(t, format1)
	var before *ledger.State
	f.offline(func(store ledger.Store) {
		before = rig.Load(t, store)
		objects := rig.Must(store.JetStream().ObjectStore(t.Context(), store.CheckpointBucket()))(t)
		rig.Must(objects.PutString(t.Context(), before.Checkpoints()[1].Object, "rubbish"))(t)
	})
	rig.Same(t, "live state", holdings(t, rig.Load(t, f.start().store)), holdings(t, before))
	rig.Same(t, "record", string(rig.Must(f.Record(t.Context(), "deploy/prod"))(t).Value), `"v4"`)
	rig.Says(t, fmt.Sprint(rig.Must(audit.Ledger(t.Context(), f.store))(t).Violations), before.Checkpoints()[1].Object)
}
