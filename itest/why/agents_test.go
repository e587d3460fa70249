package why

import (
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

var aboutAlice = wire.WhyRequest{Agent: "alice"}

func (f *fleet) schedule() {
	f.T.Helper()
	rig.Must(f.SetSchedule(f.Ctx, wire.ScheduleRequest{ScheduleSpec: wire.ScheduleSpec{
		Template: wire.Template{Name: "alice", Item: wire.ItemSpec{Title: "tidy"}}, Timing: wire.Timing{Every: hour},
	}}))(f.T)
}

func (f *fleet) ask(draft wire.Draft) {
	f.T.Helper()
	draft.Text = "May I?"
	rig.Must(f.Session("alice").Mail().Send(f.Ctx, draft))(f.T)
}

var agentWaits = map[string]scenario{
	"an item that it awaits": {
		stage: func(f *fleet) {
			f.add(wire.ItemSpec{Gate: true})
			f.await(f.Session("alice"), "it")
		},
		ask: aboutAlice, want: "person: item gate; approve reject", says: "waits for item",
	},
	"the gate at which its attempt ended": {
		stage: waitFor(wire.Wait{Gate: "Deploy?"}),
		ask:   aboutAlice, want: "person: item gate; approve reject", says: "Deploy?",
	},
	"an empty queue": {
		stage: func(f *fleet) { f.idleWorker("alice") },
		ask:   aboutAlice, want: "clear: work work;", says: "has no item for it",
	},
	"a subagent that is blocked": {
		stage: func(f *fleet) {
			child := rig.Open(f.T, f.Client, muster.SessionConfig{Agent: "bob", Parent: f.Session("alice").ID()})
			rig.Check(f.T, child.SetStatus(f.Ctx, wire.StatusBlocked, "needs a password"))
		},
		ask: aboutAlice, alarm: wire.AlarmAgentBlocked,
		want: "person: subagent blocked; message kill", says: "blocked: needs a password",
	},
	"the operator's answer": {
		stage: func(f *fleet) { f.ask(wire.Draft{ToOperator: true}) },
		ask:   aboutAlice, want: "person: answer; message", says: "has asked the operator",
	},
	"the answer of an agent that is away": {
		stage: func(f *fleet) { f.ask(wire.Draft{To: "bob"}) },
		ask:   aboutAlice, want: "person: answer absent; start", says: "agent bob has no live session",
	},
	"a stall": {
		stage: func(f *fleet) {
			rig.Open(f.T, f.Client, muster.SessionConfig{Agent: "alice", Interval: wire.MinStall, Stall: wire.MinStall})
		},
		ask: aboutAlice, alarm: wire.AlarmAgentStalled, want: "person: stalled; kill", says: "has stalled",
	},
	"a freeze": {
		stage: func(f *fleet) {
			rig.Must(f.Freeze(f.Ctx, wire.FreezeRequest{Agent: "alice", Order: wire.Order{Note: "runaway"}}))(f.T)
		},
		ask: aboutAlice, want: "person: frozen; unfreeze", says: "is frozen: runaway",
	},
	"its start, being expected": {
		stage: func(f *fleet) {
			expected := wire.ExpectationSpec{Agent: "alice", Live: 1, Grace: new(wire.Millis(0))}
			rig.Must(f.Expect(f.Ctx, wire.ExpectRequest{ExpectationSpec: expected}))(f.T)
		},
		ask: aboutAlice, alarm: wire.AlarmAgentAbsent, want: "person: absent; start", says: "is absent",
	},
	"its start, having an item": {
		stage: func(f *fleet) { f.add(wire.ItemSpec{Assignee: "alice"}) },
		ask:   aboutAlice, want: "person: absent worker unserved; start", says: "for agent alice alone",
	},
	"its schedule's time": {
		stage: (*fleet).schedule, ask: aboutAlice, want: "clear: time; start", says: "schedule alice waits until",
	},
	"its paused schedule": {
		stage: func(f *fleet) {
			f.schedule()
			rig.Must(f.PauseSchedule(f.Ctx, wire.ScheduleOrder{Name: "alice"}))(f.T)
		},
		ask: aboutAlice, want: "person: pause; resume", says: "schedule alice is paused",
	},
}
