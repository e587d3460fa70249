package socket

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/mcp"
)

// maxLetters is how many messages a model is shown at once.
const maxLetters = 4

// mail is what has been accepted for the model, and not yet shown to it. A message is
// accepted only while its session lives, so the mesh has it if this process dies too.
type mail struct {
	// turn is full while one hook has the fields below.
	turn    chan struct{}
	unshown []wire.Letter
	session *muster.Session

	mu sync.Mutex
	// relieve sends the waiting hook away.
	relieve context.CancelFunc
}

// awaitMail waits for messages, in place of any hook that was waiting before.
func (s *Server) awaitMail(ctx context.Context, show func([]wire.Letter) bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := &s.mail
	m.mu.Lock()
	if m.relieve != nil {
		m.relieve()
	}
	m.relieve = cancel
	m.mu.Unlock()
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return
	}
	for {
		if p, err := s.present(ctx, true); err == nil {
			m.collect(ctx, p, true)
			if len(m.unshown) > 0 && ctx.Err() == nil {
				s.hand(p, func(letters []wire.Letter) bool {
					s.setStatus(wire.StatusWorking, "") // First, so that it cannot follow the end of that turn.
					shown := show(letters)
					if !shown {
						s.setStatus(wire.StatusIdle, "")
					}
					return shown
				})
				return
			}
		}
		if !link.Sleep(ctx, pause) {
			return
		}
	}
}

// offerMail shows the messages that are there now, unless a waiting hook will.
func (s *Server) offerMail(ctx context.Context, show func([]wire.Letter) bool) {
	m := &s.mail
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	default:
		return
	}
	now, cancel := context.WithCancel(ctx)
	cancel() // A turn does not wait for a session.
	if p, err := s.present(now, false); err == nil {
		m.collect(ctx, p, false)
		if len(m.unshown) > 0 {
			s.hand(p, show)
		}
	}
}

// collect adds to the unshown what is in line. With wait, it waits for the first.
func (m *mail) collect(ctx context.Context, p mcp.Presence, wait bool) {
	if m.session != p.Session {
		m.session, m.unshown = p.Session, nil // The mesh has put them back in line.
	}
	for len(m.unshown) < maxLetters && (wait && len(m.unshown) == 0 || inLine(ctx, p)) {
		letter, err := receive(ctx, p.Session, len(m.unshown) > 0)
		if err != nil {
			return
		}
		// If the outcome is unknown, showing it twice is better than never.
		_, err = p.Session.AcceptWhileLive(ctx, letter.ID)
		if (err == nil || errors.Is(err, muster.ErrUnavailable)) &&
			!slices.ContainsFunc(m.unshown, func(l wire.Letter) bool { return l.ID == letter.ID }) {
			m.unshown = append(m.unshown, letter)
		}
		if err != nil {
			return
		}
	}
}

// receive waits only briefly for a further message, which another session may have been given meanwhile.
func receive(ctx context.Context, session *muster.Session, further bool) (wire.Letter, error) {
	if further {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, linger)
		defer cancel()
	}
	return session.Receive(ctx)
}

// inLine reports whether asking for a message would bring one at once.
func inLine(ctx context.Context, p mcp.Presence) bool {
	list, _ := p.Session.Mail().List(ctx, wire.MessagesQuery{ // Without an answer there is none.
		To: p.Session.Agent(), States: []wire.MessageState{wire.MessagePending, wire.MessageDelivered},
		Limit: new(maxLetters),
	})
	return slices.ContainsFunc(list.Messages, func(l wire.Letter) bool {
		return l.State == wire.MessagePending && (l.ReplyTo == "" || !l.Awaited) ||
			l.State == wire.MessageDelivered && l.ToSession == p.Session.ID()
	})
}

// hand forgets the unshown if a hook confirms that it has shown them, and closes what needs no answer.
func (s *Server) hand(p mcp.Presence, show func([]wire.Letter) bool) {
	letters := s.mail.unshown
	if !show(letters) {
		return
	}
	s.mail.unshown = nil
	s.change(func() {
		s.spawn(func() {
			ctx, cancel := context.WithTimeout(p.Session.Context(), linger)
			defer cancel()
			for _, letter := range letters {
				if letter.FYI {
					_, _ = p.Session.Mail().Close(ctx, letter.ID.Ref()) // Otherwise the next session is shown it too.
				}
			}
		})
	})
}
