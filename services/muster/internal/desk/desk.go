package desk

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/mcptools"
)

// pause is the time between looks at what sends no word: a process's exit, or a mesh's return.
const pause = 500 * time.Millisecond

// Config describes the session that a desk serves.
type Config struct {
	Seat wire.Seat
	// Timeout is how long the mesh has to answer a tool.
	Timeout time.Duration
	// Kept is the run's own lease, which the agent cannot release.
	Kept []wire.Resource
}

// Desk serves one process's successive sessions to a coding agent.
type Desk struct {
	config Config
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
	presence mcptools.Presence
	absence  error // Why there is no session, once that is known.
	owner    proc.ID
	status   status
	children map[string]context.CancelFunc
}

// status is what the owner last said. Said counts the times, since a command may have set another in between.
type status struct {
	value wire.Status
	note  string
	said  int
}

// New returns a desk with no session, which nobody can reach yet.
func New(config Config) *Desk {
	d := &Desk{config: config, changed: make(chan struct{}), children: map[string]context.CancelFunc{}}
	d.mail.turn = make(chan struct{}, 1)
	d.ctx, d.stop = context.WithCancel(context.Background())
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

// Attach makes session the one that the desk acts in.
func (d *Desk) Attach(client *muster.Client, session *muster.Session) {
	d.change(func() {
		d.presence, d.absence = mcptools.Presence{Client: client, Session: session}, nil
		if !d.hosted && !d.owner.Running() {
			d.status.value = "" // The last word of a command that is being restarted.
		}
		d.spawn(func() { d.report(session) })
	})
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
func (d *Desk) present(ctx context.Context, patient bool) (mcptools.Presence, error) {
	for {
		d.mu.Lock()
		presence, absence, changed := d.presence, d.absence, d.changed
		d.mu.Unlock()
		if presence.Session != nil && presence.Session.Context().Err() == nil {
			return presence, nil
		}
		if absence != nil && !patient {
			return mcptools.Presence{}, absence
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return mcptools.Presence{}, cmp.Or[error](absence, wire.Errorf(muster.ErrUnavailable, "no mesh has given this agent a session yet"))
		}
	}
}

// admit reports whether the caller owns the desk. At a run's, the first agent to come does, until it exits.
func (d *Desk) admit(r Request) (owns bool) {
	d.change(func() {
		// Another seat means that some server stands between the run and this agent.
		if !d.hosted && r.Agent != d.owner && (r.Seat == "" || r.Seat == d.config.Seat) && !d.owner.Running() {
			d.dismissChildren()
			d.owner = r.Agent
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

func (d *Desk) setStatus(value wire.Status, note string) {
	d.change(func() { d.status = status{value, wire.CutText(note, wire.MaxNoteBytes), d.status.said + 1} })
}

// report keeps a session's status, so that no hook waits for the mesh to store one.
func (d *Desk) report(session *muster.Session) {
	ctx, cancel := context.WithCancel(session.Context())
	defer cancel()
	defer context.AfterFunc(d.ctx, cancel)()
	for stored := 0; ctx.Err() == nil; {
		d.mu.Lock()
		latest, changed := d.status, d.changed
		d.mu.Unlock()
		if latest.said == stored || latest.value == "" {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		} else if err := session.SetStatus(ctx, latest.value, latest.note); !errors.Is(err, muster.ErrUnavailable) {
			stored = latest.said
		}
	}
}
