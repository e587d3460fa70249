package bridge

import (
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

func TestABeatWaitsForTheNextHeartbeatButNotUntilTheGraceRunsOut(t *testing.T) {
	for _, grace := range []time.Duration{2 * time.Hour, 3 * time.Hour, 50 * time.Hour} {
		now := time.Now()
		s := seat{beatAt: now, relayed: now, session: &wire.Session{
			Interval: wire.ToMillis(time.Hour), Grace: wire.ToMillis(grace), ExpiresAt: now.Add(2 * grace),
		}}
		if pause := s.untilBeat(Appearance{Heard: now}); pause <= time.Hour || pause >= grace {
			t.Errorf("with a grace of %v, it waits %v", grace, pause)
		}
	}
}
