package rules

import (
	"errors"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

func TestARetirementCutShortIsFinishedByTheNextWriter(t *testing.T) {
	for stored := 1; stored <= 2; stored++ {
		f := newFleet(t)
		first, _ := f.open("a", wire.OpenRequest{})
		second, _ := f.open("a", wire.OpenRequest{})
		f.frames = stored
		_, _ = f.decide().Retire(&wire.RetireRequest{Agent: "a"})
		f.failOver()
		fresh, _ := f.open("a", wire.OpenRequest{})
		f.failOver()
		for id, want := range map[wire.SessionID]bool{first.ID: true, second.ID: true, fresh.ID: false} {
			if got := f.replayed.Session(id).Retiring != nil; got != want {
				t.Errorf("cut after %d changes: session %s has retiring=%v", stored, id, got)
			}
		}
	}
}

func TestARetiredAgentBarsASuccessorOfASessionThatIsLongForgotten(t *testing.T) {
	f := newFleet(t)
	old, _ := f.open("a", wire.OpenRequest{})
	_, _ = f.decide().Freeze(&wire.FreezeRequest{Agent: "a"})
	f.wall = f.wall.AddDate(0, 0, 2)
	other, _ := f.open("b", wire.OpenRequest{})
	_, _ = f.decide().Kill(&wire.KillRequest{Session: other.ID})
	if _, err := f.open("a", wire.OpenRequest{Follows: old.Serial}); !errors.Is(err, wire.CodeFrozen) ||
		f.rules.known(old.ID) != nil {
		t.Fatalf("before the retirement: %v, with the old session %v", err, f.rules.known(old.ID))
	}
	_, _ = f.decide().Retire(&wire.RetireRequest{Agent: "a"})
	if _, err := f.open("a", wire.OpenRequest{Follows: old.Serial}); !errors.Is(err, wire.CodeNotLive) {
		t.Fatalf("after it: %v", err)
	}
}

func TestOnlyItsOwnAgentsRetiredSessionBarsASuccessor(t *testing.T) {
	f := newFleet(t)
	retired, _ := f.open("a", wire.OpenRequest{})
	other, _ := f.open("a", wire.OpenRequest{})
	_, _ = f.decide().Retire(&wire.RetireRequest{Session: retired.ID})
	for _, stage := range []func(){
		func() {},
		func() { _, _ = f.decide().Kill(&wire.KillRequest{Session: retired.ID}) },
		f.failOver,
	} {
		stage()
		if _, err := f.open("a", wire.OpenRequest{Follows: retired.Serial}); !errors.Is(err, wire.CodeNotLive) {
			t.Errorf("its successor: %v", err)
		}
		if _, err := f.open("a", wire.OpenRequest{Follows: other.Serial}); err != nil {
			t.Errorf("another session's successor: %v", err)
		}
		if _, err := f.open("b", wire.OpenRequest{Follows: retired.Serial}); err != nil {
			t.Errorf("another agent: %v", err)
		}
	}
}
