package check

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// MessagesArriveInOrder checks M2: an agent is given the oldest of its pending messages, and only
// while no other is delivered. Another session takes a delivery over only once that has lapsed.
func MessagesArriveInOrder(e *Evidence) error {
	// waiting has the messages that are yet to be accepted or closed.
	waiting, queued := map[wire.MessageID]*wire.Message{}, false
	for _, f := range e.Facts() {
		m := f.Message
		if m == nil {
			continue
		}
		if f.Type == wire.FactMessageDelivered {
			before := waiting[m.ID]
			if before == nil {
				return fmt.Errorf("fact %d delivers message %s, which is not waiting", f.N, m.ID)
			}
			takenOver := before.State == wire.MessageDelivered
			if takenOver && m.DeliveredAt.Sub(before.DeliveredAt) < wire.AcceptWithin {
				return fmt.Errorf("fact %d takes message %s from a session that still has time", f.N, m.ID)
			}
			for _, other := range waiting {
				if other.To != m.To || other.ID == m.ID {
					continue
				}
				if other.State == wire.MessageDelivered || other.Serial < m.Serial && !takenOver {
					return fmt.Errorf("fact %d delivers message %s ahead of %s, which is %s",
						f.N, m.ID, other.ID, other.State)
				}
				queued = true
			}
		}
		delete(waiting, m.ID)
		if m.State == wire.MessagePending || m.State == wire.MessageDelivered {
			waiting[m.ID] = m
		}
	}
	return need(queued, "a delivery with another message behind it")
}

// LostDeliveriesReturn checks M3: a message goes back in line when the session that has it ends, and
// only then, and is marked when it is delivered again. Only the live session that was given it accepts it.
func LostDeliveriesReturn(e *Evidence) error {
	s, delivered := newFleet(), map[wire.MessageID]bool{}
	returnedFrom := map[wire.MessageState]bool{}
	for f := range s.replay(e) {
		if f.Message == nil {
			continue
		}
		m, before := f.Message, cmp.Or(s.messages[f.Message.ID], &wire.Message{})
		switch f.Type {
		case wire.FactMessageDelivered:
			if !s.live(m.ToSession) || s.sessions[m.ToSession].Agent != m.To {
				return fmt.Errorf("fact %d delivers message %s to no live session of %q", f.N, m.ID, m.To)
			}
			if m.Redelivery != delivered[m.ID] {
				return fmt.Errorf("fact %d delivers message %s with redelivery wrongly %v", f.N, m.ID, m.Redelivery)
			}
			delivered[m.ID] = true
		case wire.FactMessageAccepted:
			if before.State != wire.MessageDelivered || before.ToSession != f.Actor || !s.live(f.Actor) {
				return fmt.Errorf("fact %d lets a session accept message %s, which is not its to accept", f.N, m.ID)
			}
		case wire.FactMessageReturned:
			if !returnable(before) || s.live(before.ToSession) {
				return fmt.Errorf("fact %d returns message %s, which no ended session had", f.N, m.ID)
			}
			returnedFrom[before.State] = true
		}
	}
	for _, m := range s.messages {
		if returnable(m) && !s.live(m.ToSession) {
			return fmt.Errorf("message %s is still with session %s, which has ended", m.ID, m.ToSession)
		}
	}
	return cmp.Or(need(returnedFrom[wire.MessageDelivered], "a delivered message that returned"),
		need(returnedFrom[wire.MessageAccepted], "an accepted message that returned"))
}

func returnable(m *wire.Message) bool {
	return m.State == wire.MessageDelivered || m.State == wire.MessageAccepted && m.Requeue
}
