package muster

import (
	"testing"
	"time"
)

// No test can suspend the machine, so this one gives the client what its clocks would say.
func TestOnlyAJumpOfTheWallClockMakesASessionBeatAtOnce(t *testing.T) {
	const tick = 250 * time.Millisecond
	for name, c := range map[string]struct {
		monotonic, wall time.Duration
		beats           bool
	}{
		"suspended for an hour": {tick, time.Hour, true},
		"stepped back an hour":  {tick, -time.Hour, true},
		"slewed":                {tick, tick + time.Millisecond, false},
		"paused":                {time.Hour, time.Hour, false}, // Its timers are due by themselves.
	} {
		session := &Session{urgent: make(chan struct{}, 1)}
		client := &Client{sessions: map[*Session]struct{}{session: {}}}
		client.noticeJump(c.monotonic, c.wall)
		if beats := len(session.urgent) == 1; beats != c.beats {
			t.Errorf("%s: beats is %v, want %v", name, beats, c.beats)
		}
	}
}
