package rules

import (
	"cmp"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// Open starts a session with the given id, and its agent if that is new.
func (d *Decision) Open(name wire.Agent, id wire.SessionID, r *wire.OpenRequest) (wire.SessionReply, error) {
	identity, changes := d.identify(name)
	if err := d.mayFollow(identity, r.Follows); err != nil { // First, so that one who waits out a freeze hears of it.
		return wire.SessionReply{}, err
	}
	if identity.Frozen != nil {
		return wire.SessionReply{}, frozen(identity.Frozen, "")
	}
	if a := d.agents[name]; a != nil && a.seats[r.Seat] != nil {
		return wire.SessionReply{}, wire.Errorf(wire.CodeConflict,
			"seat %q of agent %q is taken by session %s; close or kill that one, or wait for it to end", r.Seat, name,
			a.seats[r.Seat].ID)
	}
	ancestors, err := d.lineage(r.Parent)
	if err == nil {
		err = d.used.sessions.Room(&d.settings, wire.QuotaSessions, name, 1, 1)
	}
	if err != nil {
		return wire.SessionReply{}, err
	}
	interval := *cmp.Or(r.Interval, &d.settings.Interval)
	key := wire.KindSession.Key(string(id))
	id = wire.SessionID(key[len(key)-len(id):]) // The two then share their memory.
	s := &session{Session: &wire.Session{
		ID: id, Agent: identity.Name, AgentID: identity.ID, Serial: d.n + 1 + wire.Fence(len(changes)),
		Status:   wire.StatusStarting,
		Interval: interval, Grace: interval * wire.Millis(d.settings.MissedBeats),
		StartedAt: d.Now, ExpiresAt: d.Now.Add(cmp.Or(r.Lifetime, &d.settings.Lifetime).Duration()),
		Seat: r.Seat, Parent: r.Parent, Ancestors: ancestors, Title: r.Title, Labels: r.Labels, Stall: r.Stall,
	}}
	opened := s.did(ledger.Change{Type: wire.FactSessionOpened, Key: key, State: ledger.Of(s.Session)})
	return wire.SessionReply{Session: *s.Session}, d.commit(append(changes, opened)...)
}

// Reopen answers a repeat of the open that made fact n.
func (d *Decision) Reopen(name wire.Agent, n wire.Fence) (wire.SessionReply, error) {
	if s := d.withSerial(name, n); s != nil {
		_, err := d.live(name, s.ID)
		return wire.SessionReply{Session: *s}, err
	}
	return wire.SessionReply{}, wire.Errorf(wire.CodeNotLive, "the session that this request opened has ended")
}

// identify returns an agent's identity, and the change that creates it if it is new.
func (d *Decision) identify(name wire.Agent) (*wire.Identity, []ledger.Change) {
	if a := d.agents[name]; a != nil {
		return a.Identity, nil
	}
	// Name and ledger time are together unique, so the rules need no randomness.
	id := uuid.NewSHA1(uuid.NameSpaceOID, d.Now.AppendFormat([]byte(name), "/2006-01-02T15:04:05.000000"))
	identity := &wire.Identity{Name: name, ID: wire.AgentID(id.String()), CreatedAt: d.Now}
	return identity, []ledger.Change{identityChange(wire.FactAgentCreated, identity)}
}

func identityChange(fact wire.FactType, identity *wire.Identity) ledger.Change {
	return ledger.Change{
		Type: fact, Key: wire.KindAgent.Key(string(identity.Name)), State: ledger.Of(identity),
		Removed: fact == wire.FactAgentForgotten, Agent: identity.Name, AgentID: identity.ID,
	}
}

func (s *session) becomes(fact wire.FactType, state *wire.Session) ledger.Change {
	return s.did(ledger.Change{
		Type: fact, Key: wire.KindSession.Key(string(s.ID)), State: ledger.Of(state), Removed: !state.Live(),
	})
}

// live returns a session that may act. Past its expiry none may, swept or not.
func (d *Decision) live(name wire.Agent, id wire.SessionID) (*session, error) {
	s := d.sessions[id]
	if s == nil || s.Agent != name {
		return nil, d.notLive(name, id)
	}
	if !d.Now.Before(s.ExpiresAt) {
		return nil, wire.NotLive(id, wire.ReasonExpired)
	}
	return s, nil
}

func (s *State) notLive(name wire.Agent, id wire.SessionID) error {
	if ended := s.ended.Get(id); ended != nil && (name == "" || ended.Agent == name) {
		return wire.NotLive(id, ended.Reason)
	}
	return wire.NotLive(id, "")
}

// Close ends a session at its own request.
func (d *Decision) Close(name wire.Agent, r *wire.CloseRequest) (wire.SessionReply, error) {
	s, err := d.live(name, r.Session)
	if err != nil {
		return wire.SessionReply{}, err
	}
	ended := *s.Session
	ended.Reason, ended.ExitCode, ended.EndNote = wire.ReasonSignedOut, r.ExitCode, r.Note
	if s.Retiring != nil {
		ended.EndedBy, ended.EndNote = s.Retiring.By, cmp.Or(r.Note, s.Retiring.Note, "retired")
	}
	err = d.end(s, &ended, "", r.Repeated)
	return wire.SessionReply{Session: ended}, err
}

// end commits an ending together with its leases and its alarm. It fills in the time.
// A failure that is repeated has had its alarm.
func (d *Decision) end(s *session, ended *wire.Session, by wire.Service, repeated bool) error {
	ended.EndedAt = d.Now
	ending := s.becomes(wire.FactSessionEnded, ended)
	ending.Prev, ending.Role, ending.By = d.agents[s.Agent].lastEnding, by, ended.EndedBy
	changes := []ledger.Change{ending}
	for _, l := range s.leases {
		changes = append(changes, s.releases(l))
	}
	switch {
	case ended.Reason == wire.ReasonAbandoned:
		changes = append(changes, d.alarm(ended, wire.AlarmSessionSilent)...)
	case ended.ExitCode != nil && *ended.ExitCode != 0 && !repeated:
		changes = append(changes, d.alarm(ended, wire.AlarmSessionFailed)...)
	}
	err := d.commit(changes...)
	if errors.Is(err, wire.CodeTooLarge) && len(s.leases) > 0 {
		return d.endAfterLeases(s, ended, by, repeated)
	}
	return err
}

// endAfterLeases frees a session's leases one by one, and then ends it. That is for a
// NATS whose messages are too small for all of it, since an ending cannot be refused.
func (d *Decision) endAfterLeases(s *session, ended *wire.Session, by wire.Service, repeated bool) error {
	receipt := d.receipt // The request is not answered until the ending.
	d.receipt = ledger.Receipt{}
	for _, l := range slices.Clone(s.leases) {
		if err := d.commit(s.releases(l)); err != nil {
			return err
		}
	}
	d.receipt = receipt
	return d.end(s, ended, by, repeated)
}

// endAll ends each session as its own atomic change, oldest first.
func (d *Decision) endAll(sessions []*session, by wire.Service, how func(*wire.Session)) (wire.SessionsReply, error) {
	slices.SortFunc(sessions, func(a, b *session) int { return cmp.Compare(a.Serial, b.Serial) })
	var reply Ended
	reply.Sessions = slices.Grow(reply.Sessions, min(len(sessions), wire.MaxEndings))
	for _, s := range slices.Compact(sessions) {
		ended := *s.Session
		how(&ended)
		if err := d.end(s, &ended, by, false); err != nil {
			return wire.SessionsReply{}, err
		}
		reply.Add(&ended, s.ownBytes)
	}
	return reply.SessionsReply, nil
}

// Ended collects ended sessions into a reply, as many as fit.
type Ended struct {
	wire.SessionsReply
	bytes int
}

// Add adds a session whose fact takes about that many bytes.
func (e *Ended) Add(session *wire.Session, bytes int) {
	e.bytes += bytes
	if e.bytes > ledger.MaxFrameBytes {
		e.Omitted++
	} else {
		e.Sessions = append(e.Sessions, *session)
	}
}
