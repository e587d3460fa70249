package socket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/coding/codex"
	"github.com/muster/muster/services/muster/internal/coding/mcp"
	"github.com/muster/muster/services/muster/internal/worktree"
)

// Configure says whose sessions to keep, by this process's flags and its environment as that is now.
type Configure func() (session.Config, error)

// ServeMCP speaks MCP for the agent in dir, until its input or ctx ends: in the
// session of the run around the agent, or else in one of its own.
func ServeMCP(ctx context.Context, configure Configure, dir string, in io.ReadCloser, out io.WriteCloser) error {
	caller, _ := NewCaller(dir) // One that knows no ancestor finds no socket, and cannot listen.
	host := caller.Agent()
	if codex.IsDaemon(host.Args) {
		codex.TakeVariables(proc.ID{})
	}
	config, err := configure()
	if err != nil {
		return err
	}
	config.Restart = true
	k := session.New(config, "mcp", strings.ToValidUTF8(worktree.Root(dir), "?"))
	asking, cancel := context.WithTimeout(ctx, config.Timeout)
	conn, err := caller.ask(asking, Request{Tools: dir}, slices.DeleteFunc(caller.sockets(), caller.sibling))
	cancel()
	if err == nil && !conn.Guest {
		return conn.relay(ctx, in, out)
	} else if err == nil {
		// A server between that socket and this agent is the nearer parent, and the environment names it.
		conn.Close()
		if os.Getenv("MUSTER_SEAT") == "" || conn.at.ancestor != conn.at.keeper {
			k.Opening.Parent = conn.Session
		}
	}

	s := New(k, Run{})
	s.hosted, s.host, s.owner, s.server = true, host, host.ID, codex.Socket(host)
	s.setStatus(wire.StatusIdle, "")
	err = s.serveHost(ctx, caller, configure, in, out)
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil //nolint:nilerr // Both are ordinary ways to end.
	}
	return err
}

// serveHost speaks MCP to the agent that started this process, and keeps its sessions meanwhile.
func (s *Server) serveHost(
	ctx context.Context, caller Caller, configure Configure, in io.ReadCloser, out io.WriteCloser,
) error {
	staying, leave := context.WithCancel(context.WithoutCancel(ctx))
	var attending sync.WaitGroup
	defer attending.Wait()
	defer leave()
	defer s.Close()
	begin := sync.OnceFunc(func() {
		first := !slices.ContainsFunc(caller.sockets(), func(a address) bool {
			return caller.sibling(a) && a.keeper.Running()
		})
		self, err := proc.Self()
		if err == nil && s.host.PID == 0 {
			err = errNoParent
		}
		if err == nil {
			err = s.listen(address{ancestor: s.host.ID, keeper: self, parent: os.Getppid(), tree: treeOf(caller.Dir)})
		}
		if err != nil {
			s.keeper.Say("hooks will not find this session: %v", err)
		}
		attending.Go(func() {
			if !codex.Is(s.host.Args) || s.joinCodex(configure, first) {
				s.attend(staying)
			}
		})
	})
	tools := s.tools(caller.Dir)
	if codex.Is(s.host.Args) {
		tools.Thread = &mcp.Thread{
			Greeted: begin,
			Route: func(ctx context.Context, thread, root codex.ThreadID) (io.ReadWriteCloser, error) {
				return s.route(ctx, caller, thread, root)
			},
		}
	} else {
		begin()
	}
	return mcp.Serve(ctx, tools, in, out)
}

// sibling reports whether a socket is that of another server of the same agent, which has a life of its own.
func (c Caller) sibling(a address) bool { return a.ancestor == c.Agent().ID && a.ancestor != a.keeper }

// joinCodex reports whether Codex started this process for a conversation, and not for a subagent. Without a server
// to ask, only its first is taken for one, and any other waits for a hook or a call.
func (s *Server) joinCodex(configure Configure, first bool) bool {
	threads, err := dialCodex(s.ctx, s.server)
	if err != nil {
		s.change(func() { s.server = "" })
		return first || s.await(s.ctx, func() bool { return s.conversation.id != "" })
	}
	thread, found := s.identify(threads)
	if !found || thread.Ephemeral || thread.Root != thread.ID {
		threads.Close()
		return false
	}
	s.change(func() { s.turnTo(Conversation(thread.ID)) })
	terminal := s.findTerminal(threads)
	s.occupy(terminal)
	s.change(func() {
		s.spawn(func() { s.followCodex(threads, func(context.Context) {}) })
		s.spawn(func() { s.watchTerminal(threads) })
	})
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

// relay joins an MCP client to the socket's MCP server, until either ends.
func (v *Conn) relay(ctx context.Context, in io.Reader, out io.Writer) error {
	defer v.Close()
	defer context.AfterFunc(ctx, v.Close)()
	go func() {
		_, _ = io.Copy(v.conn, in) // Whichever side failed, the server's answer is to close.
		_ = v.conn.(*net.UnixConn).CloseWrite()
	}()
	if _, err := io.Copy(out, v.in); ctx.Err() == nil {
		return err
	}
	return nil
}
