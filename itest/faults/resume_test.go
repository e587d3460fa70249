//go:build unix

package faults

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// aftermath is how long writes go on once they have resumed, to show a relapse.
const aftermath = 3 * time.Second

// partitions are measured here, and tested with work and mail by [TestPartitionCostsNoAgentAnything].
var partitions = []clusterFault{
	{name: "leader cut off", victim: leader, cut: rig.Cluster.Isolate},
	{name: "leader cannot receive", victim: leader, cut: rig.Cluster.Deafen},
	{name: "leader cannot send", victim: leader, cut: rig.Cluster.Mute},
	{name: "follower cut off", victim: follower, cut: rig.Cluster.Isolate},
}

// outage is what one fault cost.
type outage struct {
	// election lasts from the fault until the ledger has a leader. It is zero if it kept one.
	election time.Duration
	// delay lasts from then until a client on each server has had a write acknowledged.
	delay time.Duration
	// relapse is the slowest write of the aftermath.
	relapse time.Duration
}

// BenchmarkWritesResume reports the median and the worst delay for each fault, in
// seconds. The targets are 3, and 15 with the election. An iteration takes about 15 s, so give a count:
//
//	go test ./itest/faults -run '^$' -bench WritesResume -benchtime 5x
func BenchmarkWritesResume(b *testing.B) {
	for _, fault := range slices.Concat(clusterFaults, partitions) {
		b.Run(fault.name, func(b *testing.B) {
			f := newCluster(b, rig.StartNATS(b, 3, syncAlways))
			var elections, delays, relapses []time.Duration
			var worst time.Duration
			for b.Loop() {
				o := measure(b, f, fault)
				elections = append(elections, o.election)
				delays = append(delays, o.delay)
				relapses = append(relapses, o.relapse)
				worst = max(worst, o.election+o.delay)
			}
			b.Logf("elections %v, delays %v, relapses %v", elections, delays, relapses)
			if testing.Verbose() {
				for _, process := range f.Copies {
					b.Logf("output of a copy:\n%s", process.Output())
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(elections).Seconds(), "election-s")
			b.ReportMetric(median(delays).Seconds(), "delay-s")
			b.ReportMetric(slices.Max(delays).Seconds(), "worst-delay-s")
			b.ReportMetric(worst.Seconds(), "worst-outage-s")
			b.ReportMetric(slices.Max(relapses).Seconds(), "worst-relapse-s")
		})
	}
}

func measure(b *testing.B, f *rig.Fleet, fault clusterFault) outage {
	var sessions []*muster.Session
	var leases []*muster.Lease
	for i, client := range clientOnEachServer(f) {
		defer client.Close()
		session, lease := hold(b, client, wire.Agent(fmt.Sprint("writer-", i)))
		sessions, leases = append(sessions, session), append(leases, lease)
	}
	victim := fault.victim(f)
	elected := watchElections(b, f, victim)

	heal, struck := fault.strike(f, victim), time.Now()
	resumed, slowest := make([]time.Duration, len(leases)), make([]time.Duration, len(leases))
	var writers sync.WaitGroup
	for i, lease := range leases {
		writers.Go(func() {
			timePut(b, lease)
			resumed[i] = time.Since(struck)
			for end := time.Now().Add(aftermath); time.Now().Before(end); time.Sleep(20 * time.Millisecond) {
				slowest[i] = max(slowest[i], timePut(b, lease))
			}
		})
	}
	writers.Wait()
	var o outage
	select {
	case at := <-elected:
		o.election = at.Sub(struck)
		if o.election > slices.Max(resumed) {
			o.election = 0 // Writes did not wait for that one.
		}
	default:
	}
	o.delay, o.relapse = slices.Max(resumed)-o.election, slices.Max(slowest)

	heal()
	whole(f)
	time.Sleep(aftermath) // Nothing shows when a restarted copy stands by again.
	for _, session := range sessions {
		rig.Check(b, session.Close(rig.Context(b)))
	}
	return o
}

func timePut(b *testing.B, lease *muster.Lease) time.Duration {
	start := time.Now()
	if _, err := put(b.Context(), lease, "1"); err != nil {
		b.Error(err)
	}
	return time.Since(start)
}

// watchElections tells when JetStream next announces a leader of the ledger, as heard on a server that stays up.
func watchElections(b *testing.B, f *rig.Fleet, victim *rig.Process) <-chan time.Time {
	bystander := f.Servers[slices.IndexFunc(f.Servers, func(s *rig.Server) bool { return s.Process != victim })]
	conn, elected := rig.Dial(b, bystander.URL), make(chan time.Time, 1)
	subscription, err := conn.Subscribe("$JS.EVENT.ADVISORY.STREAM.LEADER_ELECTED."+wire.DefaultFleet.LedgerStream(),
		func(*nats.Msg) { elected <- time.Now() })
	rig.Check(b, err)
	rig.Check(b, subscription.AutoUnsubscribe(1))
	rig.Check(b, conn.Flush())
	return elected
}

func median(durations []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(durations))[len(durations)/2]
}
