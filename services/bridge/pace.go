package bridge

import (
	"time"

	"github.com/muster/muster/pkg/wire/units"
)

// repeats reports whether a beat now would only repeat a sign of life that the mesh already has.
func (s *seat) repeats(appearance Appearance) bool {
	return !appearance.Heard.IsZero() && appearance.Heard.Equal(s.relayed)
}

// untilBeat returns how long a beat can wait, which is not above zero if one is due.
func (s *seat) untilBeat(appearance Appearance) time.Duration {
	if s.askedToRetire.Swap(false) || !s.repeats(appearance) || s.session.Status != appearance.Status {
		return 0
	}
	interval, grace := s.session.Interval.Duration(), s.session.Grace.Duration()
	// Only the bridge can tell silence from a link that hangs, so the grace must not run out before it has.
	lastSafe := s.beatAt.Add(max(grace-interval, interval*3/2))
	return min(time.Until(lastSafe), time.Until(s.session.ExpiresAt)) // A beat learns that the session has expired.
}

// note says so if a beat is the bridge's own, and comes when the process should have been heard again.
func (s *seat) note(appearance Appearance) string {
	if s.repeats(appearance) && time.Since(appearance.Heard) > s.session.Interval.Duration() {
		return "last heard at " + units.Time(appearance.Heard) + "; " + appearance.Note
	}
	return appearance.Note
}
