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
				victims := victims(parts{
					f.Servers[0].Process, f.Serve("presence"), serveAllBut(f, wire.ServicePresence),
				})
				f.Ready()
				session, watcher := open(t, rig.Connect(t, f.Servers.URLs()), "alice"), watch(t, f.Client)

				over := time.After(3 * grace)
				for _, victim := range victims {
					fault.begin(victim)
				}
				watcher.awaitStale(true)
				<-over
				if view := watcher.latest.Load(); !view.Stale || len(view.Sessions()) != 1 {
					t.Errorf("late in the outage the view has %d sessions and stale is %v, want 1 and true",
						len(view.Sessions()), view.Stale)
				}
				for _, victim := range victims {
					fault.end(victim)
				}

				watcher.awaitStale(false)
				survive(t, f.Servers.URLs(), session)
			})
		}
	}
}

func TestServicesAndAgentsReturnAfterMoreThanSixtyReconnects(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	services := f.Serve()
	f.Ready()
	// Every connection of ours retries at one pace, so one that counts speaks for all.
	failures := make(chan struct{}, 1000)
	client := rig.Connect(t, f.Servers.URLs(), nats.ReconnectErrHandler(func(*nats.Conn, error) {
		failures <- struct{}{}
	}))
	session := open(t, client, "alice")

	f.Servers[0].Kill()
	for range nats.DefaultMaxReconnect + 15 {
		rig.Receive(t, "a reconnect fails", failures)
	}
	f.Servers[0].Start()

	survive(t, f.Servers.URLs(), session)
	rig.StillRunning(t, services)
}

func TestBlackholedClientReconnectsAndKeepsItsSessionAndLease(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	f.Serve()
	f.Ready()
	relay := proxy.Start(t, f.Servers.URLs())
	session := rig.Open(t, rig.Connect(t, relay.URL()), muster.SessionConfig{Agent: "alice", Interval: 2 * interval})
	lease, err := session.Acquire(rig.Context(t), "deploy")
	rig.Check(t, err)

	relay.Blackhole()

	awaitBeatSince(t, session, time.Now())
	survive(t, f.Servers.URLs(), session)
	stillHeld(t, f.Client, lease)
}

func TestMemoryStreamsAreRebuiltAfterTheirOnlyServerRestarts(t *testing.T) {
	inTurn(t)
	f := newFleet(t)
	f.Serve()
	f.Ready()
	survivesRestartOfNATS(t, f)
}

// survivesRestartOfNATS kills every server at once, and with them the digests
// and the bucket, under services and agents that run on.
func survivesRestartOfNATS(t *testing.T, f *rig.Fleet) {
	before := rig.Ready(t, f.Client)
	holder, lease := hold(t, f.Client, "holder")
	written, err := put(rig.Context(t), lease, `"kept"`)
	rig.Check(t, err)
	quick, dead := open(t, f.Client, "quick"), openDead(t, f.Servers.URLs())

	for _, server := range f.Servers {
		server.Pause() // So that none sees another go.
	}
	for _, server := range f.Servers {
		server.Kill()
	}
	for _, server := range f.Servers {
		server.Start()
	}

	awaitEnding(t, f.Client, dead, wire.ReasonAbandoned)
	stillLive(t, f.Client, holder, quick)
	if after := rig.Ready(t, f.Client); after.Life != before.Life {
		t.Errorf("life %s became %s", before.Life, after.Life)
	}
	if record, err := f.Record(rig.Context(t), written.Resource); err != nil ||
		string(record.Value) != `"kept"` {
		t.Errorf("the record is %s: %v", record.Value, err)
	}
	if record, err := put(rig.Context(t), lease, `"next"`); err != nil || record.Version != written.Version+1 {
		t.Errorf("a write under the old fence gave version %d: %v", record.Version, err)
	}
	awaitBucket(t, f, holder.ID(), quick.ID())
	rig.StillRunning(t, f.Copies...)
}

// awaitBucket waits until the bucket of live sessions has exactly these.
func awaitBucket(t *testing.T, f *rig.Fleet, want ...wire.SessionID) {
	t.Helper()
	js, err := jetstream.New(rig.Dial(t, f.Servers.URLs()))
	rig.Check(t, err)
	rig.Eventually(t, "the bucket has the live sessions", func() error {
		bucket, err := js.KeyValue(t.Context(), wire.DefaultFleet.SessionsBucket())
		if err != nil {
			return err
		}
		keys, err := bucket.Keys(rig.Context(t))
		if len(keys) != len(want) || slices.ContainsFunc(want, func(id wire.SessionID) bool {
			return !slices.Contains(keys, string(id))
		}) {
			return errors.Join(fmt.Errorf("it has %v, want %v", keys, want), err)
		}
		return nil
	})
}
