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
	"sync"
	"time"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/codex"
)

// ErrNoSocket means that neither `muster run` nor `muster mcp` keeps a session for this process's
// agent, or for one above it.
var ErrNoSocket = errors.New("the agent has no session")

var errNoParent = errors.New("cannot tell which process started this one")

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
		return Caller{Dir: dir}, cmp.Or(err, errNoParent)
	}
	agent := slices.IndexFunc(ancestors, func(a proc.Ancestor) bool {
		return len(a.Args) == 0 || !slices.Contains(wrappers, strings.TrimPrefix(filepath.Base(a.Args[0]), "-"))
	})
	if agent < 0 {
		agent = len(ancestors) - 1
	}
	daemon := slices.IndexFunc(ancestors, func(a proc.Ancestor) bool { return codex.IsDaemon(a.Args) })
	if daemon >= 0 {
		ancestors = ancestors[:daemon+1] // Those above it are only of the terminal that happened to start it.
	}
	return Caller{Dir: dir, ancestors: ancestors, agent: agent}, nil
}

// Agent returns the agent's process, which is zero if it is not known.
func (c Caller) Agent() proc.Ancestor {
	if len(c.ancestors) == 0 {
		return proc.Ancestor{}
	}
	return c.ancestors[c.agent]
}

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

// Ask brings a request to the nearest socket that will have its conversation, or fails with [ErrNoSocket].
func (c Caller) Ask(ctx context.Context, r Request) (*Conn, error) {
	for {
		conn, err := c.ask(ctx, r, c.sockets())
		if !errors.Is(err, errDeclined) {
			return conn, err
		}
		// Codex may be starting the conversation's own server. The caller needs time for what it does without one.
		if deadline, _ := ctx.Deadline(); time.Until(deadline) < pause/2 || !link.Sleep(ctx, pause/20) {
			return nil, ErrNoSocket
		}
	}
}

var errDeclined = errors.New("each socket of the agent has another conversation")

// ask tries the sockets of one ancestor after another, and each of those ever more firmly.
func (c Caller) ask(ctx context.Context, r Request, sockets []address) (*Conn, error) {
	if len(sockets) == 0 {
		return nil, ErrNoSocket
	}
	r.Agent, r.Seat, r.Server = c.Agent().ID, wire.Seat(os.Getenv("MUSTER_SEAT")), codex.Socket(c.Agent())
	further := slices.IndexFunc(sockets, func(a address) bool { return a.ancestor != sockets[0].ancestor })
	if further < 0 {
		further = len(sockets)
	}
	declined := false
	for _, r.Claim = range []claim{ownOnly, ifVacant, regardless} {
		for _, at := range sockets[:further] {
			conn, err := call(ctx, at, r)
			switch {
			case errors.Is(err, ErrNoSocket):
			case err != nil && ctx.Err() == nil && r.Claim == ownOnly && further > 1: // Another's, as it exits.
			case err != nil || !conn.Declined:
				return conn, err
			default:
				conn.Close()
				declined = true
			}
		}
	}
	if declined {
		return nil, errDeclined
	}
	return c.ask(ctx, r, sockets[further:])
}

// call fails with [ErrNoSocket] if the socket's process has ended.
func call(ctx context.Context, at address, r Request) (*Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", at.path())
	if err != nil {
		return nil, ErrNoSocket
	}
	v := &Conn{conn: conn, in: bufio.NewReader(conn), at: at}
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

// tellOthers returns the replies of those of this user's other sockets that answer promptly.
func (s *Server) tellOthers(ctx context.Context, aside Aside) []Reply {
	ctx, cancel := context.WithTimeout(ctx, pause/2)
	defer cancel()
	all := addresses(s.address.keeper.Boot)
	replies := make([]Reply, len(all))
	var calls sync.WaitGroup
	for i, at := range all {
		if at.keeper == s.address.keeper {
			continue
		}
		calls.Go(func() {
			if conn, err := call(ctx, at, Request{Aside: &aside}); err == nil {
				replies[i] = conn.Reply
				conn.Close()
			}
		})
	}
	calls.Wait()
	return replies
}

// ViewerClosed tells the run that started this process to close its viewers, and returns its conversation.
func ViewerClosed(ctx context.Context) Conversation {
	caller, _ := NewCaller(".") // One that knows no ancestor finds no socket.
	conn, err := caller.Ask(ctx, Request{Aside: &Aside{ViewerClosed: true}})
	if err != nil {
		return ""
	}
	defer conn.Close()
	return conn.Conversation
}

// Confirm tells the socket that the news has been printed.
func (v *Conn) Confirm() { _, _ = v.conn.Write([]byte{'\n'}) } // If it has gone, it is shown again.

// Close ends the conn.
func (v *Conn) Close() { _ = v.conn.Close() }
