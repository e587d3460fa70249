//go:build unix

package sdk

import (
	"errors"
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

// BenchmarkALongLineTimesOut is how long 3,000 waiters for one lease take to be
// refused, including the 100 ms that each asks to wait.
func BenchmarkALongLineTimesOut(b *testing.B) {
	client := mustertest.Start(b).Client(b)
	sessions := make([]*muster.Session, 3001)
	for i := range sessions {
		var err error
		sessions[i], err = client.Open(b.Context(), muster.SessionConfig{Agent: "waiter"})
		if err != nil {
			b.Fatal(err)
		}
	}
	if _, err := sessions[0].Acquire(b.Context(), "deploy"); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		var waiters sync.WaitGroup
		for _, session := range sessions[1:] {
			waiters.Go(func() {
				if _, err := session.AcquireUnwatched(b.Context(), 100*time.Millisecond, "deploy"); !errors.Is(err,
					muster.ErrHeld) {
					b.Errorf("a waiter got %v", err)
				}
			})
		}
		waiters.Wait()
	}
}
