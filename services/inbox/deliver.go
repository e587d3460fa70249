package inbox

import (
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

func inboxTopic(agent wire.Agent) txn.Topic { return txn.Topic("inbox/" + agent) }

// head returns the message that must be accepted before any other is delivered, or nil.
func (b *mailboxes) head(agent wire.Agent) (e *entry) {
	if own := b.boxes[agent]; own != nil {
		_, e, _ = own.line.Min()
	}
	return e
}

// free reports whether any session of its recipient may have a message that is in line.
func free(e *entry, now time.Time) bool {
	return e != nil && (e.message.State == wire.MessagePending || !now.Before(lapse(e.message)))
}

func lapse(m *wire.Message) time.Time { return m.DeliveredAt.Add(wire.AcceptWithin) }

func (b *mailboxes) wakeListeners(agent wire.Agent) {
	b.core.Wake(inboxTopic(agent), func() bool { return free(b.head(agent), b.core.Now()) })
}

func deliveredTo(e *entry, session *wire.Session) bool {
	return e != nil && e.message != nil && e.message.State == wire.MessageDelivered && e.message.ToSession == session.ID
}

func (b *mailboxes) receive(tx *txn.Tx, r *wire.ReceiveRequest) (wire.ReceiveReply, error) {
	reply, err := b.deliver(tx)
	var topics []txn.Topic
	if r.Posts {
		reply.Posts, topics = b.channels.Waiting(tx)
	}
	if reply == (wire.ReceiveReply{}) && err == nil {
		tx.Park(r.Wait, append(topics, inboxTopic(tx.Actor.Agent))...)
	}
	return reply, err
}

// deliver gives the asker its agent's next message, if it may have one.
func (b *mailboxes) deliver(tx *txn.Tx) (wire.ReceiveReply, error) {
	e := b.head(tx.Actor.Agent)
	if deliveredTo(e, tx.Actor) {
		return redeliver(tx, e)
	}
	if !free(e, tx.Now) || tx.Repeat {
		return wire.ReceiveReply{}, nil
	}
	letter, err := e.letter(tx)
	if err != nil {
		return wire.ReceiveReply{}, err
	}
	m := *e.message
	m.State = wire.MessageDelivered
	m.ToSession = tx.Actor.ID
	m.Redelivery = !m.DeliveredAt.IsZero()
	m.DeliveredAt = tx.Now
	letter.Message = m
	return wire.ReceiveReply{Message: letter}, tx.Commit(messageChange(wire.FactMessageDelivered, &m))
}

// redeliver tells a session again of the delivery that it has.
func redeliver(tx *txn.Tx, e *entry) (wire.ReceiveReply, error) {
	letter, err := e.letter(tx)
	return wire.ReceiveReply{Message: letter}, err
}

func (b *mailboxes) receiveAgain(tx *txn.Tx, _ *wire.ReceiveRequest, first *ledger.Entry) (wire.ReceiveReply, error) {
	id := ledger.As[wire.Message](first).ID
	if e := b.entries[id]; deliveredTo(e, tx.Actor) {
		return redeliver(tx, e)
	}
	return wire.ReceiveReply{}, wire.Errorf(wire.CodeStaleFence,
		"this request was given message %s, and that delivery is over; ask with a new request_id", id.Short())
}

func (b *mailboxes) accept(tx *txn.Tx, r *wire.AcceptRequest) (wire.MessageReply, error) {
	e, err := b.find(tx, r.Message)
	if err != nil {
		return wire.MessageReply{}, err
	}
	m := *e.message
	if m.State == wire.MessageAccepted && m.ToSession == tx.Actor.ID {
		return wire.MessageReply{Message: m}, nil
	}
	if !deliveredTo(e, tx.Actor) {
		return wire.MessageReply{}, wire.Errorf(wire.CodeConflict,
			"message %s is not this session's to accept (it is %s); leave it, and receive the next",
			m.ID.Short(), m.State)
	}
	m.State, m.AcceptedAt, m.Requeue = wire.MessageAccepted, tx.Now, r.Requeue && m.Requeues < wire.MaxRequeues
	return commit(tx, wire.FactMessageAccepted, &m)
}
