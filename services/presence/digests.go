package presence

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger/account"
	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// maxHeard and maxRows keep a digest well inside one message.
	maxHeard = 20_000
	maxRows  = 5_000
	// A summary starts after this long, or after this many bytes of digests beyond its own size.
	summaryEvery = 30 * time.Second
	summaryBytes = 4 << 20
)

var errStreamLost = errors.New("the stream of digests was lost")

// listener writes the stream of digests. Only the listening loop uses it.
type listener struct {
	*presence
	stream chain.Stream
	beats  *nats.Subscription
	seq    uint64
	index  uint64

	// unsummarised is what the summary under way has yet to cover; it began at summarySeq.
	unsummarised []wire.Fence
	summarising  bool
	summarySeq   uint64
	summarised   time.Time
	bytesSince   int
}

// takeOver shuts out the last holder, takes up its clock, and records the gap.
func (w *listener) takeOver(ctx context.Context) error {
	if err := w.shutOut(ctx); err != nil {
		return err
	}
	// Had we been deposed before that, a sweep could now overtake our answers.
	if _, err := w.term.Barrier(ctx); err != nil {
		return err
	}
	if w.term.Mirror.Role(wire.ServicePresence).Fence != w.term.Fence {
		return role.ErrDeposed
	}
	if err := w.catchUp(); err != nil {
		return err
	}
	for seq, empty := uint64(1), 0; seq < w.seq; {
		stored, err := w.stream.Read(ctx, seq, 1024)
		if len(stored) == 0 { // The replica that answered may lag.
			empty++
			if empty > 100 || !link.Sleep(ctx, 10*time.Millisecond) {
				return errors.Join(errStreamLost, err)
			}
		}
		for _, msg := range stored {
			if d := silence.Parse(msg); d != nil && msg.Seq < w.seq && d.Fence < w.term.Fence && d.Through <= w.n {
				w.clock.Apply(d)
			}
			seq = msg.Seq + 1
		}
	}
	// A session that opened after our grant has missed nothing, and needs no reprieve.
	for first := true; first || w.summarising; first = false {
		if err := w.append(ctx, &silence.Digest{Through: w.term.Fence, Seq: w.presence.seq, Gap: true}); err != nil {
			return err
		}
	}
	return nil
}

// shutOut appends wherever the stream ends, which breaks the last holder's chain.
func (w *listener) shutOut(ctx context.Context) error {
	for delays := link.Backoff(role.Lapse / 4); ; {
		err := w.create(ctx)
		seq, failed := w.stream.Publish(ctx, (&silence.Digest{Fence: w.term.Fence}).Message(0))
		if failed == nil {
			w.seq = seq
			return nil
		}
		if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.Code != 503 {
			link.Sleep(ctx, time.Second)
			return fmt.Errorf("create stream %s: %w", w.stream.Name, err)
		}
		if !link.Sleep(ctx, delays.NextBackOff()) {
			return context.Cause(ctx)
		}
	}
}

// create makes the stream if there is none, and gives it as many replicas as the ledger has.
func (w *listener) create(ctx context.Context) error {
	fleet := w.term.Mirror.Store.Account()
	ctx, cancel := context.WithTimeout(ctx, role.Lapse)
	defer cancel()
	info, err := w.stream.Info(ctx)
	unfinished := err == nil && (info.Config.Replicas < fleet.Replicas || info.Config.MaxBytes == account.TrialBytes)
	if !unfinished && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	return fleet.Allocate(ctx, account.Digests, func(room account.Allocation) error {
		config := w.stream.Config()
		config.Description = "Muster: who was heard lately in fleet " + string(fleet.Fleet)
		config.Storage, config.MaxBytes, config.Replicas = room.Storage, room.MaxBytes, fleet.Replicas
		_, err := w.stream.JetStream().CreateOrUpdateStream(ctx, config)
		return err
	})
}

// append stores a digest, with the next part of a summary if one is due, and only then counts it.
func (w *listener) append(ctx context.Context, d *silence.Digest) error {
	w.index++
	d.Fence, d.Index, d.At = w.term.Fence, w.index, w.term.Now().UTC()
	d.Summary = w.nextSummary()
	msg := d.Message(w.seq + 1)
	if err := w.stream.Append(ctx, msg, silence.HeaderDigest,
		func(error) error { return w.checkStream(ctx) }); err != nil {
		return err
	}
	w.seq, w.bytesSince = msg.Seq, w.bytesSince+len(msg.Data)
	complete := d.Summary != nil && d.Summary.Last
	d.Summary = nil
	w.mu.Lock()
	w.clock.Apply(d)
	w.mu.Unlock()
	if complete {
		w.summarised, w.bytesSince = time.Now(), 0
		wait, cancel := context.WithTimeout(ctx, maxPeriod/2)
		defer cancel()
		_ = w.stream.Purge(wait, w.summarySeq) // The next summary tries again.
	}
	return nil
}

func (w *listener) nextSummary() *silence.Summary {
	w.mu.Lock()
	defer w.mu.Unlock()
	first := !w.summarising
	if first {
		if time.Since(w.summarised) < summaryEvery && w.bytesSince < summaryBytes+32*len(w.members) {
			return nil
		}
		w.unsummarised, w.summarySeq = w.clock.Serials(), w.seq+1
	}
	count := min(len(w.unsummarised), maxRows)
	rows := w.clock.Rows(w.unsummarised[:count])
	w.unsummarised, w.summarising = w.unsummarised[count:], count < len(w.unsummarised)
	if !w.summarising {
		w.unsummarised = nil
	}
	return &silence.Summary{First: first, Last: !w.summarising, Rows: rows}
}

// checkStream ends the term if appends fail because the stream is gone or has
// come back empty. A new fence then tells every reader to forget the old clock.
func (w *listener) checkStream(ctx context.Context) error {
	info, err := w.stream.LeaderInfo(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) ||
		err == nil && (info.State.LastSeq < w.seq || info.State.Msgs == 0 && info.State.LastSeq > w.seq) {
		return errStreamLost
	}
	return nil
}
