package socket

import (
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/news"
)

// mail is what has been accepted for the model, and is not known to have reached it. Messages and posts are the
// session's only while it lives, so the mesh has them if this process dies too.
type mail struct {
	// lock is held from gathering news until it has been handed over. It guards the next fields.
	lock    lock
	session *muster.Session
	letters []wire.Letter
	// What was handed over before may not have arrived, so it is offered again. But it wakes nobody, or a user could
	// not interrupt the turn that it began, and a provider that fails would be asked for ever.
	triedLetters map[wire.MessageID]bool
	triedPosts   map[news.Position]bool

	// The server's lock guards the rest. Seen has reached the model, and is yet to be closed.
	seen []handover
	// relieve sends the waiting hook away.
	relieve context.CancelFunc
}

// handover is news that has been given to an agent.
type handover struct {
	news.News
	session *muster.Session
	// late is set if it joined a turn that had begun, so that only the turn's completion shows that it arrived.
	late bool
}

// settle takes what was handed over as seen, now that the model has answered. The caller holds the lock.
func (s *Server) settle(completed bool) {
	s.turn.handed = slices.DeleteFunc(s.turn.handed, func(h handover) bool {
		if completed || !h.late {
			s.saw(h)
		}
		return completed || !h.late
	})
}

// saw closes what needs no answer, and marks posts as read. The caller holds the lock.
func (s *Server) saw(h handover) {
	s.mail.seen = append(s.mail.seen, h)
	s.spawn(func() {
		ctx, cancel := link.Linger(s.ctx, linger) // An agent may exit as its turn ends.
		defer cancel()
		s.repeat(ctx, s.mail.lock, s.closeSeen)
	})
}

// closeSeen reports whether the mesh has answered about all of it. The caller holds the lock of the mail.
func (s *Server) closeSeen(ctx context.Context) (done bool) {
	m := &s.mail
	var seen []handover
	s.change(func() { seen, m.seen = m.seen, nil })
	ctx, cancel := context.WithTimeout(ctx, linger)
	defer cancel()
	seen = slices.DeleteFunc(seen, func(h handover) bool {
		// A refusal means that it is closed already, or that the next session is shown it too.
		err := h.session.MarkRead(ctx, h.Unread)
		if err == nil {
			clear(m.triedPosts) // The model answers, so those that are left may wake it.
		}
		for _, letter := range h.Letters {
			m.forget(letter.ID)
			if letter.FYI {
				_, failed := h.session.Mail().Close(ctx, letter.ID.Ref())
				err = errors.Join(err, failed)
			}
		}
		return !errors.Is(err, muster.ErrUnavailable) && ctx.Err() == nil || h.session.Context().Err() != nil
	})
	s.change(func() { m.seen = append(seen, m.seen...) })
	return len(seen) == 0
}

func (m *mail) forget(id wire.MessageID) {
	m.letters = slices.DeleteFunc(m.letters, func(l wire.Letter) bool { return l.ID == id })
	delete(m.triedLetters, id)
}

// calls are the news that may wake an agent: messages, and posts that mention it.
type calls struct {
	letters  []wire.Letter
	mentions []wire.Post
	// fresh is set if any has not been handed over before.
	fresh bool
}

// gatherCalls accepts what is in line. The caller holds the lock of the mail.
func (s *Server) gatherCalls(ctx context.Context, session *muster.Session) (c calls) {
	m := &s.mail
	s.closeSeen(ctx)
	if m.session != session { // The mesh has put them back in line.
		m.session, m.letters = session, nil
		m.triedLetters, m.triedPosts = map[wire.MessageID]bool{}, map[news.Position]bool{}
	}
	for _, letter := range slices.Clone(m.letters) { // The model may have found one by itself, and replied.
		if now, _ := session.Mail().Show(ctx, letter.ID.Ref()); now.Message.State == wire.MessageClosed {
			m.forget(letter.ID)
		}
	}
	for len(m.letters)-len(m.triedLetters) < news.MaxLetters && inLine(ctx, session) && m.accept(ctx) {
		continue
	}
	for _, tried := range []bool{false, true} {
		for _, letter := range m.letters {
			if m.triedLetters[letter.ID] == tried {
				c.letters, c.fresh = append(c.letters, letter), c.fresh || !tried
			}
		}
	}
	c.mentions = unread(ctx, session, wire.UnreadQuery{Mentions: true, WhileLive: true}).Posts
	c.fresh = c.fresh || slices.ContainsFunc(c.mentions, func(p wire.Post) bool {
		return !m.triedPosts[news.PositionOf(p)]
	})
	return c
}

// with returns the calls with as many other posts as fit. Keep has those kept from the agent's other sessions.
func (c calls) with(ctx context.Context, session *muster.Session, keep bool) news.News {
	posts := unread(ctx, session, wire.UnreadQuery{Limit: news.MaxPosts, WhileLive: keep})
	return news.Choose(c.letters, c.mentions, posts)
}

func unread(ctx context.Context, session *muster.Session, query wire.UnreadQuery) wire.Unread {
	ctx, cancel := context.WithTimeout(ctx, linger)
	defer cancel()
	posts, _ := session.Unread(ctx, query) // Without an answer there are none.
	return posts
}

// accept takes the next message. It waits only briefly, since another session may have been given it meanwhile.
func (m *mail) accept(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, linger)
	defer cancel()
	letter, err := m.session.Receive(ctx)
	if err != nil {
		return false
	}
	// If the outcome is unknown, showing it twice is better than never.
	_, err = m.session.AcceptWhileLive(ctx, letter.ID)
	if (err == nil || errors.Is(err, muster.ErrUnavailable) || ctx.Err() != nil) &&
		!slices.ContainsFunc(m.letters, func(l wire.Letter) bool { return l.ID == letter.ID }) {
		m.letters = append(m.letters, letter)
	}
	return err == nil
}

// inLine reports whether asking for a message would bring one at once.
func inLine(ctx context.Context, session *muster.Session) bool {
	list, _ := session.Mail().List(ctx, wire.MessagesQuery{ // Without an answer there is none.
		To: session.Agent(), States: []wire.MessageState{wire.MessagePending, wire.MessageDelivered},
		Limit: new(news.MaxLetters),
	})
	return slices.ContainsFunc(list.Messages, func(l wire.Letter) bool {
		return l.State == wire.MessagePending && (l.ReplyTo == "" || !l.Awaited) ||
			l.State == wire.MessageDelivered && l.ToSession == session.ID()
	})
}

// try notes that news has been handed over. The caller holds the lock of the mail.
func (m *mail) try(letters []wire.Letter, posts []wire.Post) {
	for _, letter := range letters {
		m.triedLetters[letter.ID] = true
	}
	for _, post := range posts {
		m.triedPosts[news.PositionOf(post)] = true
	}
}

// awaitClosing gives what has been seen a moment to be closed, since the next session would be shown it again.
func (s *Server) awaitClosing(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, linger)
	defer cancel()
	if s.mail.lock.acquire(ctx) {
		s.closeSeen(ctx)
		s.mail.lock.release()
	}
}
