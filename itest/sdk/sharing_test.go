//go:build unix

package sdk

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestASessionIsOneHolderOfOneKind(t *testing.T) {
	t.Parallel()
	client, ctx := mustertest.Start(t).Client(t), t.Context()
	alice, bob := open(t, client, "alice", time.Hour), open(t, client, "bob", time.Hour)
	shared, slots := wire.Sharing{Shared: true}, wire.Sharing{Slots: 2}

	rig.Same(t, "first slot", rig.Must(alice.AcquireAs(ctx, slots, "gpu"))(t).Slot(), 0)
	rig.Refused(alice.AcquireAs(ctx, slots, "gpu"))(t, muster.ErrHeld)
	rig.Same(t, "second slot", rig.Must(bob.AwaitAs(ctx, slots, "gpu"))(t).Slot(), 1)

	wide, narrow := rig.Must(alice.AcquireAs(ctx, shared, "src"))(t), rig.Must(alice.AcquireAs(ctx, shared, "src/a"))(t)
	rig.Same(t, "a reader's slot", wide.Slot(), -1)
	rig.Refused(alice.AcquireAs(ctx, shared, "src"))(t, muster.ErrHeld)
	rig.Check(t, wide.Release(ctx))
	rig.Refused(alice.Await(ctx, "src"))(t, muster.ErrConflict)
	rig.Check(t, narrow.Release(ctx))
	rig.Must(alice.Acquire(ctx, "src"))(t)
}
