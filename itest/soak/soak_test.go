//go:build unix

package soak

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

var (
	length = flag.Duration("soak.time", 10*time.Second, "how long to churn and rest, in all")
	seed   = flag.Uint64("soak.seed", 1, "seed of the churn")
)

const residents = 50

func TestMain(m *testing.M) { rig.Main(m) }

type soak struct {
	t      *testing.T
	up     *rig.Up
	client *muster.Client
	gauge  gauge
	// leases are the residents', which must last the whole run.
	leases  []*muster.Lease
	churn   churn
	samples int
}

func TestAFleetStaysSoundThroughChurnRestAndACrash(t *testing.T) {
	rig.Long(t, "it churns and rests for ten seconds at least")
	s := start(t)
	life := rig.Ready(t, s.client).Life
	cycles := max(2, int(*length/(3*time.Minute)))
	spell := *length / time.Duration(cycles)
	var rested []reading
	for cycle := range cycles {
		s.churnFor(spell*2/3, cycle == cycles/2)
		rig.Eventually(t, "the fleet settles", s.settled)
		before := s.gauge.once(t, s.gauge.quiet)
		time.Sleep(spell / 3) // The rest is what is being tested.
		after := s.gauge.calmest(t, before)
		if err := checkRest(before, after); err != nil {
			t.Errorf("cycle %d: %v", cycle, err)
		}
		if err := s.settled(); err != nil {
			t.Errorf("cycle %d: the fleet did not stay settled: %v", cycle, err)
		}
		rested = append(rested, after)
		t.Logf("cycle %d: before rest %v; after %v", cycle, before, after)
	}
	if err := checkPlateau(rested); err != nil {
		t.Error(err)
	}
	status := rig.Ready(t, s.client)
	if status.Life != life {
		t.Errorf("the reboot began life %s; it was %s", status.Life, life)
	}
	if s.samples == 0 || s.churn.sessions.Load() == 0 || s.churn.counted.Load() == 0 {
		t.Errorf("nothing was checked: %d samples, %d sessions, %d counts", s.samples, s.churn.sessions.Load(),
			s.churn.counted.Load())
	}
	t.Logf("%d samples, %d sessions, %d leases, %d counts, %d facts; the ledger keeps %d bytes",
		s.samples, s.churn.sessions.Load(), s.churn.leases.Load(), s.churn.counted.Load(), status.Ledger.Head,
		status.Ledger.Bytes)
}

func start(t *testing.T) *soak {
	t.Helper()
	http := rig.FreeAddr(t)
	s := &soak{t: t, up: rig.StartUp(t, "--http", http, "--pprof", "--edge-window", "1s", "--history-size", "32MiB")}
	s.client = rig.Connect(t, s.up.URL)
	rig.Ready(t, s.client)
	s.gauge, s.churn.url = newGauge(t, s.up.URL, http), s.up.URL
	for i := range residents {
		session, err := s.client.Open(t.Context(), muster.SessionConfig{
			Agent: wire.Agent(fmt.Sprint("resident-", i)), Interval: 5 * time.Second,
		})
		if err != nil {
			t.Fatal(err)
		}
		lease, err := session.Acquire(t.Context(), wire.Resource(fmt.Sprint("home/", i)))
		if err != nil {
			t.Fatal(err)
		}
		s.leases = append(s.leases, lease)
	}
	return s
}

func (s *soak) churnFor(spell time.Duration, crash bool) {
	ctx, cancel := context.WithTimeout(s.t.Context(), spell)
	defer cancel()
	var workers sync.WaitGroup
	for range 8 {
		s.churn.streams++
		stream := s.churn.streams
		workers.Go(func() { s.churn.work(ctx, s.t, stream) })
	}
	for started := time.Now(); ctx.Err() == nil || crash; time.Sleep(100 * time.Millisecond) {
		if crash && time.Since(started) > spell/2 {
			s.up.Kill()
			s.up.Start()
			crash = false
		}
		if err := s.sample(); err != nil {
			s.t.Error(err)
			cancel()
		}
	}
	workers.Wait()
	if s.t.Failed() {
		s.t.FailNow()
	}
}

func (s *soak) sample() error {
	acknowledged := s.churn.counted.Load()
	view, err := s.client.View(s.t.Context())
	if err != nil {
		return err
	}
	count, err := readCounter(s.t.Context(), s.client)
	if err != nil {
		return err
	}
	if count < acknowledged {
		return fmt.Errorf("the counter is %d after %d acknowledged increments", count, acknowledged)
	}
	var kept []wire.Lease
	for _, lease := range s.leases {
		if err := context.Cause(lease.Context()); err != nil {
			return fmt.Errorf("a resident lost its lease: %w", err)
		}
		kept = append(kept, lease.Info())
	}
	s.samples++
	return checkRoster(wire.Snapshot{Sessions: view.Sessions(), Leases: view.Leases(), Claims: view.Claims()}, kept)
}

// settled says why the fleet is not just its residents.
func (s *soak) settled() error {
	status, err := s.client.Status(s.t.Context())
	if err != nil {
		return err
	}
	if counts := status.Counts; status.Stale ||
		!slices.Equal([]int{counts.Sessions, counts.Leases, counts.Edges}, []int{residents, residents, 0}) {
		return fmt.Errorf("stale is %v, and the counts are %+v", status.Stale, counts)
	}
	return s.sample()
}
