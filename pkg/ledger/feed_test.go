package ledger

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// mustFollow has a mirror apply the next frame, with that one fact.
func (m *Mirror) mustFollow(t *testing.T, change Change) {
	t.Helper()
	at := m.Position()
	frame := &Frame{
		Seq: at.Seq + 1, Life: at.Life, Term: "t", First: at.N + 1, At: epoch,
		Entries: []*Entry{must(change.Number(at.N+1, epoch))},
	}
	if err := m.apply(frame); err != nil {
		t.Fatal(err)
	}
}

func newTestMirror() *Mirror {
	return NewMirror(Store{}, NewState("life"), slog.New(slog.DiscardHandler))
}

func TestAReaderIsWokenOnlyForWhatItHeedsOrALargeBacklogAndMissesNothing(t *testing.T) {
	mirror := newTestMirror()
	_, feed := mirror.Subscribe()
	feed.Heed(func(e *Entry) bool { return e.Key == "body/heeded" })
	for _, c := range []struct {
		name   string
		change Change
		wakes  bool
	}{
		{"another fact", bodyChange("other", "x"), false},
		{"one that it heeds", bodyChange("heeded", "x"), true},
		{"a large backlog", bodyChange("other", strings.Repeat("x", maxUnheeded)), true},
	} {
		mirror.mustFollow(t, c.change)
		woken := len(feed.Ready()) > 0
		if woken != c.wakes {
			t.Errorf("after %s, it is woken: %v", c.name, woken)
		}
		if woken {
			<-feed.Ready()
		}
	}
	frames := 0
	if err := feed.Drain(func(*Frame) { frames++ }); err != nil || frames != 3 {
		t.Errorf("it got %d frames, and %v", frames, err)
	}
}

func TestAJobRestsOnlyWhileNoFrameComesAndNeverForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mirror, start := newTestMirror(), time.Now()
		time.Sleep(time.Minute)
		if !mirror.Resting(time.Now()) || mirror.Resting(start) {
			t.Error("in a quiet minute, only a job that has just run may rest")
		}
		mirror.mustFollow(t, bodyChange("i", "x"))
		if mirror.Resting(time.Now()) {
			t.Error("it rests after a frame")
		}
	})
}
