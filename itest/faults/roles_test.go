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
func withStandby(t *testing.T, service wire.Service) *fleet {
	t.Helper()
	f := newFleet(t)
	f.serveAllBut(service)
	f.serve(string(service))
	f.serve(string(service))
	f.ready()
	return f
}

func TestSweeperPausedPastItsRoleEndsNobodyAndIsRefused(t *testing.T) {
	t.Parallel()
	f := withStandby(t, wire.ServiceSweeper)
	session := open(t, f.client, "alice")
	sleeper, old := f.holder(wire.ServiceSweeper)

	sleeper.Pause()
	awaitSuccessor(t, f.client, old)
	survive(t, f.servers.URLs(), session) // By now the sleeper's last news of alice is a grace old.
	sleeper.Resume()
	awaitOutput(t, sleeper, termEnded)

	sweep := wire.SweepRequest{Fence: old.Fence, Endings: []wire.Ending{{Session: session.ID(), Reason: wire.ReasonAbandoned}}}
	_, err := ask[wire.SessionsReply](t, dial(t, f.servers.URLs()), wire.Sweep.Subject(wire.DefaultFleet, ""), encode(t, sweep))
	if !errors.Is(err, wire.CodeStaleFence) {
		t.Errorf("a sweep under the old fence: %v, want stale_fence", err)
	}
	survive(t, f.servers.URLs(), session)
	stillRunning(t, sleeper)
}

func TestRepeatedPresenceFailoversKeepNoDeadSessionAlive(t *testing.T) {
	t.Parallel()
	// No term lasts a grace, so only silence that is carried over can end the dead session.
	const term, maxFailovers = grace / 3, 20
	f := withStandby(t, wire.ServicePresence)
	live, dead := open(t, f.client, "alice"), openDead(t, f.servers.URLs())

	for failovers := 0; failovers < 2 || lookUp(t, f.client, dead).Live(); failovers++ {
		if failovers == maxFailovers {
			t.Fatalf("the dead session is live after %d terms of %v", failovers, term)
		}
		holder, old := f.holder(wire.ServicePresence)
		holder.Signal([]syscall.Signal{syscall.SIGKILL, syscall.SIGTERM}[failovers%2])
		holder.Exit()
		holder.Start()
		awaitSuccessor(t, f.client, old)
		time.Sleep(term)
	}

	awaitEnding(t, f.client, dead, wire.ReasonAbandoned)
	stillLive(t, f.client, live)
}

func TestResumedLeasesAnswersNothingFromOldState(t *testing.T) {
	inTurn(t)
	f := withStandby(t, wire.ServiceLeases)
	alice, lease := hold(t, f.client, "alice")
	bob, _ := hold(t, f.client, "bob")
	sleeper, old := f.holder(wire.ServiceLeases)
	conn := dial(t, f.servers.URLs())

	// The sleeper stays subscribed, so it wakes to every request below.
	sleeper.Pause()
	awaitSuccessor(t, f.client, old)
	check(t, lease.Release(patient(t)))
	hold(t, f.client, "carol")

	acquire := func(resource wire.Resource) []byte {
		return encode(t, wire.AcquireRequest{ResourcesRequest: wire.ResourcesRequest{Session: bob.ID(), Resources: []wire.Resource{resource}}})
	}
	write := encode(t, wire.PutRequest{Session: alice.ID(), Fence: lease.Fence(), Resource: "alice", Value: []byte("1")})
	questions := []struct {
		what    string
		replies *nats.Subscription
		want    wire.Code
	}{
		{"a write under the released lease", post(t, conn, wire.RecordPut.Subject(wire.DefaultFleet, "alice"), write), wire.CodeStaleFence},
		{"acquiring what was released", post(t, conn, wire.LeaseAcquire.Subject(wire.DefaultFleet, "bob"), acquire("alice")), ""},
		{"acquiring what was granted since", post(t, conn, wire.LeaseAcquire.Subject(wire.DefaultFleet, "bob"), acquire("carol")), wire.CodeHeld},
	}
	sleeper.Resume()
	awaitOutput(t, sleeper, termEnded)
	sleeper.Signal(syscall.SIGTERM) // Then all that it will ever say has been said.
	sleeper.Exit()

	for _, q := range questions {
		reply, err := q.replies.NextMsg(rig.Patience) // The successor's, at least.
		check(t, err)
		for check(t, conn.Flush()); err == nil; reply, err = q.replies.NextMsg(0) {
			if got := codeOf(t, reply); got != q.want {
				t.Errorf("%s was answered with %s, want code %q", q.what, reply.Data, q.want)
			}
		}
	}
}

// post sends a request once, and keeps every reply to it.
func post(t *testing.T, conn *nats.Conn, subject string, body []byte) *nats.Subscription {
	t.Helper()
	replies := overhear(t, conn, conn.NewInbox())
	check(t, conn.PublishRequest(subject, replies.Subject, body))
	check(t, conn.Flush())
	return replies
}

// codeOf returns a refusal's code, or nothing for a success.
func codeOf(t *testing.T, reply *nats.Msg) wire.Code {
	t.Helper()
	var refusal wire.Refusal
	if check(t, wire.Unmarshal(reply.Data, &refusal)); refusal.Error == nil {
		return ""
	}
	return refusal.Error.Code
}
