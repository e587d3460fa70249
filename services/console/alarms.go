package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// eventsFor is how long an event is listed if nobody marks it as seen.
const eventsFor = 24 * time.Hour

// addAlarms adds the needs that only an alarm tells of. It must come after the others.
func (f *findings) addAlarms(l *needList, now time.Time) {
	for i := range f.alarms.Alarms {
		n, needed := f.alarmNeed(&f.alarms.Alarms[i])
		if needed && (!n.Event || now.Sub(n.At) < eventsFor) {
			l.add(n)
		}
	}
	for i := range f.alarms.HeldBack {
		held := &f.alarms.HeldBack[i]
		if now.Sub(held.SummarizedAt) < eventsFor && !f.shows(held.Kind) {
			addHeldBack(l, held)
		}
	}
}

// shows reports whether the fleet's state shows all that the alarms of a kind tell of.
func (f *findings) shows(kind wire.AlarmKind) bool {
	switch kind {
	case wire.AlarmGateWaiting, wire.AlarmEffectUnknown, wire.AlarmMonitorUnattended, wire.AlarmSpendCapped,
		wire.AlarmBudgetExhausted, wire.AlarmAgentBlocked, wire.AlarmAgentStalled, wire.AlarmAgentAbsent,
		wire.AlarmOperatorMessaged:
		return true
	case wire.AlarmWorkFailed:
		return f.knowsEveryFailure()
	default:
		return false
	}
}

// alarmNeed reports false if the alarm's cause is gone, or is one that the fleet's state shows.
func (f *findings) alarmNeed(alarm *wire.Alarm) (n need, needed bool) {
	n = need{
		Kind: alarm.Kind, About: alarm.About, Event: true, At: alarm.At, Agent: alarm.Agent, Session: alarm.Session,
		Detail: wire.CutText(alarm.Detail, cellBytes), ExitCode: alarm.ExitCode,
	}
	if n.About == "" {
		n.About = wire.KindAgent.Key(string(n.Agent))
	}
	if f.shows(alarm.Kind) {
		return n, false
	}
	switch alarm.Kind {
	case wire.AlarmGoalStuck, wire.AlarmScheduleRefused:
		n.Event = false
	case wire.AlarmQueueUnserved:
		n.Event = false
		isAbout := func(q *queue) bool { return wire.KindQueue.Key(string(q.Name)) == n.About }
		if i := slices.IndexFunc(f.queues, isAbout); i >= 0 {
			n.Queue = f.queues[i]
		}
	case wire.AlarmBudgetLow:
		if n.About.Kind() != wire.KindItem {
			n.About, n.Budget = wire.KindBudget.Key(string(n.Agent)), f.budget(n.Agent)
			return n, n.Budget != nil && n.Budget.Level == wire.BudgetLow
		}
	default:
	}
	return n, alarm.ClearedAt.IsZero()
}

// addHeldBack tells of the alarms that a dedupe window held back. They are new when it ends, even if the alarm
// that began it was seen. Those about an agent's sessions join the need of that agent.
func addHeldBack(l *needList, held *wire.HeldBack) {
	n := need{Kind: held.Kind, Event: true, At: held.SummarizedAt, Agent: held.Agent, HeldBack: held}
	if held.Kind != wire.AlarmSessionFailed && held.Kind != wire.AlarmSessionSilent {
		n.About = wire.Key(fmt.Sprintf("held/%s/%s/%d", held.Kind, held.Agent, n.At.UnixMilli()))
		l.add(n)
		return
	}
	n.About = wire.KindAgent.Key(string(held.Agent))
	at, known := l.places[n.About]
	if !known || l.needs[at].Kind != held.Kind {
		l.add(n)
		return
	}
	if first := &l.needs[at]; first.HeldBack == nil {
		first.HeldBack, first.At = held, later(first.At, n.At)
	}
}
