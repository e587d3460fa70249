package check

import (
	"cmp"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// subject is what a dedupe window is about.
type subject struct {
	agent wire.Agent
	kind  wire.AlarmKind
}

// OneAlarmPerWindow checks P6: each ending that deserves an alarm raises one or
// is counted against the last, as the dedupe window says, whichever copy writes.
func OneAlarmPerWindow(e *Evidence) error {
	type raised struct {
		at         time.Time
		term       string
		suppressed int
	}
	var (
		last             = map[subject]raised{}
		window           time.Duration
		owed             subject // What the last ending has yet to raise.
		across, reported bool
	)
	for frame, f := range e.Facts() {
		switch {
		case f.Settings != nil:
			window = f.Settings.AlarmDedupe.Duration()
		case f.Type == wire.FactSessionEnded && owed.kind != "":
			return fmt.Errorf("the ending before fact %d has no alarm", f.N)
		case f.Type == wire.FactSessionEnded:
			owed = subject{f.Agent, alarmFor(f.Session)}
		case f.Alarm != nil && f.Alarm.Kind.Stands(): // G6 is for those, which no window holds back.
		case f.Type == wire.FactAlarmRaised || f.Type == wire.FactAlarmSuppressed:
			about := subject{f.Alarm.Agent, f.Alarm.Kind}
			before, earlier := last[about]
			within := earlier && f.At.Sub(before.at) < window
			ofSession := about.kind == wire.AlarmSessionSilent || about.kind == wire.AlarmSessionFailed
			switch {
			case ofSession && about != owed:
				return fmt.Errorf("alarm %d follows no ending that deserves it", f.N)
			case within != (f.Type == wire.FactAlarmSuppressed):
				return fmt.Errorf("fact %d is %s, %v after the last alarm, with a window of %v",
					f.N, f.Type, f.At.Sub(before.at), window)
			case within:
				before.suppressed++
				last[about], across = before, across || frame.Term != before.term
			case f.Alarm.Suppressed != before.suppressed:
				return fmt.Errorf("alarm %d counts %d suppressed, not %d", f.N, f.Alarm.Suppressed, before.suppressed)
			default:
				last[about], reported = raised{at: f.At, term: frame.Term}, reported || before.suppressed > 0
			}
			if ofSession {
				owed = subject{}
			}
		}
	}
	if owed.kind != "" {
		return fmt.Errorf("the last ending, of agent %q, has no alarm", owed.agent)
	}
	return cmp.Or(need(across, "an alarm suppressed by another writer than raised the last"),
		need(reported, "an alarm that counted suppressed ones"))
}

func alarmFor(ended *wire.Session) wire.AlarmKind {
	switch {
	case ended.Reason == wire.ReasonAbandoned:
		return wire.AlarmSessionSilent
	case ended.ExitCode != nil && *ended.ExitCode != 0:
		return wire.AlarmSessionFailed
	}
	return ""
}

// HeldBackIsTold checks P6: what a window held back is summed up once, with its count, when that window has ended.
// A run ends every window, by setting the dedupe to 0.
func HeldBackIsTold(e *Evidence) error {
	var window time.Duration
	untold, told := map[subject]int{}, false
	for _, f := range e.Facts() {
		if f.Settings != nil {
			window = f.Settings.AlarmDedupe.Duration()
		}
		if f.Alarm == nil {
			continue
		}
		switch about := (subject{f.Alarm.Agent, f.Alarm.Kind}); {
		case f.Type == wire.FactAlarmSuppressed:
			untold[about]++
		case f.Type != wire.FactAlarmSummarized:
		case f.Alarm.HeldBack == nil || f.Alarm.HeldBack.Count != untold[about]:
			return fmt.Errorf("fact %d does not sum up the %d alarms that were held back", f.N, untold[about])
		case f.At.Sub(f.Alarm.At) < window:
			return fmt.Errorf("fact %d sums up a window that has not ended", f.N)
		default:
			delete(untold, about)
			told = true
		}
	}
	for about, count := range untold {
		return fmt.Errorf("%d alarms of %q were held back and never told", count, about.agent)
	}
	return need(told, "a window that held alarms back")
}
