package socket

import (
	"cmp"
	"context"
	"net"
	"sync"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/coding/mcp"
)

// pause is the time between looks at what sends no word: a process's exit, or a mesh's return.
const pause = 500 * time.Millisecond

// Run says what an agent under `muster run` must know of that.
type Run struct {
	// Kept is the run's own lease, which the agent cannot release.
	Kept []wire.Resource
	// InAttempt is set if the run is inside an attempt of its own agent.
	InAttempt bool
}

// Desk serves one process's successive sessions to a coding agent.
type Desk struct {
	keeper *session.Keeper
	seat   wire.Seat
	run    Run
	ctx    context.Context
	stop   context.CancelFunc
	tasks  sync.WaitGroup
	mail   mail
	// listener is nil if hooks cannot reach the desk.
	listener net.Listener
	// hosted is set if the owner is the agent that started this process, for good.
	hosted bool

	mu       sync.Mutex
	changed  chan struct{} // Closed and replaced when any of the below changes.
	presence mcp.Presence
	absence  error // Why there is no session, once that is known.
	owner    proc.ID
	blocked  bool // The owner last said that it waits for its user.
	children map[string]context.CancelFunc
}

// New returns a desk for the sessions that the keeper is yet to open. Nobody can reach it yet.
func New(keeper *session.Keeper, run Run) *Desk {
	d := &Desk{
		keeper: keeper, seat: keeper.Opening.Seat, run: run,
		changed: make(chan struct{}), children: map[string]context.CancelFunc{},
	}
	d.mail.turn = make(chan struct{}, 1)
	d.ctx, d.stop = context.WithCancel(context.Background())
	keeper.Opened = func() {
		d.change(func() { d.presence, d.absence = mcp.Presence{Client: keeper.Client, Session: keeper.Session}, nil })
	}
	return d
}

// Close signs the subagents out. Call it before the session's own sign-out.
func (d *Desk) Close() {
	d.change(d.stop)
	if d.listener != nil {
		_ = d.listener.Close() // It removes the socket.
	}
	d.tasks.Wait()
}

// spawn runs a task that Close waits for, unless that has begun. The caller holds the lock.
func (d *Desk) spawn(task func()) {
	if d.ctx.Err() == nil {
		d.tasks.Go(task)
	}
}

func (d *Desk) change(apply func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	apply()
	close(d.changed)
	d.changed = make(chan struct{})
}

// present returns the live session. It waits for one that may be about to open, and with patience for any.
func (d *Desk) present(ctx context.Context, patient bool) (mcp.Presence, error) {
	for {
		d.mu.Lock()
		presence, absence, changed := d.presence, d.absence, d.changed
		d.mu.Unlock()
		if presence.Session != nil && presence.Session.Context().Err() == nil {
			return presence, nil
		}
		if absence != nil && !patient {
			return mcp.Presence{}, absence
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return mcp.Presence{}, cmp.Or[error](absence, wire.Errorf(muster.ErrUnavailable, "no mesh has given this agent a session yet"))
		}
	}
}

// admit reports whether the caller owns the desk. At a run's, the first agent to come does, until it exits.
func (d *Desk) admit(r Request) (owns bool) {
	d.change(func() {
		// Another seat means that some server stands between the run and this agent.
		if !d.hosted && r.Agent != d.owner && (r.Seat == "" || r.Seat == d.seat) && !d.owner.Running() {
			d.dismissChildren()
			d.owner, d.blocked = r.Agent, false
			d.spawn(func() { d.watch(r.Agent) })
		}
		owns = r.Agent == d.owner
	})
	return owns
}

// watch signs out an owner's subagents once it has exited, since it may not say goodbye.
func (d *Desk) watch(owner proc.ID) {
	for owner.Running() && link.Sleep(d.ctx, pause) {
		continue
	}
	d.change(func() {
		if d.owner == owner {
			d.dismissChildren()
		}
	})
}

// setStatus does not wait for the mesh to store it, so that no hook does.
func (d *Desk) setStatus(value wire.Status, note string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.blocked = value == wire.StatusBlocked
	d.keeper.Report(session.Status{Value: value, Note: note})
}
