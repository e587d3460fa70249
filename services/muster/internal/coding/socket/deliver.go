package socket

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/codex"
	"github.com/muster/muster/services/muster/internal/coding/news"
)

// awaitNews wakes the agent once it is idle and has been called, in place of any hook that was waiting before.
// Show reports whether the agent has taken the news. Unless that is known, nothing more will be heard of it.
func (s *Server) awaitNews(ctx context.Context, known bool, show func(news.News) bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.change(func() {
		if s.mail.relieve != nil {
			s.mail.relieve()
		}
		s.mail.relieve = cancel
	})
	for s.await(ctx, s.turn.idle) && ctx.Err() == nil {
		idle, stop := s.while(ctx, s.turn.idle)
		offered := s.wakeWhileIdle(idle, known, show)
		stop()
		if offered {
			return
		}
	}
}

// wakeWhileIdle reports whether it has called show.
func (s *Server) wakeWhileIdle(ctx context.Context, known bool, show func(news.News) bool) bool {
	for waited := false; ; waited = true {
		p, err := s.present(ctx, true)
		if err != nil || !s.awaitReady(ctx) || !s.mail.lock.acquire(ctx) {
			return false
		}
		c := s.gatherCalls(ctx, p.Session)
		offered := c.fresh && s.wake(ctx, handover{News: c.with(ctx, p.Session, true), session: p.Session}, known,
			func(n news.News) bool {
				if !show(n) {
					return false
				}
				s.mail.try(n.Letters, c.mentions) // Those that did not fit too, or they would wake it for ever.
				return true
			})
		s.mail.lock.release()
		// What ended the last wait has come to nothing, so it may do so again.
		if offered || waited && !link.Sleep(ctx, pause) {
			return offered
		}
		awaitCall(ctx, p.Session, len(c.mentions) > 0)
	}
}

// awaitReady waits until the agent itself says that it is idle, or it would take news for a part of what it is doing.
func (s *Server) awaitReady(ctx context.Context) bool {
	for delay := pause / 10; ; delay = min(2*delay, 2*pause) {
		var busy bool
		var threads codex.Threads
		var id codex.ThreadID
		s.look(func() {
			busy = !s.turn.background && s.claudeSays() == "busy" || s.turn.needsPause()
			threads, id = s.threads, codex.ThreadID(s.conversation.id)
		})
		if threads.Client != nil {
			thread, _ := threads.Read(ctx, id) // One that cannot be read is not ready.
			busy = !thread.Ready()
		}
		if !busy || !link.Sleep(ctx, delay) {
			return !busy
		}
	}
}

// awaitCall returns once there may be a message or a mention, or ctx or the session has ended. If a mention is unread
// already, the mesh cannot wait for another.
func awaitCall(ctx context.Context, session *muster.Session, mentioned bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var waits sync.WaitGroup
	waits.Go(func() {
		defer cancel()
		_, _ = session.Receive(ctx) // It stays in line until it is accepted.
	})
	if mentioned {
		link.Sleep(ctx, linger)
		cancel()
	} else if _, err := session.AwaitUnread(ctx, wire.UnreadQuery{Mentions: true, Limit: 1}); err == nil {
		cancel()
	}
	waits.Wait()
}

// wake reports whether it has called show, which it does only if no turn has begun. The caller holds the lock of
// the mail.
func (s *Server) wake(ctx context.Context, h handover, known bool, show func(news.News) bool) (offered bool) {
	// The turn begins first, so that this cannot follow its end.
	s.change(func() {
		offered = ctx.Err() == nil && s.turn.idle() && !s.conversation.unseen && s.presence.Session == h.session
		if offered {
			s.turn.overtaken, s.turn.wakes, s.turn.wokenAt = false, s.turn.wakes+1, time.Now()
			s.setStatus(wire.StatusWorking, "")
		}
		if offered && known {
			s.turn.running, s.turn.handed, s.turn.heard = true, []handover{h}, time.Now()
			s.turn.waking, s.turn.woke, s.turn.unheeded = s.threads.Client != nil, []handover{h}, true
		}
	})
	if !offered {
		return false
	}
	taken := show(h.News)
	s.change(func() {
		switch {
		case taken && !known:
			s.saw(h)
		case !taken && s.turn.overtaken:
			s.turn.handed, s.turn.waking = nil, false
		case !taken:
			s.endTurn(false)
			s.setStatus(wire.StatusIdle, "")
		}
	})
	return true
}

// withNews gives use what there is now, if anything. A turn does not wait for a session.
func (s *Server) withNews(ctx context.Context, keep bool, use func(handover)) {
	now, cancel := context.WithCancel(ctx)
	cancel()
	p, err := s.present(now, false)
	if err != nil || !s.mail.lock.acquire(ctx) {
		return
	}
	defer s.mail.lock.release()
	if n := s.gatherCalls(ctx, p.Session).with(ctx, p.Session, keep); !n.Empty() {
		use(handover{News: n, session: p.Session})
	}
}

// offerNews has a hook add the news to a prompt.
func (s *Server) offerNews(ctx context.Context, show func(news.News) bool) {
	s.withNews(ctx, true, func(h handover) {
		if show(h.News) {
			s.change(func() { s.saw(h) })
		}
	})
}

// noticeNews is for a prompt to which a hook must not add what others wrote. Codex's server takes that as a tool's
// output. Otherwise it returns a notice, on which the model fetches it.
func (s *Server) noticeNews(ctx context.Context) (notice string) {
	var threads codex.Threads
	var thread codex.ThreadID
	var needless bool
	s.look(func() {
		threads, thread = s.threads, codex.ThreadID(s.conversation.id)
		needless = s.turn.overtaken || s.conversation.aside
	})
	if needless {
		return ""
	}
	s.withNews(ctx, threads.Client != nil, func(h handover) {
		if threads.Client == nil || threads.Add(ctx, thread, news.Tool, h.Text()) != nil {
			notice = h.Notice()
			return
		}
		h.late = true
		s.mail.try(h.Letters, h.Unread.Posts)
		s.change(func() { s.turn.handed = append(s.turn.handed, h) })
	})
	return notice
}

// readNews answers the model's own call for it.
func (s *Server) readNews(ctx context.Context) (n news.News) {
	s.change(func() { s.settle(false) })
	s.withNews(ctx, true, func(h handover) {
		n = h.News
		s.change(func() {
			s.turn.handed = slices.DeleteFunc(s.turn.handed, func(h handover) bool { return h.late })
			s.saw(h)
		})
	})
	return n
}
