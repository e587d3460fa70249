//go:build unix

package durable

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/audit"
	"github.com/muster/muster/pkg/wire"
)

// story is the frames of a real run, and the state that they leave.
type story struct {
	cast
	frames []*ledger.Frame
	state  *ledger.State
}

func tell(t *testing.T) story {
	t.Helper()
	f := newDataDir(t).start()
	s := story{cast: f.populate()}
	rig.Must(rig.AskOnce[wire.EdgeReply](f.Fleet, "alice", wire.EdgePrompt,
		wire.PromptRequest{Session: s.alice.ID, To: s.bob.ID}))(t)
	f.openWith("silent", wire.OpenRequest{Interval: new(wire.ToMillis(wire.MinInterval))})
	brief := f.openWith("brief", wire.OpenRequest{Lifetime: new(wire.ToMillis(time.Hour))})
	rig.Must(f.acquire(brief, "scratch"))(t)
	f.clock.Step(2 * time.Hour)
	f.until("one is abandoned and one expires", func(state *ledger.State) bool {
		return state.Count(wire.KindSession) == 2
	})
	s.state = rig.Load(t, f.store)
	for frame, err := range f.store.Frames(t.Context(), 1, s.state.Seq) {
		rig.Check(t, err)
		s.frames = append(s.frames, frame)
	}
	report := f.Audit()
	rig.Same(t, "what was checked",
		[]int{report.Endings, report.Grants, report.Records, report.Alarms, report.Partial}, []int{5, 2, 1, 3, 0})
	return s
}

func replay(life wire.Life, frames []*ledger.Frame) *audit.Checker {
	checker := audit.NewChecker(life, frames[0].Seq)
	for _, frame := range frames {
		checker.Frame(frame)
	}
	return checker
}

func bites(t *testing.T, checker *audit.Checker, promise audit.Promise, text string) {
	t.Helper()
	found := rig.Must(checker.Report())(t).Violations
	if !slices.ContainsFunc(found, func(v audit.Violation) bool {
		return v.Promise == promise && strings.Contains(v.Text, text)
	}) {
		t.Errorf("want a violation of %s that says %q, got %v", promise, text, found)
	}
}

func TestAuditHoldsOnARealRunAndBitesOnADoctoredOne(t *testing.T) {
	t.Parallel()
	s := tell(t)
	life := s.state.Life
	t.Run("holds wherever the ledger is trimmed", func(t *testing.T) {
		for i := range s.state.FactSeq {
			checker := replay(life, s.frames[i:])
			checker.Checkpoint(s.state)
			rig.Same(t, fmt.Sprint("violations from frame ", i+1), rig.Must(checker.Report())(t).Violations, nil)
		}
	})
	for _, forged := range forgeries(s) {
		t.Run(forged.text, func(t *testing.T) {
			checker := replay(life, s.frames)
			checker.Frame(frameAfter(t, s.state.Position, forged.changes...))
			bites(t, checker, forged.promise, forged.text)
		})
	}
	for text, doctor := range map[string]func(*ledger.Frame){
		"missing or unreadable": func(f *ledger.Frame) { f.Seq++ },
		"belongs to life":       func(f *ledger.Frame) { f.Life = "another" },
		"starts at fact":        func(f *ledger.Frame) { f.First++ },
		"stands where":          func(f *ledger.Frame) { f.Entries[0].N++ },
		"time runs backwards":   func(f *ledger.Frame) { f.Entries[0].At = s.state.At.Add(-time.Second) },
	} {
		t.Run(text, func(t *testing.T) {
			checker, frame := replay(life, s.frames), frameAfter(t, s.state.Position, harmless)
			doctor(frame)
			checker.Frame(frame)
			bites(t, checker, audit.Unbroken, text)
		})
	}
	t.Run("a late frame is not excused as a restore's", func(t *testing.T) {
		checker, frame := replay(life, s.frames), frameAfter(t, s.state.Position, granted(s.bob, s.state.N+1, "deploy"))
		frame.Term = "restore-" + string(life)
		checker.Frame(frame)
		bites(t, checker, audit.OneHolder, "overlaps lease")
	})
	t.Run("a checkpoint differs", func(t *testing.T) {
		dropped := ledger.Change{
			Type: "future.untold", Key: "claim/docs", State: ledger.Of(&wire.Claim{}), Removed: true,
		}
		for _, change := range []ledger.Change{{Type: "future.told", Key: "future/2", State: harmless.State}, dropped} {
			checker, other := replay(life, s.frames), ledger.NewState(life)
			checker.Frame(frameAfter(t, s.state.Position, harmless))
			for _, frame := range append(slices.Clone(s.frames), frameAfter(t, s.state.Position, change)) {
				rig.Check(t, other.Apply(frame))
			}
			checker.Checkpoint(other)
			bites(t, checker, audit.Unbroken, string(change.Key))
			checker.Checkpoint(s.state)
			bites(t, checker, audit.Unbroken, "a checkpoint at frame")
		}
	})
}

func TestAuditRefusesAnEmptyLedger(t *testing.T) {
	t.Parallel()
	store, _ := bareServer(t, t.TempDir())
	for _, step := range []func() error{
		func() error { return nil },
		func() error { return store.Create(t.Context(), "life", false) },
		func() error {
			return store.Put(t.Context(), frameAfter(t, ledger.Position{Life: "life"}), func(err error) error {
				return err
			})
		},
	} {
		rig.Check(t, step())
		if _, err := audit.Ledger(t.Context(), store); !errors.Is(err, audit.ErrEmpty) {
			t.Errorf("got %v, want %v", err, audit.ErrEmpty)
		}
	}
	rig.Says(t, run(t, 1, "verify", "--server", store.Conn.ConnectedUrl()), "no facts to check")
}

func TestVerifyExitsWithOneOnAViolation(t *testing.T) {
	t.Parallel()
	f := newDataDir(t).start()
	c := f.populate()
	if report := runJSON[audit.Report](t, 0, "verify", "--server", f.hosted.URL()); report.Grants != 1 ||
		len(report.Violations) > 0 {
		t.Errorf("a sound ledger gave %+v", report)
	}
	f.stop()
	n := f.head().N + 1
	f.forge(granted(c.bob, n, "deploy"))
	found := runJSON[audit.Report](t, 1, "verify", "--data", f.config.Data).Violations
	if len(found) != 1 || found[0].Promise != audit.OneHolder || found[0].N != n {
		t.Errorf("want one violation of %s at fact %d, got %v", audit.OneHolder, n, found)
	}
}
