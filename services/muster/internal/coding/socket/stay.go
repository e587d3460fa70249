package socket

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/coding/mcp"
)

var errDismissed = errors.New(
	"an operator has stopped this agent, so stop working and tell your user, who can start it again")

func dismissed(why error) error { return fmt.Errorf("%w (%s)", errDismissed, why.Error()) }

// attend gives each conversation a session of its own, for as long as it needs one, until ctx ends.
func (s *Server) attend(ctx context.Context) {
	defer s.keeper.Leave(ctx, session.Ending{})
	for s.await(ctx, s.attended) && ctx.Err() == nil {
		var talk context.Context
		s.look(func() { talk = s.conversation.ctx })
		term, end := s.while(ctx, func() bool { return s.attended() && talk.Err() == nil })
		s.stay(term)
		end()
		s.change(func() {
			s.dismissChildren()
			s.presence, s.changes = mcp.Presence{}, changes{}
		})
		if ctx.Err() == nil {
			s.awaitClosing(ctx)
			s.keeper.SignOut(ctx, session.Ending{})
		}
	}
}

// stay keeps the socket in a session whenever a mesh allows it, until ctx ends or an operator dismisses it.
func (s *Server) stay(ctx context.Context) {
	k := s.keeper
	for {
		err := k.Connect(ctx)
		if err == nil {
			err = s.keep(ctx)
		}
		if ctx.Err() != nil {
			return
		}
		delay := pause
		switch {
		case errors.Is(err, muster.ErrRetired), errors.Is(err, muster.ErrNotLive):
			k.SignOut(ctx, session.Ending{})
			s.haltCodex()
			err, delay = dismissed(err), session.Forever // Subagents are still signing out on this connection.
		case errors.Is(err, muster.ErrFrozen):
			delay = 2 * time.Second // Each refusal costs the mesh a write.
		case !errors.Is(err, muster.ErrUnavailable):
			k.Disconnect() // The credentials may be replaced.
			delay = 5 * time.Second
		}
		s.setAbsence(err)
		if !link.Sleep(ctx, delay) {
			return
		}
	}
}

// keep returns why the socket has no session, and can get none now.
func (s *Server) keep(ctx context.Context) error {
	err := s.keeper.Open(ctx)
	for err == nil {
		err = s.keeper.Keep(ctx)
		if dismissal, ok := errors.AsType[session.Dismissal](err); ok { // Only the mesh can tell it from a freeze.
			s.haltCodex()
			unsure := time.AfterFunc(session.LookupTimeout, func() { s.setAbsence(dismissed(dismissal)) })
			err = s.keeper.Open(ctx)
			unsure.Stop()
		}
	}
	return err
}

// setAbsence says why there is no session, unless it has said that already.
func (s *Server) setAbsence(why error) {
	var before error
	s.change(func() { before, s.absence = s.absence, why })
	if before == nil || before.Error() != why.Error() {
		s.keeper.Say("no session: %v", why)
	}
}
