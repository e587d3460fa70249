package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// Retire marks sessions as retiring. It ends none: that is their owners' part.
func (d *Decision) Retire(r *wire.RetireRequest) (wire.SessionsReply, error) {
	retirement := &wire.Retirement{Serial: d.n + 1, At: d.Now, By: r.By, Note: r.Note}
	if r.Session != "" {
		s := d.atSeatOf(r.Session)
		if s == nil {
			return wire.SessionsReply{}, d.notLive("", r.Session)
		}
		return d.retire([]*session{s}, retirement)
	}
	a := d.agents[r.Agent]
	if a == nil {
		return wire.SessionsReply{}, wire.Errorf(wire.CodeNotFound,
			"there is no agent %q; `muster ls` lists the live ones", r.Agent)
	}
	next := *a.Identity
	next.Retired = retirement
	if err := d.commit(ordered(r.Order, identityChange(wire.FactAgentRetired, &next))); err != nil {
		return wire.SessionsReply{}, err
	}
	return d.retire(slices.Collect(maps.Values(a.sessions)), retirement)
}

// atSeatOf returns a live session, or if that has ended the one at its seat, or nil.
func (s *State) atSeatOf(id wire.SessionID) *session {
	if ended := s.ended.Get(id); ended != nil && s.agents[ended.Agent] != nil {
		return s.agents[ended.Agent].seats[ended.Seat]
	}
	return s.sessions[id]
}

// retire marks each session, oldest first. One that is marked already is marked
// again, so that an owner who missed the news is sent it again.
func (d *Decision) retire(sessions []*session, retirement *wire.Retirement) (wire.SessionsReply, error) {
	slices.SortFunc(sessions, func(a, b *session) int { return cmp.Compare(a.Serial, b.Serial) })
	var reply Ended
	for _, s := range sessions {
		next := *s.Session
		next.Retiring = retirement
		change := s.becomes(wire.FactSessionRetiring, &next)
		if err := d.commit(ordered(wire.Order{By: retirement.By, Note: retirement.Note}, change)); err != nil {
			return wire.SessionsReply{}, err
		}
		reply.Add(&next, s.ownBytes)
	}
	return reply.SessionsReply, nil
}

// resumeRetirements marks what an agent's retirement had yet to when its writer died between frames.
func (d *Decision) resumeRetirements() error {
	for _, s := range d.sessions {
		if retirement := d.agents[s.Agent].Retired; retirement != nil && s.Retiring == nil &&
			s.Serial < retirement.Serial {
			if _, err := d.retire([]*session{s}, retirement); err != nil {
				return err
			}
		}
	}
	return nil
}

// mayFollow refuses a successor to the session with that serial if it, or its agent since, was retired.
func (s *State) mayFollow(identity *wire.Identity, serial wire.Fence) error {
	if serial == 0 {
		return nil
	}
	retirement := identity.Retired
	if before := s.withSerial(identity.Name, serial); before != nil {
		retirement = cmp.Or(before.Retiring, retirement)
	}
	if retirement == nil || retirement.Serial < serial {
		return nil
	}
	refusal := wire.Errorf(wire.CodeNotLive, "the session that this one would follow was retired%s",
		aside(retirement.Note))
	refusal.Reason = wire.ReasonSignedOut
	return refusal
}

// withSerial returns an agent's live or recently ended session, or nil.
func (s *State) withSerial(name wire.Agent, serial wire.Fence) *wire.Session {
	if a := s.agents[name]; a != nil && a.sessions[serial] != nil {
		return a.sessions[serial].Session
	}
	if ended := s.ended.WithSerial(serial); ended != nil && ended.Agent == name {
		return ended
	}
	return nil
}
