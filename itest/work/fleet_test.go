package work

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/audit"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// patience bounds every wait. Only a failing test uses it up.
const patience = time.Minute

// fleet is one test's mesh, and an operator's client. Its sessions outlast the test without a beat.
type fleet struct {
	*muster.Client
	t    *testing.T
	ctx  context.Context
	mesh *mustertest.Mesh
	conn *nats.Conn
	// ahead is how far the mesh's wall clock is from the real one.
	ahead atomic.Int64
}

// start makes the test parallel. When it ends, its ledger must pass the audit and fit the schemas.
func start(t *testing.T) *fleet {
	t.Helper()
	t.Parallel()
	return another(t)
}

func another(t *testing.T, options ...mustertest.Option) *fleet {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	t.Cleanup(cancel)
	f := &fleet{t: t, ctx: ctx}
	f.mesh = mustertest.Start(t, append(options,
		mustertest.WithSettings(wire.SettingsChange{Interval: new(wire.ToMillis(time.Hour))}),
		mustertest.WithClock(func() time.Time { return time.Now().Add(time.Duration(f.ahead.Load())) }))...)
	f.Client, f.conn = f.mesh.Client(t), f.mesh.Conn(t)
	t.Cleanup(f.inspect)
	return f
}

var factSchema = sync.OnceValues(func() (*jsonschema.Schema, error) { return jsonschema.NewCompiler().Compile("../../schemas/fact.json") })

func (f *fleet) inspect() {
	t := f.t
	if t.Failed() {
		return
	}
	same(t, "violations", read(f, func(store ledger.Store) (audit.Report, error) { return audit.Ledger(f.ctx, store) }).Violations, nil)
	seen := map[wire.FactType]int{}
	for _, e := range f.facts() {
		if seen[e.Type]++; e.Role == wire.ServiceWork && seen[e.Type] <= 20 { // Validating is slow.
			check(t, must(factSchema())(t).Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(e.Public())))(t)))
		}
	}
}

// read tries again if JetStream does not answer, since a store gives it little time.
func read[T any](f *fleet, from func(ledger.Store) (T, error)) (result T) {
	f.t.Helper()
	f.eventually("the ledger is read", func() bool {
		var err error
		if result, err = from(ledger.NewStore(f.conn, wire.DefaultFleet, 1)); err != nil {
			f.t.Log(err)
		}
		return err == nil
	})
	return result
}

// head returns the number of the last frame.
func (f *fleet) head() uint64 {
	return read(f, func(store ledger.Store) (*jetstream.StreamInfo, error) { return store.Info(f.ctx) }).State.LastSeq
}

func (f *fleet) facts() []*ledger.Entry {
	return read(f, func(store ledger.Store) (facts []*ledger.Entry, _ error) {
		for frame, err := range store.Frames(f.ctx, 1, f.head()) {
			if err != nil {
				return nil, err
			}
			facts = append(facts, frame.Entries...)
		}
		return facts, nil
	})
}

func (f *fleet) count(fact wire.FactType) (n int) {
	for _, e := range f.facts() {
		if e.Type == fact {
			n++
		}
	}
	return n
}

// restored returns a fleet that began its life from a backup of this one.
func (f *fleet) restored() *fleet {
	file, data := f.t.TempDir()+"/fleet.backup", f.t.TempDir()
	must(mesh.Backup(f.ctx, mesh.Config{Server: f.mesh.URL()}, file))(f.t)
	must(mesh.Restore(f.ctx, mesh.Config{Data: data}, file, mesh.RestoreOptions{}))(f.t)
	return another(f.t, func(c *mesh.Config) { c.Data = data })
}

// pass steps the mesh's wall clock.
func (f *fleet) pass(d time.Duration) { f.ahead.Add(int64(d)) }

// failOver has a new term of work take over, with nothing but the ledger.
func (f *fleet) failOver() {
	f.mesh.StopService(f.t, wire.ServiceWork)
	f.mesh.StartService(f.t, wire.ServiceWork)
}

func (f *fleet) eventually(what string, holds func() bool) {
	f.t.Helper()
	for giveUp := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			f.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// same stops the test unless got and want are alike as JSON.
func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if a, b := must(wire.Marshal(got))(t), must(wire.Marshal(want))(t); !bytes.Equal(a, b) {
		t.Fatalf("%s:\n got %.2000s\nwant %.2000s", what, a, b)
	}
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q does not say %q", text, part)
		}
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is used as must(f())(t), since Go cannot pass t beside f's two results.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

// refused is used as refused(f())(t, code).
func refused[T any](_ T, err error) func(*testing.T, wire.Code) wire.Error {
	return func(t *testing.T, code wire.Code) wire.Error {
		t.Helper()
		is(t, err, code)
		refusal, _ := errors.AsType[*wire.Error](err)
		return *refusal
	}
}
