package render

import (
	"cmp"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/calendar"
	"github.com/muster/muster/pkg/wire/units"
)

// Schedules shows a table of schedules.
func (s *Screen) Schedules(list wire.Schedules) {
	if s.isEmpty(len(list.Schedules)) {
		s.Line("There are no schedules. Add one with: muster schedule set NAME --cron LINE")
		return
	}
	rows := []row{{"SCHEDULE", "WHEN", "ADDS", "NEXT", "LAST", "ITEM", "OUTCOME"}}
	for _, status := range list.Schedules {
		next, last, item := cmp.Or(when(status.Paused, "paused"), blank), blank, blank
		if len(status.Next) > 0 {
			next = s.stamp(status.Next[0])
		}
		if status.Last != nil {
			last, item = s.stamp(status.Last.For), status.Last.Item.Short()
		}
		adds := "to " + string(status.Queue)
		if status.Steps > 0 {
			adds = count(status.Steps, "step")
		}
		state := cmp.Or(when(status.Stuck, "stuck"), join(":", string(status.LastState), string(status.WaitingFor)))
		rows = append(rows, row{
			string(status.Name), timing(status.Timing), adds, next, last, item,
			cmp.Or(join("; ", state, skipped(status.Skipped)), blank),
		})
	}
	s.table(rows)
}

// ScheduleChanged says where an order has left a schedule.
func (s *Screen) ScheduleChanged(reply wire.ScheduleReply) {
	schedule := reply.Schedule
	if schedule.Paused {
		s.Line("Schedule %s is paused. Let it go on with: muster schedule resume %[1]s", schedule.Name)
		return
	}
	s.Line("Schedule %s (%s) runs next at:", schedule.Name, timing(schedule.Timing))
	for _, at := range reply.Next {
		s.Line("  %s", join("  ", s.stamp(at), cronReading(schedule.Timing, at)))
	}
	if last := schedule.Last; last != nil && last.Outcome == "" {
		s.Line("None runs until its last item is finished; see: muster work show %s", last.Item.Short())
	}
}

// cronReading gives a time's weekday and its zone's clock, by which a person checks a cron line.
func cronReading(t wire.Timing, at time.Time) string {
	zone, err := calendar.Zone(t.Zone)
	if t.Cron == "" || err != nil {
		return ""
	}
	return fmt.Sprintf("(%s %s in %s)", at.In(zone).Weekday(), units.LocalTime(at, zone), zone)
}

// ScheduleSet is [Screen.ScheduleChanged] for a change that a fleet file would take back.
func (s *Screen) ScheduleSet(reply wire.ScheduleReply) {
	s.ScheduleChanged(reply)
	s.owned(reply.Schedule.Owner)
}

// PausedSchedules is the notice that so many are.
func PausedSchedules(paused int) string {
	return fmt.Sprintf("paused: %s; see them with muster schedule ls, and let them go on with: "+
		"muster schedule resume --all", count(paused, "schedule"))
}

// owned follows a change by hand.
func (s *Screen) owned(by wire.Owner) {
	if by != "" {
		s.Line("The fleet file named %s undoes this when it is next applied.", by)
	}
}

// ScheduleRemoved also says what would bring it back.
func (s *Screen) ScheduleRemoved(reply wire.ScheduleReply) {
	s.Line("Removed schedule %s.", reply.Schedule.Name)
	s.owned(reply.Schedule.Owner)
}

func timing(t wire.Timing) string {
	if t.Every != 0 {
		return "every " + units.Duration(t.Every.Duration())
	}
	return clip(t.Cron, textWidth/2) + " " + cmp.Or(t.Zone, "UTC")
}

func skipped(times *wire.SkippedTimes) string {
	if times == nil {
		return ""
	}
	return join(": ", fmt.Sprintf("skipped %d (%s)", times.Count, times.Reason), clip(times.Refusal, textWidth))
}

func (s *Screen) scheduleDetail(happened wire.FactType, schedule wire.Schedule) string {
	var news string
	switch last := cmp.Or(schedule.Last, &wire.ScheduledRun{}); happened {
	case wire.FactScheduleFired:
		news = fmt.Sprintf("item %s for %s", last.Item.Short(), s.stamp(last.For))
	case wire.FactScheduleFinished:
		news = fmt.Sprintf("item %s %s", last.Item.Short(), cmp.Or(string(last.Outcome), "started again"))
	case wire.FactScheduleSkipped:
		news = skipped(schedule.Skipped)
	default:
		news = timing(schedule.Timing)
	}
	return join(": ", string(schedule.Name), news)
}
