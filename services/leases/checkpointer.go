package leases

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/internal/rpc"
)

// A checkpoint is due once more than any of these follows the last, and a start would
// save half as much by it as it costs. What is still live saves nothing: it is read either way.
const (
	checkpointFacts  = 50_000
	checkpointFrames = 50_000
	checkpointBytes  = 64 << 20
)

// While over busyFacts come in a second, a checkpoint would slow them, and a
// burst may soon be over. So it waits for busySlack times as much.
const busyFacts, busySlack = 2000, 4

// checkpointer bounds the ledger: it takes checkpoints, and trims behind the older of two.
type checkpointer struct {
	*term
	store ledger.Store
	// writtenAt is what this term had written when it last took a checkpoint, and weightAt
	// is the state's weight then, or when the term began.
	writtenAt uint64
	weightAt  int
	// seen is the last fact as of seenAt, which is the last pass.
	seen   wire.Fence
	seenAt time.Time
}

// standing is what the keeper reads of the state.
type standing struct {
	ledger.Position
	settings    wire.Settings
	checkpoints []ledger.Checkpoint
	// recorded is the fact that recorded the newest checkpoint.
	recorded wire.Fence
	weight   int
	start    uint64
}

func (t *term) keepLedger() {
	k := &checkpointer{term: t, store: t.Mirror.Store}
	first := k.read()
	k.weightAt, k.seen, k.seenAt = first.weight, first.N, time.Now()
	for created, failures := false, 0; ; {
		info, err := k.measure(t.ctx)
		if err == nil && !created {
			err = k.store.CreateCheckpoints(t.ctx, t.Mirror.Position().Life)
			created = err == nil
		} else if err == nil && t.writer.blocked.Load() == nil {
			err = k.pass(t.ctx, info)
		}
		failures++
		if err == nil {
			failures = 0
		} else if failures%30 == 5 && t.ctx.Err() == nil { // An election fails a few.
			t.Log.Warn("cannot checkpoint or trim the ledger", "error", err)
		}
		if !k.rest(t.ctx, err == nil) {
			return
		}
	}
}

// rest waits for the next second, or less if it may hurry and requests are being turned away.
// It waits longer while the ledger is resting.
func (k *checkpointer) rest(ctx context.Context, hurry bool) bool {
	began := time.Now()
	end := began.Add(link.UntilTick(time.Second))
	for time.Until(end) > time.Millisecond || hurry && k.Mirror.Resting(began) {
		if !link.Tick(ctx, k.tickPeriod()) {
			return false
		}
		if hurry && k.headroom.spent(false) {
			break
		}
	}
	return true
}

// measure describes the ledger, and so learns how much more may be written to it.
func (k *checkpointer) measure(ctx context.Context) (*jetstream.StreamInfo, error) {
	written := k.writer.written.Load()
	info, err := k.store.Info(ctx)
	if err == nil {
		k.headroom.measure(info, written)
	}
	return info, err
}

func (k *checkpointer) read() (s standing) {
	k.Mirror.Read(func(state *ledger.State) {
		s = standing{
			Position: state.Position, settings: state.Settings(), checkpoints: state.Checkpoints(),
			weight: state.Weight(), start: state.Start(),
		}
		for e := range state.All(ledger.KindCheckpoint) {
			s.recorded = max(s.recorded, e.N)
		}
	})
	return s
}

// covered returns the last frame that the nth newest checkpoint covers, or 0.
func (s standing) covered(nth int) uint64 {
	if len(s.checkpoints) < nth {
		return 0
	}
	return s.checkpoints[len(s.checkpoints)-nth].Seq
}

func (k *checkpointer) pass(ctx context.Context, info *jetstream.StreamInfo) error {
	s := k.read()
	busy := float64(s.N-k.seen) > busyFacts*time.Since(k.seenAt).Seconds()
	k.seen, k.seenAt = s.N, time.Now()
	if info.Config.MaxBytes > 0 {
		s.settings.HistoryBytes = min(s.settings.HistoryBytes, ledger.HistoryIn(info.Config.MaxBytes))
	}
	err := k.store.MarkFormat(ctx, info, s.Format)
	if err != nil && !errors.As(err, new(*jetstream.APIError)) { // A refusal must not keep the ledger from its trims.
		return err
	}
	if info.State.FirstSeq < s.start { // The last writer recorded a trim, and died.
		return k.store.Purge(ctx, s.start)
	}
	keep, err := k.firstToKeep(ctx, s, info.State)
	if err != nil {
		return err
	}
	// Housekeeping alone is no reason for more of it, or an idle fleet would never rest.
	inTheWay := keep > s.covered(2)+1 && (k.writer.lastWork.Load() > s.covered(2) || s.Seq-s.covered(2) > 1000)
	if inTheWay || k.due(s, busy) {
		if err := k.checkpoint(ctx, s); err != nil {
			return err
		}
		s = k.read()
	}
	keep = min(keep, s.covered(2)+1)
	if keep <= s.start {
		return nil
	}
	return k.trim(ctx, s, keep)
}

func (k *checkpointer) due(s standing, busy bool) bool {
	frames, facts, bytes := int(s.Seq-s.covered(1)), int(s.N-s.recorded), int(k.writer.written.Load()-k.writtenAt)
	saving := ledger.Weigh(frames+facts, bytes) - (s.weight - k.weightAt)
	if busy {
		frames, facts, bytes = frames/busySlack, facts/busySlack, bytes/busySlack
	}
	return (frames > checkpointFrames || facts > checkpointFacts || bytes > checkpointBytes) && saving > s.weight/2
}

// firstToKeep returns where the ledger would start if checkpoints allowed. It
// cuts a tenth deeper than it must, so as to cut seldom.
func (k *checkpointer) firstToKeep(ctx context.Context, s standing, stream jetstream.StreamState) (uint64, error) {
	keep, now, age := s.start, k.Now(), s.settings.HistoryAge.Duration()
	if now.Sub(stream.FirstTime) > age+age/10 {
		var err error
		keep, err = k.store.Search(ctx, keep, s.Seq, func(f *ledger.Frame) bool { return now.Sub(f.At) < age })
		if err != nil {
			return 0, err
		}
	}
	if limit := s.settings.HistoryBytes; int64(stream.Bytes) > limit {
		const frameOverhead = 250
		excess := int64(stream.Bytes) - limit + limit/10
		for msg, err := range k.store.Messages(ctx, s.start, s.Seq) {
			if err != nil {
				return 0, err
			}
			keep, excess = max(keep, msg.Seq+1), excess-int64(len(msg.Data))-frameOverhead
			if excess <= 0 {
				break
			}
		}
	}
	return keep, nil
}

// checkpoint stores one, and keeps the one before it. The ledger is whole from both.
func (k *checkpointer) checkpoint(ctx context.Context, s standing) error {
	k.writtenAt, k.weightAt = k.writer.written.Load(), s.weight
	if err := k.discard(ctx, s.checkpoints); err != nil {
		return err
	}
	taken, err := k.store.SaveCheckpoint(ctx, k.Mirror.Image())
	if err != nil {
		return err
	}
	changes := []ledger.Change{checkpointChange(ledger.FactCheckpointTaken, taken)}
	for _, old := range s.checkpoints[:max(0, len(s.checkpoints)-1)] {
		changes = append(changes, checkpointChange(ledger.FactCheckpointDropped, old))
	}
	if err := k.record(ctx, changes...); err != nil {
		return err
	}
	return k.discard(ctx, k.read().checkpoints)
}

// discard deletes the objects that no fact records. The list is made before the
// barrier, so a successor's new object cannot be on it.
func (k *checkpointer) discard(ctx context.Context, recorded []ledger.Checkpoint) error {
	stored, err := k.store.Checkpoints(ctx)
	stored = slices.DeleteFunc(stored, func(c ledger.Checkpoint) bool { return slices.Contains(recorded, c) })
	if err == nil && len(stored) > 0 {
		err = k.record(ctx)
	}
	for i := 0; err == nil && i < len(stored); i++ {
		err = k.store.DeleteCheckpoint(ctx, stored[i])
	}
	return err
}

func checkpointChange(fact wire.FactType, c ledger.Checkpoint) ledger.Change {
	return ledger.Change{
		Type: fact, Key: ledger.KindCheckpoint.Key(c.Object), State: ledger.Of(&c),
		Removed: fact == ledger.FactCheckpointDropped,
	}
}

// trim records the cut before it makes it, so that a start can tell it from a loss.
func (k *checkpointer) trim(ctx context.Context, s standing, keep uint64) error {
	for _, c := range s.checkpoints {
		if err := k.store.VerifyCheckpoint(ctx, c); err != nil {
			return fmt.Errorf("checkpoint %s is unreadable, so another is taken: %w", c.Object,
				errors.Join(err, k.checkpoint(ctx, s)))
		}
	}
	if err := k.record(ctx, ledger.Change{
		Type: ledger.FactLedgerTrimmed, Key: ledger.KeyTrim, State: ledger.Of(&ledger.Trim{Seq: keep}),
	}); err != nil {
		return err
	}
	return k.store.Purge(ctx, keep)
}

// record returns once the changes are stored. With none, it is a barrier.
func (k *checkpointer) record(ctx context.Context, changes ...ledger.Change) error {
	done := make(chan error, 1)
	k.post(func() {
		err := k.decide(ledger.Receipt{}).Housekeep(changes...)
		k.writer.after(rpc.Asker{}, func() { done <- err })
	})
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
