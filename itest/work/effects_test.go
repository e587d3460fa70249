package work

import (
	"context"
	"errors"
	"strings"
	"testing"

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
	f.t.Helper()
	s := f.open("alice")
	same(f.t, "effect", must(f.take(s).BeginEffect(f.ctx, action.Key, action.Intent))(f.t).State, wire.EffectOpen)
	f.kill(s.ID())
}

func resolution(key string, state wire.EffectState) wire.ResolveRequest {
	return wire.ResolveRequest{ItemOrder: wire.ItemOrder{Order: wire.Order{By: "ops"}, Item: "it"}, Settlement: wire.Settlement{Key: key, State: state}}
}

func TestCommittedEffectReturnsItsReceiptAndNeverRunsAgain(t *testing.T) {
	f, world := start(t), &outside{}
	f.add(wire.ItemSpec{})
	alice := f.open("alice")
	a := f.take(alice)
	first := must(a.Effect(f.ctx, world.action("push")))(t)
	same(t, "effect", []any{first.State, first.Receipt}, []any{wire.EffectCommitted, "receipt"})
	check(t, a.Release(f.ctx, ""))
	f.failOver()

	a = f.take(alice)
	same(t, "effect in the next attempt", must(a.Effect(f.ctx, world.action("push")))(t), first)
	same(t, "in the way", refused(a.BeginEffect(f.ctx, "push", "another intent"))(t, muster.ErrConflict).Effect, &first)
	refused(a.SettleEffect(f.ctx, wire.Settlement{Key: "push", State: wire.EffectAbsent}))(t, muster.ErrConflict)
	refused(f.ResolveEffect(f.ctx, resolution("push", wire.EffectAbsent)))(t, muster.ErrConflict)
	refused(a.SettleEffect(f.ctx, wire.Settlement{Key: "undeclared", State: wire.EffectCommitted}))(t, muster.ErrNotFound)
	same(t, "times", world.times, 1)
	must(a.Complete(f.ctx, ""))(t)

	f.add(spec("other"))
	must(f.take(alice).Effect(f.ctx, world.action("push")))(t)
	same(t, "times, with another item's", world.times, 2)
}

func TestOpenEffectBlocksItselfAndCompletionAndIsUnknownHoweverItsAttemptEnds(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Backoff: millis(0)})
	alice := f.open("alice")
	for _, end := range []func(*muster.Attempt){
		func(a *muster.Attempt) { check(t, a.Release(f.ctx, "")) },
		func(a *muster.Attempt) { must(a.Fail(f.ctx, ""))(t) },
		func(a *muster.Attempt) { must(a.Wait(f.ctx, wire.Wait{Delay: 1}))(t) },
		func(*muster.Attempt) {
			must(f.CancelItem(f.ctx, about("it")))(t)
			must(f.RetryItem(f.ctx, about("it")))(t)
		},
	} {
		a := f.take(alice)
		must(a.BeginEffect(f.ctx, "push", ""))(t)
		refused(a.BeginEffect(f.ctx, "push", ""))(t, muster.ErrConflict)
		refused(a.Complete(f.ctx, ""))(t, muster.ErrConflict)
		refused(f.ResolveEffect(f.ctx, resolution("push", wire.EffectAbsent)))(t, muster.ErrConflict)
		end(a)
		same(t, "effect", f.show("it").Effects[0].State, wire.EffectUnknown)
		same(t, "resolved by", must(f.ResolveEffect(f.ctx, resolution("push", wire.EffectAbsent)))(t).ResolvedBy, "ops")
	}
}

func TestUnknownEffectBlocksCompletionAndEveryKeyUntilAnOperatorResolvesIt(t *testing.T) {
	f, world := start(t), &outside{}
	f.add(wire.ItemSpec{})
	push, bob := world.action("push"), f.open("bob")
	push.Readback = nil
	f.crashIn(push)
	says(t, want(f, "it", wire.ItemReady).Next, "muster work resolve")
	same(t, "items with one", f.titles(wire.ItemsRequest{Unknown: true}), []string{"it"})

	a := f.take(bob)
	for _, action := range []muster.Action{push, world.action("mail")} {
		same(t, "in the way", refused(a.Effect(f.ctx, action))(t, muster.ErrConflict).Effect.Key, "push")
	}
	refused(a.Complete(f.ctx, ""))(t, muster.ErrConflict)
	must(a.Wait(f.ctx, wire.Wait{Effect: true}))(t)
	want(f, "it", wire.ForEffect)

	must(f.ResolveEffect(f.ctx, resolution("push", wire.EffectCommitted)))(t)
	a = f.take(bob)
	must(a.Effect(f.ctx, push))(t)
	same(t, "state after a wait for nothing", must(a.Wait(f.ctx, wire.Wait{Effect: true}))(t).State, wire.ItemRunning)
	must(a.Complete(f.ctx, ""))(t)
	same(t, "times", world.times, 0)
}

func TestReadbackDecidesAnUnknownEffect(t *testing.T) {
	f := start(t)
	bob := f.open("bob")
	for happened, receipt := range []string{"receipt", "found"} {
		f.add(spec(receipt))
		world := &outside{times: happened, blind: errBroken}
		f.crashIn(world.action("push"))
		a := f.take(bob)
		effect, err := a.Effect(f.ctx, world.action("push"))
		is(t, err, errBroken)
		same(t, "after a readback that cannot tell", []any{effect.State, world.times}, []any{wire.EffectUnknown, happened})
		world.blind = nil
		effect = must(a.Effect(f.ctx, world.action("push")))(t)
		same(t, "after one that can", []any{effect.State, effect.Receipt, world.times}, []any{wire.EffectCommitted, receipt, 1})
		must(a.Complete(f.ctx, ""))(t)
	}
}

func TestActionThatFailsIsUnknownAndOneThatOutlivesItsContextIsStillRecorded(t *testing.T) {
	f, world := start(t), &outside{broken: errBroken}
	f.add(wire.ItemSpec{})
	a := f.take(f.open("alice"))
	ctx, cancel := context.WithCancel(f.ctx)
	_, _ = a.Effect(ctx, muster.Action{Key: "long", Do: func(context.Context) (string, error) { // A slow answer may come too late.
		cancel()
		return strings.Repeat("\n", wire.MaxReceiptBytes), nil
	}})
	f.eventually("it is committed", func() bool { return f.show("it").Effects[0].State == wire.EffectCommitted })
	effect, err := a.Effect(f.ctx, world.action("push"))
	is(t, err, errBroken)
	same(t, "effect", effect.State, wire.EffectUnknown)
}
