package socket

import (
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/coding/codex"
)

// turn is what the conversation is doing. The server's lock guards it, and every method here is called under that.
type turn struct {
	running bool
	// id is that of Codex's latest.
	id codex.TurnID
	// blocked is set if the owner last said that it waits for its user.
	blocked bool
	// heard is when the owner last said anything of it.
	heard time.Time
	// handed is what its model is being shown.
	handed []handover
	// woke is what Claude Code was last woken with, until it says so. Overtaken is set if a prompt came before that.
	woke      []handover
	overtaken bool
	// unheeded is set from a wake until the next hook.
	unheeded bool
	// wakes counts those since the last prompt or tool, and wokenAt is the time of the last.
	wakes   int
	wokenAt time.Time
	// waking is set from the decision to wake Codex until its server has named the new turn.
	waking bool
	// background is set if the last one left tasks running.
	background bool
	// statusFile is Claude Code's, once that is being watched.
	statusFile string
}

func (t *turn) idle() bool { return !t.running && !t.blocked }

// past reports whether a turn of Codex's is over. Its last hook may come after its server has told of that.
func (t *turn) past(id codex.TurnID) bool {
	return id != "" && (id < t.id || id == t.id && t.waking && !t.overtaken)
}

// advance takes in an event of the conversation.
func (s *Server) advance(r Request) {
	t := &s.turn
	if r.Step == Opened && len(t.handed) > 0 { // It was woken before this arrived.
		return
	}
	if r.Step != Prompted && t.past(r.Turn) {
		return
	}
	if r.Step != "" || r.Status != "" {
		t.heard, t.unheeded = time.Now(), false
	}
	if r.Step == Prompted || r.Step == Acted {
		t.wakes = 0
	}
	switch r.Step {
	case Prompted:
		// What this prompt has overtaken joins Codex's turn. Claude Code says when it comes to it.
		for i := range t.handed {
			t.handed[i].late = true
		}
		t.id, t.running, t.overtaken = r.Turn, true, len(t.handed) > 0
		if r.Turn == "" {
			t.handed = nil
		}
		s.regainTerminal()
	case Woken:
		t.running = true
		if t.woke != nil {
			t.handed, t.woke = t.woke, nil
		}
	case Acted:
		if !t.running {
			s.threads.Recheck() // A command may have outlasted its turn.
		}
		t.running = true
		s.settle(false)
	case Opened, Completed, Broken, Closed:
		s.conversation.closed, t.background = r.Step == Closed, r.Step == Completed && !r.Alone
		s.endTurn(r.Step == Completed)
	}
	if r.Unblocked && t.blocked {
		r.Status = wire.StatusWorking
	}
	if r.Status != "" {
		s.setStatus(r.Status, r.Note)
	}
	if r.Stopped != "" && !t.running { // The subagent has outlasted its turn.
		s.releaseEdits(false)
	}
}

// endTurn may be called again, since both a hook and a look at the agent may tell of it.
func (s *Server) endTurn(completed bool) {
	if completed {
		s.settle(true)
	}
	if s.turn.running {
		s.turn.running, s.turn.waking, s.turn.unheeded, s.turn.handed = false, false, false, nil
	}
	s.releaseEdits(false)
}

// setStatus does not wait for the mesh to store it, so that no hook does.
func (s *Server) setStatus(value wire.Status, note string) {
	s.turn.blocked = value == wire.StatusBlocked
	s.keeper.Report(session.Status{Value: value, Note: note})
}

// follow begins to look at the agent itself, for what its hooks leave untold.
func (s *Server) follow(r Request) {
	if r.Server != "" && s.server == "" && !s.hosted {
		s.server = r.Server
		s.spawn(func() { s.followRunsCodex(r.Server) })
	}
	if r.StatusFile != "" && s.turn.statusFile == "" {
		s.turn.statusFile = r.StatusFile
		talk, owner := s.conversation.ctx, s.owner
		s.spawn(func() { s.followClaude(func() bool { return talk.Err() == nil && s.owner == owner }) })
	}
}
