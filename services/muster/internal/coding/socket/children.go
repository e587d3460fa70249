package socket

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/coding/mcp"
)

const (
	// maxChildren bounds the subagents on the roster, since their ends may go untold.
	maxChildren = 256
	// linger is how long a child's opening and its sign-out may each go on once it is over.
	// One that was cut off would leave a session to be abandoned, with an alarm.
	linger = 2 * time.Second
)

// startChild gives a subagent a session, unless it has one.
func (s *Server) startChild(id, title string) {
	s.change(func() {
		if s.children[id] != nil || len(s.children) >= maxChildren {
			return
		}
		ctx, cancel := context.WithCancel(s.ctx)
		s.children[id] = cancel
		s.spawn(func() {
			for {
				parent, err := s.present(ctx, true)
				if err != nil || ctx.Err() != nil || !keepChild(ctx, parent, id, title) || !link.Sleep(ctx, pause) {
					return
				}
			}
		})
	})
}

// keepChild keeps a subagent in a session for as long as its parent's lasts, and reports whether that is why it ended.
func keepChild(ctx context.Context, parent mcp.Presence, id, title string) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(parent.Session.Context(), cancel)()
	labels := map[string]string{"subagent": wire.CutText(id, wire.MaxLabelValueBytes)}
	k := session.NewChild(parent.Client, parent.Session.Info(), cmp.Or(title, "subagent"), labels, linger)
	k.Report(session.Status{Value: wire.StatusWorking})
	err := k.Open(ctx)
	if err == nil {
		err = k.Keep(ctx)
	}
	k.SignOut(ctx, session.Ending{})
	return errors.Is(err, context.Canceled) || errors.Is(err, muster.ErrUnavailable)
}

func (s *Server) stopChild(id string) {
	s.change(func() {
		if cancel := s.children[id]; cancel != nil {
			cancel()
			delete(s.children, id)
		}
	})
}

// dismissChildren signs out every subagent. The caller holds the lock.
func (s *Server) dismissChildren() {
	for _, cancel := range s.children {
		cancel()
	}
	clear(s.children)
}
