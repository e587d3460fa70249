package ledger

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
)

// Position is a place in a ledger.
type Position struct {
	// Format is the newest of the frames so far.
	Format int       `json:"format"`
	Life   wire.Life `json:"life"`
	// Seq is the last frame, N the last fact, and FactSeq the frame that holds it.
	Seq     uint64     `json:"seq"`
	N       wire.Fence `json:"n"`
	FactSeq uint64     `json:"fact_seq"`
	At      time.Time  `json:"at"`
}

type table = btree.Map[wire.Key, *Entry]

// State is the last fact of every live key, and a bounded index of recent ones.
// It is not safe for concurrent use.
type State struct {
	Position
	Endings Endings
	// Alarms are the last that were raised, oldest first.
	Alarms []*Entry
	// Summaries are the last facts that told what a dedupe window held back, oldest first.
	Summaries []*Entry
	// LastEnding starts each agent's chain of endings.
	LastEnding map[wire.Agent]Mark
	// LastByRole is the number of each role's last fact.
	LastByRole map[wire.Service]wire.Fence

	tables  map[wire.Kind]*table
	omitted []wire.Kind
	// bytes is the size of the live facts.
	bytes int
	// The rest are nil in a clone.
	receipts *receipts
	recent   *Recent
	spill    *Spill
}

// NewState returns the state of a life that has no frames yet.
func NewState(life wire.Life) *State {
	return &State{
		Position:   Position{Format: FirstFormat, Life: life},
		LastEnding: map[wire.Agent]Mark{},
		LastByRole: map[wire.Service]wire.Fence{},
		tables:     map[wire.Kind]*table{},
		receipts:   newReceipts(),
		recent:     &Recent{},
	}
}

// Apply replays the next frame. Its error is a [*Damage], and changes nothing.
func (s *State) Apply(frame *Frame) error { return s.apply(frame, nil) }

// apply fills before, if there is one, as [Frame.Before].
func (s *State) apply(frame *Frame, before []*Entry) error {
	switch {
	case frame.Seq != s.Seq+1:
		return damaged("the ledger is missing frames: frame %d follows frame %d", frame.Seq, s.Seq)
	case frame.Term == "":
		s.Seq = frame.Seq
		return nil
	case frame.Life != s.Life:
		return damaged("the ledger was recreated: frame %d belongs to life %q, not %s", frame.Seq, frame.Life, s.Life)
	case frame.First != s.N+1 && s.N != 0: // A restored life starts at a high number.
		return damaged("the ledger is missing facts: frame %d starts at fact %d, not %d", frame.Seq, frame.First, s.N+1)
	}
	if s.receipts != nil {
		s.receipts.advance(frame, s.At)
	}
	s.Seq, s.At = frame.Seq, frame.At
	if s.Format < Format {
		s.Format = max(s.Format, frame.format())
	}
	s.Endings.forget(s.At)
	for i, e := range frame.Entries {
		s.N, s.FactSeq = e.N, frame.Seq
		old := s.upsert(e)
		if before != nil {
			before[i] = old
		}
		s.index(e)
	}
	if s.recent != nil {
		s.putAway(s.recent.Keep(frame))
	}
	return nil
}

func (s *State) upsert(e *Entry) (old *Entry) {
	kind := e.Key.Kind()
	t := s.tables[kind]
	if t == nil && slices.Contains(s.omitted, kind) {
		return nil
	}
	if t == nil {
		t = new(table)
		s.tables[kind] = t
	}
	if e.Removed {
		old, _ = t.Delete(e.Key)
	} else {
		old, _ = t.Set(e.Key, e)
		s.bytes += e.Size()
	}
	if old != nil {
		s.bytes -= old.Size()
	}
	return old
}

func (s *State) index(e *Entry) {
	if s.receipts != nil {
		s.receipts.apply(s.Seq, e)
	}
	if e.Role != "" {
		s.LastByRole[e.Role] = e.N
	}
	switch {
	case e.Removed && As[wire.Session](e) != nil:
		s.Endings.Add(e)
		s.LastEnding[e.Agent] = markOf(s.Seq, e)
	case e.Type == wire.FactAgentForgotten:
		delete(s.LastEnding, e.Agent)
	case e.Type == wire.FactAlarmRaised && As[wire.Alarm](e) != nil:
		s.Alarms = append(s.Alarms[max(0, len(s.Alarms)+1-wire.MaxListLimit):], e)
	case e.Type == wire.FactAlarmCleared && As[wire.Alarm](e) != nil:
		s.clear(As[wire.Alarm](e))
	case Summary(e) != nil:
		s.Summaries = append(s.Summaries[max(0, len(s.Summaries)+1-wire.MaxListLimit):], e)
	}
}

// clear has the recent alarms show that one is cleared. It keeps its place and its number, so it is no news.
func (s *State) clear(cleared *wire.Alarm) {
	for i, e := range slices.Backward(s.Alarms) {
		if raised := As[wire.Alarm](e); raised.About == cleared.About && raised.Kind == cleared.Kind {
			change := e.Gist()
			change.State, change.Role = Of(cleared), e.Role
			if amended, err := change.Number(e.N, e.At); err == nil { // The state has been encoded before.
				s.Alarms[i] = amended
			}
			return
		}
	}
}

// Summary returns what a dedupe window held back, if the fact is the one that ends it, or else nil.
func Summary(e *Entry) *wire.HeldBack {
	if alarm := As[wire.Alarm](e); alarm != nil && e.Type == wire.FactAlarmSummarized {
		return alarm.HeldBack
	}
	return nil
}

// Get returns a live key's last fact, or nil.
func (s *State) Get(key wire.Key) *Entry {
	if t := s.tables[key.Kind()]; t != nil {
		e, _ := t.Get(key)
		return e
	}
	return nil
}

// Count returns how many keys of a kind are live.
func (s *State) Count(kind wire.Kind) int {
	if t := s.tables[kind]; t != nil {
		return t.Len()
	}
	return 0
}

// After yields the live keys of a kind that sort after key, in order.
func (s *State) After(kind wire.Kind, key wire.Key) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		if t := s.tables[kind]; t != nil {
			t.Ascend(key, func(k wire.Key, e *Entry) bool { return k == key || yield(e) })
		}
	}
}

// All yields the live keys of each kind in turn, in order.
func (s *State) All(kinds ...wire.Kind) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, kind := range kinds {
			for e := range s.After(kind, "") {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// Counts returns how many keys are live, of the kinds that a fleet's status counts.
func (s *State) Counts() wire.Counts {
	return wire.Counts{
		Agents: s.Count(wire.KindAgent), Sessions: s.Count(wire.KindSession), Leases: s.Count(wire.KindLease),
		Claims: s.Count(wire.KindClaim), Records: s.Count(wire.KindRecord), Edges: s.Count(wire.KindEdge),
	}
}

// Kinds returns the kinds that have had live keys, in order.
func (s *State) Kinds() []wire.Kind { return slices.Sorted(maps.Keys(s.tables)) }

// Settings returns the fleet's settings. It is zero before the fleet's first frame.
func (s *State) Settings() wire.Settings {
	if settings := As[wire.Settings](s.Get(KeySettings)); settings != nil {
		return *settings
	}
	return wire.Settings{}
}

// Role returns the latest grant of a role. It is zero if the role is vacant.
func (s *State) Role(service wire.Service) wire.Role {
	if role := As[wire.Role](s.Get(wire.KindRole.Key(string(service)))); role != nil {
		return *role
	}
	return wire.Role{}
}

// Session returns a live session, or nil.
func (s *State) Session(id wire.SessionID) *wire.Session {
	return As[wire.Session](s.Get(wire.KindSession.Key(string(id))))
}

// Actor returns an agent's session if it may act, and otherwise a not_live
// refusal, which is only final once the state is known to be current.
func (s *State) Actor(agent wire.Agent, id wire.SessionID) (*wire.Session, error) {
	session := s.Session(id)
	if session == nil {
		session = s.Endings.Get(id)
	}
	switch {
	case session == nil || session.Agent != agent:
		return nil, wire.NotLive(id, "")
	case !session.Live():
		return nil, wire.NotLive(id, session.Reason)
	case !s.At.Before(session.ExpiresAt):
		return nil, wire.NotLive(id, wire.ReasonExpired)
	}
	return session, nil
}

// clone returns a state that shares nothing mutable with s, without copying live keys.
func (s *State) clone() *State {
	c := &State{
		Position: s.Position, Endings: s.Endings.clone(),
		Alarms: slices.Clone(s.Alarms), Summaries: slices.Clone(s.Summaries),
		LastEnding: maps.Clone(s.LastEnding), LastByRole: maps.Clone(s.LastByRole), tables: map[wire.Kind]*table{},
		bytes: s.bytes,
	}
	for kind, t := range s.tables {
		c.tables[kind] = t.Copy()
	}
	return c
}

// Omit has a subscriber's state drop the keys of these kinds, and keep none from now on.
func (s *State) Omit(kinds ...wire.Kind) {
	s.omitted = append(s.omitted, kinds...)
	for _, kind := range kinds {
		delete(s.tables, kind)
	}
}

// Weigh estimates what it costs to read or write so many facts or frames, of that size together.
func Weigh(count, bytes int) int { return count + bytes>>10 }

// Weight is [Weigh] for a checkpoint.
func (s *State) Weight() int {
	weight := Weigh(len(s.Endings.order)+s.receipts.count()/16, s.bytes)
	for _, t := range s.tables {
		weight += t.Len()
	}
	return weight
}
