package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// Confidential begins the text of every message and post that clients send, and nothing else.
const Confidential = "in confidence"

// MessagesAreStoredOnce checks M1: a session has a message for each send or reply that was
// acknowledged, and at most one more for each in doubt. Whoever receives one reads the text that was sent.
func MessagesAreStoredOnce(e *Evidence) error {
	allowed, written := map[wire.SessionID]int{}, map[string]Call{}
	for _, c := range e.Calls {
		if c.Draft != nil && (c.OK() || c.InDoubt) {
			allowed[c.Session]++
			written[c.Draft.Text] = c
		}
	}
	for _, f := range e.Facts() {
		if f.Type != wire.FactMessageSent {
			continue
		}
		allowed[f.Message.FromSession]--
		if allowed[f.Message.FromSession] < 0 {
			return fmt.Errorf("fact %d stores more messages than session %s sent", f.N, f.Message.FromSession)
		}
	}
	read := map[string]wire.MessageID{}
	for _, c := range e.Calls {
		letter := c.Reply.Message
		if c.Endpoint != wire.InboxReceive || letter == nil {
			continue
		}
		sent, known := written[letter.Text]
		if !known || cmp.Or(storedAs(sent), letter.ID) != letter.ID {
			return fmt.Errorf("message %s was read as %q, which is not its text", letter.ID, letter.Text)
		}
		if cmp.Or(read[letter.Text], letter.ID) != letter.ID {
			return fmt.Errorf("%q was read in two messages", letter.Text)
		}
		read[letter.Text] = letter.ID
	}
	return cmp.Or(need(len(read) > 0, "a message that was read"),
		need(e.anyCall(wire.InboxSend, repeated), "a send whose reply was lost"))
}

// storedAs returns the message that a send or a reply was told that it made, if it was told.
func storedAs(c Call) wire.MessageID {
	switch {
	case !c.OK():
		return ""
	case c.Endpoint == wire.InboxReply:
		return c.Reply.Message.Reply
	}
	return c.Reply.Message.ID
}

// OneReplyPerMessage checks M4: a reply closes its original in the same commit and
// goes to its sender, there is never a second, and a closed message stays closed.
func OneReplyPerMessage(e *Evidence) error {
	s, closedIn := newFleet(), map[wire.MessageID]*Frame{}
	for f := range s.replay(e) {
		m := f.Message
		if m == nil {
			continue
		}
		if closedIn[m.ID] != nil {
			return fmt.Errorf("fact %d is %s, of message %s, which was closed", f.N, f.Type, m.ID)
		}
		if m.State == wire.MessageClosed {
			closedIn[m.ID] = s.frame
		}
		if f.Type != wire.FactMessageSent || m.ReplyTo == "" {
			continue
		}
		original := s.messages[m.ReplyTo]
		if closedIn[m.ReplyTo] != s.frame || original.Reply != m.ID || original.From != m.To {
			return fmt.Errorf("fact %d is a reply, and not the one that closes message %s", f.N, m.ReplyTo)
		}
	}
	for _, m := range s.messages {
		if m.Reply != "" && s.messages[m.Reply] == nil {
			return fmt.Errorf("message %s was closed with a reply that is not stored", m.ID)
		}
	}
	return cmp.Or(need(e.anyCall(wire.InboxReply, repeated), "a reply that was repeated"),
		need(e.anyCall(wire.InboxReply, refusedAs(wire.CodeConflict)), "a second reply that was refused"))
}

// OverdueAlarmsOnce checks M5: a message that is open at its deadline, and no other,
// is marked overdue once, in a commit that has an alarm for its recipient.
func OverdueAlarmsOnce(e *Evidence) error {
	marked := map[wire.MessageID]bool{}
	for frame, f := range e.Facts() {
		m := f.Message
		if f.Type == wire.FactMessageClosed && !m.FYI && m.ClosedAt.After(m.Deadline) && !marked[m.ID] {
			return fmt.Errorf("message %s was open past its deadline, and never overdue", m.ID)
		}
		if f.Type != wire.FactMessageOverdue {
			continue
		}
		alarmed := slices.ContainsFunc(frame.Facts, func(other Fact) bool {
			return other.Alarm != nil && other.Alarm.Kind == wire.AlarmMessageUnanswered && other.Alarm.Agent == m.To
		})
		switch {
		case marked[m.ID]:
			return fmt.Errorf("fact %d marks message %s overdue a second time", f.N, m.ID)
		case m.FYI || f.At.Add(slack).Before(m.Deadline):
			return fmt.Errorf("fact %d marks message %s overdue before any deadline", f.N, m.ID)
		case !alarmed:
			return fmt.Errorf("fact %d marks message %s overdue without an alarm", f.N, m.ID)
		}
		marked[m.ID] = true
	}
	return need(len(marked) > 0, "an overdue message")
}

// TextStaysPrivate checks M6: no public fact and no notification has a message's text.
func TextStaysPrivate(e *Evidence) error {
	alarmed := false
	for _, f := range e.Facts() {
		if f.Quotes {
			return fmt.Errorf("fact %d (%s) quotes a message", f.N, f.Type)
		}
	}
	for _, post := range e.Posts {
		if strings.Contains(post.Body, Confidential) {
			return fmt.Errorf("notification %s quotes a message", post.ID)
		}
		alarmed = alarmed || strings.Contains(post.Body, string(wire.AlarmMessageUnanswered))
	}
	return need(alarmed, "a notification about a message")
}
