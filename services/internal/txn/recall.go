package txn

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// keptFrames bounds the frames that are at hand for repeats.
const keptFrames = 16

// repeat answers a request that was applied before.
func (r *round) repeat(tx *Tx, j *job, earlier ledger.Answer) (answer func(), err error) {
	if earlier.Sum != j.receipt.Sum {
		return nil, cmp.Or[error](tx.ended, ledger.ErrReused)
	}
	tx.Repeat = true
	if err := tx.Confirm(); err != nil { // It is decided again, so read the ledger only then.
		return nil, err
	}
	first, err := r.recall(r.ctx, earlier)
	if err != nil {
		return nil, err
	}
	if tx.ended != nil {
		if first.Type == ledger.FactRequestAnswered { // It changed nothing, so the refusal is true.
			return nil, tx.ended
		}
		tx.Actor = &wire.Session{ID: j.session, Agent: j.asker.Agent}
	}
	return j.decide(tx, first)
}

// recall returns the fact that answered a request. When a commit is slow, all who shared it
// ask again, so reading its frame for each would slow the next commit too, and so on without end.
func (c *Clerk) recall(ctx context.Context, earlier ledger.Answer) (*ledger.Entry, error) {
	if c.recalled[earlier.Seq] == nil {
		if len(c.recalled) == keptFrames {
			clear(c.recalled)
		}
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		for frame, err := range c.term.Mirror.Store.Frames(ctx, earlier.Seq, earlier.Seq) {
			if errors.Is(err, ledger.ErrTrimmed) {
				return nil, wire.Errorf(wire.CodeConflict, "this request was applied, but its result has been trimmed from the ledger")
			}
			if err != nil {
				return nil, err
			}
			c.recalled[earlier.Seq] = frame.Entries
		}
	}
	for _, e := range c.recalled[earlier.Seq] {
		if e.N == earlier.N {
			return e, nil
		}
	}
	return nil, errors.New("the first result of this request cannot be read")
}
