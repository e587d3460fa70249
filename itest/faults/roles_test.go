//go:build unix

package faults

import (
	"errors"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

const termEnded = "its term ended"

// withStandby starts two copies of one service, and one of the others.
func withStandby(t *testing.T, service wire.Service) *rig.Fleet {
	t.Helper()
	f := newFleet(t)
	serveAllBut(f, service)
	f.Serve(string(service))
	f.Serve(string(service))
	f.Ready()
	return f
}

func TestSweeperPausedPastItsRoleEndsNobodyAndIsRefused(t *testing.T) {
	t.Parallel()
	f := withStandby(t, wire.ServiceSweeper)
	session := open(t, f.Client, "alice")
	sleeper, old := f.Serving(wire.ServiceSweeper)

	sleeper.Pause()
	awaitSuccessor(t, f.Client, old)
	survive(t, f.Servers.URLs(), session) // By now the sleeper's last news of alice is a grace old.
	sleeper.Resume()
	sleeper.Await(termEnded)

	sweep := wire.SweepRequest{
		Fence: old.Fence, Endings: []wire.Ending{{Session: session.ID(), Reason: wire.ReasonAbandoned}},
	}
	_, err := ask[wire.SessionsReply](t, rig.Dial(t, f.Servers.URLs()), wire.Sweep.Subject(wire.DefaultFleet, ""),
		rig.Encode(t, sweep))
	if !errors.Is(err, wire.CodeStaleFence) {
		t.Errorf("a sweep under the old fence: %v, want stale_fence", err)
	}
	survive(t, f.Servers.URLs(), session)
	rig.StillRunning(t, sleeper)
}

func TestRepeatedPresenceFailoversKeepNoDeadSessionAlive(t *testing.T) {
	t.Parallel()
	// No term lasts a grace, so only silence that is carried over can end the dead session.
	const term, maxFailovers = grace / 3, 20
	f := withStandby(t, wire.ServicePresence)
	live, dead := open(t, f.Client, "alice"), openDead(t, f.Servers.URLs())

	for failovers := 0; failovers < 2 || lookUp(t, f.Client, dead).Live(); failovers++ {
		if failovers == maxFailovers {
			t.Fatalf("the dead session is live after %d terms of %v", failovers, term)
		}
		holder, old := f.Serving(wire.ServicePresence)
		holder.Signal([]syscall.Signal{syscall.SIGKILL, syscall.SIGTERM}[failovers%2])
		holder.Exit()
		holder.Start()
		awaitSuccessor(t, f.Client, old)
		time.Sleep(term)
	}

	awaitEnding(t, f.Client, dead, wire.ReasonAbandoned)
	stillLive(t, f.Client, live)
}

func TestResumedLeasesAnswersNothingFromOldState(t *testing.T) {
	inTurn(t)
	f := withStandby(t, wire.ServiceLeases)
	alice, lease := hold(t, f.Client, "alice")
	bob, _ := hold(t, f.Client, "bob")
	sleeper, old := f.Serving(wire.ServiceLeases)
	conn := rig.Dial(t, f.Servers.URLs())

	// The sleeper stays subscribed, so it wakes to every request below.
	sleeper.Pause()
	awaitSuccessor(t, f.Client, old)
	rig.Check(t, lease.Release(rig.Context(t)))
	hold(t, f.Client, "carol")

	acquire := func(resource wire.Resource) []byte {
		return rig.Encode(t, wire.AcquireRequest{
			ResourcesRequest: wire.ResourcesRequest{Session: bob.ID(), Resources: []wire.Resource{resource}},
		})
	}
	write := rig.Encode(t, wire.PutRequest{
		Session: alice.ID(), Fence: lease.Fence(), Resource: "alice", Value: []byte("1"),
	})
	questions := []struct {
		what    string
		replies *nats.Subscription
		want    wire.Code
	}{
		{
			"a write under the released lease",
			rig.Post(t, conn, wire.RecordPut.Subject(wire.DefaultFleet, "alice"), write), wire.CodeStaleFence,
		},
		{
			"acquiring what was released",
			rig.Post(t, conn, wire.LeaseAcquire.Subject(wire.DefaultFleet, "bob"), acquire("alice")), "",
		},
		{
			"acquiring what was granted since",
			rig.Post(t, conn, wire.LeaseAcquire.Subject(wire.DefaultFleet, "bob"), acquire("carol")), wire.CodeHeld,
		},
	}
	sleeper.Resume()
	sleeper.Await(termEnded)
	sleeper.Signal(syscall.SIGTERM) // Then all that it will ever say has been said.
	sleeper.Exit()

	for _, q := range questions {
		reply, err := q.replies.NextMsg(rig.Patience) // The successor's, at least.
		rig.Check(t, err)
		for rig.Check(t, conn.Flush()); err == nil; reply, err = q.replies.NextMsg(0) {
			if got := codeOf(t, reply); got != q.want {
				t.Errorf("%s was answered with %s, want code %q", q.what, reply.Data, q.want)
			}
		}
	}
}

// codeOf returns a refusal's code, or nothing for a success.
func codeOf(t *testing.T, reply *nats.Msg) wire.Code {
	t.Helper()
	var refusal wire.Refusal
	rig.Check(t, wire.Unmarshal(reply.Data, &refusal))
	if refusal.Error == nil {
		return ""
	}
	return refusal.Error.Code
}
