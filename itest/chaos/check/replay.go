package check

import (
	"iter"

	"github.com/muster/muster/pkg/wire"
)

// fleet is the sessions, items and messages that some first facts of a ledger leave.
type fleet struct {
	// frame has the fact that comes next.
	frame    *Frame
	sessions map[wire.SessionID]*wire.Session
	items    map[wire.ItemID]*wire.Item
	messages map[wire.MessageID]*wire.Message
}

func newFleet() *fleet {
	return &fleet{
		sessions: map[wire.SessionID]*wire.Session{},
		items:    map[wire.ItemID]*wire.Item{},
		messages: map[wire.MessageID]*wire.Message{},
	}
}

// replay yields each of the ledger's facts, and then applies it.
func (s *fleet) replay(e *Evidence) iter.Seq[*Fact] {
	return func(yield func(*Fact) bool) {
		for frame, f := range e.Facts() {
			s.frame = frame
			if !yield(f) {
				return
			}
			s.apply(f)
		}
	}
}

func (s *fleet) apply(f *Fact) {
	switch {
	case f.Session != nil:
		s.sessions[f.Session.ID] = f.Session
	case f.Item != nil && f.Type == wire.FactWorkForgotten:
		delete(s.items, f.Item.ID)
	case f.Item != nil:
		s.items[f.Item.ID] = f.Item
	case f.Message != nil:
		s.messages[f.Message.ID] = f.Message
	}
}

// final returns what the whole ledger leaves.
func (e *Evidence) final() *fleet {
	s := newFleet()
	for _, f := range e.Facts() {
		s.apply(f)
	}
	return s
}

func (s *fleet) live(id wire.SessionID) bool { return s.sessions[id] != nil && s.sessions[id].Live() }

// current returns an item's running attempt, or nil.
func (s *fleet) current(id wire.ItemID) *wire.Attempt {
	if s.items[id] == nil {
		return nil
	}
	return s.items[id].Current()
}

// concluded returns the attempt that the next fact ends, as it ended, or nil.
func (s *fleet) concluded(f *Fact) *wire.Attempt {
	if f.Item == nil || s.current(f.Item.ID) == nil || f.Item.State == wire.ItemRunning {
		return nil
	}
	return new(lastAttempt(f.Item))
}
