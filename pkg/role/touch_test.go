package role

import (
	"testing"
	"time"
)

func TestListeningLeavesOutAnOutage(t *testing.T) {
	var seen touch
	now := time.Unix(1, 0)
	for i, step := range []struct {
		pass     time.Duration
		answered bool
		want     Listening
	}{
		{0, true, Listening{}},
		{time.Second, true, Listening{time.Second, time.Second}},
		{time.Second, false, Listening{time.Second + renewEvery, time.Second + renewEvery}},
		{time.Hour, false, Listening{Total: time.Second + renewEvery}},
		{time.Hour, true, Listening{Total: time.Second + renewEvery}},
		{time.Second, true, Listening{2*time.Second + renewEvery, time.Second}},
	} {
		now = now.Add(step.pass)
		if step.answered {
			seen.confirm(now)
		}
		if got := seen.listening(now); got != step.want {
			t.Errorf("step %d: got %+v, want %+v", i, got, step.want)
		}
	}
}
