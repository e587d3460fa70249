//go:build unix

package inbox

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func arrow(kind wire.EdgeKind, from, to *muster.Session) string {
	return fmt.Sprintln(kind, from.ID(), to.ID())
}

// settledEdges returns the edges once the service has dealt with all that has happened,
// which it shows by drawing one for a later message, and removing it.
func (f *fleet) settledEdges() (edges []wire.Edge) {
	f.T.Helper()
	from, to := f.Session("marker"), f.Session("marker")
	id := f.send(from.Mail(), "marker", "mark")
	f.take(to)
	marked := func(fact wire.FactType) func() bool {
		return func() bool {
			return slices.ContainsFunc(f.Facts(fact), func(fact wire.Fact) bool {
				return fact.Key == wire.KindEdge.Key(string(id))
			})
		}
	}
	rig.Until(f.T, "the marker's edge is added", marked(wire.FactEdgeAdded))
	rig.Check(f.T, from.Close(f.Ctx))
	rig.Until(f.T, "the marker's edge is removed", marked(wire.FactEdgeRemoved))
	edges = append(edges, rig.Must(f.Snapshot(f.Ctx, wire.SnapshotRequest{}))(f.T).Edges...)
	slices.SortFunc(edges, func(a, b wire.Edge) int { return a.At.Compare(b.At) })
	return edges
}

func (f *fleet) wantEdges(want ...string) {
	f.T.Helper()
	var got []string
	for _, edge := range f.settledEdges() {
		got = append(got, fmt.Sprintln(edge.Kind, edge.From, edge.To))
	}
	rig.Same(f.T, "edges", got, want)
}

func (f *fleet) timesDrawn(id wire.MessageID) int {
	return len(slices.DeleteFunc(f.Facts(wire.FactEdgeAdded), func(fact wire.Fact) bool {
		return fact.Key != wire.KindEdge.Key(string(id))
	}))
}

func TestMessagesBetweenLiveSessionsAreEdgesOnceAndUntilTheWindowEnds(t *testing.T) {
	f := start(t)
	alice, bob := f.Session("alice"), f.Session("bob")
	f.send(f.operator, "bob", "no edge")
	f.take(bob)
	f.Mesh.StopService(t, wire.ServiceEdges)
	id := f.send(alice.Mail(), "bob", "well?")
	f.take(bob)
	f.Mesh.StartService(t, wire.ServiceEdges)
	f.wantEdges(arrow("prompt", alice, bob))

	reply := f.reply(bob.Mail(), id, "fine").Reply
	f.wantEdges(arrow("prompt", alice, bob), arrow("reply", bob, alice))
	f.FailOver(wire.ServiceEdges)
	f.wantEdges(arrow("prompt", alice, bob), arrow("reply", bob, alice))

	f.Clock.Step(wire.DefaultSettings().EdgeWindow.Duration() + time.Second)
	f.wantEdges()
	f.take(alice)
	f.FailOver(wire.ServiceEdges)
	f.wantEdges()
	rig.Same(t, "times that each was drawn", []int{f.timesDrawn(id), f.timesDrawn(reply)}, []int{1, 1})
}

func TestEdgeFollowsARedeliveryAndNeedsALiveSender(t *testing.T) {
	f := start(t)
	alice, first, second, third := f.Session("alice"), f.Session("bob"), f.Session("bob"), f.Session("bob")
	f.send(alice.Mail(), "bob", "one")
	f.send(alice.Mail(), "bob", "two")
	f.receive(first)
	f.wantEdges(arrow("prompt", alice, first))
	f.Clock.Step(wire.AcceptWithin)
	f.receive(second)
	f.wantEdges(arrow("prompt", alice, second))
	f.KillSession(second.ID())
	f.take(third)
	f.wantEdges(arrow("prompt", alice, third))
	f.KillSession(alice.ID())
	f.take(third)
	f.wantEdges()
}

func TestSenderKeepsOnlyItsNewestEdges(t *testing.T) {
	f := start(t)
	alice, bob := f.Session("alice"), f.Session("bob")
	var ids []string
	for i := range 70 {
		if i == 20 {
			f.settledEdges()
			f.Mesh.StopService(t, wire.ServiceEdges)
		}
		ids = append(ids, string(f.send(alice.Mail(), "bob", "again")))
		f.take(bob)
	}
	f.Mesh.StartService(t, wire.ServiceEdges)
	f.settledEdges()
	f.reply(f.operator, wire.MessageID(ids[0]), "this touches one that made way")
	f.FailOver(wire.ServiceEdges)
	var got []string
	for _, edge := range f.settledEdges() {
		got = append(got, edge.ID)
	}
	rig.Same(t, "edges", got, ids[len(ids)-64:])
	rig.Same(t, "times that the first was drawn", f.timesDrawn(wire.MessageID(ids[0])), 1)
}
