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

var errDismissed = errors.New("an operator has stopped this agent, so stop working and tell your user, who can start it again")

func dismissed(why error) error { return fmt.Errorf("%w (%s)", errDismissed, why.Error()) }

// ServeMCP speaks MCP for the agent in dir, until its input or ctx ends: in the
// session of the run around the agent, or else in one of its own that config describes.
func ServeMCP(ctx context.Context, config session.Config, dir string, in io.ReadCloser, out io.WriteCloser) error {
	config.Restart = true
	k := session.New(config, "mcp", strings.ToValidUTF8(worktree.Root(dir), "?"))
	caller, unreachable := NewCaller(dir)
	// Another server of the same agent is a sibling, with a life of its own.
	above := slices.DeleteFunc(caller.desks(), func(a address) bool { return a.anchor == caller.Agent().ID && a.anchor != a.keeper })
	asking, cancel := context.WithTimeout(ctx, config.Timeout)
	visit, err := caller.ask(asking, Request{Tools: dir}, above)
	if cancel(); err == nil && !visit.Guest {
		return visit.relay(ctx, in, out)
	} else if err == nil {
		// A server between that desk and this agent is the nearer parent, and the environment names it.
		if visit.Close(); os.Getenv("MUSTER_SEAT") == "" || visit.at.anchor != visit.at.keeper {
			k.Opening.Parent = visit.Session
		}
	}

	d := New(k, Run{})
	d.hosted = true
	d.setStatus(wire.StatusIdle, "")
	if unreachable == nil {
		self, _ := proc.Self() // The caller has been identified the same way.
		d.owner = caller.Agent().ID
		unreachable = d.listen(address{anchor: d.owner, keeper: self, parent: os.Getppid(), tree: treeOf(dir)})
	}
	if unreachable != nil {
		k.Say("hooks will not find this session: %v", unreachable)
	}
	staying, leave := context.WithCancel(context.WithoutCancel(ctx))
	left := make(chan struct{})
	go func() {
		defer close(left)
		d.stay(staying)
	}()
	err = mcp.Serve(ctx, d.tools(dir), in, out)
	d.Close()
	leave()
	<-left
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil //nolint:nilerr // Both are ordinary ways to end.
	}
	return err
}

// stay keeps the desk in a session whenever a mesh allows it, until ctx ends or an operator dismisses it.
func (d *Desk) stay(ctx context.Context) {
	k := d.keeper
	defer k.Leave(ctx, session.Ending{})
	for {
		err := k.Connect(ctx)
		if err == nil {
			err = d.keep(ctx)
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
		d.setAbsence(err)
		if !link.Sleep(ctx, delay) {
			return
		}
	}
}

// keep returns why the desk has no session, and can get none now.
func (d *Desk) keep(ctx context.Context) error {
	err := d.keeper.Open(ctx)
	for err == nil {
		err = d.keeper.Keep(ctx)
		if dismissal, ok := errors.AsType[session.Dismissal](err); ok { // Only the mesh can tell it from a freeze.
			unsure := time.AfterFunc(session.LookupTimeout, func() { d.setAbsence(dismissed(dismissal)) })
			err = d.keeper.Open(ctx)
			unsure.Stop()
		}
	}
	return err
}

// setAbsence says why there is no session, unless it has said that already.
func (d *Desk) setAbsence(why error) {
	var before error
	d.change(func() { before, d.absence = d.absence, why })
	if before == nil || before.Error() != why.Error() {
		d.keeper.Say("no session: %v", why)
	}
}

// relay joins an MCP client to the desk's server, until either ends.
func (v *Visit) relay(ctx context.Context, in io.Reader, out io.Writer) error {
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
