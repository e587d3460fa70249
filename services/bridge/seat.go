package bridge

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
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

// desired is what a seat was last told.
type desired struct {
	Appearance
	gone bool
	// farewell is the note with which to sign out. Without one, the session is abandoned.
	farewell string
}

// seat keeps the successive sessions of one outside process.
type seat struct {
	SeatID
	roster *Roster
	wake   chan struct{}

	desired  desired  // Under the roster's lock.
	standing standing // Likewise.

	session  *wire.Session // With the status and note that the ledger is known to have.
	retiring *nats.Subscription
	// askedToRetire is set until a beat has gone for the details.
	askedToRetire atomic.Bool
	// beatAt is when the last beat that was taken was sent, and relayed the sign of life that it stood for.
	beatAt, relayed time.Time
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
		desired := s.desired
		r.mu.Unlock()
		started := time.Now()
		pause, err := s.step(ctx, desired)
		switch {
		case err == nil && desired.gone && s.vacate():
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
			pause = min(cmp.Or(desired.Interval, refusedPause), refusedPause)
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
	if s.desired.gone {
		delete(s.roster.seats, s.SeatID)
	}
	return s.desired.gone
}

// step does what is due, and returns the time until more is.
func (s *seat) step(ctx context.Context, desired desired) (time.Duration, error) {
	switch {
	case desired.gone && desired.farewell != "":
		return 0, s.signOut(ctx, desired.farewell)
	case desired.gone:
		return 0, nil
	case s.barred, desired.Overdue:
		return wire.MaxInterval, nil
	case s.session == nil:
		return 0, s.enter(ctx, desired.Appearance)
	case s.session.Retiring != nil:
		return 0, s.signOut(ctx, "")
	case desired.Interval != 0 && !desired.Guessed && wire.ToMillis(desired.Interval) != s.session.Interval:
		return 0, s.signOut(ctx, "its interval changed")
	case s.session.Parent == "" && s.roster.standing(desired.Parent).live:
		return 0, s.signOut(ctx, "its parent became known")
	}
	if pause := s.untilBeat(desired.Appearance); pause > 0 {
		return pause, nil
	}
	return s.beat(ctx, desired.Appearance)
}

func (s *seat) beat(ctx context.Context, appearance Appearance) (time.Duration, error) {
	session, note := s.session, wire.CutText(s.note(appearance), wire.MaxNoteBytes)
	request := wire.BeatRequest{Session: session.ID}
	if session.Status != appearance.Status || session.Note != note {
		request.Status, request.Note = appearance.Status, &note
		session.Status = "" // Unknown, until the mesh says that it has this one.
	}
	interval, sent := session.Interval.Duration(), time.Now()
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
	session.Status, session.Note = appearance.Status, note
	s.beatAt, s.relayed = sent, appearance.Heard
	return min(interval, max(time.Until(session.ExpiresAt), wire.MinInterval)), nil
}
