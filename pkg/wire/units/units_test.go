package units

import (
	"log/slog"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestDurationsReadBackExactly(t *testing.T) {
	for text, d := range map[string]time.Duration{
		"0s": 0, "200ms": 200 * time.Millisecond, "1.5s": 1500 * time.Millisecond, "5m": 5 * time.Minute,
		"1h30m": 90 * time.Minute, "30d": 30 * Day, "1d1s": Day + time.Second,
	} {
		if got, err := ParseDuration(text); err != nil || got != d || Duration(d) != text {
			t.Errorf("%q reads as %v, %v; %v writes as %q", text, got, err, d, Duration(d))
		}
	}
}

func TestSizesReadBackExactly(t *testing.T) {
	for text, size := range map[string]int64{
		"0B": 0, "1025B": 1025, "1536MiB": 1536 << 20, "2GiB": 2 << 30, "1024TiB": 1 << 50,
	} {
		if got, err := ParseSize(text); err != nil || got != size || Size(size) != text {
			t.Errorf("%q reads as %v, %v; %v writes as %q", text, got, err, size, Size(size))
		}
	}
}

func TestAmbiguousOrOverflowingAmountsAreRefused(t *testing.T) {
	for _, text := range []string{"", "10", "-1s", "d", "1.5d", "1d-1h", "1day", "999999d", "106751d24h"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("duration %q reads as %v", text, got)
		}
	}
	for _, text := range []string{"", "-1", "2GB", "1.5GiB", "GiB", "99999999TiB"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("size %q reads as %v", text, got)
		}
	}
}

func TestMeasuredAmountsAreBriefAndStillReadBack(t *testing.T) {
	for d, want := range map[time.Duration]string{
		1234567 * time.Microsecond: "1.234s", 1250999 * time.Nanosecond: "1.25ms",
		250 * time.Microsecond: "250µs",
	} {
		if _, err := ParseDuration(want); err != nil || Duration(d) != want {
			t.Errorf("%v writes as %q, want %q: %v", d, Duration(d), want, err)
		}
	}
	for size, want := range map[int64]string{
		0: "0B", 10239: "10239B", 10241: "10KiB", 5<<20 + 1025: "5121KiB", 32<<20 - 1: "31MiB",
		math.MaxInt64: "8388607TiB",
	} {
		if _, err := ParseSize(want); err != nil || Size(TruncateSize(size)) != want {
			t.Errorf("%d writes as %q, want %q: %v", size, Size(TruncateSize(size)), want, err)
		}
	}
}

func TestNegativeDurationKeepsItsSign(t *testing.T) {
	for d, want := range map[time.Duration]string{-time.Hour: "-1h", math.MinInt64: "-106751d23h47m16.854s"} {
		if got := Duration(d); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyTheMeshsOwnTimesBecomeLocal(t *testing.T) {
	zone := time.FixedZone("east", 2*60*60)
	at := Time(time.Date(2030, 1, 2, 1, 4, 5, 999, zone))
	for sentence, want := range map[string]string{
		"it waits until " + at + ", and has since " + at: "it waits until 2030-01-02 01:04:05, and has since " +
			"2030-01-02 01:04:05",
		"item nightly@" + at:               "item nightly@2030-01-01T23:04:05Z",
		`item "a \" at ` + at + `" failed`: `item "a \" at 2030-01-01T23:04:05Z" failed`,
		"at 2030-13-45T00:00:00Z":          "at 2030-13-45T00:00:00Z",
	} {
		if got := Localize(sentence, zone); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLogWritesItsValuesAsAllOtherTextDoes(t *testing.T) {
	var out strings.Builder
	log := slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{ReplaceAttr: LogAttr}))
	log.Info("held", "for", Day, "until", time.Date(2030, 1, 2, 3, 4, 5, 6, time.Local))
	if !regexp.MustCompile(`^time=\S+T\S+ .* for=1d until="2030-01-02 03:04:05"\n$`).MatchString(out.String()) {
		t.Error(out.String())
	}
}
