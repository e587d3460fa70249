package work

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// apart runs a function in a goroutine of its own, and returns what it panicked with.
func apart(run func()) (panicked any) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { panicked = recover() }()
		run()
	}()
	<-done
	return panicked
}

func breaks(context.Context, *muster.Attempt) error { panic("broken") }

func TestHandlerThatDoesNotReturnIsACrashThoughItsSessionIsClosed(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	work := func(do func(context.Context, *muster.Attempt) error) any {
		s := f.Session("alice")
		return apart(func() {
			defer s.Close(f.Ctx) //nolint:errcheck // The item shows whether it did.
			_ = s.Work(f.Ctx, "", do)
		})
	}
	rig.SameJSON(t, "the panic", work(breaks), "broken")
	rig.SameJSON(t, "crashes", want(f, "it", wire.ItemReady).Crashes, 1)
	rig.SameJSON(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmSessionFailed})
	rig.SameJSON(t, "the panic",
		work(func(context.Context, *muster.Attempt) error { runtime.Goexit(); return nil }), nil)
	rig.SameJSON(t, "crashes", want(f, "it", wire.ItemReady).Crashes, 2)
	work(func(ctx context.Context, a *muster.Attempt) error {
		_, err := a.Effect(ctx, muster.Action{Key: "push", Do: func(context.Context) (string, error) {
			panic(errBroken)
		}})
		return err
	})
	rig.SameJSON(t, "crashes", want(f, "it", wire.ItemReady).Crashes, 3)
	rig.Until(f.T, "the effect is unknown", func() bool { return f.Show("it").Effects[0].State == wire.EffectUnknown })
}

func TestProgramThatRecoversKeepsItsSessionAndFailsTheAttempt(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{MaxFailures: new(3), Backoff: millis(0)})
	alice := f.Session("alice")
	apart(func() { _ = alice.Work(f.Ctx, "", breaks) })
	a := f.take(alice)
	rig.SameJSON(t, "failures at the next take", a.Info().Item.Failures, 1)
	apart(func() {
		defer a.Release(f.Ctx, "") //nolint:errcheck // The item shows whether it did.
		panic(errBroken)
	})
	rig.SameJSON(t, "failures after a deferred release", want(f, "it", wire.ItemReady).Failures, 2)

	bob := rig.Must(f.Open(f.Ctx, muster.SessionConfig{Agent: "bob", Interval: 400 * time.Millisecond}))(t)
	apart(func() { _ = bob.Work(f.Ctx, "", breaks) })
	rig.Until(f.T, "it fails with no further take", func() bool { return f.Show("it").Item.State == wire.ItemFailed })
	rig.Check(t, alice.Close(f.Ctx))
	rig.SameJSON(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmWorkFailed})
}

func TestPanicOutsideWorkIsNoCleanSignOut(t *testing.T) {
	f := start(t)
	alice := f.Session("alice")
	apart(func() {
		defer func() { _ = alice.Close(f.Ctx) }()
		panic(errBroken) // As in a loop over Receive, or a monitor's read.
	})
	rig.SameJSON(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmSessionFailed})
}

func TestItemThatItsWorkersKeepSigningOutOfFails(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	for range wire.MaxSignOuts {
		s := f.Session("alice")
		f.take(s)
		rig.Check(t, s.Close(f.Ctx))
	}
	rig.Says(t, want(f, "it", wire.ItemFailed).Result, "20 sessions signed out")
	rig.SameJSON(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmWorkFailed})
	rig.SameJSON(t, "sign-outs after a retry", rig.Must(f.RetryItem(f.Ctx, about("it")))(t).SignOuts, 0)
}
