package output

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// lookEvery paces a reader that waits. A look costs no I/O.
	lookEvery = 50 * time.Millisecond
	// lastWords is how long more is expected of an attempt that was stopped, after its end and after each write.
	lastWords = 2 * time.Second
)

// Append serves [wire.OutputAppend]. It needs no barrier, since a worker is told of its attempt only once the
// mirror has that.
func (s *Store) Append(ctx context.Context, agent wire.Agent, r *wire.AppendOutputRequest) (wire.EmptyReply, error) {
	source := Source{Item: r.Item, Fence: r.Fence}
	switch attempt := s.attempt(source); {
	case attempt == nil || attempt.Agent != agent || attempt.Session != r.Session:
		return wire.EmptyReply{}, wire.Errorf(wire.CodeStaleFence,
			"item %s has no attempt with fence %d by this session", r.Item.Short(), r.Fence)
	case attempt.Outcome != "" && s.env.Now().Sub(attempt.EndedAt) > wire.OutputGrace:
		return wire.EmptyReply{}, wire.Errorf(wire.CodeStaleFence,
			"attempt %d at item %s ended too long ago to add to its output", attempt.Number, r.Item.Short())
	}
	stream, err := s.open(ctx, true)
	if err != nil {
		return wire.EmptyReply{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case s.writers <- struct{}{}:
		defer func() { <-s.writers }()
	case <-ctx.Done():
		return wire.EmptyReply{}, wire.Errorf(wire.CodeOverloaded, "too much output is waiting to be stored; try again")
	}
	err = s.ring(stream, source).write(ctx, r.Offset, r.Data)
	s.keep(source) // Even a write that failed may have stored something.
	s.written(source).Add(1)
	return wire.EmptyReply{}, s.notice(err)
}

func (s *Store) written(source Source) *atomic.Uint64 {
	return &s.writes[int(source.Fence)%len(s.writes)]
}

// Read answers a request that the caller has authorised for that attempt.
func (s *Store) Read(ctx context.Context, source Source, r wire.OutputRequest) (wire.Output, error) {
	waiting, cancel := context.WithTimeout(ctx, r.Wait.Duration())
	defer cancel()
	for {
		// The attempt is read first, so that all that was stored before its end is seen.
		writes, attempt := s.written(source).Load(), s.attempt(source)
		if attempt == nil {
			return wire.Output{}, wire.Errorf(wire.CodeNotFound, "that attempt at item %s is no longer kept",
				source.Item.Short())
		}
		head, run, err := s.fetch(ctx, source, r.Offset)
		if err != nil {
			return wire.Output{}, s.notice(err)
		}
		part := wire.Output{
			Item: source.Item, Attempt: attempt.Number, Offset: run.offset, Data: run.data, Size: head.end(),
			Ended: run.end() >= head.end() && s.over(attempt, head),
		}
		changed := func() bool { return s.written(source).Load() != writes || s.over(s.attempt(source), head) }
		if len(part.Data) > 0 || part.Ended || !await(waiting, changed) {
			return part, nil
		}
	}
}

// AwaitAttempt answers a request about an item that has had no attempt.
func (s *Store) AwaitAttempt(ctx context.Context, id wire.ItemID, wait wire.Millis) wire.Output {
	ctx, cancel := context.WithTimeout(ctx, wait.Duration())
	defer cancel()
	item := s.item(id)
	await(ctx, func() bool {
		item = s.item(id)
		return item == nil || item.State.Finished() || len(item.Attempts) > 0
	})
	return wire.Output{Item: id, Ended: item == nil || item.State.Finished() && len(item.Attempts) == 0}
}

func await(ctx context.Context, ready func() bool) bool {
	for link.Tick(ctx, lookEvery) {
		if ready() {
			return true
		}
	}
	return false
}

// fetch returns an attempt's last block, and what is kept from an offset on.
func (s *Store) fetch(ctx context.Context, source Source, offset int64) (head, run block, err error) {
	stream, err := s.open(ctx, false)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return block{}, block{offset: offset}, nil
	}
	if err != nil {
		return head, run, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ring := s.ring(stream, source)
	head, err = ring.last(ctx, ring.all())
	if err == nil {
		run, err = ring.read(ctx, offset, head)
	}
	return head, run, err
}

// over reports whether nothing more is expected. A worker stores its output before it ends an attempt, but one
// that the mesh has ended has a command still to stop.
func (s *Store) over(attempt *wire.Attempt, head block) bool {
	if attempt == nil {
		return true
	}
	switch attempt.Outcome {
	case "":
		return false
	case wire.OutcomeCancelled, wire.OutcomeTimedOut, wire.OutcomeLost:
		return s.env.Now().Sub(attempt.EndedAt) > lastWords && time.Since(head.at) > lastWords
	default:
		return true
	}
}
