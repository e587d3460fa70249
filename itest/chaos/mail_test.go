//go:build unix

package chaos_test

import (
	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// sending returns the call that sends a message. A deadline of 0 is the default.
func (s session) sending(to wire.Agent, deadline wire.Millis) check.Call {
	call := s.call(wire.InboxSend)
	call.Draft = &wire.Draft{To: to, Text: s.unique(check.Confidential), Deadline: deadline}
	return call
}

func (s session) about(letter *wire.Letter, endpoint wire.Endpoint) check.Call {
	call := s.call(endpoint)
	call.Message = letter.ID
	return call
}

func (s session) answering(letter *wire.Letter) check.Call {
	call := s.about(letter, wire.InboxReply)
	call.Draft = &wire.Draft{Text: s.unique(check.Confidential)}
	return call
}

// ask sends the helper a few messages. A fault makes some of them overdue.
func ask(c *client) (sent bool) {
	c.sleep(pace)
	if _, messages := c.watcher.backlog(); messages >= maxBacklog {
		return false
	}
	s, ok := c.open(check.Call{Interval: calmInterval})
	if !ok {
		return false
	}
	defer s.close(0)
	for range 3 {
		call := s.sending("helper", oneOf[wire.Millis](c.random, 0, 500))
		call.Draft.FYI = call.Draft.Deadline == 0 && c.random.IntN(2) == 0
		sent = oneOf(c.random, c.try, c.insist)(call).OK() || sent
	}
	return sent
}

// listen is one session that answers a few messages, and closes those that need no answer.
func listen(c *client) (handled bool) {
	m, ok := c.openMortal()
	if !ok {
		return false
	}
	defer m.leave()
	for turns := 0; turns < 10 && !c.drained.Load(); turns++ {
		receive := m.call(wire.InboxReceive)
		receive.Wait = idleWait
		received, ok := m.do(receive)
		if !ok {
			break
		}
		if letter := received.Reply.Message; letter != nil {
			if !m.handle(letter) {
				break
			}
			handled = true
		}
	}
	return handled
}

// handle reports whether the session can go on.
func (m *mortal) handle(letter *wire.Letter) (ok bool) {
	if letter.FYI {
		_, ok = m.do(m.about(letter, wire.InboxClose))
		return ok
	}
	_, ok = m.do(m.about(letter, wire.InboxAccept))
	if ok {
		_, ok = m.do(m.answering(letter))
	}
	return ok
}
