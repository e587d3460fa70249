package work

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestWorkCompletesFailsOrGivesBackByHowItsFunctionEnds(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Backoff: millis(0)})
	f.add(spec("last"))
	ctx, stop := context.WithCancel(f.Ctx)
	steps := []func(context.Context, *muster.Attempt) error{
		func(context.Context, *muster.Attempt) error { return errBroken },
		func(_ context.Context, a *muster.Attempt) error { return a.Release(f.Ctx, "") },
		func(ctx context.Context, a *muster.Attempt) error { // An effect is left open, so it cannot be complete.
			_, err := a.BeginEffect(ctx, "push", "")
			return err
		},
		func(ctx context.Context, a *muster.Attempt) error {
			_, err := a.SettleEffect(ctx, wire.Settlement{Key: "push", State: wire.EffectAbsent})
			return err
		},
		func(ctx context.Context, _ *muster.Attempt) error { stop(); return rig.Ended(t, ctx) },
	}
	rig.Is(t, f.Session("alice").Work(ctx, "", func(ctx context.Context, a *muster.Attempt) error {
		step := steps[0]
		steps = steps[1:]
		return step(ctx, a)
	}), context.Canceled)
	item := want(f, "it", wire.ItemDone)
	rig.SameJSON(t, "outcomes", outcomes(item), []wire.Outcome{
		wire.OutcomeFailed, wire.OutcomeReleased, wire.OutcomeFailed, wire.OutcomeCompleted,
	})
	rig.SameJSON(t, "note", item.Attempts[0].Note, "broken")
	rig.SameJSON(t, "outcomes of the interrupted one", outcomes(want(f, "last", wire.ItemReady)),
		[]wire.Outcome{wire.OutcomeReleased})
}

func TestTakeWhoseContextHasEndedTakesNothing(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	alice := f.Session("alice")
	ctx, cancel := context.WithCancel(f.Ctx)
	cancel()
	for range 30 {
		_, err := alice.Take(ctx, "")
		rig.Is(t, err, context.Canceled)
	}
	rig.SameJSON(t, "attempt", f.take(alice).Info().Attempt.Number, 1)
}

func TestTakeThatIsGivenUpIsCalledOff(t *testing.T) {
	f := start(t)
	alice, takes := f.Session("alice"), f.overhear(wire.WorkTake)
	ctx, cancel := context.WithCancel(f.Ctx)
	go alice.Take(ctx, "") //nolint:errcheck // It is given up below.
	given := next[wire.TakeRequest](f, takes)
	cancel()
	rig.Until(f.T, "it is called off", func() bool { return f.count("request.answered") == 1 })
	f.add(wire.ItemSpec{})
	rig.SameJSON(t, "attempts", want(f, "it", wire.ItemReady).Attempts, nil)
	for given.Wait > 0 {
		given = next[wire.TakeRequest](f, takes)
	}
	rig.SameJSON(t, "what a late copy takes",
		rig.Must(rig.Ask[wire.TakeReply](f.Fleet, "alice", wire.WorkTake, &given))(t).Item, nil)
	rig.SameJSON(t, "attempt", f.take(alice).Info().Attempt.Number, 1)
}

// behindProxy returns a session whose connection the test can break.
func (f *fleet) behindProxy(interval time.Duration) (*muster.Session, *proxy.Proxy) {
	relay := proxy.Start(f.T, f.URL)
	client := rig.Must(muster.Connect(f.Ctx, muster.Config{Server: relay.URL(), Fleet: wire.DefaultFleet}))(f.T)
	f.T.Cleanup(client.Close)
	return rig.Must(client.Open(f.Ctx, muster.SessionConfig{Agent: "alice", Interval: interval}))(f.T), relay
}

func TestItemGrantedToATakeThatWasGivenUpIsGivenBack(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	alice, relay := f.behindProxy(0)
	relay.DropReplies()
	ctx, cancel := context.WithCancel(f.Ctx)
	taken := make(chan error, 1)
	go func() {
		_, err := alice.Take(ctx, "")
		taken <- err
	}()
	rig.Until(f.T, "it is granted", func() bool { return f.counts().Running == 1 })
	cancel()
	rig.Is(t, <-taken, context.Canceled)
	relay.Heal()
	rig.SameJSON(t, "outcomes", outcomes(*f.take(alice).Info().Item), []wire.Outcome{wire.OutcomeReleased, ""})
}

func TestCutOffWorkerStopsBeforeItsSuccessorStarts(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	alice, relay := f.behindProxy(500 * time.Millisecond)
	a := f.take(alice)
	relay.Cut()
	f.take(f.Session("bob"))
	rig.Is(t, context.Cause(a.Context()), muster.ErrLapsed)
}

func TestCancellingAnItemEndsItsAttemptsContextAndFreesTheSession(t *testing.T) {
	f := start(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("it"), spec("next")))(t)
	alice := f.Session("alice")
	a := f.take(alice)
	rig.Must(f.CancelItem(f.Ctx, about("it")))(t)
	rig.Is(t, rig.Ended(t, a.Context()), muster.ErrStaleFence)
	rig.SameJSON(t, "the next item", f.take(alice).Info().Item.Title, "next")
	rig.Check(t, a.Release(f.Ctx, ""))
	want(f, "next", wire.ItemRunning)
}

func TestWorkerThatRunsOutOfTimeIsStoppedAndItsAttemptCountsAsTimedOut(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Timeout: wire.ToMillis(time.Hour), MaxFailures: new(1)})
	alice := f.Session("alice")
	f.look(alice) // As if this reply were lost, and the next came much later.
	f.Clock.Step(time.Hour)
	a := f.take(alice)
	rig.Is(t, rig.Ended(t, a.Context()), muster.ErrTimedOut)
	ctx, cancel := context.WithTimeout(f.Ctx, 50*time.Millisecond)
	defer cancel()
	rig.Is(t, a.Release(ctx, ""), muster.ErrUnavailable)
	f.Clock.Step(time.Hour / 10) // Its time to stop.
	rig.SameJSON(t, "outcomes", outcomes(want(f, "it", wire.ItemFailed)), []wire.Outcome{wire.OutcomeTimedOut})
	f.add(spec("next"))
	rig.SameJSON(t, "the next item", f.take(alice).Info().Item.Title, "next")
}

func TestNewsOfItsOwnCompletionDoesNotCutAnAttemptShort(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	watches := f.overhear(wire.WorkWatch)
	a := f.take(f.Session("alice"))
	// The test answers in its place, in the order that a lost reply would cause.
	f.Mesh.StopService(t, wire.ServiceWork)
	completions, completed := f.overhear(wire.WorkComplete), make(chan error, 1)
	ctx, cancel := context.WithCancel(a.Context())
	defer cancel()
	go func() {
		_, err := a.Complete(ctx, "")
		completed <- err
	}()
	rig.Next(t, completions)
	watch := rig.Next(t, watches)
	over := rig.Must(wire.Marshal(wire.Refusal{Error: wire.Errorf(wire.CodeStaleFence, "it is over")}))(t)
	rig.Check(t, watch.RespondMsg(&nats.Msg{Data: over, Header: nats.Header{micro.ErrorCodeHeader: {"409"}}}))
	f.Mesh.StartService(t, wire.ServiceWork)
	rig.Check(t, <-completed)
	rig.Is(t, context.Cause(a.Context()), muster.ErrClosed)
}

func TestReleaseThatFindsItsSessionKilledDoesNotCallThatClosed(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	alice := f.Session("alice")
	a := f.take(alice)
	f.KillSession(alice.ID())
	rig.Check(t, a.Release(f.Ctx, ""))
	cause := rig.Ended(t, alice.Context())
	if !errors.Is(cause, muster.ErrNotLive) || errors.Is(cause, muster.ErrClosed) {
		t.Errorf("the session ended with %v", cause)
	}
}
