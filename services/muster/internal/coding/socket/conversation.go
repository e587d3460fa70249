package socket

import (
	"context"
	"slices"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/codex"
	"github.com/muster/muster/services/muster/internal/coding/mcp"
)

// conversation is the one that a socket follows.
type conversation struct {
	// id is empty until the agent has told it.
	id     Conversation
	closed bool
	// ctx ends when the socket turns to another.
	ctx context.Context
	end context.CancelFunc

	// terminal is the Codex that shows it, if that is known, and unseen is set once that has exited or shows another.
	// Codex keeps it loaded for a minute more.
	terminal proc.ID
	unseen   bool
	// left is set if it has exited.
	left bool
	// aside is set on a side chat, which has a session only in a turn, and no mail. Later is set if Codex has
	// started another server before this one.
	aside, later bool
	// inRun is set if that terminal is in a run, which the daemon that does its turns is not.
	inRun bool
	// caller is the thread that Codex has named in a call of a tool. Subagent is set if that is one, whose
	// conversation another socket follows.
	caller   codex.ThreadID
	subagent bool
}

// attended reports whether the conversation needs a session. One whose terminal has gone may still finish its turn,
// but nobody will answer its question. The caller holds the lock.
func (s *Server) attended() bool {
	c, t := &s.conversation, &s.turn
	return !c.unseen && !c.aside || t.running && (!c.left || !t.blocked)
}

func (c *conversation) begin() { c.ctx, c.end = context.WithCancel(context.Background()) }

// admit decides whose the caller is. At a run's socket, the first agent to come owns it until it exits.
func (s *Server) admit(r Request) (reply Reply) {
	s.change(func() {
		// Another seat means that some server stands between the run and this agent.
		if !s.hosted && r.Agent != s.owner && (r.Seat == "" || r.Seat == s.seat) && !s.owner.Running() {
			s.dismissChildren()
			s.owner, s.server, s.conversation.id, s.turn = r.Agent, "", "", turn{}
			s.spawn(func() { s.watch(r.Agent) })
		}
		reply.Guest = r.Agent != s.owner
		if !reply.Guest && r.Conversation != "" && r.Conversation != s.conversation.id {
			reply.Declined, reply.Guest = s.meet(r)
		}
		if s.presence.Session != nil {
			reply.Session = s.presence.Session.ID()
		}
	})
	return reply
}

// meet decides about a conversation of the owner's that is not the socket's. The caller holds the lock.
func (s *Server) meet(r Request) (declined, guest bool) {
	c := &s.conversation
	aside := r.Unrecorded || slices.Contains(s.asides, codex.ThreadID(r.Conversation))
	vacant, begins := c.id == "" || c.closed, (r.Step == Opened || r.Step == Prompted) && !aside
	switch {
	case s.hosted && codex.Is(s.host.Args): // It has one for good, which a server will name if there is one.
		declined = r.Claim == ownOnly || c.id != "" || c.subagent || s.server != ""
		c.aside = c.aside || !declined && aside && c.later
	case s.hosted && (r.Claim == ownOnly || r.Claim == ifVacant && !vacant):
		declined = true
	default:
		guest = c.id != "" && !begins
	}
	if !declined && !guest {
		s.turnTo(r.Conversation)
	}
	return declined, guest
}

// turnTo follows a conversation. It knows nothing of the one before, so what that held is let go: by signing out,
// or under a run, whose session stays, by freeing its files and its item. The caller holds the lock.
func (s *Server) turnTo(id Conversation) {
	c := &s.conversation
	if c.id != "" && c.id != id {
		c.end()
		c.begin()
		s.dismissChildren()
		s.turn = turn{}
		if s.hosted {
			s.presence = mcp.Presence{}
		} else {
			s.releaseEdits(true)
		}
	}
	c.id, c.closed = id, false
}

// watch ends what an owner had begun once it has exited, since it may not say goodbye.
func (s *Server) watch(owner proc.ID) {
	for owner.Running() && link.Sleep(s.ctx, pause) {
		continue
	}
	s.change(func() {
		if s.owner == owner {
			s.dismissChildren()
			s.endTurn(false)
		}
	})
}
