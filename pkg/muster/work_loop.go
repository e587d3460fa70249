package muster

import (
	"cmp"
	"context"
	"errors"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Work takes one item after another and passes each to do, with the attempt's
// context, until ctx or the session ends, and returns why.
//
// Unless do has ended the attempt itself, nil completes the item, and an error
// fails the attempt. If do was interrupted, the item is given back as no failure.
// An item that do leaves to Work costs one request, since its completion takes the next.
//
// A panic in do reaches the caller. It counts as a crash if the session then ends, and otherwise as a failure.
func (s *Session) Work(ctx context.Context, queue wire.Queue, do func(context.Context, *Attempt) error) error {
	if err := lowerQueue(&queue); err != nil {
		return err
	}
	queue = cmp.Or(queue, wire.DefaultQueue)
	ctx, stop := context.WithCancel(ctx) // Many loops may share the caller's, and each item would take its lock.
	defer stop()
	taking, cancel := s.within(ctx)
	defer cancel()
	settling, cancel := link.Linger(ctx, attemptTimeout)
	defer cancel()
	for next := (*wire.TakeReply)(nil); ; {
		var a *Attempt
		var err error
		switch {
		case next == nil:
			a, err = s.Take(ctx, queue)
		case ctx.Err() != nil:
			last, stop := link.Linger(ctx, attemptTimeout)
			_ = s.attemptAt(*next).Release(last, stoppedWaiting) // It goes on in the background.
			stop()
			err = s.orEnded(ctx.Err())
		default:
			a, err = s.begin(taking, *next)
		}
		if err != nil && !errors.Is(err, ErrLapsed) {
			return err
		}
		if err != nil { // The session's lifetime is all but over.
			<-s.ctx.Done()
			return s.orEnded(err)
		}
		err = a.run(ctx, do)
		if taking.Err() == nil {
			next = a.settle(settling, err, queue)
			continue
		}
		last, stop := link.Linger(ctx, attemptTimeout) // The handler may have outlasted settling.
		next = a.settle(last, err, "")
		stop()
	}
}

// run returns what do does.
func (a *Attempt) run(ctx context.Context, do func(context.Context, *Attempt) error) error {
	stop := context.AfterFunc(ctx, func() { a.end(context.Cause(ctx)) })
	returned := false
	defer func() {
		stop()
		if !returned { // It panicked, or called [runtime.Goexit].
			a.crash()
		}
	}()
	err := do(a.ctx, a)
	returned = true
	return err
}

// settle ends the attempt by what its handler returned. If it also takes an item of a queue, which
// it never does of "", the caller has the session's turn, and must begin that item or give it back.
func (a *Attempt) settle(ctx context.Context, err error, then wire.Queue) (next *wire.TakeReply) {
	interrupted := a.Context().Err() != nil
	if err == nil && !a.over.Load() && !a.leaving.Load() { // The mesh knows whether a result still counts.
		next, err = a.completeAndTake(ctx, then)
		interrupted = interrupted || errors.Is(err, ErrUnavailable)
	}
	if err != nil && !interrupted {
		_, _ = a.Fail(ctx, err.Error()) // If that goes unanswered, the item is given back.
	}
	_ = a.Release(ctx, "its worker was interrupted")
	return next
}

// completeAndTake only completes if another goroutine waits for the session's turn, or the mesh knows no better.
func (a *Attempt) completeAndTake(ctx context.Context, then wire.Queue) (*wire.TakeReply, error) {
	s := a.session
	if then != "" && s.takers.Load() == 0 && !s.takesApart.Load() && a.shareTurn() {
		next, err := a.askForNext(ctx, then)
		if next == nil {
			a.leaveTurn()
		}
		if !errors.Is(err, ErrInvalid) {
			return next, err
		}
		s.takesApart.Store(true)
	}
	_, err := a.Complete(ctx, "")
	return nil, err
}

func (a *Attempt) askForNext(ctx context.Context, queue wire.Queue) (*wire.TakeReply, error) {
	a.storeOutput(ctx)
	a.concluding.RLock()
	defer a.concluding.RUnlock()
	var astray bool
	to := route{endpoint: wire.WorkComplete, agent: a.actor.agent, astray: &astray}
	request := &wire.CompleteRequest{AttemptRequest: a.request(), Take: queue}
	reply, err := call[struct {
		Next *wire.TakeReply `json:"next"`
	}](ctx, a.actor.client, to, request)
	if err != nil {
		if astray {
			a.unanswered = request
		}
		return nil, a.notice(err)
	}
	a.finish(ErrClosed)
	return reply.Next, nil
}
