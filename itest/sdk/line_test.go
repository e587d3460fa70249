//go:build unix

package sdk

import (
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestAWaitingWriterIsNotPassedByReadersFromRoundToRoundOrAfterAFailover(t *testing.T) {
	rig.Long(t, "it waits out several rounds of 2 s")
	t.Parallel()
	mesh := mustertest.Start(t)
	client, conn := mesh.Client(t), mesh.Conn(t)
	asks := rig.Overhear(t, conn, wire.LeaseAcquire.Subject(wire.DefaultFleet, "writer"))
	awaitAsks := func(count int) {
		for range count {
			rig.Next(t, asks)
		}
	}
	granted := make(chan *muster.Lease, 2)
	await := func(agent wire.Agent, resource wire.Resource) {
		session := open(t, client, agent, time.Hour)
		go func() {
			lease, _ := session.Await(t.Context(), resource) // It is nil if that failed.
			granted <- lease
		}()
	}
	held := rig.Must(open(t, client, "holder", time.Hour).Acquire(t.Context(), "d/a"))(t)
	await("writer", "d")
	awaitAsks(2) // The first hardly waits.

	mesh.StopService(t, wire.ServiceLeases)
	mesh.StartService(t, wire.ServiceLeases)
	reader := open(t, client, "reader", time.Hour)
	rig.Eventually(t, "the writer is in line again", func() error {
		lease, err := reader.Acquire(t.Context(), "d/b")
		if errors.Is(err, muster.ErrHeld) {
			return nil
		}
		rig.Check(t, rig.Must(lease, err)(t).Release(t.Context()))
		return errors.New("a reader passed it")
	})
	await("reader", "d/b")
	backlog, _, _ := asks.Pending()
	awaitAsks(backlog + 2)

	rig.Check(t, held.Release(t.Context()))
	for _, want := range []wire.Agent{"writer", "reader"} {
		lease := <-granted
		if lease == nil || lease.Info().Agent != want {
			t.Fatalf("it is the turn of %s, but the lease is %+v", want, lease)
		}
		rig.Check(t, lease.Release(t.Context()))
	}
}

func TestAWaitTakesItsPlaceInLineWithItsFirstRequest(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	asks := rig.Overhear(t, f.Conn, wire.LeaseAcquire.Subject(f.Fleet(), "writer"))

	rig.Must(f.Session("writer").Await(f.Ctx, "d"))(t)

	if first := rig.Decode[wire.AcquireRequest](t, rig.Next(t, asks).Data); first.Wait <= 0 {
		t.Fatalf("the first request does not wait, so a later reader could pass it: %+v", first)
	}
}

// BenchmarkALongLineTimesOut is how long the waiters for one lease take to be
// refused, including the 100 ms that each asks to wait.
func BenchmarkALongLineTimesOut(b *testing.B) {
	atTwoLengths(b, func(b *testing.B, client *muster.Client, count int) {
		b.Helper()
		as := muster.SessionConfig{Agent: "waiter"}
		rig.Must(rig.Open(b, client, as).Acquire(b.Context(), "deploy"))(b)
		timeOutInLine(b, client, count, as, "deploy")
	})
}

// BenchmarkChildrenWaitForTheirParent is how long children take to be refused a directory
// of which their parent holds a part, including the 100 ms that each asks to wait.
func BenchmarkChildrenWaitForTheirParent(b *testing.B) {
	atTwoLengths(b, func(b *testing.B, client *muster.Client, count int) {
		b.Helper()
		parent := rig.Open(b, client, muster.SessionConfig{Agent: "parent"})
		rig.Must(parent.Acquire(b.Context(), "src/a"))(b)
		timeOutInLine(b, client, count, muster.SessionConfig{Agent: "child", Parent: parent.ID()}, "src")
	})
}

// BenchmarkALongLineIsServed is how long one lease takes to pass through the hands of all who wait for it.
func BenchmarkALongLineIsServed(b *testing.B) {
	atTwoLengths(b, func(b *testing.B, client *muster.Client, count int) {
		b.Helper()
		inLine(b, client, count, muster.SessionConfig{Agent: "waiter"}, func(session *muster.Session) {
			lease, err := session.Await(b.Context(), "deploy")
			if err == nil {
				err = lease.Release(b.Context())
			}
			if err != nil {
				b.Errorf("a waiter got %v", err)
			}
		})
	})
}

func atTwoLengths(b *testing.B, measure func(b *testing.B, client *muster.Client, count int)) {
	b.Helper()
	for _, count := range []int{300, 3000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) { measure(b, mustertest.Start(b).Client(b), count) })
	}
}

// timeOutInLine measures that many sessions asking at once for a resource that is held.
func timeOutInLine(b *testing.B, client *muster.Client, count int, as muster.SessionConfig, held wire.Resource) {
	b.Helper()
	inLine(b, client, count, as, func(session *muster.Session) {
		_, err := session.AcquireUnwatched(b.Context(), 100*time.Millisecond, held)
		if !errors.Is(err, muster.ErrHeld) {
			b.Errorf("a waiter got %v", err)
		}
	})
}

// inLine measures that many sessions doing the same at once.
func inLine(b *testing.B, client *muster.Client, count int, as muster.SessionConfig, ask func(*muster.Session)) {
	b.Helper()
	sessions := make([]*muster.Session, count)
	for i := range sessions {
		sessions[i] = rig.Open(b, client, as)
	}
	for b.Loop() {
		var waiters sync.WaitGroup
		for _, session := range sessions {
			waiters.Go(func() { ask(session) })
		}
		waiters.Wait()
	}
}
