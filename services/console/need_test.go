package console

import (
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

func TestEveryKindOfAlarmHasItsUrgencyItsWordsAndItsAction(t *testing.T) {
	script, err := web.ReadFile("web/remedies.js")
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range slices.Concat(wire.AlarmKinds(), urgency) {
		if !slices.Contains(urgency, kind) {
			t.Errorf("give %s its place in urgency, and see that alarmNeed does right by it", kind)
		}
		_, rest, _ := strings.Cut(string(script), "\n  "+string(kind)+": {")
		remedy, _, _ := strings.Cut(rest, "\n  },")
		for _, part := range []string{"label", "word", "tone", "what", "action"} {
			if !strings.Contains(remedy, "\n    "+part+": ") {
				t.Errorf("give %s its %s in web/remedies.js", kind, part)
			}
		}
	}
}

func TestACrashLoopLastsUntilItsAgentIsSteadyOrStops(t *testing.T) {
	exited := func(code, at int) wire.Session {
		return wire.Session{Reason: wire.ReasonSignedOut, ExitCode: &code, EndedAt: minute(at)}
	}
	silent := wire.Session{Reason: wire.ReasonAbandoned, EndedAt: minute(97)}
	live := func(since int) wire.Session { return wire.Session{StartedAt: minute(since)} }
	for _, c := range []struct {
		name     string
		sessions []wire.Session
		want     bool
	}{
		{"three crashes", []wire.Session{exited(1, 99), exited(2, 98), silent}, true},
		{"two crashes", []wire.Session{exited(1, 99), exited(1, 98)}, false},
		{"a success between", []wire.Session{exited(1, 99), exited(0, 98), silent, silent}, false},
		{"just restarted", []wire.Session{live(100), silent, silent, silent}, true},
		{"steady again", []wire.Session{live(98), silent, silent, silent}, false},
		{"beside a steady session", []wire.Session{silent, silent, live(5), silent}, true},
		{"long ago", []wire.Session{exited(1, 3), exited(1, 2), exited(1, 1)}, false},
	} {
		if got := loopOf(c.sessions).lasts(minute(100)); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
