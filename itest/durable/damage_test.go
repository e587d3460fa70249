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

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/audit"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func (f *fleet) streamDir(name string) string {
	return filepath.Join(f.config.Data, "jetstream", "$G", "streams", name)
}

func (f *fleet) ledgerDir() string { return f.streamDir(f.config.Fleet.LedgerStream()) }

// spoil changes the ledger's file, given the place where marker first stands in it.
func (f *fleet) spoil(marker string, change func(data []byte, at int) []byte) {
	f.t.Helper()
	for _, path := range try(filepath.Glob(filepath.Join(f.ledgerDir(), "msgs", "*.blk"))).or(f.t) {
		if data := try(os.ReadFile(path)).or(f.t); bytes.Contains(data, []byte(marker)) {
			check(f.t, os.WriteFile(path, change(data, bytes.Index(data, []byte(marker))), 0o600))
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
	check(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// harm is one way to damage the fixture's data.
type harm struct {
	name, cause string
	// needsHead marks what only the head file can show.
	needsHead bool
	do        func(*testing.T, *fleet)
}

var harms = []harm{
	{name: "missing", cause: "is missing", do: func(t *testing.T, f *fleet) { check(t, os.RemoveAll(f.ledgerDir())) }},
	{name: "whole store missing", cause: "is missing", needsHead: true, do: func(t *testing.T, f *fleet) {
		check(t, os.RemoveAll(filepath.Join(f.config.Data, "jetstream")))
	}},
	{name: "recreated", cause: "recreated", do: func(t *testing.T, f *fleet) {
		check(t, os.RemoveAll(f.ledgerDir()))
		f.offline(func(store ledger.Store) { check(t, store.Create(t.Context(), "another", false)) })
	}},
	{name: "recreated by hand", cause: "not made by Muster", do: func(t *testing.T, f *fleet) {
		check(t, os.RemoveAll(f.ledgerDir()))
		f.offline(func(store ledger.Store) {
			try(store.JetStream().CreateStream(t.Context(), jetstream.StreamConfig{Name: store.Name, Subjects: []string{store.Subject}})).or(t)
		})
	}},
	{name: "rolled back", cause: "truncated", needsHead: true, do: func(t *testing.T, f *fleet) {
		store := filepath.Join(f.config.Data, "jetstream")
		old := copyOf(t, store)
		f.start().open("carol")
		f.stop()
		check(t, errors.Join(os.RemoveAll(store), os.CopyFS(store, os.DirFS(old))))
	}},
	{name: "tail cut off", cause: "the ledger is", needsHead: true, do: func(_ *testing.T, f *fleet) { f.spoil(`"value":"v3"`, cut) }},
	{name: "cut behind a checkpoint", cause: "the ledger is", do: func(_ *testing.T, f *fleet) { f.spoil("Muster-Life", cut) }},
	{name: "bit flipped", cause: "the ledger is", do: func(_ *testing.T, f *fleet) { f.spoil(`"value":"v3"`, flip) }},
	{name: "purged", cause: "missing frames", do: func(t *testing.T, f *fleet) {
		f.offline(func(store ledger.Store) { check(t, store.Purge(t.Context(), f.head().Seq)) })
	}},
	{name: "checkpoints missing", cause: "no readable checkpoint", do: func(t *testing.T, f *fleet) {
		check(t, os.RemoveAll(f.streamDir("OBJ_muster_default_checkpoints")))
	}},
}

var newerFormats = []harm{
	{name: "newer stream", cause: "format 2", do: func(t *testing.T, f *fleet) {
		f.offline(func(store ledger.Store) {
			config := try(store.Info(t.Context())).or(t).Config
			config.Metadata["muster_format"] = "2"
			try(store.JetStream().UpdateStream(t.Context(), config)).or(t)
		})
	}},
	{name: "newer frame", cause: "format 2", do: func(t *testing.T, f *fleet) {
		f.offline(func(store ledger.Store) {
			msg := frameAfter(t, f.head()).Message()
			msg.Header.Set("Muster-Format", "2")
			try(store.Publish(t.Context(), msg)).or(t)
		})
	}},
	{name: "newer head file", cause: "format 2", needsHead: true, do: func(t *testing.T, f *fleet) {
		head := try(os.ReadFile(f.headFile())).or(t)
		check(t, os.WriteFile(f.headFile(), bytes.Replace(head, []byte(`"format":1`), []byte(`"format":2`), 1), 0o600))
	}},
}

// contents describes a stopped fleet's data. It opens a copy, so that the test's next start is the first to see any damage.
func (f *fleet) contents() string {
	f.t.Helper()
	store, stop := bareServer(f.t, copyOf(f.t, f.config.Data))
	defer stop()
	return fmt.Sprintf("%+v\n%s", try(store.Survey(f.t.Context())).or(f.t), try(os.ReadFile(f.headFile())).or(f.t))
}

func TestDamageStopsAStartAndChangesNothing(t *testing.T) {
	t.Parallel()
	for _, harm := range slices.Concat(harms, newerFormats) {
		t.Run("up/"+harm.name, func(t *testing.T) {
			t.Parallel()
			f := unpack(t, format1)
			harm.do(t, f)
			before := f.contents()
			says(t, f.refusal().Error(), harm.cause, "Nothing was changed")
			same(t, "the data", f.contents(), before)
		})
		if harm.needsHead {
			continue
		}
		t.Run("serve/"+harm.name, func(t *testing.T) {
			t.Parallel()
			f := unpack(t, format1)
			harm.do(t, f)
			store := f.serve()
			before := try(store.Survey(t.Context())).or(t)
			says(t, f.refusal().Error(), harm.cause, "Nothing was changed")
			same(t, "the store", try(store.Survey(t.Context())).or(t), before)
		})
	}
}

func TestEmptyCheckpointBucketWitnessesALostLedger(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	store := f.serve()
	f.start().until("the bucket is made", func(s *ledger.State) bool { return try(store.Survey(t.Context())).or(t).Witnessed == s.Life })
	f.stop()
	check(t, store.JetStream().DeleteStream(t.Context(), store.Name))
	says(t, f.refusal().Cause, "the ledger is missing")
}

func TestDamagedHeadFileStopsAStartUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	f := unpack(t, format1)
	life := f.head().Life
	check(t, os.WriteFile(f.headFile(), []byte(`{"form`), 0o600))
	says(t, f.refusal().Error(), f.headFile(), "muster verify")
	says(t, run(t, 1, "verify", "--data", f.config.Data), "Checked facts", f.headFile(), "Violations: 1")
	check(t, os.Remove(f.headFile()))
	same(t, "life", try(f.start().Status(t.Context())).or(t).Life, life)
}

func TestForeignMessageIsSkipped(t *testing.T) {
	t.Parallel()
	f := newFleet(t).start()
	c := f.populate()
	try(f.store.JetStream().Publish(t.Context(), f.store.Subject, []byte("not a frame"))).or(t)
	try(f.Open(t.Context(), muster.SessionConfig{Agent: "carol"})).or(t) // The SDK rides out the writer's new term.
	f.restart()
	same(t, "version", try(f.put(c.lease, "", "v2")).or(t).Version, 2)
	same(t, "live sessions", load(t, f.store).Count(wire.KindSession), 3)
	same(t, "foreign messages", f.sound().Foreign, 1)
}

func TestDamagedNewestCheckpointFallsBackToTheOlder(t *testing.T) {
	t.Parallel()
	f := unpack(t, format1)
	var before *ledger.State
	f.offline(func(store ledger.Store) {
		before = load(t, store)
		objects := try(store.JetStream().ObjectStore(t.Context(), store.CheckpointBucket())).or(t)
		try(objects.PutString(t.Context(), before.Checkpoints()[1].Object, "rubbish")).or(t)
	})
	same(t, "live state", holdings(load(t, f.start().store)), holdings(before))
	same(t, "record", string(try(f.Record(t.Context(), "deploy/prod")).or(t).Value), `"v4"`)
	says(t, fmt.Sprint(try(audit.Ledger(t.Context(), f.store)).or(t).Violations), before.Checkpoints()[1].Object)
}
