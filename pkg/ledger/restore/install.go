package restore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger"
)

// stuckAfter is longer than a cluster takes to elect a leader.
const stuckAfter = 15 * time.Second

// Install replaces whatever the store holds with the life. It also deletes the
// streams that were derived from the old one, and calls record just before the
// life becomes whole. No mesh may be serving the fleet.
//
// Wherever this is cut short, it leaves the old life as it was, or a store on which no mesh starts.
func (l *Life) Install(
	ctx context.Context, store ledger.Store, derived []string, record func(ledger.Position) error,
) error {
	remove := func(stream string) error {
		if err := store.JetStream().DeleteStream(ctx, stream); err != nil &&
			!errors.Is(err, jetstream.ErrStreamNotFound) {
			return fmt.Errorf("delete stream %s: %w", stream, err)
		}
		return nil
	}
	if err := store.CheckAlone(ctx); err != nil {
		return err
	}
	// A store of checkpoints must outlast the old ledger: with neither, a mesh would start a new fleet.
	_, err := store.Info(ctx)
	if err == nil {
		if err := store.CreateCheckpoints(ctx, l.State.Life); err != nil {
			return fmt.Errorf("create the store of checkpoints: %w", err)
		}
		err = remove(store.Name)
	}
	if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	if err := store.Create(ctx, l.State.Life, true); err != nil {
		return fmt.Errorf("create the ledger: %w", err)
	}
	for _, stream := range append([]string{"OBJ_" + store.CheckpointBucket()}, derived...) {
		if err := remove(stream); err != nil {
			return err
		}
	}
	for _, frame := range l.Frames {
		started := time.Now()
		if err := store.Put(ctx, frame, func(cause error) error {
			if time.Since(started) > stuckAfter {
				return cause
			}
			return nil
		}); err != nil {
			return fmt.Errorf("write frame %d of %d: %w", frame.Seq, len(l.Frames), err)
		}
	}
	if err := store.CreateCheckpoints(ctx, l.State.Life); err != nil {
		return fmt.Errorf("create the store of checkpoints: %w", err)
	}
	if err := record(l.State.Position); err != nil {
		return err
	}
	return store.Restored(ctx, l.State.Life)
}
