package ledger

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Survey is what JetStream says that it has of a fleet, whether or not that is whole.
type Survey struct {
	// Life is the ledger's and CheckpointsLife that of the store of checkpoints. Each is
	// empty if its stream is missing, or was not made by Muster.
	Life, CheckpointsLife wire.Life
	// First and Last bound the frames. Both are zero if Life is empty.
	First, Last uint64
	Checkpoints []Checkpoint
}

// Survey looks at the store without judging it. No checkpoint that it lists is ahead of a whole ledger.
func (s Store) Survey(ctx context.Context) (survey Survey, err error) {
	survey.Checkpoints, err = s.Checkpoints(ctx)
	if err != nil {
		return survey, err
	}
	bucket, err := s.JetStream().Stream(ctx, "OBJ_"+s.CheckpointBucket())
	if err == nil {
		survey.CheckpointsLife = wire.Life(bucket.CachedInfo().Config.Metadata[metaLife])
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return survey, err
	}
	info, err := s.LeaderInfo(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return survey, nil
	}
	if err == nil && info.Config.Metadata[metaLife] != "" {
		survey.Life = wire.Life(info.Config.Metadata[metaLife])
		survey.First = info.State.FirstSeq
		survey.Last = info.State.LastSeq
	}
	return survey, err
}

// Settle is [Store.Load], but believes in damage only once that has outlasted [Store.DamageGrace].
func (s Store) Settle(ctx context.Context, known Position, log *slog.Logger) (*State, error) {
	for began := time.Now(); ; {
		state, err := s.Load(ctx, known, log)
		if _, bad := errors.AsType[*Damage](err); !bad || time.Since(began) >= s.DamageGrace() {
			return state, err
		}
		if !link.Sleep(ctx, 500*time.Millisecond) {
			return nil, context.Cause(ctx)
		}
	}
}

// Span names a run of frames or facts for people, as "frame 4" or "frames 4 to 9".
func Span[N ~uint64](noun string, first, last N) string {
	if first == last {
		return fmt.Sprintf("%s %d", noun, first)
	}
	return fmt.Sprintf("%ss %d to %d", noun, first, last)
}

// Remains is [Store.Messages] for a ledger that may be damaged: it passes over
// what no server has, so the caller must check each Seq.
func (s Store) Remains(ctx context.Context, seq, last uint64) iter.Seq2[chain.Message, error] {
	return func(yield func(chain.Message, error) bool) {
		for seq := max(seq, 1); seq <= last; {
			found, err := s.Fetch(ctx, seq, int(min(1024, last-seq+1)))
			if err != nil {
				yield(chain.Message{}, err)
				return
			}
			if len(found) == 0 { // This frame alone may be unreadable.
				seq++
			}
			for _, msg := range found {
				seq = msg.Seq + 1
				if msg.Seq > last || !yield(msg, nil) {
					return
				}
			}
		}
	}
}
