package work

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestOnlyTheCurrentAttemptOfALiveSessionCanWrite(t *testing.T) {
	f := start(t)
	id := f.add(wire.ItemSpec{}).ID
	alice, bob, dead := f.Session("alice"), f.Session("bob"), f.Session("alice")
	lost := f.take(dead)
	f.KillSession(dead.ID())
	old := f.take(alice)
	rig.Check(t, old.Release(f.Ctx, ""))
	current := f.take(alice)
	rig.SameJSON(t, "fences rise", lost.Fence() < old.Fence() && old.Fence() < current.Fence(), true)
	rig.SameJSON(t, "a second take", f.look(alice).Attempt.Fence, current.Fence())
	rig.Must(current.BeginEffect(f.Ctx, "push", ""))(t)
	before := f.Show("it")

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
			wire.WorkWait:    &wire.WaitRequest{AttemptRequest: at, Wait: wire.Wait{Delay: 1}},
			wire.EffectBegin: &wire.BeginRequest{AttemptRequest: at, Key: "mail"},
			wire.EffectSettle: &wire.SettleRequest{
				AttemptRequest: at, Settlement: wire.Settlement{Key: "push", State: wire.EffectAbsent},
			},
			wire.BudgetSpend: &wire.SpendRequest{Acting: at.Acting, Key: "k", Units: 1, Item: id, Fence: c.fence},
		} {
			rig.Refused(rig.Ask[struct{}](f.Fleet, c.agent, endpoint, request))(t, c.code)
		}
	}
	rig.SameJSON(t, "the item", f.Show("it"), before)
}

func TestItemIsReadyAgainBeforeAnythingElseOnceItsSessionHasEnded(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{MaxFailures: new(1)})
	for _, end := range []func(*muster.Session){
		func(s *muster.Session) { rig.Check(t, s.Close(f.Ctx)) },
		func(s *muster.Session) { f.KillSession(s.ID()) },
		func(s *muster.Session) { rig.Must(f.Freeze(f.Ctx, wire.FreezeRequest{Agent: s.Agent()}))(t) },
		func(s *muster.Session) {
			f.Mesh.StopService(t, wire.ServiceWork)
			f.KillSession(s.ID())
			f.Mesh.StartService(t, wire.ServiceWork)
		},
	} {
		s := f.Session(wire.Agent(fmt.Sprint("agent", len(f.Show("it").Item.Attempts))))
		a := f.take(s)
		end(s)
		item := want(f, "it", wire.ItemReady)
		rig.SameJSON(t, "outcome, failures and crashes", []any{
			item.Attempts[len(item.Attempts)-1].Outcome, item.Failures, item.Crashes,
		}, []any{wire.OutcomeLost, 0, 0})
		rig.Is(t, rig.Ended(t, a.Context()), rig.Ended(t, s.Context()))
	}
}

func TestFailuresBackOffUpToALimitAndThenAlarm(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{MaxFailures: new(4), Backoff: millis(2 * time.Minute)})
	alice := f.Session("alice")
	for _, pause := range []time.Duration{2 * time.Minute, 4 * time.Minute, wire.MaxBackoff} {
		item := rig.Must(f.take(alice).Fail(f.Ctx, "red"))(t)
		rig.SameJSON(t, "pause", item.NotBefore.Sub(item.Attempts[len(item.Attempts)-1].EndedAt).String(),
			pause.String())
		rig.Says(t, want(f, "it", wire.ForTime).Why, "of 4: red")
		rig.SameJSON(t, "alarms", f.alarms(), nil)
		f.Clock.Step(pause)
	}
	rig.Must(f.take(alice).Fail(f.Ctx, "still red"))(t)
	item := want(f, "it", wire.ItemFailed)
	rig.Says(t, item.Why+item.Next, "still red", "muster work retry")
	alarm := rig.Must(f.Alarms(f.Ctx, wire.AlarmsRequest{}))(t).Alarms[0]
	rig.SameJSON(t, "alarm", []any{alarm.Kind, alarm.Agent, alarm.About}, []any{
		wire.AlarmWorkFailed, "alice", "item/" + item.ID,
	})

	item = rig.Must(f.RetryItem(f.Ctx, about("it")))(t)
	rig.SameJSON(t, "after a retry", []any{item.State, item.Failures, item.Result}, []any{wire.ItemReady, 0, ""})
	rig.SameJSON(t, "attempt", f.take(alice).Info().Attempt.Number, 5)
}

func TestItemThatKeepsKillingItsWorkersFails(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	rig.Check(t, f.take(f.Session("alice")).Release(f.Ctx, ""))
	for range wire.MaxCrashes {
		s := f.Session("alice")
		f.take(s)
		rig.Check(t, s.Exit(f.Ctx, 1, ""))
	}
	item := want(f, "it", wire.ItemFailed)
	rig.SameJSON(t, "attempts kept, and the oldest", []int{len(item.Attempts), item.Attempts[0].Number},
		[]int{wire.KeptAttempts, 2})
	rig.SameJSON(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmWorkFailed, wire.AlarmSessionFailed})
}

func TestSlowWorkerThatLostItsItemCannotCompleteIt(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Timeout: wire.ToMillis(time.Hour), Backoff: millis(0)})
	slow := f.take(f.Session("alice"))
	f.Clock.Step(time.Hour + time.Hour/10) // Its limit, and its time to stop.
	quick := f.take(f.Session("bob"))
	rig.Says(t, rig.Refused(slow.Complete(f.Ctx, "late"))(t, muster.ErrStaleFence).Message, "timed_out")
	rig.Must(quick.Complete(f.Ctx, "in time"))(t)
	rig.Refused(slow.Complete(f.Ctx, "later"))(t, muster.ErrStaleFence)

	item := want(f, "it", wire.ItemDone)
	rig.SameJSON(t, "outcomes", outcomes(item), []wire.Outcome{wire.OutcomeTimedOut, wire.OutcomeCompleted})
	rig.SameJSON(t, "result, failures and completions", []any{item.Result, item.Failures, f.count(wire.FactWorkDone)},
		[]any{"in time", 1, 1})
}

func TestDeadWorkersItemIsReadyAgainWithItsHandoffAndOneAlarm(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Body: "mend it"})
	client := f.Mesh.Client(t)
	a := f.take(rig.Must(client.Open(f.Ctx, muster.SessionConfig{Agent: "alice", Interval: 500 * time.Millisecond}))(t))
	rig.Must(a.Note(f.Ctx, wire.Note{
		Progress: new("edited"), Evidence: []string{"it builds"}, Revision: "r1", Next: new("test"),
	}))(t)
	client.Close()

	info := f.take(f.Session("bob")).Info()
	h := info.Handoff
	rig.SameJSON(t, "what the next attempt gets", []any{
		info.Item.Body, h.Progress, h.Revision, h.Next, h.Attempt, h.Agent,
	}, []any{"mend it", "edited", "r1", "test", 1, "alice"})
	rig.SameJSON(t, "evidence", h.Evidence, []wire.Evidence{{Text: "it builds", Revision: "r1", Attempt: 1}})
	rig.SameJSON(t, "outcomes", outcomes(*info.Item), []wire.Outcome{wire.OutcomeLost, ""})
	rig.SameJSON(t, "alarms", f.alarms(), []wire.AlarmKind{wire.AlarmSessionSilent})
}

func TestNoteChangesOnlyWhatItNamesAndOldEvidenceMakesWay(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{Revision: "r1"})
	a := f.take(f.Session("alice"))
	rig.Must(a.Note(f.Ctx, wire.Note{Progress: new("edited"), Evidence: []string{"red"}, Next: new("test")}))(t)
	h := rig.Must(a.Note(f.Ctx, wire.Note{Evidence: []string{"green"}, Revision: "r2", Next: new("")}))(t)
	rig.SameJSON(t, "handoff", []any{h.Progress, h.Next, h.Revision, f.Show("it").Item.Revision},
		[]any{"edited", "", "r2", "r2"})
	rig.SameJSON(t, "evidence", h.Evidence, []wire.Evidence{
		{Text: "red", Revision: "r1", Attempt: 1}, {Text: "green", Revision: "r2", Attempt: 1},
	})
	for i := range 7 {
		h = rig.Must(a.Note(f.Ctx, wire.Note{Evidence: []string{fmt.Sprint(i, strings.Repeat("x", 10_000))}}))(t)
	}
	rig.SameJSON(t, "evidence kept, and the oldest", []any{len(h.Evidence), h.Evidence[0].Text[:1]}, []any{6, "1"})
}

func TestItemThatWaitsForATimeHoldsNoWorker(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	f.add(spec("other"))
	alice := f.Session("alice")
	a := f.take(alice)
	rig.Must(a.Wait(f.Ctx, wire.Wait{Delay: wire.ToMillis(time.Hour)}))(t)
	rig.Is(t, context.Cause(a.Context()), muster.ErrClosed)
	rig.Must(f.take(alice).Complete(f.Ctx, ""))(t)
	f.FailOver(wire.ServiceWork)
	f.Clock.Step(50 * time.Minute)
	rig.SameJSON(t, "failures", want(f, "it", wire.ForTime).Failures, 0)
	f.Clock.Step(10 * time.Minute)
	rig.Must(f.take(alice).Wait(f.Ctx, wire.Wait{Delay: wire.ToMillis(time.Hour)}))(t)
	rig.SameJSON(t, "state after a retry", rig.Must(f.RetryItem(f.Ctx, about("it")))(t).State, wire.ItemReady)
}
