// Package schedules has the rules for when a schedule adds what. It serves the mesh alone, and its API may change.
package schedules

import (
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/calendar"
)

// Set returns the schedule with another timing. The old one is nil if it is new.
func Set(old *wire.Schedule, spec *wire.ScheduleSpec, now time.Time) *wire.Schedule {
	next := wire.Schedule{Name: spec.Name}
	if old != nil {
		next = *old
	}
	sameTimes := next.Cron == spec.Cron && next.Zone == spec.Zone && next.Every == spec.Every
	if start := now.Truncate(time.Second); !sameTimes && start.After(next.Through) {
		next.Through = start
	}
	next.Timing = spec.Timing
	return &next
}

// Upcoming returns a schedule's next three times, or none in a pause.
func Upcoming(s *wire.Schedule) []time.Time {
	times, err := calendar.New(s.Timing)
	if s.Paused || err != nil {
		return nil
	}
	first := times.Next(s.Through)
	second := times.Next(first)
	return []time.Time{first, second, times.Next(second)}
}

// Turn is what a schedule does about the times that have come.
type Turn struct {
	// For is the last of them. The others add nothing.
	For time.Time
	// Skip is empty if that one adds an item.
	Skip wire.SkipReason
}

// Take returns the turn of a schedule whose next time has come. Busy says that its last item is not finished.
func Take(s *wire.Schedule, times calendar.Calendar, busy bool, now time.Time) Turn {
	first := times.Next(s.Through)
	turn := Turn{For: times.Latest(first, now)}
	switch {
	case s.Missed == wire.MissedNone && now.Sub(first) > leeway(times, first):
		turn.Skip = wire.SkippedMissed
	case busy && s.Overlap == wire.OverlapSkip:
		turn.Skip = wire.SkippedOverlap
	}
	return turn
}

// leeway is how late a time may be and not count as missed, so that a failover costs a daily schedule nothing.
func leeway(times calendar.Calendar, due time.Time) time.Duration {
	return min(max(times.Next(due).Sub(due)/10, time.Second), time.Minute)
}

// Skip returns the schedule after a turn that added nothing. The refusal is empty unless that was the reason.
func Skip(s *wire.Schedule, turn Turn, refusal string) *wire.Schedule {
	next := *s
	next.Through = turn.For
	next.Skipped = &wire.SkippedTimes{Count: 1, For: turn.For, Reason: turn.Skip, Refusal: refusal}
	if s.Skipped != nil {
		next.Skipped.Count += s.Skipped.Count
	}
	return &next
}
