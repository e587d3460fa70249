package inbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/internal/txn"
)

// keyAgeing is tended like a key, but is in no ledger.
const keyAgeing wire.Key = "ageing"

// Tend implements [txn.Rules]. A commit touches its keys again, so each call need take only one step.
func (b *mailboxes) Tend(tx *txn.Tx, key wire.Key) error {
	if key == keyAgeing {
		return b.age(tx)
	}
	if key.Kind() != wire.KindMessage {
		return b.channels.Tend(tx, key)
	}
	b.core.TendAt(key, time.Time{})
	id := wire.MessageID(strings.TrimPrefix(string(key), string(messageKey(""))))
	switch e := b.entries[id]; {
	case e == nil, e.message != nil && e.message.State == wire.MessageClosed:
		return nil
	case e.message == nil: // Only a repair leaves one part without the other.
		return tx.Commit(textChange(wire.FactMessageForgotten, id))
	case !e.hasText:
		_, err := commit(tx, wire.FactMessageClosed, closedNow(tx, *e.message))
		return err
	default:
		return b.tendOpen(tx, *e.message)
	}
}

func (b *mailboxes) tendOpen(tx *txn.Tx, m wire.Message) error {
	var later []time.Time
	due := func(at time.Time) bool {
		if tx.Now.Before(at) {
			later = append(later, at)
		}
		return !tx.Now.Before(at)
	}
	switch {
	case returnable(&m) && !b.live(m.ToSession):
		if m.Requeue {
			m.Requeues++
		}
		m.State, m.AcceptedAt, m.Requeue = wire.MessagePending, time.Time{}, false
		return tx.Commit(messageChange(wire.FactMessageReturned, &m))
	case uncollected(&m) && due(m.SentAt.Add(wire.CollectWithin)):
		m.Awaited = false
		return tx.Commit(messageChange(wire.FactMessageReturned, &m))
	case !m.FYI && !m.Overdue && due(m.Deadline):
		m.Overdue = true
		tx.Raise(role.Alarm{
			Kind: wire.AlarmMessageUnanswered, Agent: cmp.Or(m.To, wire.MeshAgent), About: messageKey(m.ID),
			Detail: fmt.Sprintf("message %s from %s is still %s after %s", m.ID.Short(),
				cmp.Or(string(m.From), "the operator"), m.State, units.Duration(m.Deadline.Sub(m.SentAt))),
		})
		return tx.Commit(messageChange(wire.FactMessageOverdue, &m))
	case m.State == wire.MessageDelivered && due(lapse(&m)):
		b.wakeListeners(m.To)
	}
	if len(later) > 0 {
		b.core.TendAt(messageKey(m.ID), slices.MinFunc(later, time.Time.Compare))
	}
	return nil
}

func (b *mailboxes) live(id wire.SessionID) (live bool) {
	b.core.Read(func(state *ledger.State) { live = state.Session(id) != nil })
	return live
}

// age forgets the message that was closed first, if that was long enough ago or too many have been since.
func (b *mailboxes) age(tx *txn.Tx) error {
	at, id, ok := b.ages.First()
	if !ok {
		return nil
	}
	if until := time.UnixMicro(at).Add(b.retention.Duration()); tx.Now.Before(until) &&
		b.closed.count <= wire.KeptMessages && b.closed.bytes <= wire.KeptMessageBytes {
		b.core.TendAt(keyAgeing, until)
		return nil
	}
	b.core.Touch(keyAgeing)
	return tx.Commit(textChange(wire.FactMessageForgotten, id),
		messageChange(wire.FactMessageForgotten, b.entries[id].message))
}
