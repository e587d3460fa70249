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

// party reports whether whoever asks may read the message.
func party(tx *txn.Tx, m *wire.Message) bool {
	return tx.Actor == nil || tx.Actor.Agent == m.From || tx.Actor.Agent == m.To
}

// find sees only the messages that the asker is a party to.
func (b *mailboxes) find(tx *txn.Tx, ref wire.MessageRef) (*entry, error) {
	visible := func(e *entry) bool { return party(tx, e.message) }
	e, err := index.Only("message's", string(ref), b.byID.EndingIn(string(ref)), visible)
	if e == nil && err == nil {
		err = wire.Errorf(wire.CodeNotFound,
			"there is no message %s, or it is between other agents; see: muster inbox ls --all", ref)
	}
	return e, err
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

func (b *mailboxes) list(tx *txn.Tx, q *wire.MessagesQuery) (reply wire.Messages, err error) {
	limit := min(*cmp.Or(q.Limit, new(100)), maxPage)
	preview := func(e *entry) *wire.Letter {
		if !party(tx, e.message) || !matches(e.message, q) {
			return nil
		}
		return &wire.Letter{Message: *e.message, Text: e.preview}
	}
	reply.Messages, reply.NextPage, err = index.Page(&b.byID, q.Page, limit, b.core.PageBytes(), preview)
	return reply, err
}

func matches(m *wire.Message, q *wire.MessagesQuery) bool {
	return (q.To == "" || q.To == m.To) && (q.From == "" || q.From == m.From) &&
		(len(q.States) == 0 || slices.Contains(q.States, m.State))
}
