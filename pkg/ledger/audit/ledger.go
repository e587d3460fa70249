package audit

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/muster/muster/pkg/ledger"
)

// Ledger checks all that a store keeps, up to its head at the time of the call.
// The fleet may be running. Damage is a violation; an error means that nothing
// was shown either way, and is [ErrEmpty] if there was nothing to check.
func Ledger(ctx context.Context, store ledger.Store) (Report, error) {
	return Reaching(ctx, store, ledger.Position{})
}

// Reaching is [Ledger] for a ledger that is known to have reached a position.
func Reaching(ctx context.Context, store ledger.Store, known ledger.Position) (Report, error) {
	for try := range 5 {
		before, err := store.Survey(ctx)
		if err != nil {
			return Report{}, err
		}
		report, err := pass(ctx, store, before, known)
		if err == nil && len(report.Violations) == 0 {
			return report, nil
		}
		// What a running mesh removed under us is no loss.
		after, failed := store.Survey(ctx)
		if failed != nil {
			return Report{}, failed
		}
		if try == 0 && store.DamageGrace() > 0 { // An election can make a checkpoint unreadable for a while.
			continue
		}
		if after.First == before.First && slices.Equal(after.Checkpoints, before.Checkpoints) {
			return report, err
		}
	}
	return Report{}, errors.New(
		"the ledger was trimmed each time that it was being checked; try again, or stop the mesh first")
}

func pass(ctx context.Context, store ledger.Store, survey ledger.Survey, known ledger.Position) (Report, error) {
	c := NewChecker(survey.Life, survey.First)
	_, err := store.Settle(ctx, known, slog.New(slog.DiscardHandler))
	if damage, bad := errors.AsType[*ledger.Damage](err); bad && !damage.Newer && !damage.Unfinished {
		c.fail(Unbroken, "%s", damage.Cause)
	} else if errors.Is(err, ledger.ErrNoFleet) {
		return Report{}, errors.Join(ErrEmpty, err)
	} else if err != nil {
		return Report{}, err
	}
	// They are read first, since a running mesh soon replaces them.
	states, readable := map[uint64][]*ledger.State{}, map[ledger.Checkpoint]bool{}
	for _, checkpoint := range survey.Checkpoints {
		if state, err := store.LoadCheckpoint(ctx, checkpoint); err == nil {
			states[checkpoint.Seq], readable[checkpoint] = append(states[checkpoint.Seq], state), true
		}
	}
	compare := func() {
		for _, state := range states[c.seq] {
			c.Checkpoint(state)
		}
		delete(states, c.seq)
	}
	compare()
	for msg, err := range store.Remains(ctx, survey.First, survey.Last) {
		if err != nil {
			return Report{}, err
		}
		if frame, err := ledger.ParseFrame(msg); err == nil { // One that is not shows as a hole.
			c.Frame(frame)
			compare()
		}
	}
	c.reach(survey.Last + 1)
	for _, e := range c.live {
		if recorded := ledger.As[ledger.Checkpoint](e); recorded != nil && !readable[*recorded] {
			c.report.Add(Unbroken, e.N, "checkpoint %s is missing or unreadable", recorded.Object)
		}
	}
	if ctx.Err() != nil {
		return Report{}, ctx.Err()
	}
	return c.Report()
}
