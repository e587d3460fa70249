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
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/coding/mcp"
	"github.com/muster/muster/services/muster/internal/worktree"
)

var errDismissed = errors.New(
	"an operator has stopped this agent, so stop working and tell your user, who can start it again")

func dismissed(why error) error { return fmt.Errorf("%w (%s)", errDismissed, why.Error()) }

// ServeMCP speaks MCP for the agent in dir, until its input or ctx ends: in the
// session of the run around the agent, or else in one of its own that config describes.
func ServeMCP(ctx context.Context, config session.Config, dir string, in io.ReadCloser, out io.WriteCloser) error {
	config.Restart = true
	k := session.New(config, "mcp", strings.ToValidUTF8(worktree.Root(dir), "?"))
	caller, unreachable := NewCaller(dir)
	// Another server of the same agent is a sibling, with a life of its own.
	above := slices.DeleteFunc(caller.sockets(), func(a address) bool {
		return a.ancestor == caller.Agent().ID && a.ancestor != a.keeper
	})
	asking, cancel := context.WithTimeout(ctx, config.Timeout)
	conn, err := caller.ask(asking, Request{Tools: dir}, above)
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
	s.hosted = true
	s.setStatus(wire.StatusIdle, "")
	if unreachable == nil {
		self, _ := proc.Self() // The caller has been identified the same way.
		s.owner = caller.Agent().ID
		unreachable = s.listen(address{ancestor: s.owner, keeper: self, parent: os.Getppid(), tree: treeOf(dir)})
	}
	if unreachable != nil {
		k.Say("hooks will not find this session: %v", unreachable)
	}
	staying, leave := context.WithCancel(context.WithoutCancel(ctx))
	left := make(chan struct{})
	go func() {
		defer close(left)
		s.stay(staying)
	}()
	err = mcp.Serve(ctx, s.tools(dir), in, out)
	s.Close()
	leave()
	<-left
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil //nolint:nilerr // Both are ordinary ways to end.
	}
	return err
}

// stay keeps the socket in a session whenever a mesh allows it, until ctx ends or an operator dismisses it.
func (s *Server) stay(ctx context.Context) {
	k := s.keeper
	defer k.Leave(ctx, session.Ending{})
	for {
		err := k.Connect(ctx)
		if err == nil {
			err = s.keep(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		delay := pause
		switch {
		case errors.Is(err, muster.ErrRetired), errors.Is(err, muster.ErrNotLive):
			k.SignOut(ctx, session.Ending{})
			err, delay = dismissed(err), session.Forever // Subagents are still signing out on this connection.
		case errors.Is(err, muster.ErrFrozen):
			delay = 2 * time.Second // Each refusal costs the mesh a write.
		case !errors.Is(err, muster.ErrUnavailable):
			k.Disconnect() // The credentials may be replaced.
			delay = 5 * time.Second
		}
		s.setAbsence(err)
		if !link.Sleep(ctx, delay) {
			return
		}
	}
}

// keep returns why the socket has no session, and can get none now.
func (s *Server) keep(ctx context.Context) error {
	err := s.keeper.Open(ctx)
	for err == nil {
		err = s.keeper.Keep(ctx)
		if dismissal, ok := errors.AsType[session.Dismissal](err); ok { // Only the mesh can tell it from a freeze.
			unsure := time.AfterFunc(session.LookupTimeout, func() { s.setAbsence(dismissed(dismissal)) })
			err = s.keeper.Open(ctx)
			unsure.Stop()
		}
	}
	return err
}

// setAbsence says why there is no session, unless it has said that already.
func (s *Server) setAbsence(why error) {
	var before error
	s.change(func() { before, s.absence = s.absence, why })
	if before == nil || before.Error() != why.Error() {
		s.keeper.Say("no session: %v", why)
	}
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
