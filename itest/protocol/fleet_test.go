package protocol

import (
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// nobody is the id of a session that never existed.
const nobody wire.SessionID = "00000000-0000-4000-8000-000000000000"

// fleet is one test's mesh, and its tapped connection to it.
type fleet struct {
	*rig.Fleet
	js  jetstream.JetStream
	tap *tap
}

// start runs a mesh in which a session outlasts the test without beating, unless
// it asks for a short interval.
func start(t *testing.T) *fleet {
	t.Helper()
	return startWith(t, wire.SettingsChange{Interval: new(wire.ToMillis(time.Hour)), MissedBeats: new(2)})
}

func startWith(t *testing.T, settings wire.SettingsChange) *fleet {
	t.Helper()
	f := &fleet{Fleet: rig.Start(t, mustertest.WithSettings(settings))}
	f.js = rig.Must(jetstream.New(f.Conn))(t)
	f.tap = newTap(f)
	return f
}

// restart stops and starts the whole mesh, and returns once the fleet's views are current.
func (f *fleet) restart() {
	f.T.Helper()
	f.Mesh.Restart(f.T)
	rig.Until(f.T, "the connection is back", func() bool { return f.Conn.FlushTimeout(time.Second) == nil })
	rig.Until(f.T, "views are current", func() bool { return !f.snapshot().ok().Stale })
}

func (f *fleet) cursor() wire.Cursor {
	f.T.Helper()
	return f.status().ok().Cursor
}

// factsSince returns the facts about agents that follow a cursor. It leaves out
// the mesh's own, which a loaded machine can add at any time.
func (f *fleet) factsSince(cursor wire.Cursor) []wire.Fact {
	f.T.Helper()
	public := []wire.Kind{
		wire.KindAgent, wire.KindSession, wire.KindLease, wire.KindClaim,
		wire.KindRecord, wire.KindEdge, wire.KindAlarm, wire.KindSettings,
	}
	var facts []wire.Fact
	for {
		changes := f.changes(cursor).ok()
		facts = append(facts, changes.Facts...)
		cursor = changes.Cursor
		if !changes.More {
			return slices.DeleteFunc(facts, func(fact wire.Fact) bool {
				return !slices.Contains(public, fact.Key.Kind())
			})
		}
	}
}

func (f *fleet) wantNothingSince(cursor wire.Cursor) {
	f.T.Helper()
	rig.SameJSON(f.T, "facts added", types(f.factsSince(cursor)), nil)
}

func (f *fleet) wantRoster(want ...session) {
	f.T.Helper()
	sameSet(f.T, "roster", ids(f.snapshot().ok().Sessions), idsOf(want...))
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

func sameSet[T ~string](t testing.TB, what string, got, want []T) {
	t.Helper()
	rig.SameJSON(t, what, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}
