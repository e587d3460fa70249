package socket

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
)

// ErrNoSocket means that neither `muster run` nor `muster mcp` keeps a session for this process's
// agent, or for one above it.
var ErrNoSocket = errors.New("the agent has no session")

// wrappers are the programs that may stand between an agent and a command that it starts.
var wrappers = []string{
	"sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "csh", "tcsh", "nu", "pwsh", "env", "timeout", "time",
}

// Caller is a hook or an MCP server, and the processes above it.
type Caller struct {
	// Dir is where the agent works.
	Dir       string
	ancestors []proc.Ancestor
	agent     int // Its place among them.
}

// NewCaller takes the nearest ancestor that is not a shell for the agent. No event says which that
// is, and the environment cannot, since an agent that another starts inherits it.
func NewCaller(dir string) (Caller, error) {
	ancestors, err := proc.Ancestors()
	if len(ancestors) == 0 {
		return Caller{Dir: dir}, cmp.Or(err, errors.New("cannot tell which process started this one"))
	}
	agent := slices.IndexFunc(ancestors, func(a proc.Ancestor) bool {
		return len(a.Args) == 0 || !slices.Contains(wrappers, strings.TrimPrefix(filepath.Base(a.Args[0]), "-"))
	})
	if agent < 0 {
		agent = len(ancestors) - 1
	}
	return Caller{Dir: dir, ancestors: ancestors, agent: agent}, nil
}

// Agent returns the agent's process.
func (c Caller) Agent() proc.Ancestor { return c.ancestors[c.agent] }

// Orphaned reports whether the agent has exited, or a shell through which it would hear of this process.
func (c Caller) Orphaned() bool {
	return slices.ContainsFunc(c.ancestors[:c.agent+1], func(a proc.Ancestor) bool { return !a.Running() })
}

// sockets returns those that the caller may use, the likeliest to be its agent's first.
func (c Caller) sockets() (found []address) {
	if len(c.ancestors) == 0 {
		return nil
	}
	all, tree := addresses(c.Agent().Boot), treeOf(c.Dir)
	distance := func(a address) (far int) {
		far = slices.IndexFunc(c.ancestors, func(up proc.Ancestor) bool { return up.PID == a.parent })
		if far < 0 {
			far = len(c.ancestors)
		}
		if a.tree != tree {
			far += len(c.ancestors) + 1
		}
		return far
	}
	for _, up := range c.ancestors[c.agent:] {
		here := slices.DeleteFunc(slices.Clone(all), func(a address) bool { return a.ancestor != up.ID })
		slices.SortFunc(here, func(a, b address) int {
			return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(a.keeper.Started, b.keeper.Started),
				cmp.Compare(a.keeper.PID, b.keeper.PID))
		})
		found = append(found, here...)
	}
	return found
}

// Conn is a connection to a socket that has answered. Close it.
type Conn struct {
	Reply
	conn net.Conn
	in   *bufio.Reader
	at   address
}

// Ask brings a request to the nearest socket, or fails with [ErrNoSocket].
func (c Caller) Ask(ctx context.Context, r Request) (*Conn, error) { return c.ask(ctx, r, c.sockets()) }

func (c Caller) ask(ctx context.Context, r Request, sockets []address) (*Conn, error) {
	for _, at := range sockets {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", at.path())
		if err != nil {
			continue // Its process was killed.
		}
		v := &Conn{conn: conn, in: bufio.NewReader(conn), at: at}
		r.Agent, r.Seat = c.Agent().ID, wire.Seat(os.Getenv("MUSTER_SEAT"))
		stop := context.AfterFunc(ctx, v.Close)
		if err = writeLine(conn, r); err == nil {
			err = readLine(v.in, &v.Reply)
		}
		stop()
		if err != nil {
			v.Close()
			return nil, cmp.Or(ctx.Err(), err)
		}
		return v, nil
	}
	return nil, ErrNoSocket
}

// Confirm tells the socket that the letters have been shown.
func (v *Conn) Confirm() { _, _ = v.conn.Write([]byte{'\n'}) } // If it has gone, they are shown again.

// Close ends the conn.
func (v *Conn) Close() { _ = v.conn.Close() }
