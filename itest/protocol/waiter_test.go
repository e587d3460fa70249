package protocol

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestWaitersAreServedInOrderHoweverTheLeaseIsFreed(t *testing.T) {
	t.Parallel()
	f := start(t)
	holder := f.open("first")
	lease := holder.hold("r")
	line := []session{f.open("d"), f.open("c"), f.open("b"), f.open("a")}
	waits := each(line, func(s session) pending[wire.LeaseReply] { return s.queue("r") })

	for i, free := range []func(){
		func() { holder.release(lease).ok() },
		func() { holder.close().ok() },
		func() { f.kill(holder).ok() },
		func() { f.freeze(holder.Agent).ok() },
	} {
		free()
		holder, lease = line[i], waits[i].ok().Lease
		rig.SameJSON(t, "leases", f.snapshot().ok().Leases, []wire.Lease{lease})
	}
}

func TestNewcomerDoesNotPassAWaiterThatWantsTheSameResource(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob, carol := f.open("alice"), f.open("bob"), f.open("carol")
	lease := alice.hold("src/a")
	wide, narrow := bob.queue("src"), carol.queue("src/b")
	f.open("dave").hold("docs")

	alice.release(lease).ok()
	bob.release(wide.ok().Lease).ok()
	rig.SameJSON(t, "the last served", narrow.ok().Lease.Session, carol.ID)
}

func TestWaitEndsInHeldAndNobodyIsRefusedForAWaiterThatHasGone(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	lease := alice.hold("r")
	const wait = 100 * time.Millisecond
	sent := time.Now()
	rig.SameJSON(t, "holder", bob.acquire("r").wait(wait).refused(wire.CodeHeld).Holder.Lease, &lease)
	if waited := time.Since(sent); waited < wait {
		t.Errorf("refused after %s of a wait of %s", waited, wait)
	}

	alice.release(lease).ok()
	rig.SameJSON(t, "leases", f.snapshot().ok().Leases, nil)
	f.open("carol").hold("r")
}

func TestWaiterKeepsItsPlaceByAskingAgainWithinASecond(t *testing.T) {
	t.Parallel()
	f := start(t)
	rig.Until(f.T, "the test manages to ask again in time", func() bool {
		alice, bob, carol := f.open("alice"), f.open("bob"), f.open("carol")
		resource := wire.Resource(alice.ID)
		lease := alice.hold(resource)
		sent := time.Now()
		bob.acquire(resource).wait(20 * time.Millisecond).refused(wire.CodeHeld)
		carol.queue(resource)
		again := bob.queue(resource)
		if time.Since(sent) >= time.Second {
			return false
		}
		alice.release(lease).ok()
		rig.SameJSON(t, "holder", f.holder(resource).ok().Leases[0].Agent, "bob")
		return again.ok().Lease.Session == bob.ID
	})
}

func TestNobodyPassesAWaiterBetweenOneWaitAndItsNext(t *testing.T) {
	t.Parallel()
	f := start(t)
	rig.Until(f.T, "the test manages to ask again in time", func() bool {
		holder, writer, reader, newcomer := f.open("holder"), f.open("writer"), f.open("reader"), f.open("newcomer")
		d := wire.Resource(holder.ID)
		lease := holder.hold(d + "/a")
		sent := time.Now()
		first := writer.acquire(d).wait(100 * time.Millisecond).send()
		reading := reader.queue(d + "/b")
		first.refused(wire.CodeHeld)
		trying := newcomer.acquire(d + "/c").send()
		holder.release(lease).ok()
		again := writer.queue(d)
		if time.Since(sent) >= time.Second {
			return false
		}
		holders := each(f.holder(d).ok().Leases, func(l wire.Lease) wire.Agent { return l.Agent })
		rig.SameJSON(t, "holders", holders, []wire.Agent{"writer"})
		trying.refused(wire.CodeHeld)
		writer.release(again.ok().Lease).ok()
		return reading.ok().Lease.Session == reader.ID
	})
}

func TestLineMovesOnFromAWaiterThatDoesNotAskAgain(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.open("holder").hold("d/a")
	gone := f.open("writer").acquire("d").wait(100 * time.Millisecond).send()
	reading := f.open("reader").queue("d/b")
	gone.refused(wire.CodeHeld)
	rig.SameJSON(t, "holder", reading.ok().Lease.Agent, "reader")
}

func TestNobodyIsToldThatAFreeResourceIsHeldWhileTheLineAwaitsOneWhoHasGone(t *testing.T) {
	t.Parallel()
	f := start(t)
	holder, next := f.open("holder"), f.open("next")
	brief, trying := f.open("brief"), f.open("trying")
	lease := holder.hold("d")
	f.open("gone").acquire("d").wait(100 * time.Millisecond).send().refused(wire.CodeHeld)
	waiting := next.queue("d")
	holder.release(lease).ok()

	waited, tried := brief.acquire("d").wait(100*time.Millisecond).send(), trying.acquire("d").send()

	rig.SameJSON(t, "the holder that a short wait is told of", waited.refused(wire.CodeHeld).Holder.Lease.Agent, "next")
	rig.SameJSON(t, "the holder that a try is told of", tried.refused(wire.CodeHeld).Holder.Lease.Agent, "next")
	waiting.ok()
}

func TestAskingTwiceAtOnceIsOnePlaceAndOneLease(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	lease := alice.hold("r")
	bob.queue("r")
	f.open("carol").queue("r")
	again := bob.queue("/r")
	alice.release(lease).ok()
	granted := again.ok().Lease
	rig.SameJSON(t, "leases", f.snapshot().ok().Leases, []wire.Lease{granted})
}

func TestWaitEndsInNotLiveAsSoonAsItsSessionEnds(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	lease := alice.hold("r")
	doomed, behind := bob.queue("r"), f.open("carol").queue("r")
	f.kill(bob).ok()
	rig.SameJSON(t, "reason", doomed.refused(wire.CodeNotLive).Reason, wire.ReasonKilled)
	alice.release(lease).ok()
	behind.ok()
}

func TestCancelWithdrawsAWaitOrReleasesWhatItWasGranted(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob, carol := f.open("alice"), f.open("bob"), f.open("carol")
	lease := alice.hold("r")
	withdrawn, granted := bob.queue("r"), carol.queue("r")

	bob.cancel("r").ok()
	if reply, refusal := withdrawn.answer(); refusal == nil {
		t.Fatalf("a withdrawn wait was granted %+v", reply)
	}
	bob.cancel("r").ok()
	rig.SameJSON(t, "leases after bob's cancels", f.snapshot().ok().Leases, []wire.Lease{lease})

	alice.release(lease).ok()
	granted.ok()
	carol.cancel("r").ok()
	rig.SameJSON(t, "leases after carol's cancel", f.snapshot().ok().Leases, nil)
}

func TestFullPlaceInLineAnswersOverloadedAndStillServesThoseWaiting(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	alice.hold("r")
	asking := bob.acquire("r").wait(wire.MaxWait)
	var waits []pending[wire.LeaseReply]
	for range 64 {
		waits = append(waits, asking.send())
	}
	asking.refused(wire.CodeOverloaded)

	f.kill(alice).ok()
	granted := waits[0].ok().Lease
	for _, waiting := range waits[1:] {
		rig.SameJSON(t, "lease", waiting.ok().Lease, granted)
	}
}

func TestAWaiterStopsQueueingOnceOthersWaitOnItOrItsParent(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"alice", "her child"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t)
			alice, bob, carol := f.open("alice"), f.open("bob"), f.open("carol")
			waiter := alice
			if name == "her child" {
				waiter = f.open("child", childOf(alice))
			}
			alice.hold("x")
			carol.hold("z")
			bob.queue("y", "z")
			behindBob := waiter.queue("y")
			carol.queue("x") // Alice now waits for bob, bob for carol, and carol for alice.
			rig.SameJSON(t, "resources", behindBob.ok().Lease.Resources, []wire.Resource{"y"})
		})
	}
}

func TestAHoldersDescendantIsNotKeptBehindThoseWhoWaitForIt(t *testing.T) {
	t.Parallel()
	f := start(t)
	outer := f.open("outer")
	inner := f.open("inner", childOf(f.open("between", childOf(outer))))
	first := outer.hold("d/a")
	writer := f.open("writer").queue("d")
	f.open("stranger").queue("d/c")

	second := inner.hold("d/b")

	inner.release(second).ok()
	outer.release(first).ok()
	next := writer.ok().Lease
	rig.SameJSON(t, "leases", f.snapshot().ok().Leases, []wire.Lease{next})
}

func TestAParentThatWaitsToWidenItsOwnLeaseLetsNoChildPassTheLine(t *testing.T) {
	t.Parallel()
	f := start(t)
	parent, other := f.open("parent"), f.open("other")
	parent.hold("d/a")
	other.hold("d/b")
	parent.queue("d")
	lease := other.hold("n")
	first := f.open("first").queue("m", "n")
	f.open("child", childOf(parent)).queue("m")

	other.release(lease).ok()
	rig.SameJSON(t, "resources", first.ok().Lease.Resources, []wire.Resource{"m", "n"})
}

func TestAWaiterThatIsServedPassesTheLineWithItsOtherPlace(t *testing.T) {
	t.Parallel()
	f := start(t)
	holder, alice := f.open("holder"), f.open("alice")
	lease := holder.hold("x")
	first := alice.queue("x")
	f.open("bob").queue("x")
	second := alice.queue("x", "y")

	holder.release(lease).ok()
	first.ok()
	rig.SameJSON(t, "resources", second.ok().Lease.Resources, []wire.Resource{"x", "y"})
}

func TestAllWhoWaitedBehindOneThatLeavesAreServed(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.open("holder").hold("d/a")
	writer := f.open("writer")
	writer.queue("d")
	b, c := f.open("b").queue("d/b"), f.open("c").queue("d/c")
	f.open("next").queue("d")

	writer.close().ok()
	b.ok()
	c.ok()
}
