package protocol

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/pkg/wire"
)

const (
	// patience bounds every wait. Only a failing test uses it up.
	patience = 40 * time.Second
	// nobody is the id of a session that never existed.
	nobody wire.SessionID = "00000000-0000-4000-8000-000000000000"
)

// fleet is one test's mesh, and its tapped connection to it.
type fleet struct {
	t    *testing.T
	mesh *mustertest.Mesh
	conn *nats.Conn
	js   jetstream.JetStream
	tap  *tap
}

// start runs a mesh in which a session outlasts the test without beating, unless
// it asks for a short interval.
func start(t *testing.T) *fleet {
	t.Helper()
	return startWith(t, wire.SettingsChange{Interval: new(wire.ToMillis(time.Hour)), MissedBeats: new(2)})
}

func startWith(t *testing.T, settings wire.SettingsChange) *fleet {
	t.Helper()
	f := &fleet{t: t, mesh: mustertest.Start(t, mustertest.WithSettings(settings))}
	f.conn = f.mesh.Conn(t)
	f.js = must(jetstream.New(f.conn))(t)
	f.tap = newTap(f)
	return f
}

// restart stops and starts the whole mesh, and returns once the fleet's views are current.
func (f *fleet) restart() {
	f.t.Helper()
	f.mesh.Restart(f.t)
	f.eventually("the connection is back", func() bool { return f.conn.FlushTimeout(time.Second) == nil })
	f.eventually("views are current", func() bool { return !f.snapshot().ok().Stale })
}

func (f *fleet) eventually(what string, holds func() bool) {
	f.t.Helper()
	for giveUp := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			f.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (f *fleet) cursor() wire.Cursor {
	f.t.Helper()
	return f.status().ok().Cursor
}

// factsSince returns the facts about agents that follow a cursor. It leaves out
// the mesh's own, which a loaded machine can add at any time.
func (f *fleet) factsSince(cursor wire.Cursor) []wire.Fact {
	f.t.Helper()
	public := []wire.Kind{
		wire.KindAgent, wire.KindSession, wire.KindLease, wire.KindClaim,
		wire.KindRecord, wire.KindEdge, wire.KindAlarm, wire.KindSettings,
	}
	var facts []wire.Fact
	for {
		changes := f.changes(cursor).ok()
		facts = append(facts, changes.Facts...)
		if cursor = changes.Cursor; !changes.More {
			return slices.DeleteFunc(facts, func(fact wire.Fact) bool { return !slices.Contains(public, fact.Key.Kind()) })
		}
	}
}

func (f *fleet) wantNothingSince(cursor wire.Cursor) {
	f.t.Helper()
	same(f.t, "facts added", types(f.factsSince(cursor)), nil)
}

func (f *fleet) wantRoster(want ...session) {
	f.t.Helper()
	sameSet(f.t, "roster", ids(f.snapshot().ok().Sessions), idsOf(want...))
}

func ofType(facts []wire.Fact, want wire.FactType) []wire.Fact {
	return slices.DeleteFunc(slices.Clone(facts), func(fact wire.Fact) bool { return fact.Type != want })
}

func each[From, To any](list []From, convert func(From) To) []To {
	var converted []To
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

func types(facts []wire.Fact) []wire.FactType {
	return each(facts, func(fact wire.Fact) wire.FactType { return fact.Type })
}

func ids(sessions []wire.Session) []wire.SessionID {
	return each(sessions, func(s wire.Session) wire.SessionID { return s.ID })
}

func idsOf(sessions ...session) []wire.SessionID {
	return each(sessions, func(s session) wire.SessionID { return s.ID })
}

func paths(claims []wire.Claim) []wire.Resource {
	return each(claims, func(c wire.Claim) wire.Resource { return c.Resource })
}

// same stops the test unless got equals want. An empty list equals a nil one.
func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) && string(encode(t, got)) != string(encode(t, want)) {
		t.Fatalf("%s:\n got %.2000s\nwant %.2000s", what, encode(t, got), encode(t, want))
	}
}

func sameSet[T ~string](t *testing.T, what string, got, want []T) {
	t.Helper()
	same(t, what, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func encode[T any](t *testing.T, message T) json.RawMessage {
	t.Helper()
	return must(wire.Marshal(message))(t)
}

func decode[T any](t *testing.T, data []byte) T {
	t.Helper()
	var message T
	check(t, wire.Unmarshal(data, &message))
	return message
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
