//go:build unix

package session

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// opened returns a keeper whose sessions last a second, and hear nothing from beats meanwhile.
func opened(t *testing.T) (*rig.Fleet, *Keeper) {
	t.Parallel()
	f := rig.Start(t, rig.NoBeats)
	config := Config{Mesh: muster.Config{Server: f.URL}, Agent: "alice", Lifetime: time.Second, Timeout: rig.Patience}
	k := New(config, "test", "")
	rig.Check(t, k.Connect(f.Ctx))
	t.Cleanup(k.Disconnect)
	rig.Check(t, k.Open(f.Ctx))
	return f, k
}

func TestAKillJustBeforeExpiryHoldsWhileTheMeshCannotSaySo(t *testing.T) {
	f, k := opened(t)
	first := k.Session
	f.KillSession(first.ID())
	f.Mesh.StopService(t, wire.ServiceSnapshot)
	rig.Same(t, "what the session itself knows", reasonOf(rig.Ended(t, first.Context())), wire.ReasonExpired)

	ctx, cancel := context.WithTimeout(f.Ctx, LookupTimeout*3/2)
	defer cancel()
	rig.Is(t, k.Open(ctx), muster.ErrUnavailable)
	f.Mesh.StartService(t, wire.ServiceSnapshot)

	dismissal, _ := errors.AsType[Dismissal](k.Open(f.Ctx))
	rig.Same(t, "the dismissal", dismissal, Dismissal{Session: first.ID(), Reason: wire.ReasonKilled})
	rig.Same(t, "the agent's sessions", len(f.SessionsOf("alice")), 1)
}

func TestTheNextSessionGetsTheNewestStatusWhoeverSetIt(t *testing.T) {
	f, k := opened(t)
	ended := func() wire.Session {
		rig.Is(t, rig.Ended(t, k.Session.Context()), muster.ErrNotLive)
		return f.AwaitEnding("alice", wire.ReasonExpired)
	}
	k.Report(Status{Value: wire.StatusWorking, Default: true})
	f.AwaitStatus("alice", wire.StatusWorking)
	rig.Check(t, k.Session.SetStatus(f.Ctx, wire.StatusBlocked, "set by the command"))
	ended()

	k.Opening.Lifetime = 2 * time.Second
	rig.Check(t, k.Open(f.Ctx))
	rig.Same(t, "the note that was inherited", ended().Note, "set by the command")

	k.Opened = func() { k.Report(Status{Value: wire.StatusIdle, Note: "set by a hook as it opened"}) }
	rig.Check(t, k.Open(f.Ctx))
	rig.Same(t, "the last note", ended().Note, "set by a hook as it opened")
}
