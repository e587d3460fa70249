package socket

import (
	"context"
	"errors"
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
		later := slices.ContainsFunc(caller.sockets(), func(a address) bool {
			return caller.sibling(a) && a.keeper.Running()
		})
		s.change(func() { s.conversation.later = later })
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
			if !codex.Is(s.host.Args) || s.joinCodex(configure) {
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
