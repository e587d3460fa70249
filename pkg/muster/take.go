package muster

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// watchAfter spares a quick attempt the request that would tell it of a cancellation.
const watchAfter = 200 * time.Millisecond

// Take waits for an item of a queue, or with "" of the default one, and starts an
// attempt at it. It waits through outages and an exhausted budget, until ctx or the
// session ends. A session has one attempt at a time, so it also waits for the last to be over.
func (s *Session) Take(ctx context.Context, queue wire.Queue) (*Attempt, error) {
	if err := lowerQueue(&queue); err != nil {
		return nil, err
	}
	ctx, cancel := s.within(ctx)
	defer cancel()
	s.failCrashed(ctx)
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, s.orEnded(ctx.Err())
	}
	for ctx.Err() == nil {
		request := s.taking(queue)
		reply, err := call[wire.TakeReply](ctx, s.client,
			route{endpoint: wire.WorkTake, agent: s.agent, wait: waitRound}, &request)
		switch {
		case reply.Attempt != nil:
			return s.begin(ctx, reply)
		case ctx.Err() != nil:
			s.client.spawn(func() { s.abandon(request) })
			return nil, s.orEnded(ctx.Err())
		case err != nil && !errors.Is(err, ErrUnavailable) && !errors.Is(err, ErrStaleFence):
			<-s.turn
			return nil, s.notice(err)
		}
	}
	<-s.turn
	return nil, s.orEnded(ctx.Err())
}

func (s *Session) taking(queue wire.Queue) wire.TakeRequest {
	return wire.TakeRequest{Acting: s.acting(), Queue: queue, Wait: wire.ToMillis(waitRound)}
}

// cancelTake repeats a take with no wait. That returns what it was granted, or
// else uses up its id, so that no copy of it can be granted anything later.
func cancelTake[Reply any](s *Session, endpoint wire.Endpoint, request wire.TakeRequest) Reply {
	request.Wait = 0
	reply, _ := link.RetryFor(s.ctx, func(ctx context.Context) (Reply, error) { // A refusal grants nothing.
		return call[Reply](ctx, s.client, s.to(endpoint), &request)
	})
	return reply
}

// abandon gives back whatever a take that nobody waits for is granted.
func (s *Session) abandon(request wire.TakeRequest) {
	reply := cancelTake[wire.TakeReply](s, wire.WorkTake, request)
	if reply.Attempt == nil {
		<-s.turn
		return
	}
	_ = s.attemptAt(reply).Release(s.ctx, "its worker had stopped waiting") // It goes on in the background.
}

func (s *Session) attemptAt(reply wire.TakeReply) *Attempt {
	a := &Attempt{actor: &s.Actor, session: s, item: reply.Item.ID, fence: reply.Attempt.Fence, info: reply}
	a.ctx, a.end = context.WithCancelCause(s.ctx)
	return a
}

// begin starts trusting an attempt, as adopt does a lease.
func (s *Session) begin(ctx context.Context, reply wire.TakeReply) (*Attempt, error) {
	a, taken := s.attemptAt(reply), time.Now()
	if err := s.whenTrusted(ctx, func() { s.attempt = a }); err != nil {
		_ = a.Release(ctx, "its worker could not start") // It goes on in the background.
		return nil, s.orEnded(err)
	}
	timers := []*time.Timer{time.AfterFunc(watchAfter, func() { s.client.spawn(a.watch) })}
	if timeout := reply.Item.Timeout.Duration(); timeout > 0 {
		a.deadline = taken.Add(reply.Left.Duration() - link.StopTime(&s.info, timeout))
		timers = append(timers, time.AfterFunc(time.Until(a.deadline), func() { a.end(ErrTimedOut) }))
	}
	context.AfterFunc(a.ctx, func() {
		for _, timer := range timers {
			timer.Stop()
		}
	})
	return a, nil
}

// watch ends the attempt's context as soon as the mesh ends the attempt.
func (a *Attempt) watch() {
	to := route{endpoint: wire.WorkWatch, agent: a.actor.agent, wait: waitRound}
	request := wire.WatchRequest{AttemptRequest: a.request(), Wait: wire.ToMillis(waitRound)}
	for request.RequestID = ""; a.ctx.Err() == nil; {
		if _, err := call[struct{}](a.ctx, a.actor.client, to, &request); err != nil &&
			!errors.Is(err, ErrUnavailable) {
			a.concluding.Lock() // The news may be of our own conclusion, whose answer is still to come.
			defer a.concluding.Unlock()
			_ = a.notice(err)
			return
		}
	}
}

// Work takes one item after another and passes each to do, with the attempt's
// context, until ctx or the session ends, and returns why.
//
// Unless do has ended the attempt itself, nil completes the item, and an error
// fails the attempt. If do was interrupted, the item is given back as no failure.
//
// A panic in do reaches the caller. It counts as a crash if the session then ends, and otherwise as a failure.
func (s *Session) Work(ctx context.Context, queue wire.Queue, do func(context.Context, *Attempt) error) error {
	for {
		a, err := s.Take(ctx, queue)
		if err != nil && !errors.Is(err, ErrLapsed) {
			return err
		}
		if err != nil { // The session's lifetime is all but over.
			<-s.ctx.Done()
			return s.orEnded(err)
		}
		a.run(ctx, do)
	}
}

func (a *Attempt) run(ctx context.Context, do func(context.Context, *Attempt) error) {
	stop := context.AfterFunc(ctx, func() { a.end(context.Cause(ctx)) })
	returned := false
	defer func() {
		if !returned { // It panicked, or called [runtime.Goexit].
			stop()
			a.crash()
		}
	}()
	err := do(a.ctx, a)
	returned = true
	stop()
	interrupted := a.Context().Err() != nil
	last, cancel := link.Linger(ctx, attemptTimeout)
	defer cancel()
	if err == nil && !a.over.Load() && !a.leaving.Load() { // The mesh knows whether a result still counts.
		if _, err = a.Complete(last, ""); errors.Is(err, ErrUnavailable) {
			interrupted = true
		}
	}
	if err != nil && !interrupted {
		_, _ = a.Fail(last, err.Error()) // If that goes unanswered, the item is given back.
	}
	_ = a.Release(last, "its worker was interrupted")
}
