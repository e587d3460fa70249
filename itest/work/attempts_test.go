package work

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestOnlyTheCurrentAttemptOfALiveSessionCanWrite(t *testing.T) {
	f := start(t)
	id := f.add(wire.ItemSpec{}).ID
	alice, bob, dead := f.open("alice"), f.open("bob"), f.open("alice")
	lost := f.take(dead)
	f.kill(dead.ID())
	old := f.take(alice)
	check(t, old.Release(f.ctx, ""))
	current := f.take(alice)
	same(t, "fences rise", lost.Fence() < old.Fence() && old.Fence() < current.Fence(), true)
	same(t, "a second take", f.look(alice).Attempt.Fence, current.Fence())
	must(current.BeginEffect(f.ctx, "push", ""))(t)
	before := f.show("it")

	for _, c := range []struct {
		agent   wire.Agent
		session *muster.Session
		fence   wire.Fence
		code    wire.Code
	}{
		{"alice", dead, lost.Fence(), muster.ErrNotLive}, {"alice", alice, old.Fence(), muster.ErrStaleFence},
		{"bob", bob, current.Fence(), muster.ErrStaleFence}, {"bob", alice, current.Fence(), muster.ErrNotLive},
	} {
		at := wire.AttemptRequest{Acting: acting(c.session), Item: id, Fence: c.fence}
		for endpoint, request := range map[wire.Endpoint]wire.Request{
			wire.WorkNote: &at, wire.WorkComplete: &at, wire.WorkFail: &at, wire.WorkRelease: &at, wire.WorkWatch: &at,
			wire.WorkWait:     &wire.WaitRequest{AttemptRequest: at, Wait: wire.Wait{Delay: 1}},
			wire.EffectBegin:  &wire.BeginRequest{AttemptRequest: at, Key: "mail"},
			wire.EffectSettle: &wire.SettleRequest{AttemptRequest: at, Settlement: wire.Settlement{Key: "push", State: wire.EffectAbsent}},
			wire.BudgetSpend:  &wire.SpendRequest{Acting: at.Acting, Key: "k", Units: 1, Item: id, Fence: c.fence},
		} {
			refused(ask[struct{}](f, c.agent, endpoint, request))(t, c.code)
		}
	}
	same(t, "the item", f.show("it"), before)
}

func TestItemIsReadyAgainBeforeAnythingElseOnceItsSessionHasEnded(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{MaxFailures: new(1)})
	for _, end := range []func(*muster.Session){
		func(s *muster.Session) { check(t, s.Close(f.ctx)) },
		func(s *muster.Session) { f.kill(s.ID()) },
		func(s *muster.Session) { must(f.Freeze(f.ctx, wire.FreezeRequest{Agent: s.Agent()}))(t) },
		func(s *muster.Session) {
			f.mesh.StopService(t, wire.ServiceWork)
			f.kill(s.ID())
			f.mesh.StartService(t, wire.ServiceWork)
		},
	} {
		s := f.open(wire.Agent(fmt.Sprint("agent", len(f.show("it").Item.Attempts))))
		a := f.take(s)
		end(s)
		item := want(f, "it", wire.ItemReady)
		same(t, "outcome, failures and crashes", []any{item.Attempts[len(item.Attempts)-1].Outcome, item.Failures, item.Crashes}, []any{wire.OutcomeLost, 0, 0})
		is(t, f.ended(a.Context()), f.ended(s.Context()))
	}
}

func TestFailuresBackOffUpToALimitAndThenAlarm(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{MaxFailures: new(4), Backoff: millis(2 * time.Minute)})
	alice := f.open("alice")
	for _, pause := range []time.Duration{2 * time.Minute, 4 * time.Minute, wire.MaxBackoff} {
		item := must(f.take(alice).Fail(f.ctx, "red"))(t)
		same(t, "pause", item.NotBefore.Sub(item.Attempts[len(item.Attempts)-1].EndedAt).String(), pause.String())
		says(t, want(f, "it", wire.ForTime).Why, "of 4: red")
		same(t, "alarms", f.alarms(), nil)
		f.pass(pause)
	}
	must(f.take(alice).Fail(f.ctx, "still red"))(t)
	item := want(f, "it", wire.ItemFailed)
	says(t, item.Why+item.Next, "still red", "muster work retry")
	alarm := must(f.Alarms(f.ctx, wire.AlarmsRequest{}))(t).Alarms[0]
	same(t, "alarm", []any{alarm.Kind, alarm.Agent, alarm.About}, []any{wire.AlarmWorkFailed, "alice", "item/" + item.ID})

	item = must(f.RetryItem(f.ctx, about("it")))(t)
	same(t, "after a retry", []any{item.State, item.Failures, item.Result}, []any{wire.ItemReady, 0, ""})
	same(t, "attempt", f.take(alice).Info().Attempt.Number, 5)
}

func TestItemThatKeepsKillingItsWorkersFails(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	check(t, f.take(f.open("alice")).Release(f.ctx, ""))
	for range wire.MaxCrashes {
		s := f.open("alice")
		f.take(s)
		check(t, s.Exit(f.ctx, 1, ""))
	}
	item := want(f, "it", wire.ItemFailed)
	same(t, "attempts kept, and the oldest", []int{len(item.Attempts), item.Attempts[0].Number}, []int{wire.KeptAttempts, 2})
	same(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmWorkFailed, wire.AlarmSessionFailed})
}

func TestSlowWorkerThatLostItsItemCannotCompleteIt(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Timeout: wire.ToMillis(time.Hour), Backoff: millis(0)})
	slow := f.take(f.open("alice"))
	f.pass(time.Hour + time.Hour/10) // Its limit, and its time to stop.
	quick := f.take(f.open("bob"))
	says(t, refused(slow.Complete(f.ctx, "late"))(t, muster.ErrStaleFence).Message, "timed_out")
	must(quick.Complete(f.ctx, "in time"))(t)
	refused(slow.Complete(f.ctx, "later"))(t, muster.ErrStaleFence)

	item := want(f, "it", wire.ItemDone)
	same(t, "outcomes", outcomes(item), []wire.Outcome{wire.OutcomeTimedOut, wire.OutcomeCompleted})
	same(t, "result, failures and completions", []any{item.Result, item.Failures, f.count(wire.FactWorkDone)}, []any{"in time", 1, 1})
}

func TestDeadWorkersItemIsReadyAgainWithItsHandoffAndOneAlarm(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Body: "mend it"})
	client := f.mesh.Client(t)
	a := f.take(must(client.Open(f.ctx, muster.SessionConfig{Agent: "alice", Interval: 500 * time.Millisecond}))(t))
	must(a.Note(f.ctx, wire.Note{Progress: new("edited"), Evidence: []string{"it builds"}, Revision: "r1", Next: new("test")}))(t)
	client.Close()

	info := f.take(f.open("bob")).Info()
	h := info.Handoff
	same(t, "what the next attempt gets", []any{info.Item.Body, h.Progress, h.Revision, h.Next, h.Attempt, h.Agent}, []any{"mend it", "edited", "r1", "test", 1, "alice"})
	same(t, "evidence", h.Evidence, []wire.Evidence{{Text: "it builds", Revision: "r1", Attempt: 1}})
	same(t, "outcomes", outcomes(*info.Item), []wire.Outcome{wire.OutcomeLost, ""})
	same(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmSessionSilent})
}

func TestNoteChangesOnlyWhatItNamesAndOldEvidenceMakesWay(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Revision: "r1"})
	a := f.take(f.open("alice"))
	must(a.Note(f.ctx, wire.Note{Progress: new("edited"), Evidence: []string{"red"}, Next: new("test")}))(t)
	h := must(a.Note(f.ctx, wire.Note{Evidence: []string{"green"}, Revision: "r2", Next: new("")}))(t)
	same(t, "handoff", []any{h.Progress, h.Next, h.Revision, f.show("it").Item.Revision}, []any{"edited", "", "r2", "r2"})
	same(t, "evidence", h.Evidence, []wire.Evidence{{Text: "red", Revision: "r1", Attempt: 1}, {Text: "green", Revision: "r2", Attempt: 1}})
	for i := range 7 {
		h = must(a.Note(f.ctx, wire.Note{Evidence: []string{fmt.Sprint(i, strings.Repeat("x", 10_000))}}))(t)
	}
	same(t, "evidence kept, and the oldest", []any{len(h.Evidence), h.Evidence[0].Text[:1]}, []any{6, "1"})
}

func TestItemThatWaitsForATimeHoldsNoWorker(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	f.add(spec("other"))
	alice := f.open("alice")
	a := f.take(alice)
	must(a.Wait(f.ctx, wire.Wait{Delay: wire.ToMillis(time.Hour)}))(t)
	is(t, context.Cause(a.Context()), muster.ErrClosed)
	must(f.take(alice).Complete(f.ctx, ""))(t)
	f.failOver()
	f.pass(50 * time.Minute)
	same(t, "failures", want(f, "it", wire.ForTime).Failures, 0)
	f.pass(10 * time.Minute)
	must(f.take(alice).Wait(f.ctx, wire.Wait{Delay: wire.ToMillis(time.Hour)}))(t)
	same(t, "state after a retry", must(f.RetryItem(f.ctx, about("it")))(t).State, wire.ItemReady)
}
