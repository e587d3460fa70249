package inbox

import (
	"cmp"
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/txn"
)

// maxPage is the most messages in one list.
const maxPage = 500

func closingTopic(id wire.MessageID) txn.Topic { return txn.Topic(messageKey(id)) }

// party reports whether an asker, who is nil for the operator, may read the message.
func party(asker *wire.Session, m *wire.Message) bool {
	return asker == nil || asker.Agent == m.From || asker.Agent == m.To
}

// find sees only the messages that the asker is a party to.
func (b *mailboxes) find(tx *txn.Tx, ref wire.MessageRef) (*entry, error) {
	visible := func(s summary) bool { return party(tx.Actor, s.message) }
	found, err := index.Only("message's", string(ref), b.byID.EndingIn(string(ref)), visible)
	if err != nil {
		return nil, err
	}
	if found.message == nil {
		return nil, wire.Errorf(wire.CodeNotFound,
			"there is no message %s, or it is between other agents; see: muster inbox ls --all", ref)
	}
	return b.entries[found.message.ID], nil
}

func (b *mailboxes) show(tx *txn.Tx, q *wire.MessageQuery) (wire.Exchange, error) {
	e, err := b.find(tx, q.Message)
	if err != nil {
		return wire.Exchange{}, err
	}
	if e.message.State != wire.MessageClosed {
		tx.Park(q.Wait, closingTopic(e.message.ID))
	}
	letter, err := e.letter(tx)
	exchange := wire.Exchange{Message: *letter}
	if reply := b.entries[e.message.Reply]; err == nil && reply != nil && reply.message != nil {
		exchange.Reply, err = reply.letter(tx)
	}
	return exchange, err
}

// list takes a snapshot in the loop, and returns the function that scans it outside.
func (b *mailboxes) list(tx *txn.Tx, q *wire.MessagesQuery) (func() (wire.Messages, error), error) {
	all, asker := b.byID.Snapshot(), tx.Actor
	limit, bytes := min(*cmp.Or(q.Limit, new(100)), maxPage), b.core.PageBytes()
	show := func(s summary) *wire.Letter {
		if !party(asker, s.message) || !matches(s.message, q) {
			return nil
		}
		return &wire.Letter{Message: *s.message, Text: s.preview}
	}
	return func() (reply wire.Messages, err error) {
		reply.Messages, reply.NextPage, err = index.Page(all, q.Page, limit, bytes, show)
		return reply, err
	}, nil
}

func matches(m *wire.Message, q *wire.MessagesQuery) bool {
	return (q.To == "" || q.To == m.To) && (q.From == "" || q.From == m.From) && (!q.ToOperator || m.ForOperator()) &&
		(len(q.States) == 0 || slices.Contains(q.States, m.State))
}
