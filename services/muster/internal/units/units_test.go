package units

import (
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
