package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/muster/muster/pkg/ledger"
)

// Salvaged is what could be read of a damaged life.
type Salvaged struct {
	State *ledger.State
	// Losses says, for people, what is missing from it and what was done about that.
	Losses []string
}

// Salvage reads the newest readable checkpoint and every readable frame after it,
// and changes nothing. Known is the furthest that the ledger was seen to reach, or zero.
//
// Each fact holds its key's whole state, so a lost frame costs only the keys that no later fact changed.
func Salvage(ctx context.Context, store ledger.Store, known ledger.Position) (*Salvaged, error) {
	survey, err := store.Survey(ctx)
	if err != nil {
		return nil, err
	}
	s := &Salvaged{State: ledger.NewState(cmp.Or(known.Life, survey.CheckpointsLife, survey.Life))}
	if err := s.start(ctx, store, survey); err != nil {
		return nil, err
	}
	if s.State.Seq == 0 && survey.Last > 0 && survey.Life != s.State.Life {
		s.lose("nothing is left of life %s; the ledger that took its place, of life %s, was read instead",
			s.State.Life, survey.Life)
		s.State, known = ledger.NewState(survey.Life), ledger.Position{}
		if err := s.start(ctx, store, survey); err != nil {
			return nil, err
		}
	}
	if survey.Life == s.State.Life {
		known.Seq = max(known.Seq, survey.Last)
		if err := s.replay(ctx, store, survey); err != nil {
			return nil, err
		}
	} else {
		s.lose("the ledger is gone, and with it whatever followed frame %d", s.State.Seq)
	}
	if known.N > s.State.N {
		s.lose("lost from the end: %s, and whatever followed", ledger.Span("fact", s.State.N+1, known.N))
	} else if known.Seq > s.State.Seq {
		s.lose("lost from the end: %s, and whatever followed", ledger.Span("frame", s.State.Seq+1, known.Seq))
	}
	s.State.N = max(s.State.N, known.N) // Whoever restores this must number above them.
	notes, err := mend(s.State)
	s.Losses = append(s.Losses, notes...)
	return s, err
}

func (s *Salvaged) lose(format string, args ...any) {
	s.Losses = append(s.Losses, fmt.Sprintf(format, args...))
}

// start takes the newest checkpoint of the life that can be read. The fact that
// recorded it may be lost, so its own digest must do.
func (s *Salvaged) start(ctx context.Context, store ledger.Store, survey ledger.Survey) error {
	for _, checkpoint := range survey.Checkpoints {
		state, err := store.LoadCheckpoint(ctx, checkpoint)
		if err := cmp.Or(ctx.Err(), newer(err)); err != nil {
			return err
		}
		if err != nil {
			s.lose("checkpoint %s cannot be read: %v", checkpoint.Object, err)
		} else if state.Life == s.State.Life {
			s.State = state
			break
		}
	}
	return nil
}

func (s *Salvaged) replay(ctx context.Context, store ledger.Store, survey ledger.Survey) error {
	state := s.State
	for msg, err := range store.Remains(ctx, max(state.Seq+1, survey.First), survey.Last) {
		if err != nil {
			return err
		}
		frame, err := ledger.ParseFrame(msg)
		if err := newer(err); err != nil {
			return err
		}
		if err != nil || frame.Term != "" && (frame.Life != state.Life || frame.First <= state.N) {
			continue // It is reported with the hole that it leaves.
		}
		if frame.Seq != state.Seq+1 {
			s.lose("missing or unreadable: %s", ledger.Span("frame", state.Seq+1, frame.Seq-1))
		}
		if frame.Term != "" && frame.First != state.N+1 && state.N != 0 {
			s.lose("lost: %s", ledger.Span("fact", state.N+1, frame.First-1))
			state.N = frame.First - 1
		}
		state.Seq = frame.Seq - 1
		if err := state.Apply(frame); err != nil {
			return err
		}
	}
	return nil
}

// newer returns err if it is about a later format, which must not be taken for a loss.
func newer(err error) error {
	if damage, ok := errors.AsType[*ledger.Damage](err); ok && damage.Newer {
		return err
	}
	return nil
}
