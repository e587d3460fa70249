package inbox

import (
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/inbox/channels"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/quota"
	"github.com/muster/muster/services/internal/txn"
)

// entry is a message and its text. Either is missing between the two changes of a commit, or after a repair.
type entry struct {
	// message is shared with replies, and never changed.
	message *wire.Message
	// preview is the start of the text, and size is that of all of it. The rest is in the ledger.
	preview string
	size    int
	hasText bool
}

func (e *entry) letter(tx *txn.Tx) (*wire.Letter, error) {
	text, err := tx.Text(textKey(e.message.ID)).Read()
	return &wire.Letter{Message: *e.message, Text: text}, err
}

func (e *entry) setText(c ledger.Change) {
	e.preview, e.size, e.hasText = "", 0, !c.Removed
	if c.Removed {
		return
	}
	text := c.Text()
	whole, _ := text.Read() // Whoever asks for all of it is told why that fails.
	// Cutting roughly first spares measuring all of a long text.
	e.preview = strings.Clone(wire.CutText(whole[:min(len(whole), 2*wire.PreviewBytes)], wire.PreviewBytes))
	e.size = text.Size
}

// summary is what a list shows of a message. It never changes, so a snapshot can be read outside the loop.
type summary struct {
	message *wire.Message
	preview string
}

// tally measures some messages.
type tally struct{ count, bytes int }

func (t *tally) add(e *entry, sign int) { t.count, t.bytes = t.count+sign, t.bytes+sign*e.size }

// box is an agent's open messages. The operator's is under the empty name.
type box struct {
	all, replies tally
	// line has the one that is delivered, and then those that are pending, by serial.
	line btree.Map[int64, *entry]
}

// mailboxes indexes all messages.
type mailboxes struct {
	core      *txn.Core
	channels  *channels.Channels
	retention wire.Millis
	// seen has the agents that have had a session since the term began.
	seen map[wire.Agent]bool

	entries map[wire.MessageID]*entry
	byID    *index.Index[wire.MessageID, summary]

	boxes map[wire.Agent]*box
	// held has the messages that go back in line when a session ends.
	held   map[wire.SessionID][]wire.MessageID
	open   quota.Load
	closed tally
	ages   deadline.Queue[wire.MessageID]
}

func load(c *txn.Core, state *ledger.State) *mailboxes {
	b := &mailboxes{
		core: c, seen: map[wire.Agent]bool{}, entries: make(map[wire.MessageID]*entry, state.Count(wire.KindMessage)),
		boxes: map[wire.Agent]*box{}, held: map[wire.SessionID][]wire.MessageID{}, ages: deadline.New[wire.MessageID](),
		byID: index.New(func(s summary) wire.MessageID { return s.message.ID }), channels: channels.Serve(c),
	}
	others := []wire.Kind{wire.KindSettings, wire.KindAgent, wire.KindSession}
	c.Follow(state, b, slices.Concat(others, channels.Followed(), ledger.KindsOf(wire.ServiceInbox))...)
	return b
}

// Apply implements [txn.Rules].
func (b *mailboxes) Apply(c ledger.Change) {
	b.channels.Apply(c)
	switch c.Key.Kind() {
	case wire.KindMessage:
		message := ledger.Is[wire.Message](c.State)
		b.edit(message.ID, func(e *entry) {
			e.message = message
			if c.Removed {
				e.message = nil
			}
		})
	case wire.KindText:
		b.edit(ledger.Is[wire.MessageText](c.State).Message, func(e *entry) { e.setText(c) })
	case wire.KindSession:
		b.seen[c.Agent] = true
		if c.Removed {
			for _, id := range b.held[c.Session] {
				b.core.Touch(messageKey(id))
			}
		}
	case wire.KindAgent:
		if c.Removed {
			delete(b.seen, ledger.Is[wire.Identity](c.State).Name)
		}
	case wire.KindSettings:
		b.retention = ledger.Is[wire.Settings](c.State).Retention
		b.core.Touch(keyAgeing)
	default:
	}
}

// edit changes an entry, which exists for as long as either of its parts does.
func (b *mailboxes) edit(id wire.MessageID, change func(*entry)) {
	e := b.entries[id]
	if e == nil {
		e = &entry{}
		b.entries[id] = e
	}
	old := e.message
	if old != nil {
		b.unindex(e, old)
	}
	change(e)
	if old != nil && e.message == nil {
		b.byID.Remove(old.Serial)
	}
	if e.message != nil {
		b.index(e, e.message)
	} else if !e.hasText {
		delete(b.entries, id)
	}
	b.core.Touch(messageKey(id))
}

func (b *mailboxes) index(e *entry, m *wire.Message) {
	b.byID.Set(m.Serial, summary{message: m, preview: e.preview})
	b.count(e, +1)
	if m.State == wire.MessageClosed {
		b.ages.Add(m.ClosedAt.UnixMicro(), m.ID)
		b.core.Touch(keyAgeing)
		b.core.Wake(closingTopic(m.ID), nil)
		return
	}
	if position, ok := positionInLine(m); ok {
		b.boxes[m.To].line.Set(position, e)
		b.wakeListeners(m.To)
	}
	if returnable(m) {
		b.held[m.ToSession] = append(b.held[m.ToSession], m.ID)
	}
	// It may have gone to a request that the session has given up on, while another waits.
	if m.State == wire.MessageDelivered {
		b.core.Wake(txn.SessionTopic(m.ToSession), nil)
	}
}

func (b *mailboxes) unindex(e *entry, m *wire.Message) {
	b.ages.Remove(m.ClosedAt.UnixMicro(), m.ID)
	if position, ok := positionInLine(m); ok {
		b.boxes[m.To].line.Delete(position)
		b.wakeListeners(m.To)
	}
	if returnable(m) {
		b.held[m.ToSession] = slices.DeleteFunc(b.held[m.ToSession], func(id wire.MessageID) bool { return id == m.ID })
		if len(b.held[m.ToSession]) == 0 {
			delete(b.held, m.ToSession)
		}
	}
	b.count(e, -1)
}

// count adds a message to its tallies or takes it away. A box exists while it has any.
func (b *mailboxes) count(e *entry, sign int) {
	m := e.message
	if m.State == wire.MessageClosed {
		b.closed.add(e, sign)
		return
	}
	b.open.Add(m.From, sign, sign*e.size)
	if b.boxes[m.To] == nil {
		b.boxes[m.To] = &box{}
	}
	own := b.boxes[m.To]
	own.all.add(e, sign)
	if m.ReplyTo != "" {
		own.replies.add(e, sign)
	}
	if own.all.count == 0 {
		delete(b.boxes, m.To)
	}
}

func positionInLine(m *wire.Message) (int64, bool) {
	if m.State == wire.MessageDelivered {
		return -int64(m.Serial), true
	}
	return int64(m.Serial), m.State == wire.MessagePending && !uncollected(m)
}

// uncollected reports whether it is a reply that is being kept for whoever waits for it.
func uncollected(m *wire.Message) bool { return m.ReplyTo != "" && m.Awaited }

// returnable reports whether it goes back in line when its session ends.
func returnable(m *wire.Message) bool {
	return m.State == wire.MessageDelivered || m.State == wire.MessageAccepted && m.Requeue
}
