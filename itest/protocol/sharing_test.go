package protocol

import (
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

var plain, shared = wire.Sharing{}, wire.Sharing{Shared: true}

func slots(n int) wire.Sharing { return wire.Sharing{Slots: n} }

func (s session) acquireAs(kind wire.Sharing, resources ...wire.Resource) call[wire.LeaseReply] {
	return newCall[wire.LeaseReply](s.f, wire.LeaseAcquire, s.Agent,
		&wire.AcquireRequest{ResourcesRequest: *s.over(resources), Sharing: kind})
}

func (s session) holdAs(kind wire.Sharing, resources ...wire.Resource) wire.Lease {
	s.f.T.Helper()
	return s.acquireAs(kind, resources...).ok().Lease
}

// queueAs returns once the session is waiting in line.
func (s session) queueAs(kind wire.Sharing, resources ...wire.Resource) pending[wire.LeaseReply] {
	s.f.T.Helper()
	waiting := s.acquireAs(kind, resources...).wait(wire.MaxWait).send()
	s.f.stranger(s.Agent).acquire("probe").refused(wire.CodeNotLive)
	return waiting
}

func (f *fleet) wantHolders(resource wire.Resource, want ...wire.Agent) {
	f.T.Helper()
	holders := each(f.holder(resource).ok().Leases, func(l wire.Lease) wire.Agent { return l.Agent })
	sameSet(f.T, "holders", holders, want)
}

func TestEachSlotHasOneHolderAndTheLowestIsGivenNext(t *testing.T) {
	t.Parallel()
	f := start(t)
	holders := []session{f.open("a"), f.open("b"), f.open("c")}
	leases := each(holders, func(s session) wire.Lease { return s.holdAs(slots(3), "gpu") })
	rig.SameJSON(t, "slots", each(leases, func(l wire.Lease) *int { return l.Slot }), []*int{new(0), new(1), new(2)})
	rig.SameJSON(t, "asked for again", holders[1].holdAs(slots(3), "gpu"), leases[1])
	d, e := f.open("d"), f.open("e")
	d.acquireAs(slots(3), "gpu").refused(wire.CodeHeld)

	holders[2].release(leases[2]).ok()
	holders[0].close().ok()
	f.restart()
	rig.SameJSON(t, "after a restart", []*int{d.holdAs(slots(3), "gpu").Slot, e.holdAs(slots(3), "gpu").Slot},
		[]*int{new(0), new(2)})
	f.wantHolders("gpu", "b", "d", "e")
}

func TestWhichKindsOfLeaseGoTogether(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	const granted, held, conflict = wire.Code(""), wire.CodeHeld, wire.CodeConflict
	for i, test := range []struct {
		first, second wire.Sharing
		// path is the second's, where the first's is "a/b".
		path                wire.Resource
		toAnother, toItself wire.Code
	}{
		{plain, shared, "a/b", held, conflict},
		{plain, slots(2), "a/b", held, conflict},
		{shared, shared, "a/b", granted, granted},
		{shared, shared, "a", granted, granted},
		{shared, plain, "a/b", held, conflict},
		{shared, plain, "a/b/c", held, conflict},
		{shared, plain, "a/c", granted, granted},
		{shared, slots(2), "a", held, conflict},
		{slots(2), slots(2), "a/b", granted, granted},
		{slots(2), slots(3), "a/b", conflict, conflict},
		{slots(2), slots(2), "a", held, conflict},
		{slots(2), slots(2), "a/b/1", held, conflict},
		{slots(2), plain, "a/b", held, conflict},
		{slots(2), plain, "a/b/1", held, conflict},
		{slots(2), shared, "a/b", held, conflict},
		{slots(1), slots(1), "a/b", held, granted},
	} {
		for asker, want := range map[*session]wire.Code{&bob: test.toAnother, &alice: test.toItself} {
			root := wire.Resource(fmt.Sprintf("%d%s/", i, asker.Agent))
			alice.holdAs(test.first, root+"a/b")
			var got wire.Code
			if _, refusal := asker.acquireAs(test.second, root+test.path).try(); refusal != nil {
				got = refusal.Code
			}
			rig.Same(t, fmt.Sprintf("%+v asked by %s", test, asker.Agent), got, want)
		}
	}
	alice.holdAs(shared, "claimed/a")
	bob.claim("claimed").refused(wire.CodeHeld)
	for _, bad := range []call[wire.LeaseReply]{
		bob.acquireAs(slots(-1), "x"), bob.acquireAs(slots(wire.MaxSlots+1), "x"), bob.acquireAs(slots(2), "x", "y"),
		bob.acquireAs(wire.Sharing{Slots: 2, Shared: true}, "x"),
	} {
		rig.Says(t, bad.refused(wire.CodeInvalid).Message, "slots")
	}
	bob.acquireAs(shared, "x").id("once").ok()
	bob.acquireAs(plain, "x").id("once").refused(wire.CodeConflict)
	bob.cancel("x").ok()
	f.wantHolders("x")
}

func TestReaderWritesNothingAndASlotOnlyBeneathItsNumber(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	f.open("bob").holdAs(slots(20), "gpu")
	reading, slot := alice.holdAs(shared, "src"), alice.holdAs(slots(20), "gpu")
	for resource, allowed := range map[wire.Resource]bool{
		"src": false, "src/a": false, "gpu": false, "gpu/0": false, "gpu/10": false, "gpu/1": true, "gpu/1/a": true,
	} {
		lease := slot
		if reading.Covers(resource) {
			lease = reading
		}
		rig.Same(t, "the fence on "+string(resource), f.fence(resource, lease).ok().Current, allowed)
		if put := alice.put(lease, resource, "1"); allowed {
			put.ok()
		} else {
			put.refused(wire.CodeStaleFence)
		}
	}
}

func TestOneLineServesEveryKindInOrder(t *testing.T) {
	t.Parallel()
	f := start(t)
	first, second := f.open("first"), f.open("second")
	first.holdAs(shared, "r")
	second.holdAs(shared, "r/a")
	line := map[wire.Agent]session{}
	join := func(agent wire.Agent, kind wire.Sharing, resource wire.Resource) {
		line[agent] = f.open(agent)
		line[agent].queueAs(kind, resource)
	}
	join("writer", plain, "r")
	f.open("newcomer").acquireAs(shared, "r/b").refused(wire.CodeHeld)
	join("reader-1", shared, "r")
	join("reader-2", shared, "r/a")
	join("slot-1", slots(2), "r")
	join("slot-2", slots(2), "r")
	join("slot-3", slots(2), "r")
	join("reader-3", shared, "r")

	first.close().ok()
	f.wantHolders("r", "second")
	second.close().ok()
	f.wantHolders("r", "writer")
	for _, step := range [][]wire.Agent{
		{"writer", "reader-1", "reader-2"}, {"reader-1", "reader-2"}, {"reader-2", "slot-1", "slot-2"},
		{"slot-1", "slot-2", "slot-3"}, {"slot-2", "slot-3"}, {"slot-3", "reader-3"},
	} {
		line[step[0]].close().ok()
		f.wantHolders("r", step[1:]...)
	}
}

func TestReadersPassEachOtherAndGoOnOnceAWriterGivesUp(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.open("holder").hold("other")
	f.open("reading").holdAs(shared, "r")
	f.open("wide").queueAs(shared, "other", "r")
	f.open("passing").holdAs(shared, "r")
	writer := f.open("writer")
	writer.queue("r")
	behind := []pending[wire.LeaseReply]{f.open("a").queueAs(shared, "r"), f.open("b").queueAs(shared, "r")}
	writer.cancel("r").ok()
	behind[0].ok()
	behind[1].ok()
}

func TestWaiterForAnotherNumberOfSlotsIsToldOnceThatIsSet(t *testing.T) {
	t.Parallel()
	f := start(t)
	holder := f.open("holder")
	holder.hold("r")
	first := f.open("first").queueAs(slots(1), "r")
	other := f.open("other").queueAs(slots(3), "r")
	holder.close().ok()
	first.ok()
	rig.Says(t, other.refused(wire.CodeConflict).Message, "to 1, not 3")
}

func TestAnyReaderThatIsWaitedForNeedNotQueue(t *testing.T) {
	t.Parallel()
	f := start(t)
	oldest, reader, writer := f.open("oldest"), f.open("reader"), f.open("writer")
	oldest.holdAs(shared, "a")
	reader.holdAs(shared, "a")
	writer.hold("d")
	f.open("wide").queue("c", "d")
	wanted := reader.queue("c")
	writer.queue("a") // The reader waits behind one who waits for the writer.
	wanted.ok()
	f.open("child", childOf(reader)).holdAs(shared, "a")
}
