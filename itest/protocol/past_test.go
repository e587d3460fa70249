package protocol

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func (f *fleet) agents() call[wire.KnownAgents] {
	return newCall[wire.KnownAgents](f, wire.QueryAgents, "", &wire.AgentsRequest{})
}

func (f *fleet) since(t time.Time) call[wire.Changes] {
	return newCall[wire.Changes](f, wire.QueryChanges, "", &wire.ChangesRequest{Since: t})
}

func TestAgentsAreListedLiveOrNotWithTheirLastEnding(t *testing.T) {
	t.Parallel()
	f := start(t)
	first, second := f.open("busy"), f.open("busy")
	f.open("busy")
	f.open("busy")
	f.kill(second).ok()
	busy := first.close().with(`"exit_code":3`).ok().Session
	gone := f.kill(f.open("gone")).ok().Sessions[0]
	f.freeze("barred").ok()
	f.restart()

	page := f.agents().with(`"limit":2`).ok()
	rest := f.agents().page(page.NextPage).ok()
	agents := slices.Concat(page.Agents, rest.Agents)
	for i := range agents {
		rig.Same(t, "it has no time of creation", agents[i].CreatedAt.IsZero(), false)
		agents[i].CreatedAt = time.Time{}
	}
	rig.SameJSON(t, "agents", agents, []wire.KnownAgent{
		{Name: "barred", Frozen: true},
		{Name: "busy", Live: 2, EndedAt: busy.EndedAt, Reason: wire.ReasonSignedOut, ExitCode: new(3)},
		{Name: "gone", EndedAt: gone.EndedAt, Reason: wire.ReasonKilled},
	})
	rig.Same(t, "the page after the last", rest.NextPage, "")
}

func TestChangesSinceATimeStartAtItsFirstFact(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	for range 5 {
		alice.claim("a", "b").ok()
		f.status().ok() // Its barrier is a frame with no facts.
		alice.drop("a", "b").ok()
	}
	all := newCall[wire.Changes](f, wire.QueryChanges, "", &wire.ChangesRequest{Last: new(uint64(1000))}).ok().Facts
	for _, fact := range all[:len(all)-2] {
		for _, at := range []time.Time{fact.At, fact.At.Add(time.Nanosecond)} {
			want := all[slices.IndexFunc(all, func(other wire.Fact) bool { return !other.At.Before(at) })]
			rig.Same(t, "the first fact since "+at.String(), f.since(at).ok().Facts[0].N, want.N)
		}
	}
	rig.Same(t, "the first fact ever", f.since(time.Unix(0, 0).UTC()).ok().Facts[0].N, 1)

	future := f.since(time.Now().Add(time.Hour).UTC()).ok()
	rig.Same(t, "facts of the future", len(future.Facts), 0)
	alice.claim("c").ok()
	rig.Same(t, "facts after its cursor", types(f.factsSince(future.Cursor)), []wire.FactType{wire.FactClaimTaken})
	f.since(time.Now()).with(`"last":1`).refused(wire.CodeInvalid)
}
