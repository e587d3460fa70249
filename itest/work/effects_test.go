package work

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

var errBroken = errors.New("broken")

// outside counts how often an action was taken.
type outside struct {
	times int
	// broken is what the action returns once it has been taken, and blind what its readback does.
	broken, blind error
}

func (o *outside) action(key string) muster.Action {
	return muster.Action{
		Key: key, Intent: "cat caf\xe9", // A shell's words need not be UTF-8.
		Do:       func(context.Context) (string, error) { o.times++; return "receipt", o.broken },
		Readback: func(context.Context) (bool, string, error) { return o.times > 0, "found", o.blind },
	}
}

// crashIn begins an effect, and has the session die.
func (f *fleet) crashIn(action muster.Action) {
	f.T.Helper()
	s := f.Session("alice")
	rig.SameJSON(f.T, "effect", rig.Must(f.take(s).BeginEffect(f.Ctx, action.Key, action.Intent))(f.T).State,
		wire.EffectOpen)
	f.KillSession(s.ID())
}

func resolution(key string, state wire.EffectState) wire.ResolveRequest {
	return wire.ResolveRequest{
		ItemOrder:  wire.ItemOrder{Order: wire.Order{By: "ops"}, Item: "it"},
		Settlement: wire.Settlement{Key: key, State: state},
	}
}

func TestCommittedEffectReturnsItsReceiptAndNeverRunsAgain(t *testing.T) {
	f, world := start(t), &outside{}
	f.add(wire.ItemSpec{})
	alice := f.Session("alice")
	a := f.take(alice)
	first := rig.Must(a.Effect(f.Ctx, world.action("push")))(t)
	rig.SameJSON(t, "effect", []any{first.State, first.Receipt}, []any{wire.EffectCommitted, "receipt"})
	rig.Check(t, a.Release(f.Ctx, ""))
	f.FailOver(wire.ServiceWork)

	a = f.take(alice)
	rig.SameJSON(t, "effect in the next attempt", rig.Must(a.Effect(f.Ctx, world.action("push")))(t), first)
	rig.SameJSON(t, "in the way",
		rig.Refused(a.BeginEffect(f.Ctx, "push", "another intent"))(t, muster.ErrConflict).Effect, &first)
	rig.Refused(a.SettleEffect(f.Ctx, wire.Settlement{Key: "push", State: wire.EffectAbsent}))(t, muster.ErrConflict)
	rig.Refused(f.ResolveEffect(f.Ctx, resolution("push", wire.EffectAbsent)))(t, muster.ErrConflict)
	rig.Refused(a.SettleEffect(f.Ctx, wire.Settlement{Key: "undeclared", State: wire.EffectCommitted}))(t,
		muster.ErrNotFound)
	rig.SameJSON(t, "times", world.times, 1)
	rig.Must(a.Complete(f.Ctx, ""))(t)

	f.add(spec("other"))
	rig.Must(f.take(alice).Effect(f.Ctx, world.action("push")))(t)
	rig.SameJSON(t, "times, with another item's", world.times, 2)
}

func TestOpenEffectBlocksItselfAndCompletionAndIsUnknownHoweverItsAttemptEnds(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Backoff: millis(0)})
	alice := f.Session("alice")
	for _, end := range []func(*muster.Attempt){
		func(a *muster.Attempt) { rig.Check(t, a.Release(f.Ctx, "")) },
		func(a *muster.Attempt) { rig.Must(a.Fail(f.Ctx, ""))(t) },
		func(a *muster.Attempt) { rig.Must(a.Wait(f.Ctx, wire.Wait{Delay: 1}))(t) },
		func(*muster.Attempt) {
			rig.Must(f.CancelItem(f.Ctx, about("it")))(t)
			rig.Must(f.RetryItem(f.Ctx, about("it")))(t)
		},
	} {
		a := f.take(alice)
		rig.Must(a.BeginEffect(f.Ctx, "push", ""))(t)
		rig.Refused(a.BeginEffect(f.Ctx, "push", ""))(t, muster.ErrConflict)
		rig.Refused(a.Complete(f.Ctx, ""))(t, muster.ErrConflict)
		rig.Refused(f.ResolveEffect(f.Ctx, resolution("push", wire.EffectAbsent)))(t, muster.ErrConflict)
		end(a)
		rig.SameJSON(t, "effect", f.Show("it").Effects[0].State, wire.EffectUnknown)
		rig.SameJSON(t, "resolved by",
			rig.Must(f.ResolveEffect(f.Ctx, resolution("push", wire.EffectAbsent)))(t).ResolvedBy, "ops")
	}
}

func TestUnknownEffectBlocksCompletionAndEveryKeyUntilAnOperatorResolvesIt(t *testing.T) {
	f, world := start(t), &outside{}
	f.add(wire.ItemSpec{})
	push, bob := world.action("push"), f.Session("bob")
	push.Readback = nil
	f.crashIn(push)
	rig.Says(t, want(f, "it", wire.ItemReady).Next, "muster work resolve")
	rig.SameJSON(t, "items with one", f.titles(wire.ItemsRequest{Unknown: true}), []string{"it"})

	a := f.take(bob)
	for _, action := range []muster.Action{push, world.action("mail")} {
		rig.SameJSON(t, "in the way", rig.Refused(a.Effect(f.Ctx, action))(t, muster.ErrConflict).Effect.Key, "push")
	}
	rig.Refused(a.Complete(f.Ctx, ""))(t, muster.ErrConflict)
	rig.Must(a.Wait(f.Ctx, wire.Wait{Effect: true}))(t)
	want(f, "it", wire.ForEffect)

	rig.Must(f.ResolveEffect(f.Ctx, resolution("push", wire.EffectCommitted)))(t)
	a = f.take(bob)
	rig.Must(a.Effect(f.Ctx, push))(t)
	rig.SameJSON(t, "state after a wait for nothing", rig.Must(a.Wait(f.Ctx, wire.Wait{Effect: true}))(t).State,
		wire.ItemRunning)
	rig.Must(a.Complete(f.Ctx, ""))(t)
	rig.SameJSON(t, "times", world.times, 0)
}

func TestReadbackDecidesAnUnknownEffect(t *testing.T) {
	f := start(t)
	bob := f.Session("bob")
	for happened, receipt := range []string{"receipt", "found"} {
		f.add(spec(receipt))
		world := &outside{times: happened, blind: errBroken}
		f.crashIn(world.action("push"))
		a := f.take(bob)
		effect, err := a.Effect(f.Ctx, world.action("push"))
		rig.Is(t, err, errBroken)
		rig.SameJSON(t, "after a readback that cannot tell", []any{effect.State, world.times},
			[]any{wire.EffectUnknown, happened})
		world.blind = nil
		effect = rig.Must(a.Effect(f.Ctx, world.action("push")))(t)
		rig.SameJSON(t, "after one that can", []any{effect.State, effect.Receipt, world.times},
			[]any{wire.EffectCommitted, receipt, 1})
		rig.Must(a.Complete(f.Ctx, ""))(t)
	}
}

func TestTwoThatReadAnEffectBackAtOnceTakeItOnce(t *testing.T) {
	f := start(t)
	f.add(spec("push"))
	world := &outside{}
	quick, slow := world.action("push"), world.action("push")
	f.crashIn(quick)
	a := f.take(f.Session("bob"))
	acting, mayFinish, finished := make(chan struct{}), make(chan struct{}), make(chan error)
	quick.Do = func(context.Context) (string, error) {
		close(acting)
		<-mayFinish
		return "the quicker one's", nil
	}
	slow.Readback = func(context.Context) (bool, string, error) {
		go func() { finished <- rig.ErrorOf(a.Effect(f.Ctx, quick)) }()
		rig.Receive(t, "the quicker one acts", acting)
		return false, "", nil
	}
	_, err := a.Effect(f.Ctx, slow)
	close(mayFinish)
	rig.Check(t, rig.Receive(t, "the quicker one ends", finished))
	rig.Same(t, "how often the slower one acted", world.times, 0)
	rig.Is(t, err, muster.ErrConflict)
}

func TestActionThatFailsIsUnknownAndOneThatOutlivesItsContextIsStillRecorded(t *testing.T) {
	f, world := start(t), &outside{broken: errBroken}
	f.add(wire.ItemSpec{})
	a := f.take(f.Session("alice"))
	ctx, cancel := context.WithCancel(f.Ctx)
	// A slow answer may come too late.
	_, _ = a.Effect(ctx, muster.Action{Key: "long", Do: func(context.Context) (string, error) {
		cancel()
		return strings.Repeat("\n", wire.MaxReceiptBytes), nil
	}})
	rig.Until(f.T, "it is committed", func() bool { return f.Show("it").Effects[0].State == wire.EffectCommitted })
	effect, err := a.Effect(f.Ctx, world.action("push"))
	rig.Is(t, err, errBroken)
	rig.SameJSON(t, "effect", effect.State, wire.EffectUnknown)
}
