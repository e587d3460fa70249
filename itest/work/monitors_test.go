package work

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// watching has an item at revision r1 wait for a monitor, and returns the session that took it.
func (f *fleet) watching(monitor wire.MonitorSpec) *muster.Session {
	f.t.Helper()
	f.add(wire.ItemSpec{Revision: "r1"})
	s := f.open("alice")
	monitor.Target, monitor.Interval, monitor.MaxInterval = "ci", millis(time.Minute*10), millis(time.Hour)
	must(f.take(s).Wait(f.ctx, wire.Wait{Monitor: &monitor}))(f.t)
	return s
}

func (f *fleet) due(s *muster.Session, queue wire.Queue) *wire.Monitor {
	f.t.Helper()
	return must(ask[wire.MonitorReply](f, s.Agent(), wire.MonitorTake, &wire.TakeRequest{Acting: acting(s), Queue: queue}))(f.t).Monitor
}

func (f *fleet) report(s *muster.Session, taken *wire.Monitor, reading wire.Reading) (wire.MonitorReply, error) {
	at := wire.AttemptRequest{Acting: acting(s), Item: taken.Item, Fence: taken.Observer.Fence}
	return ask[wire.MonitorReply](f, s.Agent(), wire.MonitorReport, &wire.ReportRequest{AttemptRequest: at, Reading: reading})
}

// observe lets the monitor fall due, and reports on it.
func (f *fleet) observe(s *muster.Session, reading wire.Reading) wire.Monitor {
	f.t.Helper()
	f.pass(time.Hour)
	return *must(f.report(s, f.due(s, ""), reading))(f.t).Monitor
}

func TestUnchangedObservationsBackOffToACapSuggestAReplanAndAChangeWakesTheItem(t *testing.T) {
	f := start(t)
	alice := f.watching(wire.MonitorSpec{})
	for unchanged, minutes := range []time.Duration{10, 20, 40, 60, 60, 60} { // The first is the baseline.
		m := f.observe(alice, wire.Reading{Observation: "running"})
		same(t, "monitor", []any{m.Unchanged, m.DueAt.Sub(m.ObservedAt).Minutes(), m.Replan}, []any{unchanged, int(minutes), unchanged == 5})
		same(t, "monitor taken before it is due", f.due(alice, ""), nil)
	}
	says(t, want(f, "it", wire.ForMonitor).Next, "another plan")

	f.failOver()
	f.observe(alice, wire.Reading{Observation: "green", Revision: "r1"})
	a := f.take(alice)
	m := a.Info().Monitor
	same(t, "what the attempt gets", []any{m.State, m.Target, m.Revision, m.Observation, m.Replan}, []any{wire.MonitorChanged, "ci", "r1", "green", false})
	must(a.Wait(f.ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: "ci"}}))(t)
	same(t, "a change since the last monitor", f.observe(alice, wire.Reading{Observation: "red"}).State, wire.MonitorChanged)
}

func TestFailedReadOrOneOfAnotherRevisionIsNeitherUnchangedNorAChange(t *testing.T) {
	f := start(t)
	alice := f.watching(wire.MonitorSpec{Seen: new("running")})
	for problem, reading := range map[string]wire.Reading{
		"no network": {Error: "no network", Observation: "running"},
		`"r0"`:       {Observation: "running", Revision: "r0"},
		`"r2"`:       {Observation: "green", Revision: "r2", Final: true},
	} {
		same(t, "unchanged", f.observe(alice, wire.Reading{Observation: "running"}).Unchanged, 1)
		m := f.observe(alice, reading)
		same(t, "monitor", []any{m.State, m.Unchanged, m.Observation}, []any{wire.MonitorWatching, 0, "running"})
		says(t, want(f, "it", wire.ForMonitor).Why, problem)
	}
	f.observe(alice, wire.Reading{Observation: "running", Final: true})
	want(f, "it", wire.ItemReady)
}

func TestDueMonitorShowsAsUnattendedUntilOneObserverHasIt(t *testing.T) {
	f := start(t)
	alice, bob := f.watching(wire.MonitorSpec{}), f.open("bob")
	unattended := func() bool { return must(f.Monitors(f.ctx, wire.MonitorsRequest{}))(t).Monitors[0].Unattended }
	f.pass(time.Minute)
	same(t, "unattended", unattended(), true)
	says(t, f.show("it").Item.Next, "muster monitor serve")
	same(t, "monitor of another queue", f.due(alice, "docs"), nil)
	taken := f.due(alice, "default")
	same(t, "unattended once taken", unattended(), false)
	same(t, "a second observer's", f.due(bob, ""), nil)

	f.pass(wire.ObserveWithin)
	refused(f.report(alice, taken, wire.Reading{Final: true}))(t, muster.ErrStaleFence)
	f.pass(time.Hour)
	same(t, "the next observer", f.due(bob, "").Observer.Agent, "bob")
	f.kill(bob.ID())
	same(t, "observer once it has died", f.show("it").Monitor.Observer, nil)
}

func TestMonitorEndsAtItsDeadlineOrWithItsItem(t *testing.T) {
	f := start(t)
	alice := f.watching(wire.MonitorSpec{Deadline: millis(time.Hour)})
	f.pass(time.Hour)
	a := f.take(alice)
	same(t, "monitor", a.Info().Monitor.State, wire.MonitorExpired)

	must(a.Wait(f.ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: "ci"}}))(t)
	taken := f.due(alice, "")
	must(f.CancelItem(f.ctx, about("it")))(t)
	refused(f.report(alice, taken, wire.Reading{Final: true}))(t, muster.ErrStaleFence)
	same(t, "monitor", f.show("it").Monitor.State, wire.MonitorStopped)
	same(t, "those watching", must(f.Monitors(f.ctx, wire.MonitorsRequest{}))(t).Monitors, nil)
}

func TestObserveReadsEachMonitorAsItFallsDue(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	alice, observer := f.open("alice"), f.open("observer")
	ctx, stop := context.WithCancel(f.ctx)
	readings, stopped := []string{"running", "running", strings.Repeat("x", wire.MaxObservationBytes+1), "green"}, make(chan error, 1)
	go func() {
		stopped <- observer.Observe(ctx, "", func(context.Context, wire.Monitor) (reading wire.Reading) {
			reading.Observation, readings = readings[0], readings[1:]
			return reading
		})
	}()
	must(f.take(alice).Wait(f.ctx, wire.Wait{Monitor: &wire.MonitorSpec{Target: "ci", Interval: new(wire.Millis(50))}}))(t)
	same(t, "observation", *f.take(alice).Info().Monitor.Observation, "green")
	stop()
	is(t, <-stopped, context.Canceled)
}

func TestObserverThatHasStoppedIsGivenNoMonitor(t *testing.T) {
	f := start(t)
	observer, takes := f.open("observer"), f.overhear(wire.MonitorTake)
	ctx, stop := context.WithCancel(f.ctx)
	go observer.Observe(ctx, "", nil) //nolint:errcheck // It is stopped below.
	next[wire.TakeRequest](f, takes)
	stop()
	f.eventually("its take is called off", func() bool { return f.count("request.answered") == 1 })
	alice := f.watching(wire.MonitorSpec{})
	same(t, "observer", f.due(alice, "").Observer.Agent, "alice")
}
