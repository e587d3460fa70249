//go:build unix

package bridge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/bridge/herdr"
)

func (f *fleet) herdr(h *standIn, linger time.Duration) (stop func()) {
	return background(f.T, func(ctx context.Context) error {
		return herdr.Run(ctx, herdr.Config{Config: f.config(), Socket: h.socket, Linger: linger})
	})
}

func (f *fleet) terminal(name string, wanted func(wire.Session) bool) wire.Session {
	f.T.Helper()
	return f.await(herdr.Kind.Agent(name), wire.Seat("term_"+name), wanted)
}

func noted(text string) func(wire.Session) bool {
	return func(s wire.Session) bool { return s.Live() && strings.Contains(s.Note, text) }
}

func TestUpstreamHerdrIsMirroredWhateverItReplays(t *testing.T) {
	t.Parallel()
	f, h := newFleet(t, patient), newStandIn(t, false)
	h.emit(slices.Repeat([]string{
		`{"event":"pane_closed","data":{"pane_id":"w1:p1","workspace_id":"w1"}}`,
		`{"event":"pane.agent_status_changed","data":{"pane_id":"w1:p1","agent_status":"idle"}}`,
	}, 256)...)
	h.list(pane("a", "w1:p1", "working", `"title":"`+strings.Repeat("é", 200_000)+`"`), pane("A", "w1:p2", "unknown"),
		`{"terminal_id":7}`,
		`{"terminal_id":"term_9","pane_id":"w1:p3","agent_status":"done","agent":"codex","name":null}`)
	f.herdr(h, time.Hour)
	f.until("it waits for the socket", func() bool { return f.logged("waiting for Herdr") > 0 })
	h.start()
	first := f.terminal("a", is(wire.StatusWorking))
	f.terminal("A", noted("status unknown"))
	f.await("herdr--codex--term_9", "term_9", is(wire.StatusDone))
	f.until("it subscribes without the fork's types", func() bool { return f.logged("no prompts or spawns") > 0 })

	h.list(pane("a", "w2:p1", "blocked"))
	f.terminal("a", is(wire.StatusBlocked))
	if s := f.terminal("A", ended); s.Reason != wire.ReasonSignedOut || s.Labels["herdr.name"] != "A" {
		t.Errorf("the closed pane ended as %+v", s)
	}
	h.stop()
	f.terminal("a", noted("not answering"))
	h.start()
	if s := f.terminal("a", func(s wire.Session) bool { return s.Note == "pane w2:p1" }); s.ID != first.ID ||
		s.Status != wire.StatusBlocked {
		t.Errorf("after a move and an outage it is %+v", s)
	}
	f.wantSessions(herdr.Kind.Agent("A"), 1)
}

func TestSessionsAreSignedOutOnceHerdrHasGone(t *testing.T) {
	t.Parallel()
	f, h := newFleet(t, patient), newStandIn(t, false)
	h.list(pane("a", "w1:p1", "idle"))
	h.start()
	f.herdr(h, 0)
	first := f.terminal("a", live)
	h.stop()
	if s := f.terminal("a", ended); s.Reason != wire.ReasonSignedOut || len(f.AllAlarms()) != 0 {
		t.Errorf("it ended as %+v", s)
	}
	h.start()
	f.terminal("a", after(first))
}

func TestReplayedPromptsAreNeverDoubled(t *testing.T) {
	t.Parallel()
	f, h := newFleet(t, patient), newStandIn(t, true)
	h.list(pane("a", "w1:p1", "idle"), pane("b", "w1:p2", "idle"))
	h.start()
	stop, stopSecond := f.herdr(h, time.Hour), f.herdr(h, time.Hour)
	f.until("both have started", func() bool { return f.logged("mirroring") == 2 })
	a, b := f.terminal("a", live), f.terminal("b", live)
	marks := 0
	// Events keep their order, so a prompt the other way shows that all before it are done.
	wantPrompts := func(want int) {
		t.Helper()
		marks++
		h.emit(prompted("w1:p2", "w1:p1"))
		f.until("the last prompt shows", func() bool { return f.edges(wire.EdgeKindPrompt, b, a) >= marks })
		if got := f.edges(wire.EdgeKindPrompt, a, b); got != want {
			t.Fatalf("%d edges, want %d", got, want)
		}
	}
	twice := prompted("w1:p1", "w1:p2")
	h.emit(twice, "not JSON", twice, prompted("", "w1:p2"), prompted("w1:p9", "w1:p2"))
	wantPrompts(2)
	h.hangUp(`{"id":"muster","error":{"code":"events_lost","message":"fell behind"}}`)
	wantPrompts(2)

	stop()
	stopSecond()
	f.herdr(h, time.Hour)
	a, b, marks = f.terminal("a", after(a)), f.terminal("b", after(b)), 0
	wantPrompts(0)

	late := prompted("w1:p1", "w1:p2")
	h.list(pane("a", "w1:p1", "idle"), pane("b", "w2:p1", "idle"))
	f.terminal("b", noted("w2:p1"))
	h.emit(late, prompted("w1:p1", "w2:p1"))
	f.until("prompts from both sides of a move show", func() bool { return f.edges(wire.EdgeKindPrompt, a, b) == 2 })
}

func TestSpawnsBecomeEdgesAndAKilledTreeStaysDown(t *testing.T) {
	t.Parallel()
	f, h := newFleet(t, patient), newStandIn(t, true)
	agents := []string{
		pane("child", "w1:p2", "idle", `"parent_pane_id":"w1:p1"`), pane("parent", "w1:p1", "idle"),
		pane("orphan", "w1:p3", "idle", `"parent_pane_id":"w1:p9"`), pane("late", "w1:p4", "idle"),
		pane("loop", "w1:p5", "idle", `"parent_pane_id":"w1:p5"`),
	}
	h.list(agents...)
	h.start()
	f.herdr(h, time.Hour)
	parent, child, late := f.terminal("parent", live), f.terminal("child", live), f.terminal("late", live)
	f.terminal("loop", live)
	h.emit(fmt.Sprintf(
		`{"event":"agent_spawned","data":{"parent_pane_id":"w1:p1","child_pane_id":"w1:p4","timestamp_ms":%d}}`,
		time.Now().UnixMilli()))
	late = f.terminal("late", after(late))
	f.until("both edges show", func() bool {
		return f.edges(wire.EdgeKindSpawn, parent, child) == 1 && f.edges(wire.EdgeKindSpawn, parent, late) == 1
	})
	rig.Must(f.Kill(t.Context(), wire.KillRequest{Session: parent.ID, Tree: true}))(t)
	h.list(append(agents, pane("new", "w1:p6", "idle", `"parent_pane_id":"w1:p1"`),
		pane("stranger", "w1:p9", "idle"))...)
	f.until("a new child is refused", func() bool { return f.logged("can have no new descendants") > 0 })
	f.terminal("stranger", is(wire.StatusIdle))
	if s := f.terminal("orphan", live); s.Parent != "" {
		t.Errorf("an agent that came later to its parent's pane became its parent: %+v", s)
	}
	f.wantSessions(child.Agent, 1)
}

func TestWhatChangesWhileTheMeshIsAwayIsCaughtUp(t *testing.T) {
	t.Parallel()
	f, h := newFleet(t, patient), newStandIn(t, false)
	h.list(pane("stays", "w1:p1", "idle"), pane("goes", "w1:p2", "idle"))
	h.start()
	f.herdr(h, time.Hour)
	f.terminal("stays", live)
	f.terminal("goes", live)
	f.Mesh.Stop(t)
	h.list(pane("stays", "w1:p1", "working"), pane("comes", "w1:p3", "idle"))
	rig.Eventually(t, "the bridge notices", func() error {
		if f.logged("mesh is not answering") == 0 {
			return errors.New("nothing is logged")
		}
		return nil
	})
	f.Mesh.Restart(t)
	f.terminal("comes", live)
	f.wantSessions(f.terminal("stays", is(wire.StatusWorking)).Agent, 1)
	if s := f.terminal("goes", ended); s.Reason != wire.ReasonSignedOut {
		t.Errorf("it ended as %+v", s)
	}
}

func TestATitleFallsBackToTheTerminals(t *testing.T) {
	t.Parallel()
	f, h := newFleet(t, patient), newStandIn(t, false)
	window := `"terminal_title":"✳ Fix the build","terminal_title_stripped":"Fix the build"`
	h.list(pane("a", "w1:p1", "idle", window), pane("b", "w1:p2", "idle", window, `"title":"Review"`),
		pane("c", "w1:p3", "idle"))
	h.start()
	f.herdr(h, time.Hour)
	for name, want := range map[string]string{"a": "Fix the build", "b": "Review", "c": "c"} {
		rig.Same(t, "the title of "+name, f.terminal(name, live).Title, want)
	}
}

func TestWithoutAReplayAMissedSpawnIsFoundAndMissedPromptsAreOwnedUpTo(t *testing.T) {
	t.Parallel()
	f, h := newFleet(t, patient), newStandIn(t, true)
	h.replays = false
	h.list(pane("a", "w1:p1", "idle"))
	h.start()
	f.herdr(h, time.Hour)
	a := f.terminal("a", live)
	f.until("it subscribes", h.subscribed)
	h.hangUp("")
	h.list(pane("a", "w1:p1", "idle"), pane("b", "w1:p2", "idle", `"parent_pane_id":"w1:p1"`))
	b := f.terminal("b", live)
	f.until("it subscribes again", h.subscribed)
	h.emit(prompted("w1:p1", "w1:p2"))
	f.until("both edges show", func() bool {
		return f.edges(wire.EdgeKindSpawn, a, b) == 1 && f.edges(wire.EdgeKindPrompt, a, b) == 1
	})
	rig.Same(t, "warnings", f.logged("prompts meanwhile get no edge"), 1)
}
