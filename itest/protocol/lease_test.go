package protocol

import (
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestLeaseKeepsOtherSessionsOffWhatItOverlaps(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	lease := alice.hold("./src//pkg/")
	rig.SameJSON(t, "lease", lease, wire.Lease{
		Fence: lease.Fence, Resources: []wire.Resource{"src/pkg"}, Agent: "alice", Session: alice.ID,
		GrantedAt: lease.GrantedAt,
	})

	for _, rival := range []session{f.open("bob"), f.open("alice")} {
		for _, resource := range []wire.Resource{"src", "/src/pkg", "src/pkg/a.go"} {
			rig.SameJSON(t, "holder", rival.acquire(resource).refused(wire.CodeHeld).Holder.Lease, &lease)
		}
		rival.release(lease).refused(wire.CodeStaleFence)
		rival.release(rival.hold("src/pkg2", "src/Pkg", "src/cmd")).ok()
	}
	rig.SameJSON(t, "released", alice.release(lease).ok().Lease, lease)
	alice.release(lease).refused(wire.CodeStaleFence)
	if next := f.open("bob").hold("src"); next.Fence <= lease.Fence {
		t.Errorf("fence %d followed %d", next.Fence, lease.Fence)
	}
}

func TestLeaseIsAllOrNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob, carol := f.open("alice"), f.open("bob"), f.open("carol")
	b, c := alice.hold("b"), alice.hold("c")
	bob.acquire("a", "b").refused(wire.CodeHeld)
	carol.release(carol.hold("a")).ok()

	waiting := bob.queue("c", "a", "b")
	alice.release(b).ok()
	rig.SameJSON(t, "leases while one resource is still held", f.snapshot().ok().Leases, []wire.Lease{c})
	alice.release(c).ok()
	rig.SameJSON(t, "granted", waiting.ok().Lease.Resources, []wire.Resource{"a", "b", "c"})
}

func TestSessionNeverConflictsWithItself(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	outer := alice.hold("src", "docs")
	rig.SameJSON(t, "asked again", alice.hold("/docs", "src/", "src"), outer)

	waiting := bob.queue("src")
	inner := alice.hold("src/a.go") // Behind bob it would wait for itself.
	alice.release(outer).ok()
	rig.SameJSON(t, "leases", f.snapshot().ok().Leases, []wire.Lease{inner})
	alice.release(inner).ok()
	waiting.ok()
}

func TestOneOfManyRivalsGetsTheLease(t *testing.T) {
	t.Parallel()
	f := start(t)
	var rivals []session
	for range 20 {
		rivals = append(rivals, f.open("worker"))
	}
	var granted []wire.Lease
	for _, asked := range each(rivals, func(s session) pending[wire.LeaseReply] { return s.acquire("r").send() }) {
		if reply, refusal := asked.answer(); refusal == nil {
			granted = append(granted, reply.Lease)
		} else {
			rig.SameJSON(t, "refusal", refusal.Code, wire.CodeHeld)
		}
	}
	rig.SameJSON(t, "grants", len(granted), 1)
	rig.SameJSON(t, "leases", f.snapshot().ok().Leases, granted)
}

func TestRevokingByFenceCannotEvictASuccessor(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	first := alice.hold("r")
	waiting := f.open("bob").queue("r")
	cursor := f.cursor()

	rig.SameJSON(t, "revoked", f.revokeLease(first).with(`"by":"ops","note":"stuck"`).ok().Leases, []wire.Lease{first})
	second := waiting.ok().Lease
	released := ofType(f.factsSince(cursor), wire.FactLeaseReleased)
	rig.SameJSON(t, "recorded", each(released, func(fact wire.Fact) string { return fact.By + ": " + fact.Note }),
		[]string{"ops: stuck"})

	f.revokeLease(first).refused(wire.CodeStaleFence)
	rig.SameJSON(t, "leases", f.snapshot().ok().Leases, []wire.Lease{second})
	alice.beat().ok()
}

// longPaths returns paths beneath a parent that take about 50 KB.
func longPaths(parent string) []wire.Resource {
	var resources []wire.Resource
	for i := range 100 {
		resources = append(resources, wire.Resource(fmt.Sprintf("%s/%0490d", parent, i)))
	}
	return resources
}

func TestGrantThatWouldMakeAnEndingTooLargeIsRefused(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	var refusal *wire.Error
	for i := 0; refusal == nil && i < 20; i++ {
		_, refusal = alice.acquire(longPaths(fmt.Sprint(i))...).try()
	}
	if refusal == nil || refusal.Code != wire.CodeTooLarge {
		t.Fatalf("got %v, want too_large", refusal)
	}
	alice.close().with(`"exit_code":1`).ok()
	rig.SameJSON(t, "leases", f.snapshot().ok().Leases, nil)
}
