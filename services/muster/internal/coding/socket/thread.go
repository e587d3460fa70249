package socket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/muster/muster/services/muster/internal/coding/codex"
)

// joinCodex reports whether Codex started this process for a conversation, and not for a subagent. Without a server
// to ask, only its first is taken for one, and any other waits for a hook or a call.
func (s *Server) joinCodex(configure Configure) bool {
	threads, err := dialCodex(s.ctx, s.server)
	if err != nil {
		s.change(func() { s.server = "" })
		return s.await(s.ctx, func() bool { return !s.conversation.later || s.conversation.id != "" })
	}
	thread, found := s.identify(threads)
	if !found || thread.Root != thread.ID {
		threads.Close()
		return false
	}
	s.change(func() {
		s.conversation.aside = thread.Aside()
		s.turnTo(Conversation(thread.ID))
	})
	terminal := s.findTerminal(threads)
	if thread.Aside() {
		threads.Close()
	} else {
		s.occupy(terminal)
		s.change(func() {
			s.spawn(func() { s.watchTerminal(threads) })
			s.spawn(func() {
				s.followCodex(threads, func(context.Context) {
					if threads.Resumed() == thread.ID {
						s.change(s.regainTerminal)
					}
				})
			})
		})
	}
	if !codex.IsDaemon(s.host.Args) {
		return true
	}
	codex.TakeVariables(terminal)
	s.change(func() { s.conversation.inRun = os.Getenv("MUSTER_SEAT") != "" })
	config, err := configure()
	if err != nil {
		s.setAbsence(err)
		return false
	}
	s.keeper.Mesh, s.keeper.Agent, s.keeper.Opening.Agent = config.Mesh, config.Agent, config.Agent
	return true
}

// route notes whose call this is. For a subagent's, it connects to the tools of its conversation's session.
func (s *Server) route(ctx context.Context, caller Caller, thread, root codex.ThreadID) (io.ReadWriteCloser, error) {
	subagent := root != "" && root != thread
	if own := s.called(); own != "" && own != thread && !subagent {
		return nil, errors.New("this server belongs to another conversation; " +
			"tell your user to set features.mcp_connection_sharing = false in Codex's config.toml")
	}
	s.change(func() {
		c := &s.conversation
		c.caller, c.subagent = thread, c.subagent || subagent
		if root == thread {
			s.turnTo(Conversation(root))
		}
	})
	if !subagent {
		return nil, nil //nolint:nilnil // It is this process's to answer.
	}
	conn, err := caller.Ask(ctx, Request{Tools: caller.Dir, Conversation: Conversation(root)})
	if err != nil {
		return nil, fmt.Errorf("reach the session of this subagent's conversation: %w", err)
	}
	return struct {
		io.Reader
		io.WriteCloser
	}{conn.in, conn.conn}, nil
}

// identify returns the thread for which Codex started this process. It fails once either has ended.
func (s *Server) identify(threads codex.Threads) (codex.Thread, bool) {
	probed := map[codex.ThreadID]bool{}
	for {
		ctx, cancel := context.WithTimeout(s.ctx, codexWithin)
		loaded, _ := threads.Loaded(ctx) // It is asked again.
		slices.Sort(loaded)
		for _, id := range slices.Backward(loaded) {
			if s.called() == "" && !probed[id] {
				probed[id] = threads.Probe(ctx, id) == nil
			}
		}
		thread, err := threads.Read(ctx, s.called())
		cancel()
		if err == nil {
			return thread, true
		}
		select {
		case <-threads.Changed:
		case <-time.After(pause):
		case <-threads.Done():
			return thread, false
		case <-s.ctx.Done():
			return thread, false
		}
	}
}

func (s *Server) called() (id codex.ThreadID) {
	s.look(func() { id = s.conversation.caller })
	return id
}
