package bridge

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// stopTimeout is how long a stopping bridge goes on trying to sign out.
	stopTimeout = 5 * time.Second
	// refusedPause is the longest wait before asking again for a session that was refused.
	refusedPause = 5 * time.Second
)

// wish is what a seat was last told.
type wish struct {
	Likeness
	gone bool
	// farewell is the note with which to sign out. Without one, the session is abandoned.
	farewell string
}

// seat keeps the successive sessions of one outside process.
type seat struct {
	Place
	roster *Roster
	wake   chan struct{}

	wish     wish     // Under the roster's lock.
	standing standing // Likewise.

	session  *wire.Session // With the status and note that the ledger is known to have.
	retiring *nats.Subscription
	// unsure is set while an open may have succeeded unseen.
	unsure bool
	// barred is set once an operator has killed or retired it.
	barred bool
}

func (s *seat) rouse() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// keep runs until the process has gone and its session is seen to, or the bridge stops.
func (s *seat) keep() {
	r := s.roster
	defer s.hold(nil)
	ctx := context.WithoutCancel(r.ctx) // An open that was cut short would leave a session unknown.
	for retries := link.Backoff(time.Second); r.ctx.Err() == nil; {
		r.mu.Lock()
		wish := s.wish
		r.mu.Unlock()
		started := time.Now()
		pause, err := s.step(ctx, wish)
		switch {
		case err == nil && wish.gone && s.vacate():
			return
		case err == nil:
			retries.Reset()
		case errors.Is(err, wire.CodeNotLive): // An expired session keeps its seat until it is swept.
			pause = wire.MinInterval
		case errors.Is(err, errAgain), errors.Is(err, wire.CodeConflict):
			pause = retries.NextBackOff()
		case link.Final(err):
			r.Log.Warn("a session was refused; will ask again", "agent", s.Agent, "err", err)
			s.settle("")
			pause = min(cmp.Or(wish.Interval, refusedPause), refusedPause)
		default:
			r.Log.Warn("the mesh is not answering; will keep trying", "fleet", r.fleet, "err", err)
			pause = retries.NextBackOff()
		}
		select {
		case <-r.ctx.Done():
		case <-s.wake:
		case <-time.After(pause - time.Since(started)):
		}
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	for {
		err := s.signOut(ctx, "the bridge stopped")
		if err == nil {
			return
		}
		if link.Final(err) || !link.Sleep(ctx, wire.MinInterval) {
			r.Log.Warn("could not sign out; the session will be abandoned", "agent", s.Agent, "err", err)
			return
		}
	}
}

// vacate forgets the seat, unless its process has come back meanwhile.
func (s *seat) vacate() bool {
	s.roster.mu.Lock()
	defer s.roster.mu.Unlock()
	if s.wish.gone {
		delete(s.roster.seats, s.Place)
	}
	return s.wish.gone
}

// step does what is due, and returns the time until more is.
func (s *seat) step(ctx context.Context, wish wish) (time.Duration, error) {
	switch {
	case wish.gone && wish.farewell != "":
		return 0, s.signOut(ctx, wish.farewell)
	case wish.gone:
		return 0, nil
	case s.barred, wish.Overdue:
		return wire.MaxInterval, nil
	case s.session == nil:
		return 0, s.enter(ctx, wish.Likeness)
	case s.session.Retiring != nil:
		return 0, s.signOut(ctx, "")
	case wish.Interval != 0 && !wish.Guessed && wire.ToMillis(wish.Interval) != s.session.Interval:
		return 0, s.signOut(ctx, "its interval changed")
	case s.session.Parent == "" && s.roster.standing(wish.Parent).live:
		return 0, s.signOut(ctx, "its parent became known")
	}
	return s.beat(ctx, wish.Likeness)
}

func (s *seat) beat(ctx context.Context, like Likeness) (time.Duration, error) {
	session, note := s.session, wire.CutText(like.Note, wire.MaxNoteBytes)
	request := wire.BeatRequest{Session: session.ID}
	if session.Status != like.Status || session.Note != note {
		request.Status, request.Note = like.Status, &note
		session.Status = "" // Unknown, until the mesh says that it has this one.
	}
	interval := session.Interval.Duration()
	reply, err := ask[wire.BeatReply](ctx, s.roster, wire.Beat, s.Agent, &request, min(interval, askTimeout))
	if errors.Is(err, wire.CodeNotLive) {
		s.hold(nil)
	}
	switch {
	case err != nil:
		return 0, err
	case reply.Retiring != nil:
		session.Retiring = reply.Retiring
		return 0, nil
	case reply.Pending:
		return wire.MinInterval, nil
	}
	session.Status, session.Note = like.Status, note
	return min(interval, max(time.Until(session.ExpiresAt), wire.MinInterval)), nil
}
