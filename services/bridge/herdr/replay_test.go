package herdr

import (
	"testing"
	"time"
)

func TestAPaneIDMeansWhoeverHadItThen(t *testing.T) {
	t.Parallel()
	start, p := time.Now(), panes{}
	second := func(n int) time.Time { return start.Add(time.Duration(n) * time.Second) }
	p.update([]agent{{Pane: "p1", Terminal: "a"}}, second(0))
	p.update([]agent{{Pane: "p1", Terminal: "a"}}, second(2))
	p.update([]agent{{Pane: "p2", Terminal: "a"}, {Pane: "p1", Terminal: "b"}}, second(4))
	for n, want := range map[int]terminalID{1: "a", 3: "", 5: "b"} {
		if got := p.at("p1", second(n)); got != want {
			t.Errorf("at %d s it meant %q, want %q", n, got, want)
		}
	}
	p.update(nil, second(6))
	if got := p.at("p2", second(7)); got != "" {
		t.Errorf("a closed pane meant %q", got)
	}
	p.update(nil, second(7).Add(maxAge))
	if len(p) != 0 {
		t.Errorf("closed panes are still remembered: %v", p)
	}
}

// On a mesh, request ids would hide a fault here for two minutes.
func TestAPromptIsPassedOnOnceAcrossConnections(t *testing.T) {
	t.Parallel()
	now := time.Now()
	ev := &events{since: now.Add(-time.Hour), seen: map[action]struct{}{}, actions: make(chan action, 10)}
	recent := action{from: "p1", to: "p2", millis: now.UnixMilli()}
	old := action{from: "p1", to: "p2", millis: now.Add(-2 * time.Minute).UnixMilli()}
	for _, replay := range [][]action{{old, recent}, {old, recent, recent}, {old, recent, recent}} {
		alike := map[action]int{}
		for _, d := range replay {
			ev.pass(d, alike)
		}
	}
	if len(ev.actions) != 2 {
		t.Fatalf("%d were passed on, want the 2 recent ones", len(ev.actions))
	}
	if first, second := <-ev.actions, <-ev.actions; first.id() == second.id() {
		t.Errorf("%+v and %+v share a request id", first, second)
	}
}
