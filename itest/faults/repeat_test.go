//go:build unix

package faults

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	host "github.com/muster/muster/services/mesh"
)

// allFacts returns those of one type in a short ledger.
func allFacts(t *testing.T, client *muster.Client, of wire.FactType) []wire.Fact {
	t.Helper()
	changes, err := client.Changes(rig.Context(t), wire.ChangesRequest{Last: new(uint64(1000))})
	rig.Check(t, err)
	return slices.DeleteFunc(changes.Facts, func(f wire.Fact) bool { return f.Type != of })
}

func TestRetryAfterALostReplyGetsTheFirstResult(t *testing.T) {
	inTurn(t)
	mesh := mustertest.Start(t)
	relay, observer, conn := proxy.Start(t, mesh.URL()), rig.Connect(t, mesh.URL()), rig.Dial(t, mesh.URL())
	client := rig.Connect(t, relay.URL())
	// once loses the reply to what act sends, and returns the one fact that it made.
	once := func(endpoint wire.Endpoint, fact wire.FactType, act func() error) wire.Fact {
		t.Helper()
		requests := rig.Overhear(t, conn, endpoint.Subject(wire.DefaultFleet, "alice"))
		relay.DropReplies()
		rig.Check(t, act())
		if first, second := rig.Next(t, requests), rig.Next(t, requests); !bytes.Equal(first.Data, second.Data) {
			t.Errorf("%s was retried as %s", first.Data, second.Data)
		}
		facts := allFacts(t, observer, fact)
		if len(facts) != 1 {
			t.Fatalf("%s made %d facts of type %s, want 1", endpoint, len(facts), fact)
		}
		return facts[0]
	}

	var session *muster.Session
	opened := once(wire.SessionOpen, wire.FactSessionOpened, func() (err error) {
		session, err = client.Open(rig.Context(t), muster.SessionConfig{Agent: "alice", Interval: time.Minute})
		return err
	})
	var lease *muster.Lease
	granted := once(wire.LeaseAcquire, wire.FactLeaseGranted, func() (err error) {
		lease, err = session.Acquire(rig.Context(t), "deploy")
		return err
	})
	var record wire.Record
	once(wire.RecordPut, wire.FactRecordPut, func() (err error) {
		record, err = lease.Put(rig.Context(t), muster.Write{
			Resource: "deploy", Value: []byte("1"), IfVersion: new(uint64(0)),
		})
		return err
	})
	if session.ID() != opened.Session || lease.Fence() != granted.N || record.Version != 1 {
		t.Errorf("got session %s, fence %d and version %d, want %s, %d and 1", session.ID(), lease.Fence(),
			record.Version, opened.Session, granted.N)
	}
	stillHeld(t, observer, lease)
	once(wire.LeaseRelease, wire.FactLeaseReleased, func() error { return lease.Release(rig.Context(t)) })
}

// deliverAgain sends an overheard message to the leases that applied it, and then to its successor.
func deliverAgain(t *testing.T, mesh *mustertest.Mesh, msg *nats.Msg, want error) {
	t.Helper()
	for _, to := range []string{"the same leases", "its successor"} {
		_, err := ask[struct{}](t, rig.Dial(t, mesh.URL()), msg.Subject, msg.Data)
		if !errors.Is(err, want) {
			t.Errorf("%s, sent again to %s: %v, want %v", msg.Subject, to, err, want)
		}
		mesh.StopService(t, wire.ServiceLeases)
		mesh.StartService(t, wire.ServiceLeases)
	}
}

func TestLateCopyOfAStatusCommitUndoesNothing(t *testing.T) {
	inTurn(t)
	mesh := mustertest.Start(t)
	client, commits := rig.Connect(t, mesh.URL()),
		rig.Overhear(t, rig.Dial(t, mesh.URL()), role.Statuses.Subject(wire.DefaultFleet, ""))
	session := rig.Open(t, client, muster.SessionConfig{Agent: "alice"})
	for _, status := range []wire.Status{wire.StatusWorking, wire.StatusBlocked} {
		rig.Check(t, session.SetStatus(rig.Context(t), status, ""))
		rig.Eventually(t, "the status is committed", func() error {
			if got := lookUp(t, client, session.Info()).Status; got != status {
				return fmt.Errorf("it is %s", got)
			}
			return nil
		})
	}

	deliverAgain(t, mesh, rig.Next(t, commits), wire.CodeConflict)

	if got := lookUp(t, client, session.Info()).Status; got != wire.StatusBlocked {
		t.Errorf("the status went back to %s", got)
	}
}

func TestLateCopyOfAnEdgeCommitBringsNothingBack(t *testing.T) {
	inTurn(t)
	mesh := mustertest.Start(t,
		mustertest.WithSettings(wire.SettingsChange{EdgeWindow: new(wire.ToMillis(time.Second))}))
	client, conn := rig.Connect(t, mesh.URL()), rig.Dial(t, mesh.URL())
	alice, bob := rig.Open(t, client, muster.SessionConfig{Agent: "alice"}),
		rig.Open(t, client, muster.SessionConfig{Agent: "bob"})
	mesh.StopService(t, wire.ServiceEdges) // Only a copy apart from leases sends its commits as messages.
	apart := rig.Must(host.Start(host.Config{Server: mesh.URL(), Services: []wire.Service{wire.ServiceEdges}}))(t)
	t.Cleanup(func() { rig.Check(t, apart.Stop()) })
	commits := rig.Overhear(t, conn, role.Commit.Subject(wire.DefaultFleet, ""))
	rig.Check(t, alice.Prompt(rig.Context(t), bob.ID()))
	rig.Eventually(t, "the edge has aged out", func() error {
		if len(allFacts(t, client, wire.FactEdgeRemoved)) == 0 {
			return errors.New("it has not")
		}
		return nil
	})

	deliverAgain(t, mesh, rig.Next(t, commits), wire.CodeConflict)

	if added := allFacts(t, client, wire.FactEdgeAdded); len(added) != 1 {
		t.Errorf("the edge was added %d times", len(added))
	}
}

func TestLateCopiesOfAnAgentsRequestsGrantAndUndoNothing(t *testing.T) {
	inTurn(t)
	mesh := mustertest.Start(t)
	client, conn := rig.Connect(t, mesh.URL()), rig.Dial(t, mesh.URL())
	acquires := rig.Overhear(t, conn, wire.LeaseAcquire.Subject(wire.DefaultFleet, "alice"))
	puts := rig.Overhear(t, conn, wire.RecordPut.Subject(wire.DefaultFleet, "alice"))
	releases := rig.Overhear(t, conn, wire.LeaseRelease.Subject(wire.DefaultFleet, "alice"))
	session, first := hold(t, client, "alice")
	_, err := put(rig.Context(t), first, `"old"`)
	rig.Check(t, err)
	rig.Check(t, first.Release(rig.Context(t)))
	second, err := session.Acquire(rig.Context(t), "alice")
	rig.Check(t, err)
	_, err = put(rig.Context(t), second, `"new"`)
	rig.Check(t, err)

	deliverAgain(t, mesh, rig.Next(t, acquires), wire.CodeStaleFence) // Its first result would be a lease that is gone.
	deliverAgain(t, mesh, rig.Next(t, puts), nil)
	deliverAgain(t, mesh, rig.Next(t, releases), nil)

	stillHeld(t, client, second)
	if granted := allFacts(t, client, wire.FactLeaseGranted); len(granted) != 2 {
		t.Errorf("%d leases were granted, want 2", len(granted))
	}
	if record, err := client.Record(rig.Context(t), "alice"); err != nil || string(record.Value) != `"new"` ||
		record.Version != 2 {
		t.Errorf("the record is %s at version %d: %v", record.Value, record.Version, err)
	}
}
