package inbox

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

func messageKey(id wire.MessageID) wire.Key { return wire.KindMessage.Key(string(id)) }

func textKey(id wire.MessageID) wire.Key { return wire.KindText.Key(string(id)) }

func messageChange(fact wire.FactType, m *wire.Message) ledger.Change {
	return ledger.Change{
		Type: fact, Key: messageKey(m.ID), State: ledger.Of(m), Removed: fact == wire.FactMessageForgotten,
	}
}

func textChange(fact wire.FactType, id wire.MessageID) ledger.Change {
	return ledger.Change{
		Type: fact, Key: textKey(id), State: ledger.Of(&wire.MessageText{Message: id}),
		Removed: fact == wire.FactMessageForgotten,
	}
}

// compose returns a pending message from whoever asks.
func (b *mailboxes) compose(tx *txn.Tx, to wire.Agent) *wire.Message {
	m := &wire.Message{
		ID: wire.MessageID(b.core.NewID().String()), Serial: uint64(tx.Fence()), State: wire.MessagePending, To: to,
		SentAt: tx.Now,
	}
	if tx.Actor != nil {
		m.From, m.FromSession = tx.Actor.Agent, tx.Actor.ID
	}
	return m
}

// sending returns the changes that store a new message. This is the one place where its text enters the ledger.
func sending(m *wire.Message, text string) []ledger.Change {
	written := textChange(wire.FactMessageWritten, m.ID)
	written.Private, _ = wire.Marshal(text) // Any string can be encoded.
	return []ledger.Change{messageChange(wire.FactMessageSent, m), written}
}

// closedNow returns the message as whoever asks closes it.
func closedNow(tx *txn.Tx, m wire.Message) *wire.Message {
	m.State, m.ClosedAt, m.Requeue = wire.MessageClosed, tx.Now, false
	if tx.Actor != nil {
		m.ClosedBy = tx.Actor.Agent
	}
	return &m
}

func commit(tx *txn.Tx, fact wire.FactType, m *wire.Message, with ...ledger.Change) (wire.MessageReply, error) {
	if m.ForOperator() && fact == wire.FactMessageClosed {
		tx.Raise(operatorAlarm(m))
	}
	return wire.MessageReply{Message: *m}, tx.Commit(append([]ledger.Change{messageChange(fact, m)}, with...)...)
}
