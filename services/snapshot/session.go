package snapshot

import (
	"context"
	"iter"
	"strings"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/index"
)

// maxSearched is how many frames of an agent's history are searched for one session.
const maxSearched = 1000

func (s *snapshot) session(ctx context.Context, q query, r *wire.SessionRequest) (wire.SessionReply, error) {
	s.follower.RLock()
	session, err := s.find(r)
	if session != nil && session.Live() {
		session = new(s.onRoster(session))
	}
	seq := s.state.LastEnding[r.Agent].Seq
	s.follower.RUnlock()
	for searched := 0; err == nil && session == nil && r.Session != "" && seq != 0 &&
		searched < maxSearched; searched++ {
		var l endingsFrame
		l, err = s.endingsAt(ctx, r.Agent, seq)
		for _, ended := range l.ended {
			if ended.ID == r.Session {
				session = ended.Session
			}
		}
		seq = l.prev
	}
	switch {
	case err != nil:
		return wire.SessionReply{}, err
	case session != nil:
		return wire.SessionReply{Session: *session, Stale: q.stale}, nil
	case r.Seat != "":
		return wire.SessionReply{}, q.absent(wire.Errorf(wire.CodeNotFound,
			"agent %q has no live or recently ended session at seat %q", r.Agent, r.Seat))
	}
	return wire.SessionReply{}, q.absent(wire.Errorf(wire.CodeNotFound,
		"no live or recently ended session matches %q; `muster ls` lists the live ones", string(r.Session)+r.Suffix))
}

// find looks among the live sessions and then, if none matches, the recently ended.
func (s *snapshot) find(r *wire.SessionRequest) (*wire.Session, error) {
	switch {
	case r.Seat != "":
		if session := s.agents.seated(r.Agent, r.Seat); session != nil {
			return session, nil
		}
		for session := range s.state.Endings.Newest() {
			if session.Agent == r.Agent && session.Seat == r.Seat {
				return session, nil
			}
		}
	case r.Suffix != "":
		return s.bySuffix(r.Suffix)
	default:
		for _, session := range []*wire.Session{s.state.Session(r.Session), s.state.Endings.Get(r.Session)} {
			if session != nil && (r.Agent == "" || session.Agent == r.Agent) {
				return session, nil
			}
		}
	}
	return nil, nil //nolint:nilnil // None matches.
}

func (s *snapshot) bySuffix(suffix string) (*wire.Session, error) {
	among := func(sessions iter.Seq[*wire.Session]) (*wire.Session, error) {
		return index.Only("session", suffix, func(yield func(wire.SessionID, *wire.Session) bool) {
			sessions(func(s *wire.Session) bool { return !strings.HasSuffix(string(s.ID), suffix) || yield(s.ID, s) })
		}, nil)
	}
	live, err := among(func(yield func(*wire.Session) bool) {
		s.state.All(wire.KindSession)(func(e *ledger.Entry) bool { return yield(ledger.As[wire.Session](e)) })
	})
	if live != nil || err != nil {
		return live, err
	}
	return among(s.state.Endings.Newest())
}
