package work

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestWhatWaitsForAPersonSaysSoOnceAndIsCleared(t *testing.T) {
	// Each makes two causes, and returns what takes away the first.
	for kind, stage := range map[wire.AlarmKind]func(f *fleet, name string) (mend func()){
		wire.AlarmGateWaiting: func(f *fleet, name string) func() {
			f.add(wire.ItemSpec{Title: name, Key: name, Gate: true})
			return func() { f.cancel(wire.ItemRef(name)) }
		},
		wire.AlarmEffectUnknown: func(f *fleet, name string) func() {
			f.add(spec(name))
			s := f.Session("alice")
			a := f.take(s)
			rig.Must(rig.Ask[wire.EffectReply](f.Fleet, "alice", wire.EffectBegin, &wire.BeginRequest{
				AttemptRequest: wire.AttemptRequest{Acting: acting(s), Item: a.Item(), Fence: a.Fence()}, Key: "pay",
			}))(f.T)
			rig.Must(a.Wait(f.Ctx, wire.Wait{Effect: true}))(f.T)
			return func() {
				rig.Must(f.ResolveEffect(f.Ctx, wire.ResolveRequest{
					ItemOrder:  about(wire.ItemRef(name)),
					Settlement: wire.Settlement{Key: "pay", State: wire.EffectAbsent},
				}))(f.T)
			}
		},
		wire.AlarmMonitorUnattended: func(f *fleet, name string) func() {
			f.add(spec(name))
			rig.Must(f.take(f.Session("alice")).Wait(f.Ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: name}}))(f.T)
			return func() { f.signal(name, "") }
		},
		wire.AlarmQueueUnserved: func(f *fleet, name string) func() {
			f.add(wire.ItemSpec{Title: name, Queue: wire.Queue(name)})
			f.add(wire.ItemSpec{Title: name, Queue: wire.Queue(name)})
			return func() { rig.Must(f.Session("alice").Take(f.Ctx, wire.Queue(name)))(f.T) }
		},
		wire.AlarmAgentBlocked: func(f *fleet, name string) func() {
			s := f.Session("alice")
			rig.Check(f.T, s.SetStatus(f.Ctx, wire.StatusBlocked, name))
			return func() { rig.Check(f.T, s.SetStatus(f.Ctx, wire.StatusWorking, "")) }
		},
	} {
		t.Run(string(kind), func(t *testing.T) {
			f := start(t)
			mend := stage(f, "first")
			stage(f, "second")
			f.Clock.Step(14 * time.Minute)
			f.wantStanding(kind, 0, 0)
			rig.Must(f.ChangeSettings(f.Ctx, wire.SettingsRequest{
				SettingsChange: wire.SettingsChange{Patience: millis(10 * time.Minute)},
			}))(t)
			f.wantStanding(kind, 2, 0)
			f.FailOver(wire.ServiceWork)
			f.wantStanding(kind, 2, 0)
			mend()
			rig.Says(t, f.wantStanding(kind, 1, 1)[0].Detail, "second")
		})
	}
}

func (f *fleet) signal(target, observation string) wire.SignalReply {
	f.T.Helper()
	return rig.Must(f.Signal(f.Ctx, wire.AdminSignalRequest{
		SignalSpec: wire.SignalSpec{Target: target, Observation: observation},
	}))(f.T)
}

func TestSignalWakesEveryMonitorThatHasNotSeenItEvenIfItCameFirst(t *testing.T) {
	f := start(t)
	alice := f.Session("alice")
	wait := func(a *muster.Attempt, target string, seen *string) {
		t.Helper()
		rig.Must(a.Wait(f.Ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: target, Seen: seen}}))(t)
	}
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, spec("pending"), spec("green"), spec("unsure")))(t)
	wait(f.take(alice), "ci", new("pending"))
	wait(f.take(alice), "ci", new("green"))
	wait(f.take(alice), "ci", nil)
	rig.Same(t, "monitors", f.signal("ci", "green").Monitors, 3)
	woken := f.titles(wire.ItemsRequest{States: []wire.ItemState{wire.ItemReady}})
	rig.Same(t, "woken", woken, []string{"pending", "unsure"})
	f.cancel("green", "unsure")

	a := f.takeKey(alice, "pending")
	rig.Same(t, "observation", *a.Info().Monitor.Observation, "green")
	wait(a, "ci", nil)
	want(f, "pending", wire.ForMonitor)
	f.signal("ci", "")
	wait(f.takeKey(alice, "pending"), "ci", new("green"))
	want(f, "pending", wire.ForMonitor) // It has had that signal.

	f.signal("deploy", "done")
	f.add(spec("late"))
	wait(f.take(alice), "deploy", new("running"))
	a = f.takeKey(alice, "late")
	f.signal("early", "")
	wait(a, "early", nil)
	a = f.takeKey(alice, "late")
	f.Clock.Step(wire.SignalKept)
	wait(a, "deploy", new("running"))
	want(f, "late", wire.ForMonitor)
}
