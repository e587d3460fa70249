package clerk

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// keptFrames bounds the frames that are at hand for repeats.
const keptFrames = 16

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
