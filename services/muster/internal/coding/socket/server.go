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

// Server serves one process's successive sessions to a coding agent.
type Server struct {
	keeper *session.Keeper
	seat   wire.Seat
	run    Run
	ctx    context.Context
	stop   context.CancelFunc
	tasks  sync.WaitGroup
	mail   mail
	// listener is nil if hooks cannot reach the socket.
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

// New returns a server for the sessions that the keeper is yet to open. Nobody can reach it yet.
func New(keeper *session.Keeper, run Run) *Server {
	s := &Server{
		keeper: keeper, seat: keeper.Opening.Seat, run: run,
		changed: make(chan struct{}), children: map[string]context.CancelFunc{},
	}
	s.mail.turn = make(chan struct{}, 1)
	s.ctx, s.stop = context.WithCancel(context.Background())
	keeper.Opened = func() {
		s.change(func() { s.presence, s.absence = mcp.Presence{Client: keeper.Client, Session: keeper.Session}, nil })
	}
	return s
}

// Close signs the subagents out. Call it before the session's own sign-out.
func (s *Server) Close() {
	s.change(s.stop)
	if s.listener != nil {
		_ = s.listener.Close() // It removes the socket.
	}
	s.tasks.Wait()
}

// spawn runs a task that Close waits for, unless that has begun. The caller holds the lock.
func (s *Server) spawn(task func()) {
	if s.ctx.Err() == nil {
		s.tasks.Go(task)
	}
}

func (s *Server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	close(s.changed)
	s.changed = make(chan struct{})
}

// present returns the live session. It waits for one that may be about to open, and with patience for any.
func (s *Server) present(ctx context.Context, patient bool) (mcp.Presence, error) {
	for {
		s.mu.Lock()
		presence, absence, changed := s.presence, s.absence, s.changed
		s.mu.Unlock()
		if presence.Session != nil && presence.Session.Context().Err() == nil {
			return presence, nil
		}
		if absence != nil && !patient {
			return mcp.Presence{}, absence
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return mcp.Presence{}, cmp.Or[error](absence,
				wire.Errorf(muster.ErrUnavailable, "no mesh has given this agent a session yet"))
		}
	}
}

// admit reports whether the caller owns the socket. At a run's, the first agent to come does, until it exits.
func (s *Server) admit(r Request) (owns bool) {
	s.change(func() {
		// Another seat means that some server stands between the run and this agent.
		if !s.hosted && r.Agent != s.owner && (r.Seat == "" || r.Seat == s.seat) && !s.owner.Running() {
			s.dismissChildren()
			s.owner, s.blocked = r.Agent, false
			s.spawn(func() { s.watch(r.Agent) })
		}
		owns = r.Agent == s.owner
	})
	return owns
}

// watch signs out an owner's subagents once it has exited, since it may not say goodbye.
func (s *Server) watch(owner proc.ID) {
	for owner.Running() && link.Sleep(s.ctx, pause) {
		continue
	}
	s.change(func() {
		if s.owner == owner {
			s.dismissChildren()
		}
	})
}

// setStatus does not wait for the mesh to store it, so that no hook does.
func (s *Server) setStatus(value wire.Status, note string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blocked = value == wire.StatusBlocked
	s.keeper.Report(session.Status{Value: value, Note: note})
}
