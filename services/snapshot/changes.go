package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"sort"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

var errTrimmed = wire.Errorf(wire.CodeCursorExpired,
	"the facts after that cursor are no longer kept; start again from a new snapshot")

// changes is [wire.Changes] with each fact as it is stored.
type changes struct {
	Cursor    wire.Cursor       `json:"cursor"`
	Stale     bool              `json:"stale"`
	Facts     []json.RawMessage `json:"facts"`
	More      bool              `json:"more,omitzero"`
	After     wire.Cursor       `json:"after,omitzero"`
	Continues bool              `json:"continues,omitzero"`

	bytes int
}

func (s *snapshot) changesAwait(r *wire.ChangesRequest) (wire.Cursor, wire.Millis) {
	if r.Last != nil && *r.Last == 0 {
		s.follower.RLock()
		defer s.follower.RUnlock()
		r.Cursor, r.Last = s.cursor(), nil
	}
	return r.Cursor, r.Wait
}

func (s *snapshot) changes(ctx context.Context, q query, r *wire.ChangesRequest) (changes, error) {
	s.follower.RLock()
	head, start := s.state.Position, s.state.Start()
	s.follower.RUnlock()
	at, err := s.startOfChanges(ctx, r, head, start)
	switch {
	case err != nil:
		return changes{}, err
	case at.life != head.Life:
		return changes{}, errOtherLife
	case at.n > head.N && q.confirmed || at.n < head.N && at.seq > head.FactSeq:
		return changes{}, wire.Errorf(wire.CodeCursorExpired,
			"that cursor is past the end of the ledger; start again from a new snapshot")
	}
	reply := changes{Stale: q.stale}
	var unread error
	take := func(frame *ledger.Frame) bool {
		for _, e := range frame.Entries {
			if e.N <= at.n {
				continue
			}
			reply.bytes += e.Size()
			if e.N != at.n+1 || reply.bytes > s.pageBytes() {
				return false
			}
			var fact []byte
			fact, unread = e.Public()
			if unread != nil {
				return false
			}
			reply.Facts, at.seq, at.n = append(reply.Facts, fact), frame.Seq, e.N
		}
		return true
	}
	if at.n < head.N && !s.fromRecent(at.n, take) {
		if err := s.fromLedger(ctx, at.n, max(at.seq, start), head.FactSeq, take); err != nil &&
			!errors.Is(err, ledger.ErrTrimmed) {
			return changes{}, err
		}
	}
	if unread != nil {
		return changes{}, unread
	}
	if at.n < head.N && len(reply.Facts) == 0 {
		return changes{}, errTrimmed
	}
	reply.Cursor, reply.More = at.cursor(), at.n < head.N
	return reply, nil
}

// fromRecent passes take the frames at hand that have facts after n, if those begin early enough.
func (s *snapshot) fromRecent(n wire.Fence, take func(*ledger.Frame) bool) bool {
	s.follower.RLock()
	defer s.follower.RUnlock()
	frames, atHand := s.recent.After(n)
	if !atHand {
		return false
	}
	for _, frame := range frames {
		if !take(frame) {
			break
		}
	}
	return true
}

// fromLedger passes take the frames from the one with the fact after n. Queries
// leave long runs of barriers, so it searches for that frame, and reads only so many.
func (s *snapshot) fromLedger(
	ctx context.Context, n wire.Fence, seq, last uint64, take func(*ledger.Frame) bool,
) error {
	const maxFrames = 4096
	store := s.term.Mirror.Store
	if last > seq+maxFrames/2 {
		after, err := store.Search(ctx, seq, last, func(f *ledger.Frame) bool { return f.First > n+1 })
		if err != nil {
			return err
		}
		seq = max(seq, after-1)
	}
	for frame, err := range store.Frames(ctx, seq, min(last, seq+maxFrames)) {
		if err != nil || !take(frame) {
			return err
		}
	}
	return nil
}

// startOfChanges returns the place after which a request wants facts.
func (s *snapshot) startOfChanges(
	ctx context.Context, r *wire.ChangesRequest, head ledger.Position, start uint64,
) (position, error) {
	if !r.Since.IsZero() {
		return s.justBefore(ctx, r.Since, head, start)
	}
	if r.Last == nil {
		return parseCursor(r.Cursor)
	}
	store := s.term.Mirror.Store
	n := head.N - min(head.N, wire.Fence(*r.Last))
	after, err := store.Search(ctx, start, head.Seq, func(f *ledger.Frame) bool { return f.First > n+1 })
	if err != nil {
		return position{}, err
	}
	for frame, err := range store.Frames(ctx, max(start, after-1), head.Seq) {
		if err != nil {
			return position{}, err
		}
		if frame.Term != "" {
			return position{life: head.Life, seq: min(frame.Seq, head.FactSeq), n: max(n, frame.First-1)}, nil
		}
	}
	return position{life: head.Life, seq: head.FactSeq, n: head.N}, nil
}

// justBefore returns the place before the first fact of that time or later. Ledger time never falls, so it searches.
func (s *snapshot) justBefore(ctx context.Context, t time.Time, head ledger.Position, start uint64) (position, error) {
	store := s.term.Mirror.Store
	seq, err := store.Search(ctx, start, head.FactSeq, func(f *ledger.Frame) bool { return !f.At.Before(t) })
	if err != nil {
		return position{}, err
	}
	for frame, err := range store.Frames(ctx, seq, head.FactSeq) {
		if err != nil {
			return position{}, err
		}
		if frame.Term != "" {
			earlier := sort.Search(len(frame.Entries), func(i int) bool { return !frame.Entries[i].At.Before(t) })
			return position{life: head.Life, seq: frame.Seq, n: frame.First + wire.Fence(earlier) - 1}, nil
		}
	}
	return position{life: head.Life, seq: head.FactSeq, n: head.N}, nil
}
