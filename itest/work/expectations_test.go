package work

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func (f *fleet) expect(spec wire.ExpectationSpec) {
	f.T.Helper()
	rig.Must(f.Expect(f.Ctx, wire.ExpectRequest{ExpectationSpec: spec}))(f.T)
}

func (f *fleet) expectations() []wire.ExpectationStatus {
	f.T.Helper()
	return rig.Must(f.Expectations(f.Ctx, wire.ExpectationsRequest{}))(f.T).Expectations
}

func TestAbsenceRaisesOneAlarmAndSaysWhenItIsOver(t *testing.T) {
	f := start(t)
	first := f.Session("indexer")
	f.expect(wire.ExpectationSpec{Agent: "indexer", Live: 1, Grace: millis(0)})
	f.wantStanding(wire.AlarmAgentAbsent, 0, 0)
	rig.Check(t, first.Close(f.Ctx))
	alarm := f.wantStanding(wire.AlarmAgentAbsent, 1, 0)[0]
	rig.Same(t, "agent", alarm.Agent, "indexer")
	rig.Says(t, alarm.Detail, "has 0 of the 1")

	f.FailOver(wire.ServiceWork)
	rig.SameJSON(t, "absent since", f.expectations()[0].AbsentSince, alarm.At)
	f.Session("indexer")
	f.wantStanding(wire.AlarmAgentAbsent, 0, 1)
}

func TestOnlyAnExitOfZeroIsASuccessEvenWhileWorkIsDown(t *testing.T) {
	f := start(t)
	f.expect(wire.ExpectationSpec{Agent: "backup", SucceedsEvery: wire.ToMillis(time.Hour)})
	rig.Check(t, f.Session("backup").Close(f.Ctx))
	rig.Check(t, f.Session("backup").Exit(f.Ctx, 1, ""))
	rig.Same(t, "it has not succeeded", f.expectations()[0].SucceededAt.IsZero(), true)

	f.Mesh.StopService(t, wire.ServiceWork)
	rig.Check(t, f.Session("backup").Exit(f.Ctx, 0, ""))
	f.Mesh.StartService(t, wire.ServiceWork)
	rig.SameJSON(t, "its success", f.expectations()[0].SucceededAt, f.SessionsOf("backup")[0].EndedAt)
}

func TestScheduleThatNobodyServesIsMissedByItsNamesake(t *testing.T) {
	f := start(t)
	f.setSchedule(schedule("report", hourly))
	f.expect(wire.ExpectationSpec{Agent: "report", SucceedsEvery: 100, Grace: millis(0)})
	item := rig.Must(f.RunSchedule(f.Ctx, wire.ScheduleOrder{Name: "report"}))(t).Schedule.Last.Item
	f.AwaitAlarm(wire.AlarmAgentAbsent)
	f.do(f.Session("worker"), f.Show(wire.ItemRef(item)).Item.Key)
	_, cleared := f.standing(wire.AlarmAgentAbsent)
	rig.Same(t, "alarms that are cleared", cleared, 1)
}

func TestNeitherAClockStepNorARestartIsAnAbsence(t *testing.T) {
	f := start(t)
	f.expect(wire.ExpectationSpec{Agent: "backup", SucceedsEvery: wire.ToMillis(time.Hour), Grace: millis(0)})
	f.expect(wire.ExpectationSpec{Agent: "indexer", Live: 1, Grace: millis(time.Hour)})
	f.Clock.Step(24 * time.Hour)
	f.wantStanding(wire.AlarmAgentAbsent, 0, 0)
	f.Mesh.Stop(t)
	f.Clock.Step(7 * 24 * time.Hour)
	f.Mesh.Restart(t)
	f.wantStanding(wire.AlarmAgentAbsent, 0, 0)
}
