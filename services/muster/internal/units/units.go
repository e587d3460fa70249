// Package units reads and writes durations and sizes as people do. What it
// writes, it reads back exactly.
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

var (
	errDuration = errors.New("give a duration with its unit, such as 500ms, 10s, 1h30m or 7d")
	errSize     = errors.New("give a whole number of bytes, KiB, MiB, GiB or TiB, such as 512MiB")
)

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

// Duration writes d, which must not be negative, without its zero units.
func Duration(d time.Duration) string {
	if d == 0 {
		return "0s"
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

// sizeUnits is in order of size: each is 1024 of the one before.
var sizeUnits = []string{"B", "KiB", "MiB", "GiB", "TiB"}

// ParseSize reads a number of bytes. It refuses "GB", which has two meanings.
func ParseSize(s string) (int64, error) {
	name := strings.TrimLeft(s, "0123456789")
	count, err := strconv.ParseInt(strings.TrimSuffix(s, name), 10, 64)
	if err != nil {
		return 0, errSize
	}
	if name == "" {
		return count, nil
	}
	for power, unit := range sizeUnits {
		if strings.EqualFold(strings.TrimSpace(name), unit) && count <= math.MaxInt64>>(10*power) {
			return count << (10 * power), nil
		}
	}
	return 0, errSize
}

// Size writes bytes in the largest unit that divides it.
func Size(bytes int64) string {
	power := 0
	for ; bytes != 0 && bytes%1024 == 0 && power < len(sizeUnits)-1; power++ {
		bytes /= 1024
	}
	return strconv.FormatInt(bytes, 10) + sizeUnits[power]
}
