package jobs

import (
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/coding/preset"
)

func TestARestLastsUntilABelievableReset(t *testing.T) {
	now := time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	for _, want := range []struct {
		outcome preset.Outcome
		lasts   time.Duration
		status  wire.Status
	}{
		{preset.Outcome{Ending: preset.RateLimited, Reset: now.Add(time.Hour)}, time.Hour, wire.StatusIdle},
		{preset.Outcome{Ending: preset.RateLimited}, 5 * time.Minute, wire.StatusIdle},
		{preset.Outcome{Ending: preset.RateLimited, Reset: now.Add(-time.Second)}, 5 * time.Minute, wire.StatusIdle},
		{preset.Outcome{Ending: preset.RateLimited, Reset: now.AddDate(900, 0, 0)}, 168 * time.Hour, wire.StatusIdle},
		{preset.Outcome{Ending: preset.Unavailable}, time.Minute, wire.StatusIdle},
		{preset.Outcome{Ending: preset.Locked}, 30 * time.Minute, wire.StatusBlocked},
	} {
		got := restAfter(preset.Claude, want.outcome, now)
		if got.until.Sub(now) != want.lasts || got.status.Value != want.status {
			t.Errorf("after %+v it rests as %+v, want %s for %v", want.outcome, got, want.status, want.lasts)
		}
	}
}
