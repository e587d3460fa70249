package units

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// Day is the largest unit of a duration.
const Day = 24 * time.Hour

var errDuration = errors.New("give a duration with its unit, such as 500ms, 10s, 1h30m or 7d")

// ParseDuration is [time.ParseDuration] with leading days, and without negatives.
func ParseDuration(s string) (time.Duration, error) {
	var whole time.Duration
	if count, rest, ok := strings.Cut(s, "d"); ok {
		days, err := strconv.ParseUint(count, 10, 64)
		if err != nil || days > uint64(math.MaxInt64/Day) {
			return 0, errDuration
		}
		whole, s = time.Duration(days)*Day, rest
		if s == "" {
			return whole, nil
		}
	}
	d, err := time.ParseDuration(s)
	if err != nil || d < 0 || d > math.MaxInt64-whole {
		return 0, errDuration
	}
	return whole + d, nil
}

// Duration writes d without its zero units, and from a second up with nothing finer than a millisecond. It gives a
// negative one its sign, so that a refusal can quote it.
func Duration(d time.Duration) string {
	if d.Abs() >= time.Second {
		d = d.Truncate(time.Millisecond)
	} else if d.Abs() >= time.Millisecond {
		d = d.Truncate(time.Microsecond)
	}
	switch {
	case d == 0:
		return "0s"
	case d < 0:
		return "-" + Duration(-d)
	}
	var out string
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"d", Day}, {"h", time.Hour}, {"m", time.Minute}} {
		if d >= unit.size {
			out += strconv.FormatInt(int64(d/unit.size), 10) + unit.name
			d %= unit.size
		}
	}
	if d > 0 {
		out += d.String()
	}
	return out
}
