package protocol

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// awaitEdges waits for the roster to have that many edges, since spawn edges follow their sessions.
func (f *fleet) awaitEdges(count int) (edges []wire.Edge) {
	f.T.Helper()
	rig.Until(f.T, "the edges settle", func() bool {
		edges = f.snapshot().ok().Edges
		return len(edges) == count
	})
	return edges
}

func (f *fleet) awaitSpawn(parent, child session) {
	f.T.Helper()
	rig.Until(f.T, "the spawn edge shows", func() bool {
		return slices.ContainsFunc(f.snapshot().ok().Edges, func(e wire.Edge) bool {
			return e.Kind == wire.EdgeKindSpawn && e.From == parent.ID && e.To == child.ID
		})
	})
}

func (f *fleet) awaitRemovals(cursor wire.Cursor, count int) (removals []wire.Fact) {
	f.T.Helper()
	rig.Until(f.T, "the ledger shows the edges' removal", func() bool {
		removals = ofType(f.factsSince(cursor), wire.FactEdgeRemoved)
		return len(removals) == count
	})
	return removals
}

func (s session) parentOnRoster() wire.SessionID {
	s.f.T.Helper()
	roster := s.f.snapshot().ok().Sessions
	return roster[slices.Index(ids(roster), s.ID)].Parent
}

func edgeIDs(edges []wire.Edge) []string {
	return each(edges, func(e wire.Edge) string { return e.ID })
}

func TestEdgeDropsWhenEitherEndLeavesTheRoster(t *testing.T) {
	t.Parallel()
	f := start(t)
	parent := f.open("parent")
	leaver, stayer := f.open("leaver", childOf(parent)), f.open("stayer", childOf(parent))
	leaver.prompt(stayer).ok()
	f.awaitSpawn(parent, leaver)
	f.awaitSpawn(parent, stayer)
	rig.SameJSON(t, "parent", stayer.parentOnRoster(), parent.ID)
	cursor := f.cursor()

	leaver.close().ok()
	rig.SameJSON(t, "edges once a child has left", len(f.snapshot().ok().Edges), 1)
	parent.close().ok()
	rig.SameJSON(t, "edges once the parent has left", f.snapshot().ok().Edges, nil)
	rig.SameJSON(t, "parent once it has left", stayer.parentOnRoster(), "")
	f.awaitRemovals(cursor, 3)
}

func TestParentOffTheRosterIsAcceptedAndGivesNoEdge(t *testing.T) {
	t.Parallel()
	f := start(t)
	gone := f.open("gone")
	gone.close().ok()
	cursor := f.cursor()
	for _, parent := range []session{gone, f.stranger("")} {
		rig.SameJSON(t, "parent", f.open("orphan", childOf(parent)).parentOnRoster(), "")
	}

	parent := f.open("parent")
	f.awaitSpawn(parent, f.open("child", childOf(parent))) // The orphans have been considered by now.
	rig.SameJSON(t, "edges added", len(ofType(f.factsSince(cursor), wire.FactEdgeAdded)), 1)
}

func TestSpawnEdgeFollowsSeatsAcrossARenewal(t *testing.T) {
	t.Parallel()
	f := start(t)
	parent := f.open("parent", seat("p"))
	child := f.open("child", seat("c"), childOf(parent))
	f.awaitSpawn(parent, child)

	parent.close().ok()
	f.open("parent", seat("elsewhere"))
	f.open("namesake", seat("p"))
	renewed := f.open("parent", seat("p"))
	f.awaitSpawn(renewed, child)
	rig.SameJSON(t, "parent", child.parentOnRoster(), renewed.ID)

	child.close().ok()
	child = f.open("child", seat("c"), childOf(parent)) // It knows only the parent that started it.
	f.awaitSpawn(renewed, child)
	rig.SameJSON(t, "edges", len(f.snapshot().ok().Edges), 1)
	sameSet(t, "the renewed parent's tree", ids(f.kill(renewed).with(tree).ok().Sessions), idsOf(renewed, child))
}

func TestSessionIsNeverItsOwnParentThroughItsSeat(t *testing.T) {
	t.Parallel()
	f := start(t)
	first := f.open("alice", seat("main"))
	first.close().ok()
	renewed := f.open("alice", seat("main"), childOf(first))
	f.awaitSpawn(renewed, f.open("child", childOf(renewed)))
	rig.SameJSON(t, "edges", len(f.snapshot().ok().Edges), 1)
	rig.SameJSON(t, "parent", renewed.parentOnRoster(), "")
}

func TestEdgesCatchUpWithWhatHappenedWhileTheyWereAway(t *testing.T) {
	t.Parallel()
	f := start(t)
	parent, leaver := f.open("parent"), f.open("leaver")
	parent.prompt(leaver).ok()
	cursor := f.cursor()

	f.Mesh.StopService(t, wire.ServiceEdges)
	leaver.close().ok()
	child := f.open("child", childOf(parent))
	rig.SameJSON(t, "edges meanwhile", f.snapshot().ok().Edges, nil)
	f.Mesh.StartService(t, wire.ServiceEdges)

	f.awaitSpawn(parent, child)
	f.awaitRemovals(cursor, 1)
}

func TestPromptEdgeAgesOutOfItsWindowAndASpawnEdgeNever(t *testing.T) {
	t.Parallel()
	const window = 200 * time.Millisecond
	f := start(t)
	f.set(wire.SettingsChange{EdgeWindow: new(wire.ToMillis(window))}).ok()
	parent := f.open("parent")
	child := f.open("child", childOf(parent))
	f.awaitSpawn(parent, child)
	cursor := f.cursor()

	edge := parent.prompt(child).ok().Edge
	rig.SameJSON(t, "edge", edge, wire.Edge{
		ID: edge.ID, Kind: wire.EdgeKindPrompt, From: parent.ID, To: child.ID, At: edge.At,
	})
	removal := f.awaitRemovals(cursor, 1)[0]
	rig.SameJSON(t, "removed", rig.Decode[wire.Edge](t, removal.State), edge)
	if lasted := removal.At.Sub(edge.At); lasted < window {
		t.Errorf("the edge lasted %s of %s", lasted, window)
	}
	rig.SameJSON(t, "what is left", f.awaitEdges(1)[0].Kind, wire.EdgeKindSpawn)
}

func TestSenderKeepsItsLatest64PromptsApart(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	edges := []wire.Edge{bob.prompt(alice).ok().Edge}
	for range 66 {
		edges = append(edges, alice.prompt(bob).ok().Edge)
	}
	sameSet(t, "edges", edgeIDs(f.snapshot().ok().Edges), edgeIDs(slices.Delete(edges, 1, 3)))
}

func TestPromptToOneselfOrOffTheRosterIsDropped(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, gone := f.open("alice"), f.open("gone")
	gone.close().ok()
	cursor := f.cursor()
	for _, to := range []session{alice, gone, f.stranger("")} {
		rig.SameJSON(t, "dropped", alice.prompt(to).ok().Dropped, true)
	}
	f.wantNothingSince(cursor)
}

func TestDroppedPromptIsNotRemembered(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	const id = `"request_id":"r1"`
	rig.SameJSON(t, "dropped", alice.prompt(alice).with(id).ok().Dropped, true)
	rig.SameJSON(t, "dropped, under the same id", alice.prompt(bob).with(id).ok().Dropped, false)
}
