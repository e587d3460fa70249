package inbox

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// maxPage keeps a list below NATS's 1 MiB: a message and its preview take under 1,300 bytes.
const maxPage = 500

func closingTopic(id wire.MessageID) txn.Topic { return txn.Topic(messageKey(id)) }

// party reports whether whoever asks may read the message.
func party(tx *txn.Tx, m *wire.Message) bool {
	return tx.Actor == nil || tx.Actor.Agent == m.From || tx.Actor.Agent == m.To
}

// find sees only the messages that the asker is a party to.
func (b *book) find(tx *txn.Tx, ref wire.MessageRef) (*entry, error) {
	var matches []*entry
	tail := backwards(ref)
	b.byTail.Ascend(tail, func(id string, e *entry) bool {
		if !strings.HasPrefix(id, tail) {
			return false
		}
		if party(tx, e.message) {
			matches = append(matches, e)
		}
		return len(matches) < 2
	})
	switch len(matches) {
	case 0:
		return nil, wire.Errorf(wire.CodeNotFound, "there is no message %s, or it is between other agents; see: muster inbox ls --all", ref)
	case 1:
		return matches[0], nil
	}
	return nil, wire.Errorf(wire.CodeConflict, "%s is the end of more than one message's id, such as %s and %s; give more of it", ref, matches[0].message.ID, matches[1].message.ID)
}

func (b *book) show(tx *txn.Tx, q *wire.MessageQuery) (wire.Exchange, error) {
	e, err := b.find(tx, q.Message)
	if err != nil {
		return wire.Exchange{}, err
	}
	if e.message.State != wire.MessageClosed {
		tx.Park(q.Wait, closingTopic(e.message.ID))
	}
	exchange := wire.Exchange{Message: e.letter()}
	if reply := b.entries[e.message.Reply]; reply != nil && reply.message != nil {
		exchange.Reply = new(reply.letter())
	}
	return exchange, nil
}

func (b *book) list(tx *txn.Tx, q *wire.MessagesQuery) (page wire.Messages, _ error) {
	from, err := strconv.ParseUint(string(cmp.Or(q.Page, "0")), 10, 64)
	if err != nil {
		return page, wire.Errorf(wire.CodeInvalid, "page must be a next_page that this request gave")
	}
	limit := min(*cmp.Or(q.Limit, new(100)), maxPage)
	b.bySerial.Ascend(from, func(serial uint64, e *entry) bool {
		if !party(tx, e.message) || !matches(e.message, q) {
			return true
		}
		if len(page.Messages) == limit {
			page.NextPage = wire.Page(strconv.FormatUint(serial, 10))
			return false
		}
		letter := e.letter()
		// Cutting roughly first spares measuring all of a long text.
		letter.Text = wire.CutText(letter.Text[:min(len(letter.Text), 2*wire.PreviewBytes)], wire.PreviewBytes)
		page.Messages = append(page.Messages, letter)
		return true
	})
	return page, nil
}

func matches(m *wire.Message, q *wire.MessagesQuery) bool {
	return (q.To == "" || q.To == m.To) && (q.From == "" || q.From == m.From) && (len(q.States) == 0 || slices.Contains(q.States, m.State))
}
