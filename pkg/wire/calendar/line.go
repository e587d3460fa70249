package calendar

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// line is the five fields of a crontab line.
type line struct {
	minutes, hours, days, months, weekdays set
	// eitherDay is set if neither field of days begins with a star. As in cron, a day then needs to match only one.
	eitherDay bool
}

// set has a bit for each value of a field.
type set uint64

func (s set) has(value int) bool { return s&(1<<value) != 0 }

// field is the values that one may have. Names are for those from least on.
type field struct {
	name        string
	least, most int
	names       []string
}

var (
	minute = field{name: "minute", most: 59}
	hour   = field{name: "hour", most: 23}
	day    = field{name: "day of the month", least: 1, most: 31}
	month  = field{name: "month", least: 1, most: 12, names: strings.Fields(
		"january february march april may june july august september october november december")}
	weekday = field{name: "weekday", most: 6, names: strings.Fields(
		"sunday monday tuesday wednesday thursday friday saturday")}
)

var words = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

func parseLine(text string) (l line, err error) {
	text = strings.ToLower(strings.TrimSpace(text))
	switch {
	case words[text] != "":
		text = words[text]
	case text == "@reboot":
		return l, errors.New("a fleet has no reboot; declare an agent, which a host keeps running")
	case strings.HasPrefix(text, "@"):
		return l, errors.New("the words are @hourly, @daily, @weekly, @monthly and @yearly; for an interval, use every")
	case strings.Contains(text, "tz="):
		return l, errors.New("give the time zone as zone")
	}
	parts := strings.Fields(text)
	if len(parts) != 5 {
		return l, fmt.Errorf("it needs five fields (minute, hour, day of the month, month, weekday), not %d",
			len(parts))
	}
	sets := []*set{&l.minutes, &l.hours, &l.days, &l.months, &l.weekdays}
	for i, f := range []field{minute, hour, day, month, weekday} {
		*sets[i], err = f.parse(parts[i])
		if err != nil {
			return l, err
		}
	}
	starred := func(part string) bool { return part[0] == '*' || part == "?" }
	l.eitherDay = !starred(parts[2]) && !starred(parts[4])
	if _, fires := l.next(time.Unix(0, 0).UTC()); !fires {
		return l, errors.New("it can never fire, since none of its months has such a day")
	}
	return l, nil
}

// parse reads a list of values, ranges and steps. A range may run past the field's end, as fri-mon does.
func (f field) parse(list string) (values set, _ error) {
	size := f.most - f.least + 1
	for term := range strings.SplitSeq(list, ",") {
		span, stride, stepped := strings.Cut(term, "/")
		first, last, err := f.span(span, stepped)
		if err != nil {
			return 0, err
		}
		step := 1
		if stepped {
			step, _ = strconv.Atoi(stride)
		}
		if step < 1 || step > size {
			return 0, fmt.Errorf("the step of the %s must be from 1 to %d, not %q; for a longer interval, use every",
				f.name, size, stride)
		}
		if last < first {
			last += size
		}
		for value := first; value <= last; value += step {
			values |= 1 << (f.least + (value-f.least)%size)
		}
	}
	return values, nil
}

func (f field) span(text string, stepped bool) (first, last int, err error) {
	if text == "*" || text == "?" {
		return f.least, f.most, nil
	}
	from, to, ranged := strings.Cut(text, "-")
	first, err = f.value(from)
	switch {
	case ranged && err == nil:
		last, err = f.value(to)
		return first, last, err
	case stepped:
		return first, max(first, f.most), err
	}
	return first, first, err
}

// value reads a number, or a name of which at least three letters are given.
func (f field) value(text string) (int, error) {
	if i := slices.IndexFunc(f.names, func(name string) bool { return strings.HasPrefix(name, text) }); i >= 0 &&
		len(text) >= 3 {
		return f.least + i, nil
	}
	most, orName := f.most, ""
	if f.name == weekday.name {
		most++ // That is Sunday again.
	}
	if f.names != nil {
		orName = ", or a name such as " + f.names[0][:3]
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < f.least || value > most {
		return 0, fmt.Errorf("the %s must be from %d to %d%s, not %q", f.name, f.least, most, orName, text)
	}
	return value, nil
}

// next returns the first clock face after another that the line matches, with both given as if they were UTC.
func (l line) next(after time.Time) (_ time.Time, found bool) {
	const longestWait = 41 // The years that can pass without a 29 February on one weekday.
	for at := after.Truncate(time.Minute).Add(time.Minute); at.Year() <= after.Year()+longestWait; {
		switch {
		case !l.months.has(int(at.Month())):
			at = time.Date(at.Year(), at.Month()+1, 1, 0, 0, 0, 0, time.UTC)
		case !l.matchesDay(at):
			at = at.Truncate(24 * time.Hour).Add(24 * time.Hour)
		case !l.hours.has(at.Hour()):
			at = at.Truncate(time.Hour).Add(time.Hour)
		case !l.minutes.has(at.Minute()):
			at = at.Add(time.Minute)
		default:
			return at, true
		}
	}
	return time.Time{}, false
}

func (l line) matchesDay(at time.Time) bool {
	byDate, byWeekday := l.days.has(at.Day()), l.weekdays.has(int(at.Weekday()))
	if l.eitherDay {
		return byDate || byWeekday
	}
	return byDate && byWeekday
}
