package ledger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/wire"
)

// ErrNoFleet means that there is no ledger, and no sign that there ever was one.
var ErrNoFleet = errors.New("the fleet does not exist yet")

// Load reads the state at the ledger's head. Known is a position that the caller
// has seen the ledger reach, or zero. Any error but a [*Damage] may pass.
func (s Store) Load(ctx context.Context, known Position, log *slog.Logger) (*State, error) {
	// The store of checkpoints is made after the first frame, so it must be looked at first.
	bucket, err := s.JetStream().Stream(ctx, "OBJ_"+s.CheckpointBucket())
	if err == nil && known.Life == "" {
		known = Position{Life: wire.Life(bucket.CachedInfo().Config.Metadata[metaLife]), Seq: 1}
	} else if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, err
	}
	checkpoints, err := s.Checkpoints(ctx)
	if err != nil {
		return nil, err
	}
	if len(checkpoints) > 0 {
		known.Seq = max(known.Seq, checkpoints[0].Seq)
	}
	info, err := s.check(ctx, known)
	if err != nil {
		return nil, err
	}
	state, err := s.replayNewest(ctx, info, checkpoints, log)
	if err == nil && info.State.FirstSeq > state.Start() {
		err = damaged("the ledger was purged: it starts at frame %d, but was only trimmed to %d", info.State.FirstSeq,
			state.Start())
	}
	if err == nil && state.N < known.N {
		err = damaged("the ledger is truncated: it ends at fact %d, but had reached %d", state.N, known.N)
	}
	if _, bad := errors.AsType[*Damage](err); bad {
		now, failed := s.Checkpoints(ctx)
		after, unreachable := s.LeaderInfo(ctx)
		if failed == nil && bucket != nil { // A checkpoint that could not be read for want of a leader is not lost.
			_, failed = chain.Stream{Conn: s.Conn, Name: bucket.CachedInfo().Config.Name}.LeaderInfo(ctx)
		}
		if failed != nil || unreachable != nil || !slices.Equal(now, checkpoints) ||
			after.State.FirstSeq != info.State.FirstSeq {
			return nil, errors.New("the ledger was trimmed or went away while it was being read")
		}
	}
	return state, err
}

// check compares what its leader says of the stream with what is known of it.
func (s Store) check(ctx context.Context, known Position) (*jetstream.StreamInfo, error) {
	info, err := s.LeaderInfo(ctx)
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound) && known.Life == "":
		return nil, ErrNoFleet
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return nil, damaged("the ledger is missing: stream %s held life %s", s.Name, known.Life)
	case err != nil:
		return nil, err
	}
	meta, state := info.Config.Metadata, info.State
	if meta[metaLife] == "" {
		return nil, damaged("the ledger was recreated: stream %s was not made by Muster", s.Name)
	}
	if err := checkFormat(meta[metaFormat]); err != nil {
		return nil, err
	}
	switch {
	case meta[metaRestoring] != "":
		return nil, &Damage{
			Cause:  "a restore of this fleet has not finished",
			WayOut: "Let it finish, or run `muster restore FILE` again.", Unfinished: true,
		}
	case known.Life != "" && wire.Life(meta[metaLife]) != known.Life:
		return nil, damaged("the ledger was recreated: stream %s holds life %q, not %s", s.Name,
			meta[metaLife], known.Life)
	case state.LastSeq < known.Seq:
		return nil, damaged("the ledger is truncated: it ends at frame %d, but had reached %d",
			state.LastSeq, known.Seq)
	case state.LastSeq > 0 && state.Msgs != state.LastSeq+1-state.FirstSeq:
		return nil, damaged("the ledger is damaged: of frames %d to %d it has only %d", state.FirstSeq,
			state.LastSeq, state.Msgs)
	}
	return info, nil
}

// replayNewest starts from the newest checkpoint that the ledger vouches for.
func (s Store) replayNewest(
	ctx context.Context, info *jetstream.StreamInfo, checkpoints []Checkpoint, log *slog.Logger,
) (*State, error) {
	life := wire.Life(info.Config.Metadata[metaLife])
	for _, checkpoint := range checkpoints {
		state, err := s.LoadCheckpoint(ctx, checkpoint)
		if err == nil && (state.Life != life || state.Seq != checkpoint.Seq) {
			err = fmt.Errorf("it is of life %q at frame %d", state.Life, state.Seq)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			log.Warn("a checkpoint cannot be read; going further back", "object", checkpoint.Object, "error", err)
			continue
		}
		if err := s.replay(ctx, state, info.State.LastSeq); err != nil {
			return nil, err
		}
		if slices.Contains(state.Checkpoints(), checkpoint) {
			return state, nil
		}
	}
	if info.State.FirstSeq > 1 {
		return nil, damaged("the ledger starts at frame %d, and no readable checkpoint covers what came before",
			info.State.FirstSeq)
	}
	state := NewState(life)
	state.spill = s.Spill
	return state, s.replay(ctx, state, info.State.LastSeq)
}

func (s Store) replay(ctx context.Context, state *State, last uint64) error {
	for frame, err := range inParallel(s.Messages(ctx, state.Seq+1, last), ParseFrame) {
		if errors.Is(err, ErrTrimmed) || errors.Is(err, errAbsent) {
			return damaged("the ledger is missing frames after frame %d", state.Seq)
		}
		if err == nil {
			err = state.Apply(frame)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
