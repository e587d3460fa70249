// Package calendar works out the times of a schedule. It serves this module alone, and its API may change.
//
// It reads cron lines itself: people write "monday" and "*/60", which netresearch/go-cron refuses, and that library's
// times repeat an hour.
package calendar

import (
	"cmp"
	"path"
	"sync"
	"time"
	_ "time/tzdata" // For a machine that has no zone data of its own.

	"github.com/muster/muster/pkg/wire"
)

// Calendar is the times that a [wire.Timing] names.
type Calendar struct {
	every time.Duration
	line  line
	zone  *time.Location
}

// New reads a timing that has passed its own check. It refuses a cron line that can never fire.
func New(timing wire.Timing) (Calendar, error) {
	if timing.Every != 0 {
		return Calendar{every: timing.Every.Duration()}, nil
	}
	zone, err := Zone(timing.Zone)
	if err != nil {
		return Calendar{}, err
	}
	line, err := parseLine(timing.Cron)
	if err != nil {
		return Calendar{}, wire.Errorf(wire.CodeInvalid, "cron %q: %v", wire.CutText(timing.Cron, 100), err)
	}
	return Calendar{line: line, zone: zone}, nil
}

// zones has each that was loaded, by name, so that many schedules share one.
var zones sync.Map

// Zone returns the time zone of an IANA name, and UTC for none.
func Zone(name string) (*time.Location, error) {
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location), nil
	}
	zone, err := time.LoadLocation(cmp.Or(name, "UTC"))
	if err != nil || name == "Local" || path.Base(name) == "localtime" { // Those would differ from copy to copy.
		return nil, wire.Errorf(wire.CodeInvalid,
			`zone %q is unknown; give an IANA name with its capitals, such as "Europe/Berlin"`, name)
	}
	zones.Store(name, zone)
	return zone, nil
}

// Next returns the first time after another, in UTC. An interval is counted from that other.
//
// A local time falls when the zone's clocks first reach it. So one that they skip falls at the jump, and one that they
// repeat falls only the first time.
func (c Calendar) Next(after time.Time) time.Time {
	if c.every != 0 {
		return after.Add(c.every).UTC()
	}
	_, offset := after.In(c.zone).Zone()
	for face := after.UTC().Add(time.Duration(offset) * time.Second); ; {
		face, _ = c.line.next(face) // It was seen to fire when it was parsed.
		if at := firstReached(face, c.zone); at.After(after) {
			return at
		}
	}
}

// firstReached returns when a zone's clocks first show a face, which is given as if it were UTC, or pass it.
func firstReached(face time.Time, zone *time.Location) time.Time {
	for from := face.Add(-24 * time.Hour).In(zone); ; {
		_, offset := from.Zone()
		at := face.Add(-time.Duration(offset) * time.Second)
		_, end := from.ZoneBounds()
		if !end.IsZero() && !end.After(from) { // Beyond a zone's table, Go ends a leap year's last period a day early.
			end = from.Add(time.Hour)
		}
		switch {
		case at.Before(from):
			return from.UTC()
		case end.IsZero() || at.Before(end):
			return at
		}
		from = end
	}
}

// Latest returns the last time that is after one and not after now, or that one if there is none. It takes little
// longer for a year than for a minute.
func (c Calendar) Latest(after, now time.Time) time.Time {
	if c.every != 0 {
		return after.Add(max(now.Sub(after), 0).Truncate(c.every)).UTC()
	}
	latest := after
	for back := time.Minute; back > 0 && back < now.Sub(after); back *= 2 {
		if at := c.Next(now.Add(-back)); !at.After(now) {
			latest = at
			break
		}
	}
	for at := c.Next(latest); !at.After(now); at = c.Next(at) {
		latest = at
	}
	return latest
}
