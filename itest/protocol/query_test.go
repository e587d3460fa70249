package protocol

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestQuerySeesEveryCommitAcknowledgedBeforeIt(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	for range 25 {
		lease := alice.hold("r")
		rig.SameJSON(t, "holders", f.holder("r").ok().Leases, []wire.Lease{lease})
		written := alice.put(lease, "r", "1").ok().Record
		rig.SameJSON(t, "record", f.record("r").ok().Record, written)
		alice.release(lease).ok()
		rig.SameJSON(t, "current", f.fence("r", lease).ok().Current, false)
	}
}

func TestSnapshotOfOneAgentKeepsItsOwnAndTheEdgesThatTouchThem(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob, carol := f.open("alice"), f.open("bob"), f.open("carol")
	lease, claims, edge := alice.hold("a"), alice.claim("a").ok().Claims, bob.prompt(alice).ok().Edge
	bob.hold("b")
	bob.claim("b").ok()
	bob.prompt(carol).ok()

	got := f.snapshot().with(`"agent":"alice"`).ok()
	rig.SameJSON(t, "snapshot", got, wire.Snapshot{
		Cursor: got.Cursor, Stale: got.Stale,
		Sessions: []wire.Session{alice.Session}, Edges: []wire.Edge{edge}, Leases: []wire.Lease{lease}, Claims: claims,
	})
	rig.SameJSON(t, "an unknown agent's sessions", f.snapshot().with(`"agent":"dave"`).ok().Sessions, nil)
}

func TestLongPollWaitsForAChangeOrForItsTime(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	cursor := f.cursor()
	snapshot, changes := f.snapshot().with(fmt.Sprintf(`"cursor":%q`, cursor)), f.changes(cursor)
	snapshotPoll, changesPoll := snapshot.wait(wire.MaxWait).send(), changes.wait(wire.MaxWait).send()

	const wait = 100 * time.Millisecond
	alice.beat().ok()
	sent := time.Now()
	rig.SameJSON(t, "cursor of an idle snapshot", snapshot.wait(wait).ok().Cursor, cursor)
	idle := changes.wait(wait).ok()
	rig.SameJSON(t, "idle changes", idle, wire.Changes{Cursor: cursor, Stale: idle.Stale})
	if waited := time.Since(sent); waited < 2*wait {
		t.Errorf("two waits of %s took %s", wait, waited)
	}

	lease := alice.hold("r")
	rig.SameJSON(t, "leases", snapshotPoll.ok().Leases, []wire.Lease{lease})
	rig.SameJSON(t, "facts", types(changesPoll.ok().Facts), []wire.FactType{wire.FactLeaseGranted})
	rig.SameJSON(t, "leases for an old cursor", snapshot.wait(wire.MaxWait).ok().Leases, []wire.Lease{lease})
}

func TestChangesCanStartAFewFactsBeforeTheNewest(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.open("alice").hold("r")
	last := func(count uint64) []wire.Fact {
		return newCall[wire.Changes](f, wire.QueryChanges, "", &wire.ChangesRequest{Last: &count}).ok().Facts
	}
	rig.SameJSON(t, "none", last(0), nil)
	rig.SameJSON(t, "two", types(last(2)), []wire.FactType{wire.FactSessionOpened, wire.FactLeaseGranted})
	rig.SameJSON(t, "the first of more than there are", last(1000)[0].N, 1)
}

func TestCursorOfAnotherLifeHasExpired(t *testing.T) {
	t.Parallel()
	f, other := start(t), start(t)
	foreign := other.cursor()
	f.changes(foreign).refused(wire.CodeCursorExpired)
	alice := f.open("alice")
	snapshot := f.snapshot().with(fmt.Sprintf(`"cursor":%q`, foreign)).wait(wire.MaxWait).ok()
	rig.SameJSON(t, "roster", ids(snapshot.Sessions), idsOf(alice))
}

func TestSessionIsFoundByIDOrSuffixAlsoOnceEnded(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	bySuffix := f.find(wire.SessionRequest{Suffix: alice.ID.Short()})
	rig.SameJSON(t, "live", bySuffix.ok().Session, alice.Session)
	ended := alice.close().ok().Session
	rig.SameJSON(t, "ended", bySuffix.ok().Session, ended)
	f.find(wire.SessionRequest{Session: nobody}).refused(wire.CodeNotFound)
	f.find(wire.SessionRequest{Suffix: string(nobody[20:])}).refused(wire.CodeNotFound)

	for endings := map[string]bool{}; ; { // Two of 17 ids must end alike.
		ending := string(f.open("bob").ID[35:])
		if endings[ending] {
			f.find(wire.SessionRequest{Suffix: ending}).refused(wire.CodeConflict)
			return
		}
		endings[ending] = true
	}
}

func TestHolderListsWhatOverlapsAndNothingElse(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	lease := alice.hold("src/pkg/a.go", "src/pkg/b.go")
	alice.hold("src/pkg2")
	alice.claim("src", "src/cmd", "src/pkg/c.go").ok()

	holders := f.holder("/src/pkg").ok()
	rig.SameJSON(t, "leases", holders.Leases, []wire.Lease{lease})
	sameSet(t, "claims", paths(holders.Claims), []wire.Resource{"src", "src/pkg/c.go"})
	free := f.holder("docs").ok()
	rig.SameJSON(t, "holders of a free path", len(free.Leases)+len(free.Claims), 0)
}

func TestStatusNamesTheHolderOfEveryRole(t *testing.T) {
	t.Parallel()
	f := start(t)
	var status wire.FleetStatus
	rig.Until(f.T, "every role is live and nothing is wrong", func() bool {
		status = f.status().ok()
		return !status.Stale && len(status.Warnings) == 0 && status.Ledger != nil &&
			!slices.ContainsFunc(wire.Services(), func(s wire.Service) bool { return !status.Roles[s].Live })
	})
	sameSet(t, "roles", slices.Collect(maps.Keys(status.Roles)), wire.Services())
	for service, role := range status.Roles {
		if role.Service != service || role.Instance == "" || role.Fence > status.Ledger.Head {
			t.Errorf("%s is held by %+v, with the ledger at %d", service, role, status.Ledger.Head)
		}
	}
	f.wantRoster()
}

func TestViewsSayStaleWhileLeasesOrPresenceIsAway(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	lease := alice.hold("r")
	rig.SameJSON(t, "current", f.fence("r", lease).ok().Current, true)

	f.Mesh.StopService(t, wire.ServiceLeases)
	roster, holders, fence := f.snapshot().send(), f.holder("r").send(), f.fence("r", lease).send()
	shown := roster.ok()
	rig.SameJSON(t, "the snapshot is stale", shown.Stale, true)
	rig.SameJSON(t, "roster", ids(shown.Sessions), idsOf(alice))
	rig.SameJSON(t, "the holders are stale", holders.ok().Stale, true)
	fence.refused(wire.CodeUnavailable)
	f.Mesh.StartService(t, wire.ServiceLeases)
	rig.Until(f.T, "views are current again", func() bool { return !f.snapshot().ok().Stale })

	f.Mesh.StopService(t, wire.ServicePresence)
	rig.Until(f.T, "views are stale without presence", func() bool { return f.snapshot().ok().Stale })
}
