package muster

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// watchAfter spares a quick attempt the request that would tell it of a cancellation.
const watchAfter = 200 * time.Millisecond

const stoppedWaiting = "its worker had stopped waiting"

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
	if !s.awaitTurn(ctx) {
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

func (s *Session) awaitTurn(ctx context.Context) bool {
	s.takers.Add(1)
	defer s.takers.Add(-1)
	select {
	case s.turn <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// shareTurn keeps the attempt's end from freeing the session's turn, unless it has already.
func (a *Attempt) shareTurn() bool { return a.inTurn.Add(1) > 1 }

// leaveTurn frees the session's turn if nothing else shares it, and once any item that nobody was told of is back.
func (a *Attempt) leaveTurn() {
	switch s := a.session; {
	case a.inTurn.Add(-1) > 0:
	case a.unanswered != nil: // The attempt is over, so a repeat can only tell what the first copy took.
		s.client.spawn(func() {
			reply, _ := link.RetryFor(s.ctx, func(ctx context.Context) (wire.CompleteReply, error) {
				return call[wire.CompleteReply](ctx, s.client, s.to(wire.WorkComplete), a.unanswered)
			})
			s.giveBack(*cmp.Or(reply.Next, &wire.TakeReply{}))
		})
	default:
		<-s.turn
	}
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
	s.giveBack(cancelTake[wire.TakeReply](s, wire.WorkTake, request))
}

// giveBack frees the session's turn, once any attempt in the reply is released.
func (s *Session) giveBack(reply wire.TakeReply) {
	if reply.Attempt == nil {
		<-s.turn
		return
	}
	_ = s.attemptAt(reply).Release(s.ctx, stoppedWaiting) // It goes on in the background.
}

func (s *Session) attemptAt(reply wire.TakeReply) *Attempt {
	a := &Attempt{actor: &s.Actor, session: s, item: reply.Item.ID, fence: reply.Attempt.Fence, info: reply}
	a.ctx, a.end = context.WithCancelCause(s.ctx)
	a.inTurn.Store(1)
	return a
}

// begin starts trusting an attempt, as adopt does a lease.
func (s *Session) begin(ctx context.Context, reply wire.TakeReply) (*Attempt, error) {
	a, taken := s.attemptAt(reply), time.Now()
	if err := s.whenTrusted(ctx, func() { s.attempt = a }); err != nil {
		_ = a.Release(ctx, "its worker could not start") // It goes on in the background.
		return nil, s.orEnded(err)
	}
	a.watchLater.Store(time.AfterFunc(watchAfter, func() {
		if a.ctx.Err() == nil {
			s.client.spawn(a.watch)
		}
	}))
	if timeout := reply.Item.Timeout.Duration(); timeout > 0 {
		a.deadline = taken.Add(reply.Left.Duration() - link.StopTime(&s.info, timeout))
		timer := time.AfterFunc(time.Until(a.deadline), func() { a.end(ErrTimedOut) })
		context.AfterFunc(a.ctx, func() { timer.Stop() })
	}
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
