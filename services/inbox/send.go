package inbox

import (
	"fmt"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/internal/txn"
)

func (b *mailboxes) send(tx *txn.Tx, draft *wire.Draft) (wire.SendReply, error) {
	m := b.compose(tx, draft.To)
	if err := b.room(m, wire.TextSize(draft.Text)); err != nil {
		return wire.SendReply{}, err
	}
	warning := b.warning(m.To)
	if warning != "" { // Its first session may have opened a moment ago.
		if err := tx.Confirm(); err != nil {
			return wire.SendReply{}, err
		}
	}
	m.FYI, m.Awaited = draft.FYI, draft.Awaited
	if !m.FYI {
		m.Deadline = tx.Now.Add(draft.Within())
	}
	if m.ForOperator() {
		tx.Raise(operatorAlarm(m))
	}
	return wire.SendReply{Message: *m, Warning: warning}, tx.Commit(sending(m, draft.Text)...)
}

func (b *mailboxes) resend(first *ledger.Entry) wire.SendReply {
	m := ledger.As[wire.Message](first)
	return wire.SendReply{Message: *m, Warning: b.warning(m.To)}
}

func (t tally) fits(size, count, bytes int) bool { return t.count < count && t.bytes+size <= bytes }

// room refuses a message that would overfill something. A reply is never refused,
// since that would hold up whoever answers: instead, who leaves replies unread may not ask for more.
func (b *mailboxes) room(m *wire.Message, size int) error {
	if m.ForOperator() {
		if err := b.roomForOperator(m, size); err != nil {
			return err
		}
	}
	theirs, own := b.boxes[m.To], b.boxes[m.From]
	switch {
	case theirs != nil && !theirs.all.fits(size, wire.MaxInboxMessages, wire.MaxInboxBytes):
		return wire.Errorf(wire.CodeFull,
			"the inbox of agent %q is full, with %d open messages of %s; "+
				"send again once it has answered or closed some: muster inbox ls --agent %[1]s",
			m.To, theirs.all.count, units.Size(theirs.all.bytes))
	case own != nil && !own.replies.fits(0, wire.MaxInboxMessages, wire.MaxInboxBytes):
		return wire.Errorf(wire.CodeFull,
			"the sender's own inbox is full of replies; listen for them or close them first: "+
				"muster inbox ls --agent %s", m.From)
	}
	return b.open.Room(b.core.Settings(), wire.QuotaMessages, m.From, 1, size)
}

// warning does not go by the identity alone, since an alarm about a mistyped name makes one.
func (b *mailboxes) warning(to wire.Agent) (warning string) {
	if to == "" {
		return ""
	}
	b.core.Read(func(state *ledger.State) {
		identity := ledger.As[wire.Identity](state.Get(wire.KindAgent.Key(string(to))))
		if _, ended := state.LastEnding[to]; identity != nil && identity.Frozen != nil {
			warning = fmt.Sprintf("agent %q is frozen, so the message waits; lift that with: muster unfreeze %[1]s", to)
		} else if !ended && !b.seen[to] {
			warning = fmt.Sprintf(
				"agent %q has never been seen, so check the name; the message waits for its first session", to)
		}
	})
	return warning
}

func (b *mailboxes) reply(tx *txn.Tx, ref wire.MessageRef, answer wire.Answer) (wire.MessageReply, error) {
	e, err := b.find(tx, ref)
	if err != nil {
		return wire.MessageReply{}, err
	}
	switch m := e.message; {
	case tx.Actor != nil && tx.Actor.Agent != m.To:
		return wire.MessageReply{}, wire.Errorf(wire.CodeConflict,
			"message %s was sent by this agent, not to it; only its recipient can reply", m.ID.Short())
	case m.ReplyTo != "":
		return wire.MessageReply{}, wire.Errorf(wire.CodeConflict,
			"message %s is itself a reply, and takes none; close it, or send a new message", m.ID.Short())
	case m.Reply != "":
		return wire.MessageReply{}, wire.Errorf(wire.CodeConflict,
			"message %s has been answered already; see: muster inbox show %[1]s", m.ID.Short())
	case m.State == wire.MessageClosed:
		return wire.MessageReply{}, wire.Errorf(wire.CodeConflict,
			"message %s is closed, and takes no reply; send a new message", m.ID.Short())
	}
	original, reply := closedNow(tx, *e.message), b.compose(tx, e.message.From)
	reply.ReplyTo = original.ID
	reply.ToSession = original.FromSession
	reply.Awaited = original.Awaited
	reply.FYI = true
	reply.Failed = answer.Failed
	if reply.To == "" { // The operator reads it with the original.
		reply.State, reply.ClosedAt = wire.MessageClosed, tx.Now
	}
	original.Reply = reply.ID
	if original.ToSession == "" {
		original.ToSession = reply.FromSession
	}
	return commit(tx, wire.FactMessageClosed, original, sending(reply, answer.Text)...)
}

// close lets a sender withdraw a message, too.
func (b *mailboxes) close(tx *txn.Tx, ref wire.MessageRef) (wire.MessageReply, error) {
	e, err := b.find(tx, ref)
	if err != nil {
		return wire.MessageReply{}, err
	}
	if e.message.State == wire.MessageClosed {
		return wire.MessageReply{Message: *e.message}, nil
	}
	return commit(tx, wire.FactMessageClosed, closedNow(tx, *e.message))
}
