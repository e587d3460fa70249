package work

import (
	"bytes"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// fleet is one whose sessions outlast the test without a beat.
type fleet struct{ *rig.Fleet }

// start makes the test parallel. When it ends, its ledger must pass the audit and fit the schemas.
func start(t *testing.T) *fleet {
	t.Helper()
	t.Parallel()
	return another(t)
}

func another(t testing.TB, options ...mustertest.Option) *fleet {
	t.Helper()
	f := &fleet{rig.Start(t, append(options, rig.NoBeats)...)}
	t.Cleanup(f.inspect)
	return f
}

var factSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	return jsonschema.NewCompiler().Compile("../../schemas/fact.json")
})

func (f *fleet) inspect() {
	t := f.T
	if t.Failed() {
		return
	}
	f.Audit()
	seen := map[wire.FactType]int{}
	for _, e := range f.facts() {
		seen[e.Type]++
		if e.Role == wire.ServiceWork && seen[e.Type] <= 20 { // Validating is slow.
			fact := rig.Must(jsonschema.UnmarshalJSON(bytes.NewReader(rig.Must(e.Public())(t))))(t)
			rig.Check(t, rig.Must(factSchema())(t).Validate(fact))
		}
	}
}

// read tries again if JetStream does not answer, since a store gives it little time.
func read[T any](f *fleet, from func(ledger.Store) (T, error)) (result T) {
	f.T.Helper()
	rig.Until(f.T, "the ledger is read", func() bool {
		var err error
		result, err = from(f.Store())
		if err != nil {
			f.T.Log(err)
		}
		return err == nil
	})
	return result
}

// head returns the number of the last frame.
func (f *fleet) head() uint64 {
	return read(f, func(store ledger.Store) (*jetstream.StreamInfo, error) { return store.Info(f.Ctx) }).State.LastSeq
}

func (f *fleet) facts() []*ledger.Entry {
	return read(f, func(store ledger.Store) (facts []*ledger.Entry, _ error) {
		for frame, err := range store.Frames(f.Ctx, 1, f.head()) {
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
	file, data := f.T.TempDir()+"/fleet.backup", f.T.TempDir()
	rig.Must(mesh.Backup(f.Ctx, mesh.Config{Server: f.URL}, file))(f.T)
	rig.Must(mesh.Restore(f.Ctx, mesh.Config{Data: data}, file, mesh.RestoreOptions{}))(f.T)
	return another(f.T, func(c *mesh.Config) { c.Data = data })
}
