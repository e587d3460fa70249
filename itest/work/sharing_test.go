package work

import (
	"errors"
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

var shared = wire.Sharing{Shared: true}

func slotOf(resource wire.Resource, slots int) wire.ItemLease {
	return wire.ItemLease{Resource: resource, Sharing: wire.Sharing{Slots: slots}}
}

func reading(resource wire.Resource) wire.ItemLease {
	return wire.ItemLease{Resource: resource, Sharing: shared}
}

func holding(name string, leases ...wire.ItemLease) wire.ItemSpec {
	s := spec(name)
	s.Leases = leases
	return s
}

func TestAttemptHasALeaseOfEachKindAndEndsIfOneIsRevoked(t *testing.T) {
	f := start(t)
	f.add(holding("mixed", reading("src"), slotOf("gpu", 2), wire.ItemLease{Resource: "out"}, reading("docs")))
	alice := f.Session("alice")
	rig.Must(alice.AcquireAs(f.Ctx, wire.Sharing{Slots: 2}, "gpu"))(t)
	taken := f.look(alice)
	var got []string
	for _, lease := range append([]wire.Lease{*taken.Lease}, taken.OtherLeases...) {
		got = append(got, fmt.Sprintf("%v %v %s", lease.Resources, lease.Sharing, rig.Encode(t, lease.Slot)))
	}
	rig.Same(t, "leases", got, []string{"[out] {0 false} null", "[gpu] {2 false} 1", "[docs src] {0 true} null"})
	f.FailOver(wire.ServiceWork)
	rig.SameJSON(t, "told again", f.look(alice).OtherLeases, taken.OtherLeases)

	f.Mesh.StopService(t, wire.ServiceWork)
	rig.Must(f.RevokeLease(f.Ctx, wire.RevokeLeaseRequest{Fence: taken.OtherLeases[1].Fence}))(t)
	f.Mesh.StartService(t, wire.ServiceWork)
	want(f, "mixed", wire.ItemReady)
	rig.Must(f.Session("bob").Acquire(f.Ctx, "out", "src"))(t)
}

func TestItemWaitsForASlotOrForItsNumberOfThemAndSaysSo(t *testing.T) {
	f := start(t)
	alice, bob, carol := f.Session("alice"), f.Session("bob"), f.Session("carol")
	lease := rig.Must(alice.AcquireAs(f.Ctx, wire.Sharing{Slots: 2}, "gpu"))(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, holding("a", slotOf("gpu", 2)), holding("b", slotOf("gpu", 2)),
		holding("other", slotOf("gpu", 3))))(t)
	a := f.takeKey(bob, "a")
	rig.Says(t, f.blocked("b", wire.ByLease).Why, `"gpu"`, "every slot of 2")
	waiting := f.queue(carol)
	rig.Check(t, lease.Release(f.Ctx))
	rig.SameJSON(t, "the slot that was freed", next[wire.TakeReply](f, waiting).Lease.Slot, new(0))
	rig.Must(a.Complete(f.Ctx, ""))(t)
	rig.Says(t, f.blocked("other", wire.ByLease).Why, "slots to 2, not 3")

	waiting = f.queue(bob)
	f.edit("other", wire.ItemChange{Leases: &[]wire.ItemLease{slotOf("gpu", 2)}})
	rig.SameJSON(t, "the slot after the edit", next[wire.TakeReply](f, waiting).Lease.Slot, new(1))
	none := wire.EditRequest{ItemOrder: about("other"), ItemChange: wire.ItemChange{Leases: &[]wire.ItemLease{}}}
	rig.Refused(f.EditItem(f.Ctx, none))(t, muster.ErrConflict)
}

func TestEditedLeasesFreeWhatAPassedItemKept(t *testing.T) {
	f := start(t)
	rig.Must(f.Session("alice").AcquireAs(f.Ctx, shared, "src"))(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, leasing("writer", "src"), holding("reader", reading("src"))))(t)
	bob := f.Session("bob")
	rig.SameJSON(t, "taken past the writer", f.look(bob).Item, nil)
	f.edit("writer", wire.ItemChange{Leases: &[]wire.ItemLease{}})
	f.do(bob, "writer")
	f.do(bob, "reader")
}

func TestLeadDropsNoLeaseOfAnothersItem(t *testing.T) {
	f := start(t)
	f.add(spec("parent"))
	step := child("parent", "step")
	step.Leases = []wire.ItemLease{{Resource: "src"}}
	lead := f.Session("lead")
	f.takeKey(lead, "parent")
	f.add(step)
	edit := func(leases ...wire.ItemLease) (wire.Item, error) {
		change := wire.ItemChange{Leases: &leases}
		return lead.EditItem(f.Ctx, wire.EditRequest{ItemOrder: about("step"), ItemChange: change})
	}
	if _, err := edit(reading("src")); !errors.Is(err, muster.ErrDenied) {
		t.Errorf("got %v, want it denied", err)
	}
	rig.Must(edit(step.Leases[0], reading("docs")))(t)
}

func TestLeasesThatOneSessionCouldNotHoldAreRefused(t *testing.T) {
	t.Parallel()
	var many []wire.ItemLease
	for i := range wire.MaxItemSlots + 1 {
		many = append(many, slotOf(wire.Resource(fmt.Sprint(i)), 2))
	}
	for says, leases := range map[string][]wire.ItemLease{
		`"src" and "src/a" overlap`: {{Resource: "./src/a"}, reading("src")},
		`"gpu" and "gpu" overlap`:   {slotOf("gpu", 2), slotOf("gpu", 3)},
		`"gpu" and "gpu/0" overlap`: {slotOf("gpu", 2), slotOf("gpu/0", 2)},
		"slots must be from 1":      {slotOf("gpu", -1)},
		"17 leases have slots":      many,
	} {
		rig.Says(t, fmt.Sprint(new(holding("bad", leases...)).Check()), says)
	}
}
