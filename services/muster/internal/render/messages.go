package render

import (
	"cmp"
	"strings"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/text"
)

// party cannot be taken for an agent, whose name has no brackets.
func party(agent wire.Agent) string { return cmp.Or(string(agent), "(operator)") }

func when(condition bool, word string) string {
	if condition {
		return word
	}
	return ""
}

// remarks lists what is unusual about a message.
func remarks(m *wire.Message) string {
	return join(", ", prefixed("reply to ", m.ReplyTo.Short()), when(m.Failed, "failed"),
		when(m.FYI && m.ReplyTo == "", "fyi"),
		when(m.Redelivery, "redelivery"), when(m.Overdue &&
			m.State != wire.MessageClosed, "overdue"), when(m.Reply != "", "answered"))
}

// messageDetail describes the state of a fact about a message.
func messageDetail(m wire.Message) string {
	return join(", ", m.ID.Short()+" "+party(m.From)+" -> "+party(m.To), remarks(&m))
}

// Messages lists messages, with the start of each text.
func (s *Screen) Messages(list wire.Messages) {
	if s.isEmpty(len(list.Messages)) {
		s.Line("No messages. Closed ones are listed with --all. Send one with: muster send AGENT TEXT")
		return
	}
	rows := []row{{"MESSAGE", "FROM", "TO", "STATE", "SENT", "NOTES", "TEXT"}}
	for _, m := range list.Messages {
		rows = append(rows, row{
			m.ID.Short(), party(m.From), party(m.To), string(m.State), s.ago(m.SentAt),
			cmp.Or(remarks(&m.Message), blank),
			clip(strings.Join(strings.Fields(m.Text), " "), textWidth/2),
		})
	}
	s.table(rows)
}

// Letter shows a message as it arrives. Its text is indented, so that it cannot pass for the heading of another.
func (s *Screen) Letter(letter wire.Letter) {
	s.Line("%s", join(", ", "Message "+letter.ID.Short()+" from "+party(letter.From)+" to "+party(letter.To),
		s.stamp(letter.SentAt), remarks(&letter.Message)))
	s.messageText("    ", letter.Text)
}

// Exchange shows a message, how far it has come, and its reply.
func (s *Screen) Exchange(exchange wire.Exchange) {
	s.Letter(exchange.Message)
	m, due := &exchange.Message.Message, ""
	if !m.FYI {
		due = "; its deadline is " + s.stamp(m.Deadline)
	}
	switch m.State {
	case wire.MessagePending:
		if m.ForOperator() {
			s.Line("Pending until an operator answers or closes it%s", due)
		} else {
			s.Line("Pending until a session of %s listens%s", m.To, due)
		}
	case wire.MessageDelivered:
		s.Line("Delivered to session %s %s, and not yet accepted%s", m.ToSession.Short(), s.ago(m.DeliveredAt), due)
	case wire.MessageAccepted:
		s.Line("Accepted by session %s %s%s", m.ToSession.Short(), s.ago(m.AcceptedAt), due)
	default:
		s.Line("Closed by %s %s", party(m.ClosedBy), s.ago(m.ClosedAt))
	}
	if exchange.Reply != nil {
		s.gap()
		s.Letter(*exchange.Reply)
	}
}

// ReplyText shows the text of an exchange's reply alone, for a script to read.
func (s *Screen) ReplyText(exchange wire.Exchange) {
	if exchange.Reply != nil {
		s.messageText("", exchange.Reply.Text)
	}
}

// Sent shows the whole id alone, for a script to read.
func (s *Screen) Sent(reply wire.SendReply) { s.Line("%s", reply.Message.ID) }

// MessageClosed confirms a reply or a close.
func (s *Screen) MessageClosed(reply wire.MessageReply) {
	s.Line("Message %s is %sclosed.", reply.Message.ID.Short(), when(reply.Message.Reply != "", "answered and "))
}

// messageText keeps line ends and tabs, which move nothing that is already on the screen.
func (s *Screen) messageText(indent, body string) {
	for line := range strings.Lines(strings.ReplaceAll(body, "\r\n", "\n")) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i := range cells {
			cells[i] = text.Safe(cells[i])
		}
		s.lines = append(s.lines, indent+strings.Join(cells, "\t"))
	}
}
