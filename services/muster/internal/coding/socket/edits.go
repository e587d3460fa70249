package socket

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/coding/mcp"
)

// edits are the leases that hooks have taken.
type edits struct {
	// lock is held while any is taken or freed, or one that a new turn has asked for again would be freed under it.
	lock lock

	// The server's lock guards the rest.
	held map[wire.Fence]editLease
}

type editLease struct {
	session *muster.Session
	forTurn bool
	// subagent is the one that last asked for it, if any.
	subagent string
	// due is set once it is to be freed.
	due bool
}

// protect leases all of the files or none. It asks each time, since an operator may have revoked a lease.
func (s *Server) protect(ctx context.Context, r Request) error {
	p, err := s.acting(ctx)
	if err != nil {
		return err
	}
	if !s.edits.lock.acquire(ctx) {
		return wire.Errorf(muster.ErrUnavailable, "the mesh has yet to answer about an earlier edit")
	}
	defer s.edits.lock.release()
	s.freeDue(ctx)
	files := s.beyondItem(ctx, p, r.Edits)
	if len(files) > 1 { // Or each new combination of the same files would be one more lease.
		files = unprotected(ctx, p.Client, &p.Session.Actor, files)
	}
	err = s.leaseAll(ctx, p, files, r)
	if errors.Is(err, muster.ErrConflict) { // The session reads them, or holds a slot, which may be all that it needs.
		err = s.leaseAll(ctx, p, unprotected(ctx, p.Client, &p.Session.Actor, files), r)
	}
	if errors.Is(err, muster.ErrConflict) {
		return fmt.Errorf("%w: %w", errNotWriter, err)
	}
	return err
}

var errNotWriter = errors.New("your lease does not let you write there")

// beyondItem leaves out the files that the surrounding item's leases cover. Its worker's session has those, and so
// would refuse the agent its own item's files.
func (s *Server) beyondItem(ctx context.Context, p mcp.Presence, files []wire.Resource) []wire.Resource {
	attempt, err := p.Client.SurroundingAttempt()
	if err != nil || !s.hosted && !s.run.InAttempt {
		return files
	}
	return unprotected(ctx, p.Client, attempt.Actor(), files)
}

// unprotected returns those of the files that no lease of a session lets it write.
func unprotected(ctx context.Context, client *muster.Client, of *muster.Actor, files []wire.Resource) []wire.Resource {
	held, _ := session.Leases(ctx, client, of) // Without them, it only asks for more than it needs.
	return slices.DeleteFunc(files, func(file wire.Resource) bool {
		return slices.ContainsFunc(held, func(lease wire.Lease) bool { return lease.MayWrite(file) })
	})
}

func (s *Server) leaseAll(ctx context.Context, p mcp.Presence, files []wire.Resource, r Request) error {
	ctx, cancel := link.Linger(ctx, linger) // A grant that went unheard would never be freed.
	defer cancel()
	for some := range slices.Chunk(files, wire.MaxResources) {
		lease, err := p.Session.AcquireUnwatched(ctx, 0, some...)
		if err != nil {
			return err
		}
		if lease.Item == "" && !slices.ContainsFunc(some, func(file wire.Resource) bool {
			return slices.Contains(s.run.Kept, file)
		}) {
			held := editLease{session: p.Session, forTurn: r.ForTurn, subagent: r.Subagent}
			s.change(func() { s.edits.held[lease.Fence] = held })
		}
	}
	return nil
}

// narrowEdit has a lease last as long as the one that it replaces, if that was an edit's.
func (s *Server) narrowEdit(from, to wire.Fence) {
	s.change(func() {
		if lease, ok := s.edits.held[from]; ok {
			s.edits.held[to] = lease
		}
	})
}

// releaseEdits frees those that last a turn, but for a running subagent's, or all. The caller holds the lock.
func (s *Server) releaseEdits(all bool) {
	for fence, lease := range s.edits.held {
		lease.due = lease.due || all || lease.forTurn && s.children[lease.subagent] == nil
		s.edits.held[fence] = lease
	}
	if s.anyDue() {
		s.spawn(func() { s.repeat(s.ctx, s.edits.lock, s.freeDue) })
	}
}

func (s *Server) anyDue() bool {
	for _, lease := range s.edits.held {
		if lease.due {
			return true
		}
	}
	return false
}

func (s *Server) awaitRelease(ctx context.Context) { s.await(ctx, func() bool { return !s.anyDue() }) }

// freeDue reports whether the mesh has answered about each. The caller holds the lock of the edits.
func (s *Server) freeDue(ctx context.Context) bool {
	due := map[wire.Fence]*muster.Session{}
	s.look(func() {
		for fence, lease := range s.edits.held {
			if lease.due || lease.session.Context().Err() != nil {
				due[fence] = lease.session
			}
		}
	})
	for fence, session := range due {
		if session.Context().Err() == nil {
			once, cancel := context.WithTimeout(ctx, linger)
			_, err := session.ReleaseFence(once, fence) // A refusal means that it is free already.
			cancel()
			if errors.Is(err, muster.ErrUnavailable) || ctx.Err() != nil {
				return false
			}
		}
		s.change(func() { delete(s.edits.held, fence) })
	}
	return true
}

// vetCommand returns a refusal if the agent has been stopped. It asks, since the next beat may be seconds away.
func (s *Server) vetCommand(ctx context.Context) string {
	p, err := s.acting(ctx)
	if err == nil {
		err = p.Session.Beat(ctx, "", nil)
	}
	if why := obstacle(err); why != "" {
		return "Muster refused this command: " + why
	}
	return ""
}

// acting returns the live session, unless it stands in for that of a run which has been killed.
func (s *Server) acting(ctx context.Context) (mcp.Presence, error) {
	p, err := s.present(ctx, false)
	var inRun bool
	s.look(func() { inRun = s.conversation.inRun })
	if err != nil || !inRun {
		return p, err
	}
	run, _ := p.Client.FindSession(ctx, wire.SessionRequest{Session: p.Session.Info().Parent}) // It may have aged out.
	if run.Reason == wire.ReasonKilled {
		return p, wire.NotLive(run.ID, run.Reason)
	}
	return p, nil
}

func killed(err error) bool {
	refusal, ok := errors.AsType[*wire.Error](err)
	return ok && refusal.Reason == wire.ReasonKilled
}

// Judge turns a failure to lease files into a refusal of their edit, or else a warning.
func Judge(err error) (refusal, warning string) {
	if why := obstacle(err); why != "" {
		return "Muster refused this edit: " + why, ""
	}
	if err != nil {
		return "", "this edit is not protected: " + err.Error()
	}
	return "", ""
}

// obstacle words an error for a model, if it stands in an agent's way. Only another's hold, its own as a reader or in
// a slot, and an operator's order do.
func obstacle(err error) string {
	switch {
	case killed(err):
		err = dismissed(err)
	case !errors.Is(err, muster.ErrHeld) && !errors.Is(err, muster.ErrClaimed) && !errors.Is(err, muster.ErrFrozen) &&
		!errors.Is(err, errDismissed) && !errors.Is(err, errNotWriter):
		return ""
	}
	return err.Error() + "." + mcp.Advice(err)
}
