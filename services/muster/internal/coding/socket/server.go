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
	"github.com/muster/muster/services/muster/internal/coding/codex"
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
	edits  edits
	// listener is nil if hooks cannot reach the socket.
	listener net.Listener
	address  address
	// hosted is set if the owner is the agent that started this process, for good. Host is then that agent.
	hosted bool
	host   proc.Ancestor

	mu           sync.Mutex
	changed      chan struct{} // Closed and replaced when any of the below changes.
	presence     mcp.Presence
	name         wire.Agent // That of its last session.
	absence      error      // Why there is no session, once that is known.
	owner        proc.ID
	conversation conversation
	turn         turn
	changes      changes
	children     map[string]context.CancelFunc
	// server is the socket of the owner, if that is Codex's app-server. Threads has no client unless it is reached.
	server  string
	threads codex.Threads
	// asides are the side chats of a run's server.
	asides []codex.ThreadID
}

// New returns a server for the sessions that the keeper is yet to open. Nobody can reach it yet.
func New(keeper *session.Keeper, run Run) *Server {
	s := &Server{
		keeper: keeper, seat: keeper.Opening.Seat, run: run, name: keeper.Agent,
		changed: make(chan struct{}), children: map[string]context.CancelFunc{},
		mail: mail{lock: newLock()}, edits: edits{lock: newLock(), held: map[wire.Fence]editLease{}},
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.conversation.begin()
	keeper.Opened = func() {
		s.change(func() {
			s.presence, s.absence = mcp.Presence{Client: keeper.Client, Session: keeper.Session}, nil
			s.name = keeper.Session.Agent()
		})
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

// look calls read under the lock, and returns what is closed at the next change.
func (s *Server) look(read func()) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	read()
	return s.changed
}

// await reports whether a condition, which is tried under the lock, has come to hold before ctx ended.
func (s *Server) await(ctx context.Context, condition func() bool) (holds bool) {
	for {
		changed := s.look(func() { holds = condition() })
		if holds {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// while returns a context that also ends once the condition does not hold.
func (s *Server) while(ctx context.Context, condition func() bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		s.await(ctx, func() bool { return !condition() })
	}()
	return ctx, cancel
}

// present returns the live session. It waits for one that may be about to open, and with patience for any.
func (s *Server) present(ctx context.Context, patient bool) (p mcp.Presence, absence error) {
	s.await(ctx, func() bool {
		p, absence = s.presence, s.absence
		p.Conversation = s.conversation.ctx
		if p.Session != nil {
			ending := context.Cause(p.Session.Context())
			if ending == nil {
				return true
			}
			if absence == nil && killed(ending) { // A run's command may take a while to stop.
				absence = dismissed(ending)
			}
		}
		p = mcp.Presence{}
		return absence != nil && !patient
	})
	if p.Session != nil {
		return p, nil
	}
	return p, cmp.Or[error](absence, wire.Errorf(muster.ErrUnavailable, "no mesh has given this agent a session yet"))
}

// lock is a mutex that can be given up on.
type lock chan struct{}

func newLock() lock { return make(lock, 1) }

func (l lock) acquire(ctx context.Context) bool {
	select {
	case l <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (l lock) release() { <-l }

// repeat calls try under the lock until that reports that it is done, or ctx ends. Once the server is closing, it
// makes no further try.
func (s *Server) repeat(ctx context.Context, l lock, try func(context.Context) (done bool)) {
	for l.acquire(ctx) {
		done := try(ctx)
		l.release()
		if done || !link.Sleep(s.ctx, pause) {
			return
		}
	}
}
