package protocol

import (
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

const tree = `"tree":true`

func TestKillEndsOneSessionAndRecordsWhoAndWhy(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, sibling := f.open("alice"), f.open("alice")
	child := f.open("helper", childOf(alice))
	lease := alice.hold("r")

	killed := f.kill(alice).with(`"by":"ops","note":"stuck"`).ok().Sessions
	rig.SameJSON(t, "killed", ids(killed), idsOf(alice))
	rig.SameJSON(t, "ending", []string{string(killed[0].Reason), killed[0].EndedBy, killed[0].EndNote},
		[]string{"killed", "ops", "stuck"})
	alice.wantNotLive(lease)
	rig.SameJSON(t, "reason given to a beat", alice.beat().refused(wire.CodeNotLive).Reason, wire.ReasonKilled)
	rig.SameJSON(t, "leases", f.snapshot().ok().Leases, nil)
	rig.SameJSON(t, "alarms", f.alarms().ok().Alarms, nil)

	f.kill(alice).with(`"by":"another"`).refused(wire.CodeNotLive)
	rig.SameJSON(t, "its one ending", alice.now(), killed[0])
	f.wantRoster(sibling, child, f.open("helper", childOf(alice)))
}

func TestFreezeEndsEverySessionOfAnAgentAndUnfreezeRevivesNone(t *testing.T) {
	t.Parallel()
	f := start(t)
	one, two := f.open("alice"), f.open("alice")
	child := f.open("helper", childOf(one))
	lease := one.hold("r")

	sameSet(t, "killed", ids(f.freeze("alice").with(`"by":"ops","note":"spend"`).ok().Sessions), idsOf(one, two))
	f.opening("alice").refused(wire.CodeFrozen)
	status := f.status().ok()
	rig.SameJSON(t, "frozen", status.Frozen, []wire.Agent{"alice"})
	at, etag := status.Freezes[0].At, status.Freezes[0].ETag
	rig.SameJSON(t, "freezes", status.Freezes, []wire.Freeze{
		{Agent: "alice", At: at, By: "ops", Note: "spend", ETag: etag},
	})
	rig.SameJSON(t, "killed by a second freeze", f.freeze("alice").ok().Sessions, nil)

	rig.SameJSON(t, "ended by the unfreeze", f.unfreeze("alice").ok().Sessions, nil)
	rig.SameJSON(t, "frozen afterwards", f.status().ok().Frozen, nil)
	one.wantNotLive(lease)
	f.wantRoster(child, f.open("alice"))
}

func TestAgentCanBeFrozenBeforeItsFirstSession(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.unfreeze("alice").refused(wire.CodeNotFound)
	f.freeze("alice").ok()
	f.opening("alice").refused(wire.CodeFrozen)
}

// family is four generations, of which the second has ended, and a bystander.
type family struct{ root, ended, grandchild, last, bystander session }

func (f *fleet) family() family {
	f.T.Helper()
	var m family
	m.bystander = f.open("elder")
	m.root = f.open("root", childOf(m.bystander))
	m.ended = f.open("middle", childOf(m.root))
	m.grandchild = f.open("young", childOf(m.ended))
	m.ended.close().ok()
	m.last = f.open("last", childOf(m.grandchild))
	return m
}

func (m family) wantNoNewChildren() {
	f := m.root.f
	f.T.Helper()
	for _, parent := range []session{m.root, m.ended, m.grandchild, m.last} {
		f.opening("late", childOf(parent)).refused(wire.CodeFrozen)
	}
}

func TestKillingATreeReachesThroughEndedAncestorsAndRefusesNewChildren(t *testing.T) {
	t.Parallel()
	f := start(t)
	m := f.family()
	orphan := f.open("orphan", childOf(m.ended))

	sameSet(t, "killed", ids(f.kill(m.root).with(tree).ok().Sessions), idsOf(m.root, m.grandchild, m.last, orphan))
	m.wantNoNewChildren()
	f.restart()
	m.wantNoNewChildren()
	f.wantRoster(m.bystander, f.open("young", childOf(m.bystander)), f.open("root"))
}

func TestTreeOfAnEndedSessionCanStillBeKilled(t *testing.T) {
	t.Parallel()
	f := start(t)
	m := f.family()
	sameSet(t, "killed", ids(f.kill(m.ended).with(tree).ok().Sessions), idsOf(m.grandchild, m.last))
	f.opening("late", childOf(m.ended)).refused(wire.CodeFrozen)
	rig.SameJSON(t, "its first ending", m.ended.now().Reason, wire.ReasonSignedOut)
	f.wantRoster(m.bystander, m.root)
}

func TestFreezingATreeKillsDescendantsButFreezesOnlyItsRoot(t *testing.T) {
	t.Parallel()
	f := start(t)
	m := f.family()
	m.root.close().ok()

	sameSet(t, "killed", ids(f.freeze("root").with(tree).ok().Sessions), idsOf(m.grandchild, m.last))
	m.wantNoNewChildren()
	rig.SameJSON(t, "frozen", f.status().ok().Frozen, []wire.Agent{"root"})
	unrelated := f.open("young")

	f.unfreeze("root").ok()
	root := f.open("root")
	f.wantRoster(m.bystander, unrelated, root, f.open("young", childOf(root)))
}

func TestTreeKillReachesALineageLongerThanASessionRemembers(t *testing.T) {
	t.Parallel()
	f := start(t)
	root := f.open("root")
	last := f.open("relay", childOf(root))
	for range 70 {
		next := f.open("relay", childOf(last))
		last.close().ok()
		last = next
	}
	sameSet(t, "killed", ids(f.kill(root).with(tree).ok().Sessions), idsOf(root, last))
}

func TestSessionMayHave64LiveAncestors(t *testing.T) {
	t.Parallel()
	f := start(t)
	last := f.open("deep")
	for range 64 {
		last = f.open("deep", childOf(last))
	}
	f.opening("deep", childOf(last)).refused(wire.CodeTooLarge)
}
