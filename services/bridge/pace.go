package bridge

import "time"

// repeats reports whether a beat now would only repeat a sign of life that the mesh already has.
func (s *seat) repeats(appearance Appearance) bool {
	return !appearance.Heard.IsZero() && appearance.Heard.Equal(s.relayed)
}

// untilBeat returns how long a beat can wait, which is not above zero if one is due.
func (s *seat) untilBeat(appearance Appearance) time.Duration {
	if s.askedToRetire.Swap(false) || !s.repeats(appearance) || s.session.Status != appearance.Status {
		return 0
	}
	pause := time.Until(s.session.ExpiresAt) // That beat learns that the session has expired.
	if appearance.Covered {
		interval, grace := s.session.Interval.Duration(), s.session.Grace.Duration()
		pause = min(pause, time.Until(s.beatAt.Add(max(grace-interval, interval*3/2))))
	}
	return pause
}

// note says so if a beat is the bridge's own, and comes when the process should have been heard again.
func (s *seat) note(appearance Appearance) string {
	if s.repeats(appearance) && time.Since(appearance.Heard) > s.session.Interval.Duration() {
		return "last heard at " + appearance.Heard.UTC().Format(time.RFC3339) + "; " + appearance.Note
	}
	return appearance.Note
}
