package work

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// watching has an item at revision r1 wait for a monitor, and returns the session that took it.
func (f *fleet) watching(monitor wire.MonitorSpec) *muster.Session {
	f.T.Helper()
	f.add(wire.ItemSpec{Revision: "r1"})
	s := f.Session("alice")
	monitor.Target, monitor.Interval, monitor.MaxInterval = "ci", millis(time.Minute*10), millis(time.Hour)
	rig.Must(f.take(s).Wait(f.Ctx, wire.Wait{Monitor: &monitor}))(f.T)
	return s
}

func (f *fleet) due(s *muster.Session, queue wire.Queue) *wire.Monitor {
	f.T.Helper()
	return rig.Must(rig.Ask[wire.MonitorReply](f.Fleet, s.Agent(), wire.MonitorTake,
		&wire.TakeRequest{Acting: acting(s), Queue: queue}))(f.T).Monitor
}

func (f *fleet) report(s *muster.Session, taken *wire.Monitor, reading wire.Reading) (wire.MonitorReply, error) {
	at := wire.AttemptRequest{Acting: acting(s), Item: taken.Item, Fence: taken.Observer.Fence}
	return rig.Ask[wire.MonitorReply](f.Fleet, s.Agent(), wire.MonitorReport,
		&wire.ReportRequest{AttemptRequest: at, Reading: reading})
}

// observe lets the monitor fall due, and reports on it.
func (f *fleet) observe(s *muster.Session, reading wire.Reading) wire.Monitor {
	f.T.Helper()
	f.Clock.Step(time.Hour)
	return *rig.Must(f.report(s, f.due(s, ""), reading))(f.T).Monitor
}

func TestUnchangedObservationsBackOffToACapSuggestAReplanAndAChangeWakesTheItem(t *testing.T) {
	f := start(t)
	alice := f.watching(wire.MonitorSpec{})
	for unchanged, minutes := range []time.Duration{10, 20, 40, 60, 60, 60} { // The first is the baseline.
		m := f.observe(alice, wire.Reading{Observation: "running"})
		rig.SameJSON(t, "monitor", []any{m.Unchanged, m.DueAt.Sub(m.ObservedAt).Minutes(), m.Replan},
			[]any{unchanged, int(minutes), unchanged == 5})
		rig.SameJSON(t, "monitor taken before it is due", f.due(alice, ""), nil)
	}
	rig.Says(t, want(f, "it", wire.ForMonitor).Next, "another plan")

	f.FailOver(wire.ServiceWork)
	f.observe(alice, wire.Reading{Observation: "green", Revision: "r1"})
	a := f.take(alice)
	m := a.Info().Monitor
	rig.SameJSON(t, "what the attempt gets", []any{m.State, m.Target, m.Revision, m.Observation, m.Replan}, []any{
		wire.MonitorChanged, "ci", "r1", "green", false,
	})
	rig.Must(a.Wait(f.Ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: "ci"}}))(t)
	rig.SameJSON(t, "a change since the last monitor", f.observe(alice, wire.Reading{Observation: "red"}).State,
		wire.MonitorChanged)
}

func TestFailedReadOrOneOfAnotherRevisionIsNeitherUnchangedNorAChange(t *testing.T) {
	f := start(t)
	alice := f.watching(wire.MonitorSpec{Seen: new("running")})
	for problem, reading := range map[string]wire.Reading{
		"no network": {Error: "no network", Observation: "running"},
		`"r0"`:       {Observation: "running", Revision: "r0"},
		`"r2"`:       {Observation: "green", Revision: "r2", Final: true},
	} {
		rig.SameJSON(t, "unchanged", f.observe(alice, wire.Reading{Observation: "running"}).Unchanged, 1)
		m := f.observe(alice, reading)
		rig.SameJSON(t, "monitor", []any{m.State, m.Unchanged, m.Observation},
			[]any{wire.MonitorWatching, 0, "running"})
		rig.Says(t, want(f, "it", wire.ForMonitor).Why, problem)
	}
	f.observe(alice, wire.Reading{Observation: "running", Final: true})
	want(f, "it", wire.ItemReady)
}

func TestDueMonitorShowsAsUnattendedUntilOneObserverHasIt(t *testing.T) {
	f := start(t)
	alice, bob := f.watching(wire.MonitorSpec{}), f.Session("bob")
	unattended := func() bool { return rig.Must(f.Monitors(f.Ctx, wire.MonitorsRequest{}))(t).Monitors[0].Unattended }
	f.Clock.Step(time.Minute)
	rig.SameJSON(t, "unattended", unattended(), true)
	rig.Says(t, f.Show("it").Item.Next, "muster monitor serve")
	rig.SameJSON(t, "monitor of another queue", f.due(alice, "docs"), nil)
	taken := f.due(alice, "default")
	rig.SameJSON(t, "unattended once taken", unattended(), false)
	rig.SameJSON(t, "a second observer's", f.due(bob, ""), nil)

	f.Clock.Step(wire.ObserveWithin)
	rig.Refused(f.report(alice, taken, wire.Reading{Final: true}))(t, muster.ErrStaleFence)
	f.Clock.Step(time.Hour)
	rig.SameJSON(t, "the next observer", f.due(bob, "").Observer.Agent, "bob")
	f.KillSession(bob.ID())
	rig.SameJSON(t, "observer once it has died", f.Show("it").Monitor.Observer, nil)
}

func TestMonitorEndsAtItsDeadlineOrWithItsItem(t *testing.T) {
	f := start(t)
	alice := f.watching(wire.MonitorSpec{Deadline: millis(time.Hour)})
	f.Clock.Step(time.Hour)
	a := f.take(alice)
	rig.SameJSON(t, "monitor", a.Info().Monitor.State, wire.MonitorExpired)

	rig.Must(a.Wait(f.Ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: "ci"}}))(t)
	taken := f.due(alice, "")
	rig.Must(f.CancelItem(f.Ctx, about("it")))(t)
	rig.Refused(f.report(alice, taken, wire.Reading{Final: true}))(t, muster.ErrStaleFence)
	rig.SameJSON(t, "monitor", f.Show("it").Monitor.State, wire.MonitorStopped)
	rig.SameJSON(t, "those watching", rig.Must(f.Monitors(f.Ctx, wire.MonitorsRequest{}))(t).Monitors, nil)
}

func TestObserveReadsEachMonitorAsItFallsDue(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	alice, observer := f.Session("alice"), f.Session("observer")
	ctx, stop := context.WithCancel(f.Ctx)
	readings, stopped := []string{"running", "running", strings.Repeat("x", wire.MaxObservationBytes+1), "green"},
		make(chan error, 1)
	go func() {
		stopped <- observer.Observe(ctx, "", func(context.Context, wire.Monitor) (reading wire.Reading) {
			reading.Observation, readings = readings[0], readings[1:]
			return reading
		})
	}()
	rig.Must(f.take(alice).Wait(f.Ctx, wire.Wait{
		Monitor: &wire.MonitorSpec{Target: "ci", Interval: new(wire.Millis(50))},
	}))(t)
	rig.SameJSON(t, "observation", *f.take(alice).Info().Monitor.Observation, "green")
	stop()
	rig.Is(t, <-stopped, context.Canceled)
}

func TestObserverThatHasStoppedIsGivenNoMonitor(t *testing.T) {
	f := start(t)
	observer, takes := f.Session("observer"), f.overhear(wire.MonitorTake)
	ctx, stop := context.WithCancel(f.Ctx)
	go observer.Observe(ctx, "", nil) //nolint:errcheck // It is stopped below.
	next[wire.TakeRequest](f, takes)
	stop()
	rig.Until(f.T, "its take is called off", func() bool { return f.count("request.answered") == 1 })
	alice := f.watching(wire.MonitorSpec{})
	rig.SameJSON(t, "observer", f.due(alice, "").Observer.Agent, "alice")
}
