//go:build unix

package faults

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestOutageOfThreeGracesEndsNobodyAndViewsSayStale(t *testing.T) {
	t.Parallel()
	type parts struct{ server, presence, others *rig.Process }
	for name, victims := range map[string]func(parts) []*rig.Process{
		"presence":   func(p parts) []*rig.Process { return []*rig.Process{p.presence} },
		"NATS":       func(p parts) []*rig.Process { return []*rig.Process{p.server} },
		"everything": func(p parts) []*rig.Process { return []*rig.Process{p.server, p.presence, p.others} },
	} {
		for how, fault := range map[string]struct{ begin, end func(*rig.Process) }{
			"killed": {(*rig.Process).Kill, (*rig.Process).Start},
			"paused": {(*rig.Process).Pause, (*rig.Process).Resume},
		} {
			t.Run(name+" "+how, func(t *testing.T) {
				t.Parallel()
				f := newFleet(t)
				victims := victims(parts{f.servers[0].Process, f.serve("presence"), f.serveAllBut(wire.ServicePresence)})
				f.ready()
				session, watcher := open(t, rig.Connect(t, f.servers.URLs()), "alice"), watch(t, f.client)

				over := time.After(3 * grace)
				for _, victim := range victims {
					fault.begin(victim)
				}
				watcher.awaitStale(true)
				<-over
				if view := watcher.latest.Load(); !view.Stale || len(view.Sessions()) != 1 {
					t.Errorf("late in the outage the view has %d sessions and stale is %v, want 1 and true", len(view.Sessions()), view.Stale)
				}
				for _, victim := range victims {
					fault.end(victim)
				}

				watcher.awaitStale(false)
				survive(t, f.servers.URLs(), session)
			})
		}
	}
}

func TestServicesAndAgentsReturnAfterMoreThanSixtyReconnects(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	services := f.serve()
	f.ready()
	// Every connection of ours retries at one pace, so one that counts speaks for all.
	failures := make(chan struct{}, 1000)
	client := rig.Connect(t, f.servers.URLs(), nats.ReconnectErrHandler(func(*nats.Conn, error) { failures <- struct{}{} }))
	session := open(t, client, "alice")

	f.servers[0].Kill()
	for range nats.DefaultMaxReconnect + 15 {
		await(t, "a reconnect fails", failures)
	}
	f.servers[0].Start()

	survive(t, f.servers.URLs(), session)
	stillRunning(t, services)
}

func TestBlackholedClientReconnectsAndKeepsItsSessionAndLease(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	f.serve()
	f.ready()
	relay := proxy.Start(t, f.servers.URLs())
	session := openWith(t, rig.Connect(t, relay.URL()), muster.SessionConfig{Agent: "alice", Interval: 2 * interval})
	lease, err := session.Acquire(patient(t), "deploy")
	check(t, err)

	relay.Blackhole()

	awaitBeatSince(t, session, time.Now())
	survive(t, f.servers.URLs(), session)
	stillHeld(t, f.client, lease)
}

func TestMemoryStreamsAreRebuiltAfterTheirOnlyServerRestarts(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	f.serve()
	f.ready()
	survivesRestartOfNATS(t, f)
}

// survivesRestartOfNATS kills every server at once, and with them the digests
// and the bucket, under services and agents that run on.
func survivesRestartOfNATS(t *testing.T, f *fleet) {
	before := rig.Ready(t, f.client)
	holder, lease := hold(t, f.client, "holder")
	written, err := put(patient(t), lease, `"kept"`)
	check(t, err)
	quick, dead := open(t, f.client, "quick"), openDead(t, f.servers.URLs())

	for _, server := range f.servers {
		server.Pause() // So that none sees another go.
	}
	for _, server := range f.servers {
		server.Kill()
	}
	for _, server := range f.servers {
		server.Start()
	}

	awaitEnding(t, f.client, dead, wire.ReasonAbandoned)
	stillLive(t, f.client, holder, quick)
	if after := rig.Ready(t, f.client); after.Life != before.Life {
		t.Errorf("life %s became %s", before.Life, after.Life)
	}
	if record, err := f.client.Record(patient(t), written.Resource); err != nil || string(record.Value) != `"kept"` {
		t.Errorf("the record is %s: %v", record.Value, err)
	}
	if record, err := put(patient(t), lease, `"next"`); err != nil || record.Version != written.Version+1 {
		t.Errorf("a write under the old fence gave version %d: %v", record.Version, err)
	}
	awaitBucket(t, f, holder.ID(), quick.ID())
	stillRunning(t, f.copies...)
}

// awaitBucket waits until the bucket of live sessions has exactly these.
func awaitBucket(t *testing.T, f *fleet, want ...wire.SessionID) {
	t.Helper()
	js, err := jetstream.New(dial(t, f.servers.URLs()))
	check(t, err)
	rig.Eventually(t, "the bucket has the live sessions", func() error {
		bucket, err := js.KeyValue(t.Context(), wire.DefaultFleet.SessionsBucket())
		if err != nil {
			return err
		}
		keys, err := bucket.Keys(patient(t))
		if len(keys) != len(want) || slices.ContainsFunc(want, func(id wire.SessionID) bool { return !slices.Contains(keys, string(id)) }) {
			return errors.Join(fmt.Errorf("it has %v, want %v", keys, want), err)
		}
		return nil
	})
}
