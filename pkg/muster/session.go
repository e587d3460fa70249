package muster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/overlap"
)

// SessionConfig describes a session. Only Agent is required.
type SessionConfig struct {
	Agent wire.Agent
	// Interval and Lifetime default to the fleet's settings.
	Interval time.Duration
	Lifetime time.Duration
	// Seat is a stable name for this process across its successive sessions.
	Seat wire.Seat
	// Parent is the session that started this one; see [Client.Surrounding].
	Parent wire.SessionID
	Title  string
	Labels map[string]string
	// Follows is the session that this one replaces, if any. The opening then fails with
	// [ErrRetired] if that one, or its agent at any time since it opened, was retired.
	Follows *Session
	// Stall, if set, is after how long without [Session.Progress], a status or a note the session shows as stalled.
	Stall time.Duration
}

// Session is a live session that beats by itself.
type Session struct {
	Actor
	info   wire.Session
	ctx    context.Context
	end    context.CancelCauseFunc
	urgent chan struct{} // Asks for a beat now.
	turn   chan struct{} // Full from a take until its attempt is over.
	limit  time.Time     // Trust never goes past it.

	// takers counts those who wait for the turn, and takesApart is set if the mesh cannot take in a completion.
	takers     atomic.Int32
	takesApart atomic.Bool
	// unanswered is set from the sending of a beat until one is answered.
	unanswered atomic.Bool

	wanted    context.Context
	unwant    context.CancelCauseFunc
	listening sync.Once

	mu       sync.Mutex
	trust    time.Time
	lapse    *time.Timer   // Fires when trust runs out, while there are leases.
	changed  chan struct{} // Closed and replaced when trust grows or a reservation ends.
	leases   map[wire.Fence]*Lease
	attempt  *Attempt
	progress progress
	// reserved keeps this session's goroutines apart, since the mesh lets a session
	// overlap itself. It spans from before the asking until the release is known.
	reserved overlap.Index[*Lease]
}

// Open starts a session. The context bounds the opening alone; the session
// lasts until [Session.Close], or until the mesh ends it.
func (c *Client) Open(ctx context.Context, config SessionConfig) (*Session, error) {
	agent, err := wire.ParseAgent(string(config.Agent))
	if err != nil {
		return nil, err
	}
	request := wire.OpenRequest{
		Mutation: newMutation(), Seat: config.Seat, Parent: config.Parent, Title: config.Title, Labels: config.Labels,
		Stall: wire.ToMillis(config.Stall),
	}
	if config.Interval != 0 {
		request.Interval = new(wire.ToMillis(config.Interval))
	}
	if config.Lifetime != 0 {
		request.Lifetime = new(wire.ToMillis(config.Lifetime))
	}
	if config.Follows != nil {
		request.Follows = config.Follows.info.Serial
	}
	sent := time.Now() // Count from the first send: a slow reply must not lengthen our trust.
	reply, err := call[wire.SessionReply](ctx, c, route{endpoint: wire.SessionOpen, agent: agent}, &request)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && request.Follows != 0 &&
		refusal.Reason == wire.ReasonSignedOut {
		return nil, retiredBefore{refusal}
	}
	if err != nil {
		return nil, err
	}
	s := &Session{
		Actor:  Actor{client: c, agent: agent, id: reply.Session.ID},
		info:   reply.Session,
		urgent: make(chan struct{}, 1),
		turn:   make(chan struct{}, 1),
	}
	s.ctx, s.end = context.WithCancelCause(c.ctx)
	s.wanted, s.unwant = context.WithCancelCause(s.ctx)
	// The lifetime began between the send and the reply. Trust assumes the one, and the context the other.
	expiry := time.Now().Add(s.lifetime())
	s.limit = sent.Add(s.lifetime() - s.Margin())
	s.extendTrust(sent)

	c.mu.Lock()
	c.sessions[s] = struct{}{}
	c.mu.Unlock()
	c.spawn(func() {
		s.keepAlive(sent, expiry)
		c.mu.Lock()
		delete(c.sessions, s)
		c.mu.Unlock()
	})
	return s, nil
}

// Info returns the session as it was opened.
func (s *Session) Info() wire.Session { return s.info }

// Context ends when the session does. Its [context.Cause] is [ErrClosed], or a
// [*wire.Error] that matches [ErrNotLive] and has the reason if that is known.
// An outage of the mesh does not end it.
func (s *Session) Context() context.Context { return s.ctx }

// Margin is the least time between a lease's context ending with [ErrLapsed] and
// the mesh granting that lease to another: the time that a holder has to stop.
func (s *Session) Margin() time.Duration { return link.Margin(&s.info) }

// TrustedUntil returns when the session's leases lapse if no further beat is answered.
func (s *Session) TrustedUntil() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.trust
}

func (s *Session) lifetime() time.Duration { return s.info.ExpiresAt.Sub(s.info.StartedAt) }

// Close signs out and frees the session's leases, so stop what they protect
// first. It is no error if the session has already ended.
//
// If it runs because of a panic, or after a handler of [Session.Work] did not return, it exits with code 2.
func (s *Session) Close(ctx context.Context) error {
	if panicking() || s.crashedAttempt() != nil {
		return s.Exit(ctx, crashCode, crashNote)
	}
	return s.close(ctx, wire.CloseRequest{})
}

// Exit is [Session.Close] with an exit code and a note. A code other than zero raises an alarm.
func (s *Session) Exit(ctx context.Context, code int, note string) error {
	return s.close(ctx, wire.CloseRequest{ExitCode: &code, Note: note})
}

// ExitAgain is [Session.Exit] for a failure that continues one already reported,
// as in a crash loop. It is recorded alike, but raises no alarm.
func (s *Session) ExitAgain(ctx context.Context, code int, note string) error {
	return s.close(ctx, wire.CloseRequest{ExitCode: &code, Note: note, Repeated: true})
}

func (s *Session) close(ctx context.Context, request wire.CloseRequest) error {
	request.Mutation, request.Session = newMutation(), s.id
	if err := request.Check(); err != nil {
		return err
	}
	s.end(ErrClosed)
	if ctx.Err() != nil {
		// A deferred Close often gets a context that has ended, or that ends with the session.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), attemptTimeout)
		defer cancel()
	}
	_, err := call[wire.SessionReply](ctx, s.client, s.to(wire.SessionClose), &request)
	if errors.Is(err, ErrNotLive) {
		return nil
	}
	return err
}

// within returns a context that also ends with the session.
func (s *Session) within(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}

// notice ends the session if err says that it is over, and returns err.
func (s *Session) notice(err error) error {
	if errors.Is(err, ErrNotLive) {
		s.end(err)
	}
	return err
}

// changes returns a channel that the next announce closes. The caller holds the lock.
func (s *Session) changes() <-chan struct{} {
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

func (s *Session) announce() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}
