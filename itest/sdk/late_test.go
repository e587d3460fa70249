package sdk

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

func TestALateCopyOfARefusedAcquireIsNeverGranted(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t)
	conn := mesh.Conn(t)
	client, relay := proxied(t, mesh)
	lease := rig.Must(open(t, mesh.Client(t), "alice", 0).Acquire(t.Context(), "deploy"))(t)
	bob := open(t, client, "bob", 0)
	asks := rig.Overhear(t, conn, wire.LeaseAcquire.Subject(wire.DefaultFleet, "bob"))

	relay.DropReplies()
	for range 2 { // The second waits until the first has been withdrawn.
		if _, err := bob.Acquire(t.Context(), "deploy"); !errors.Is(err, muster.ErrHeld) {
			t.Fatalf("bob got %v, want held", err)
		}
	}
	rig.Check(t, lease.Release(t.Context()))
	late := rig.Next(t, asks)
	if reply, err := link.Ask[wire.LeaseReply](t.Context(), conn, late.Subject, late.Data,
		rig.Patience); !errors.Is(err, muster.ErrConflict) {
		t.Fatalf("the late copy got %+v, %v", reply, err)
	}
}

func TestAStatusIsNotAcknowledgedUntilItIsStored(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t)
	client := mesh.Client(t)
	session := open(t, client, "alice", 0)
	mesh.StopService(t, wire.ServiceLeases)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if err := session.SetStatus(ctx, wire.StatusBlocked, "help"); !errors.Is(err, muster.ErrUnavailable) {
		t.Fatalf("with no writer, setting a status gave %v", err)
	}
	mesh.StartService(t, wire.ServiceLeases)
	rig.Check(t, session.SetStatus(t.Context(), wire.StatusBlocked, "help"))
	if got := rig.Must(client.FindSession(t.Context(),
		wire.SessionRequest{Session: session.ID()}))(t); got.Status != wire.StatusBlocked {
		t.Fatalf("the status is %s", got.Status)
	}
}

func TestABeatCountsEvenIfItsFencesCannotBeChecked(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t)
	client, conn := mesh.Client(t), mesh.Conn(t)
	session := open(t, client, "alice", time.Hour)
	mesh.StopService(t, wire.ServiceLeases)
	body := fmt.Appendf(nil, `{"session":%q,"fences":[1000000]}`, session.ID())
	if _, err := link.Ask[wire.BeatReply](t.Context(), conn, wire.Beat.Subject(wire.DefaultFleet, "alice"), body,
		rig.Patience); !errors.Is(err, muster.ErrUnavailable) {
		t.Fatalf("the beat got %v, want unavailable", err)
	}
	for giveUp := time.Now().Add(rig.Patience); rig.Must(client.FindSession(t.Context(),
		wire.SessionRequest{Session: session.ID()}))(t).LastBeatAt.IsZero(); {
		if time.Now().After(giveUp) {
			t.Fatal("the beat was never counted")
		}
	}
}

func TestChangesFindsFactsBeyondALongRunOfBarriers(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t)
	client := mesh.Client(t)
	cursor := rig.Must(client.Status(t.Context()))(t).Cursor
	for range 2100 {
		rig.Must(client.CheckFence(t.Context(), "x", 1))(t)
	}
	session := open(t, client, "alice", 0)
	mesh.Restart(t)
	changes := rig.Must(client.Changes(t.Context(), wire.ChangesRequest{Cursor: cursor}))(t)
	if len(changes.Facts) < 2 || changes.Facts[0].Type != wire.FactAgentCreated ||
		changes.Facts[1].Session != session.ID() {
		t.Fatalf("the facts are %+v", changes.Facts)
	}
}
