//go:build linux || darwin

package fleet

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestOutageLongerThanAnExpectationRaisesNoAbsence(t *testing.T) {
	rig.Long(t, "it waits out two outages")
	t.Parallel()
	const allowed = 5 * time.Second
	for name, outage := range map[string]func(*testing.T) (f *rig.Fleet, begin, end func()){
		"leases is down": func(t *testing.T) (*rig.Fleet, func(), func()) {
			f := rig.Start(t)
			return f, func() { f.Mesh.StopService(t, wire.ServiceLeases) },
				func() { f.Mesh.StartService(t, wire.ServiceLeases) }
		},
		"the mesh is paused": func(t *testing.T) (*rig.Fleet, func(), func()) {
			up := rig.StartUp(t)
			return up.Fleet(), up.Pause, up.Resume
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, begin, end := outage(t)
			for _, spec := range []wire.ExpectationSpec{
				{Agent: "backup", SucceedsEvery: wire.ToMillis(allowed), Grace: new(wire.Millis(0))},
				{Agent: "indexer", Live: 1, Grace: new(wire.ToMillis(allowed))},
			} {
				rig.Must(f.Expect(f.Ctx, wire.ExpectRequest{ExpectationSpec: spec}))(t)
			}
			begin()
			time.Sleep(allowed + time.Second) // The outage's length.
			ended := time.Now()
			end()
			rig.Until(t, "both are missed in the end", func() bool { return len(f.AllAlarms()) == 2 })
			for _, alarm := range f.AllAlarms() {
				if after := alarm.At.Sub(ended); alarm.Kind != wire.AlarmAgentAbsent || after < time.Second {
					t.Errorf("%s came %v after the outage", alarm.Kind, after)
				}
			}
		})
	}
}

func TestScheduleRepeatsNoTimeWhileItsCopiesAreKilled(t *testing.T) {
	rig.Long(t, "it waits for failovers")
	t.Parallel()
	f := rig.StartNATS(t, 1, "").Fleet(t)
	f.Serve()
	f.Serve()
	f.Ready()
	f.Shell().OK("schedule", "set", "tick", "--every", "1s", "--overlap", "queue")
	items := func() []wire.Item { return rig.Must(f.Items(f.Ctx, wire.ItemsRequest{}))(t).Items }
	for range 2 {
		before := len(items())
		rig.Until(t, "it fires", func() bool { return len(items()) > before })
		serving, _ := f.Serving(wire.ServiceWork)
		serving.Kill()
		serving.Start()
		f.Ready()
	}
	f.Shell().OK("schedule", "pause", "tick")
	var last time.Time
	for _, item := range items() {
		at := rig.Must(time.Parse("tick@"+time.RFC3339, item.Key))(t)
		rig.Same(t, item.Key+" is later than the last, and not early", at.After(last) && !item.AddedAt.Before(at), true)
		last = at
	}
	f.Audit()
}
