package output

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// A sweep pauses for sweepEvery, and for sweepPause more for each attempt that it looks at.
	sweepEvery, sweepPause = time.Second, 200 * time.Microsecond
	// listAgain is the pause after the stream could not be listed.
	listAgain = time.Minute
)

// Sweep removes the output of attempts that the ledger no longer has, until ctx ends. It goes by the mirror, which
// shows nothing that may yet be undone. It begins with whatever an earlier term or life has left.
func (s *Store) Sweep(ctx context.Context) {
	var listed bool
	var listAt time.Time
	for pause := sweepEvery; link.Tick(ctx, pause); {
		changed := s.env.Mirror.Changed()
		if !listed && time.Now().After(listAt) && s.hasItems() {
			listed, listAt = s.list(ctx) == nil, time.Now().Add(listAgain)
		}
		s.mu.Lock()
		kept := slices.Collect(maps.Keys(s.kept))
		s.mu.Unlock()
		for _, source := range kept {
			if s.forgotten(source) && s.purge(ctx, source) != nil {
				break // The next sweep tries again.
			}
		}
		pause = sweepEvery + (time.Duration(len(kept)) * sweepPause).Round(sweepEvery)
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// forgotten is false of an attempt that may only be too new for the mirror, as that of a deposed copy can be.
func (s *Store) forgotten(source Source) bool {
	return source.Fence <= s.env.Mirror.Position().N && s.attempt(source) == nil
}

// hasItems spares a fleet that does no work all dealings with the stream.
func (s *Store) hasItems() (has bool) {
	s.env.Mirror.Read(func(state *ledger.State) { has = state.Count(wire.KindItem) > 0 })
	return has
}

func (s *Store) keep(source Source) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept[source] = struct{}{}
}

// list keeps each attempt that the stream has.
func (s *Store) list(ctx context.Context) error {
	stream, err := s.open(ctx, false)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	// A handle of its own, since Info writes to that.
	stream, err = s.account.JetStream.Stream(ctx, stream.CachedInfo().Config.Name)
	if err != nil {
		return err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(s.prefix()+"*.*.*"))
	if err != nil {
		return err
	}
	for subject := range info.State.Subjects {
		tokens := strings.Split(strings.TrimPrefix(subject, s.prefix()), ".")
		if fence, err := strconv.ParseUint(tokens[1], 10, 63); err == nil {
			s.keep(Source{Item: wire.ItemID(tokens[0]), Fence: wire.Fence(fence)})
		}
	}
	return nil
}

func (s *Store) purge(ctx context.Context, source Source) error {
	stream, err := s.open(ctx, false)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		err = s.notice(stream.Purge(ctx, jetstream.WithPurgeSubject(s.ring(stream, source).all())))
	}
	if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.kept, source)
	return nil
}
