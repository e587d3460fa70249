package socket

import (
	"context"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/codex"
)

// findTerminal returns the process that shows the conversation, or zero.
func (s *Server) findTerminal(threads codex.Threads) proc.ID {
	if !codex.IsServer(s.host.Args) {
		return s.host.ID
	}
	if threads.Client == nil {
		return proc.ID{}
	}
	ctx, cancel := context.WithTimeout(s.ctx, codexWithin)
	defer cancel()
	return threads.Terminal(ctx, s.called())
}

// occupy notes that a terminal shows the conversation, and so shows no other.
func (s *Server) occupy(terminal proc.ID) {
	s.change(func() { s.conversation.terminal, s.conversation.unseen, s.conversation.left = terminal, false, false })
	if terminal.PID != 0 {
		s.tellOthers(s.ctx, Aside{Terminal: terminal})
	}
}

// regainTerminal is for a prompt or a resumption, which show that some terminal has the conversation. The caller holds
// the lock.
func (s *Server) regainTerminal() {
	c, threads := &s.conversation, s.threads
	if s.hosted && codex.Is(s.host.Args) && !c.aside && (c.unseen || c.terminal.PID == 0) {
		c.terminal, c.unseen, c.left = proc.ID{}, false, false
		s.spawn(func() { s.occupy(s.findTerminal(threads)) })
	}
}

// watchTerminal notes its exit, and the conversation's return in another.
func (s *Server) watchTerminal(threads codex.Threads) {
	for link.Sleep(s.ctx, pause) {
		var c conversation
		s.look(func() { c = s.conversation })
		if c.terminal.PID == 0 || c.terminal.Running() {
			continue
		}
		if next := s.findTerminal(threads); next.PID != 0 {
			s.occupy(next)
		} else if !c.left {
			s.change(func() {
				if now := &s.conversation; now.terminal == c.terminal {
					now.unseen, now.left = true, true
				}
			})
			if c.inRun { // Whatever a run has started ends with it.
				s.haltCodex()
			}
		}
	}
}
