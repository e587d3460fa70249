package desk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/mcptools"
	"github.com/muster/muster/services/muster/internal/serving"
	"github.com/muster/muster/services/muster/internal/worktree"
)

var errDismissed = errors.New("an operator has stopped this agent, so stop working and tell your user, who can start it again")

func dismissed(why error) error { return fmt.Errorf("%w (%s)", errDismissed, why.Error()) }

// MCP describes an MCP server. Under a run, only Dir and Timeout are used.
type MCP struct {
	Mesh  muster.Config
	Agent wire.Agent
	Dir   string
	// Interval and Lifetime default to the fleet's settings.
	Interval, Lifetime time.Duration
	Timeout            time.Duration
}

// ServeMCP speaks MCP until its input or ctx ends: in the session of the run around the agent, or else in one of its own.
func ServeMCP(ctx context.Context, config MCP, in io.ReadCloser, out io.WriteCloser) error {
	host, _ := os.Hostname() // A label is not worth failing for.
	opening := &muster.SessionConfig{
		Agent: config.Agent, Interval: config.Interval, Lifetime: config.Lifetime, Seat: wire.Seat("mcp-" + uuid.NewString()),
		Title:  wire.CutText(strings.ToValidUTF8(worktree.Root(config.Dir), "?"), wire.MaxTitleBytes),
		Labels: map[string]string{"host": host, "pid": strconv.Itoa(os.Getpid())},
	}
	caller, unreachable := NewCaller(config.Dir)
	// Another server of the same agent is a sibling, with a life of its own.
	above := slices.DeleteFunc(caller.desks(), func(a address) bool { return a.anchor == caller.Agent().ID && a.anchor != a.keeper })
	asking, cancel := context.WithTimeout(ctx, config.Timeout)
	visit, err := caller.ask(asking, Request{Tools: config.Dir}, above)
	if cancel(); err == nil && !visit.Guest {
		return visit.relay(ctx, in, out)
	} else if err == nil {
		// A server between that desk and this agent is the nearer parent, and the environment names it.
		if visit.Close(); os.Getenv("MUSTER_SEAT") == "" || visit.at.anchor != visit.at.keeper {
			opening.Parent = visit.Session
		}
	}

	d := New(Config{Seat: opening.Seat, Timeout: config.Timeout})
	d.hosted = true
	d.setStatus(wire.StatusIdle, "")
	if unreachable == nil {
		self, _ := proc.Self() // The caller has been identified the same way.
		d.owner = caller.Agent().ID
		unreachable = d.listen(address{anchor: d.owner, keeper: self, parent: os.Getppid(), tree: treeOf(config.Dir)})
	}
	if unreachable != nil {
		serving.Say("hooks will not find this session: %v", unreachable)
	}
	staying, leave := context.WithCancel(context.WithoutCancel(ctx))
	left := make(chan struct{})
	go func() {
		defer close(left)
		d.stay(staying, config, opening)
	}()
	err = mcptools.Serve(ctx, d.tools(config.Dir), in, out)
	d.Close()
	leave()
	<-left
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil //nolint:nilerr // Both are ordinary ways to end.
	}
	return err
}

// stay keeps the desk in a session whenever a mesh allows it, until ctx ends or an operator dismisses it.
func (d *Desk) stay(ctx context.Context, config MCP, opening *muster.SessionConfig) {
	var client *muster.Client
	disconnect := func() {
		if client != nil {
			client.Close()
			client = nil
		}
	}
	defer disconnect()
	for said := ""; ; {
		var err error
		if client == nil {
			client, err = muster.Connect(context.WithoutCancel(ctx), config.Mesh)
		}
		if err == nil {
			err = serving.Keep(ctx, client, opening, config.Timeout, func(session *muster.Session) {
				said = ""
				d.Attach(client, session)
			})
		}
		if ctx.Err() != nil {
			return
		}
		final := errors.Is(err, muster.ErrRetired) || exit.For(err) == exit.Stopped
		if final {
			err = dismissed(errors.New(strings.TrimPrefix(err.Error(), "stopped serving: ")))
		}
		if d.change(func() { d.absence = err }); err.Error() != said {
			said = err.Error()
			serving.Say("no session: %v", err)
		}
		delay := pause
		switch {
		case final:
			<-ctx.Done() // Subagents are still signing out on this connection.
		case errors.Is(err, muster.ErrFrozen):
			delay = 2 * time.Second // Each refusal costs the mesh a write.
		case !errors.Is(err, muster.ErrUnavailable):
			disconnect() // The credentials may be replaced.
			delay = 5 * time.Second
		}
		if !link.Sleep(ctx, delay) {
			return
		}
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
