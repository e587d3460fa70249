package rig

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// Fleet is one test's fleet, and an operator's client of it. [Start] hosts it in the test's
// process, [Up.Fleet] in `muster up`, and [Cluster.Fleet] in copies of `muster serve`.
type Fleet struct {
	*muster.Client
	T testing.TB
	// Ctx is for calls that must succeed. It lasts through the test's cleanups, or five times [Patience].
	Ctx context.Context
	// URL is every server's address, with a password if they ask for one.
	URL  string
	Conn *nats.Conn

	// Mesh and Clock are those of a fleet in the test's process.
	Mesh  *mustertest.Mesh
	Clock *Clock

	// Servers and Copies are those of a fleet in other processes.
	Servers Cluster
	Copies  []*Process
	shipped *Shipped // Nil if the servers let anyone in.
}

// Join returns a fleet that something else hosts, once NATS answers. Its services may not serve yet.
func Join(t testing.TB, urls string, name wire.Fleet, options ...nats.Option) *Fleet {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 5*Patience)
	t.Cleanup(cancel)
	return &Fleet{
		Client: ConnectWith(t, muster.Config{Server: urls, Fleet: name, Options: options}),
		T:      t, Ctx: ctx, URL: urls, Conn: Dial(t, urls, options...),
	}
}

// Shell returns one whose commands reach the fleet, outside any session.
func (f *Fleet) Shell() Shell {
	shell := NewShell(f.T).With("NATS_URL=" + f.URL)
	if f.Fleet() != wire.DefaultFleet {
		return shell.With("MUSTER_FLEET=" + string(f.Fleet()))
	}
	return shell
}

// Show returns an item with all that belongs to it.
func (f *Fleet) Show(item wire.ItemRef) wire.ItemDetail {
	f.T.Helper()
	return Must(f.Item(Context(f.T), item))(f.T)
}

// AllAlarms returns the fleet's alarms.
func (f *Fleet) AllAlarms() []wire.Alarm {
	f.T.Helper()
	return Must(f.Alarms(Context(f.T), wire.AlarmsRequest{}))(f.T).Alarms
}

// AwaitAlarm waits until the fleet has an alarm of that kind.
func (f *Fleet) AwaitAlarm(kind wire.AlarmKind) {
	f.T.Helper()
	Until(f.T, "there is the alarm "+string(kind), func() bool {
		return slices.ContainsFunc(f.AllAlarms(), func(a wire.Alarm) bool { return a.Kind == kind })
	})
}

// WantAlarms wants the fleet's alarms to be of just these kinds, in this order.
func (f *Fleet) WantAlarms(kinds ...wire.AlarmKind) {
	f.T.Helper()
	alarms := f.AllAlarms()
	if !slices.EqualFunc(alarms, kinds, func(a wire.Alarm, kind wire.AlarmKind) bool { return a.Kind == kind }) {
		f.T.Fatalf("got the alarms %+v, want %v", alarms, kinds)
	}
}

// Facts returns the ledger's facts of the given types, or all of them.
func (f *Fleet) Facts(types ...wire.FactType) (facts []wire.Fact) {
	f.T.Helper()
	request := wire.ChangesRequest{Last: new(uint64(wire.MaxFence))}
	for more := true; more; {
		changes, err := f.Changes(Context(f.T), request)
		if errors.Is(err, wire.CodeCursorExpired) {
			return f.Facts(types...) // The ledger was trimmed under the reading.
		}
		Check(f.T, err)
		for _, fact := range changes.Facts {
			if len(types) == 0 || slices.Contains(types, fact.Type) {
				facts = append(facts, fact)
			}
		}
		request, more = wire.ChangesRequest{Cursor: changes.Cursor}, changes.More
	}
	return facts
}
