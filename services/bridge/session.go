package bridge

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
)

const (
	kindLabel     = "bridge"
	maxLabelBytes = 1 << 10
)

// errAgain is a hindrance that soon passes, and is not worth a line in the log.
var errAgain = errors.New("the fleet is not ready for it")

// enter adopts the seat's live session, or opens the next unless an operator ended the last for good.
func (s *seat) enter(ctx context.Context, appearance Appearance) error {
	last, err := s.latest(ctx)
	switch {
	case err != nil:
		return err
	case s.adoptable(last):
		s.hold(&last)
		return nil
	case last.ID != "" && last.Live():
		return wire.Errorf(wire.CodeHeld, "session %s has seat %q, and is not a bridge's", last.ID, s.Seat)
	case last.Retiring != nil, last.Reason == wire.ReasonKilled && !last.Frozen:
		s.bar(last)
		return nil
	}
	parent := s.roster.standing(appearance.Parent)
	if !parent.settled {
		return errAgain
	}
	request := wire.OpenRequest{
		// An ended parent still passes on a kill of its tree.
		Seat: s.Seat, Parent: parent.session, Follows: last.Serial,
		Title:  wire.CutText(appearance.Title, wire.MaxTitleBytes),
		Labels: map[string]string{kindLabel: string(s.roster.kind)},
	}
	if appearance.Interval != 0 {
		request.Interval = new(wire.ToMillis(appearance.Interval))
	}
	for key, value := range appearance.Labels {
		if value != "" {
			request.Labels[key] = wire.CutText(value, maxLabelBytes)
		}
	}
	s.unsure = true // It needs no request id: the seat finds it again.
	reply, err := ask[wire.SessionReply](ctx, s.roster, wire.SessionOpen, s.Agent, &request, askTimeout)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Reason == wire.ReasonSignedOut {
		s.bar(last)
		return nil
	}
	if err == nil {
		s.hold(&reply.Session)
	}
	return err
}

// latest returns the seat's live or recently ended session, or the zero one.
func (s *seat) latest(ctx context.Context) (wire.Session, error) {
	reply, err := ask[wire.SessionReply](ctx, s.roster, wire.QuerySession, "",
		&wire.SessionRequest{Agent: s.Agent, Seat: s.Seat}, askTimeout)
	switch {
	case errors.Is(err, wire.CodeNotFound):
		return wire.Session{}, nil
	case reply.Stale:
		return wire.Session{}, errAgain
	}
	return reply.Session, err
}

func (s *seat) adoptable(session wire.Session) bool {
	return session.Live() && session.Labels[kindLabel] == string(s.roster.kind)
}

func (s *seat) bar(last wire.Session) {
	s.barred = true
	s.settle(last.ID)
	s.roster.Log.Warn("an operator killed or retired it; it stays off the roster, though it may still run", "agent",
		s.Agent, "seat", s.Seat)
}

// settle lets children go ahead, under an ended session if one is given.
func (s *seat) settle(ended wire.SessionID) {
	s.roster.mu.Lock()
	defer s.roster.mu.Unlock()
	s.standing.settled = true
	if ended != "" {
		s.standing.session = ended
	}
}

// hold records the seat's live session, or with nil that it has none.
func (s *seat) hold(session *wire.Session) {
	if s.retiring != nil {
		_ = s.retiring.Unsubscribe() // It fails only on a closed connection.
	}
	s.session, s.retiring, s.unsure = session, nil, false
	s.relayed = time.Time{}
	if session != nil { // Without the subscription, the next beat brings the news.
		s.retiring, _ = s.roster.conn.Subscribe(s.roster.fleet.RetiringSubject(s.Agent, session.ID), func(*nats.Msg) {
			s.askedToRetire.Store(true)
			s.rouse()
		})
	}
	s.roster.mu.Lock()
	defer s.roster.mu.Unlock()
	s.standing.live = session != nil
	if session != nil {
		s.standing.session, s.standing.settled = session.ID, true
	}
}

func (s *seat) signOut(ctx context.Context, note string) error {
	if s.unsure {
		last, err := s.latest(ctx)
		if err != nil {
			return err
		}
		if s.adoptable(last) {
			s.hold(&last)
		}
	}
	if s.session == nil {
		return nil
	}
	_, err := ask[struct{}](ctx, s.roster, wire.SessionClose, s.Agent,
		&wire.CloseRequest{Session: s.session.ID, Note: note}, askTimeout)
	if err != nil && !errors.Is(err, wire.CodeNotLive) {
		return err
	}
	s.hold(nil)
	return nil
}
