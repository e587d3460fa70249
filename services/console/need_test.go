package console

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

func TestEveryKindOfAlarmHasItsUrgencyItsWordsAndItsAction(t *testing.T) {
	script, err := web.ReadFile("web/remedies.js")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range slices.Concat(wire.AlarmKinds(), urgency) {
		if !slices.Contains(urgency, kind) {
			t.Errorf("give %s its place in urgency, and see that alarmNeed does right by it", kind)
		}
		_, rest, _ := strings.Cut(string(script), "\n  "+string(kind)+": {")
		remedy, _, _ := strings.Cut(rest, "\n  },")
		for _, part := range []string{"label", "word", "tone", "what", "action"} {
			if !strings.Contains(remedy, "\n    "+part+": ") {
				t.Errorf("give %s its %s in web/remedies.js", kind, part)
			}
		}
	}
}

func TestACrashLoopLastsUntilItsAgentIsSteadyOrStops(t *testing.T) {
	exited := func(code, at int) wire.Session {
		return wire.Session{Reason: wire.ReasonSignedOut, ExitCode: &code, EndedAt: minute(at)}
	}
	silent := wire.Session{Reason: wire.ReasonAbandoned, EndedAt: minute(97)}
	live := func(since int) wire.Session { return wire.Session{StartedAt: minute(since)} }
	for _, c := range []struct {
		name     string
		sessions []wire.Session
		want     bool
	}{
		{"three crashes", []wire.Session{exited(1, 99), exited(2, 98), silent}, true},
		{"two crashes", []wire.Session{exited(1, 99), exited(1, 98)}, false},
		{"a success between", []wire.Session{exited(1, 99), exited(0, 98), silent, silent}, false},
		{"just restarted", []wire.Session{live(100), silent, silent, silent}, true},
		{"steady again", []wire.Session{live(98), silent, silent, silent}, false},
		{"beside a steady session", []wire.Session{silent, silent, live(5), silent}, true},
		{"long ago", []wire.Session{exited(1, 3), exited(1, 2), exited(1, 1)}, false},
	} {
		if got := loopOf(c.sessions).lasts(minute(100)); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestAnAgentThatCrashesAgainIsSuspectedAmongManyThatCrashedOnce(t *testing.T) {
	var alarms wire.Alarms
	crash := func(agent wire.Agent, at, suppressed int) {
		alarm := wire.Alarm{Kind: wire.AlarmSessionFailed, Agent: agent, At: minute(at), Suppressed: suppressed}
		alarms.Alarms = append(alarms.Alarms, alarm)
	}
	for i := range 2 * maxSuspects {
		crash(wire.Agent(fmt.Sprint("once-", i)), 99, 0)
	}
	crash("looper", 98, 4)
	crash("long-ago", 1, 9)
	got := suspects(alarms, wire.Settings{}, minute(100))
	if len(got) != maxSuspects || got[0] != "looper" || got[1] != "once-0" {
		t.Errorf("the suspects are %v", got)
	}
}

// An alarm that the fleet's state does not show must be listed by itself, or nobody would see it.
func TestEveryKindOfAlarmIsListedOrElseReadFromTheFleetsState(t *testing.T) {
	item := wire.Item{ID: "item", MaxSpend: 1, Attempts: []wire.Attempt{{EndedAt: minute(1)}}, FinishedAt: minute(1)}
	one := wire.Items{Items: []wire.Item{item}}
	states := map[wire.AlarmKind]findings{
		wire.AlarmGateWaiting:       {gates: one},
		wire.AlarmEffectUnknown:     {unknown: one},
		wire.AlarmSpendCapped:       {capped: one},
		wire.AlarmWorkFailed:        {failed: one},
		wire.AlarmMonitorUnattended: {unattended: []wire.Monitor{{Item: item.ID}}},
		wire.AlarmBudgetExhausted:   {budgets: []*wire.Budget{{Level: wire.BudgetExhausted}}},
		wire.AlarmAgentBlocked:      {halted: []wire.Session{{Status: wire.StatusBlocked}}},
		wire.AlarmAgentStalled:      {halted: []wire.Session{{Stalled: true}}},
		wire.AlarmAgentAbsent:       {expectations: []*wire.ExpectationStatus{{AbsentSince: minute(1)}}},
		wire.AlarmOperatorMessaged:  {mail: wire.Messages{Messages: []wire.Letter{{}}}},
	}
	for _, kind := range wire.AlarmKinds() {
		found := states[kind]
		found.alarms.Alarms = []wire.Alarm{{Kind: kind, Agent: "alice", About: itemKey(item.ID), At: minute(1)}}
		if needs := found.needs(minute(2)); len(needs) != 1 || needs[0].Kind != kind {
			t.Errorf("for %s the overview has %+v", kind, needs)
		}
	}
}
