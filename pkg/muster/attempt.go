package muster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// Attempt is a session's turn at an item, for as long as its context lasts. End
// it with [Attempt.Complete], [Attempt.Fail] or [Attempt.Wait], and in any case defer [Attempt.Release].
//
// Once it is over, every write fails with [ErrStaleFence] or [ErrNotLive], whatever this process believes.
type Attempt struct {
	actor    *Actor
	session  *Session // Nil if it is another process's.
	item     wire.ItemID
	fence    wire.Fence
	info     wire.TakeReply
	deadline time.Time
	ctx      context.Context
	end      context.CancelCauseFunc
	// over is set once the mesh is known to have ended it, and leaving once it is being released.
	over, leaving atomic.Bool
	// crashed is set if its handler did not return.
	crashed atomic.Bool
	// concluding is read-locked by each request that may end it.
	concluding sync.RWMutex
	// watchLater is stopped when it is over, which is cheaper than to follow its context.
	watchLater atomic.Pointer[time.Timer]
	// inTurn counts what keeps the session's turn: the attempt until it is over, and a completion that
	// takes. If that went unanswered, unanswered is its request.
	inTurn     atomic.Int32
	unanswered *wire.CompleteRequest
	// output is nil until it is asked for.
	output atomic.Pointer[OutputWriter]
}

// SurroundingAttempt returns the attempt that `muster work serve` started this process for, also from inside a
// `muster run` of the same agent, or [ErrNoAttempt]. Its context does not follow the mesh, and its Info is empty.
func (c *Client) SurroundingAttempt() (*Attempt, error) {
	found := link.SurroundingAttempt()
	a := &Attempt{actor: &Actor{client: c, agent: found.Agent, id: found.Session}, item: found.Item, fence: found.Fence}
	if request := a.request(); found.Agent == "" || request.Check() != nil || c.inOtherFleet() {
		return nil, ErrNoAttempt
	}
	a.ctx, a.end = context.WithCancelCause(c.ctx)
	return a, nil
}

// Item returns the item's id.
func (a *Attempt) Item() wire.ItemID { return a.item }

// Actor returns the session that the attempt is in, which may add children and give a lead's orders.
func (a *Attempt) Actor() *Actor { return a.actor }

// Fence is higher than that of every earlier attempt. Pass it to whatever can refuse an older one.
func (a *Attempt) Fence() wire.Fence { return a.fence }

// Info returns the item, its inputs, its handoff, its effects and its lease as they were when it was taken.
func (a *Attempt) Info() wire.TakeReply { return a.info }

// Deadline returns when it reaches its item's limit, and its context ends with [ErrTimedOut].
// The mesh ends it a little later. It is zero if the item sets no limit.
func (a *Attempt) Deadline() time.Time { return a.deadline }

// Context ends when the attempt is over or can no longer be trusted. Its [context.Cause]
// is [ErrClosed], [ErrTimedOut], [ErrLapsed], [ErrCapped], the session's,
// or a refusal that matches [ErrStaleFence].
func (a *Attempt) Context() context.Context {
	if s := a.session; s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.checkTrust() // Just after a pause, the timer may not have run yet.
	}
	return a.ctx
}

func (a *Attempt) request() wire.AttemptRequest {
	return wire.AttemptRequest{Acting: a.actor.acting(), Item: a.item, Fence: a.fence}
}

func write[Reply any](ctx context.Context, a *Attempt, endpoint wire.Endpoint, request wire.Request) (Reply, error) {
	reply, err := call[Reply](ctx, a.actor.client, a.actor.to(endpoint), request)
	return reply, a.notice(err)
}

// notice ends the attempt if err says that it is over, and returns err.
func (a *Attempt) notice(err error) error {
	if errors.Is(err, ErrStaleFence) || errors.Is(err, ErrNotLive) {
		a.finish(err)
	}
	return err
}

// finish lets the session take another item.
func (a *Attempt) finish(cause error) {
	a.end(cause)
	if timer := a.watchLater.Load(); timer != nil {
		timer.Stop()
	}
	if s := a.session; !a.over.Swap(true) && s != nil {
		_ = s.notice(cause)
		s.mu.Lock()
		s.attempt = nil
		s.watchTrust()
		s.mu.Unlock()
		a.leaveTurn()
	}
}

// conclude sends a request that may end the attempt.
func (a *Attempt) conclude(ctx context.Context, endpoint wire.Endpoint, request wire.Request) (wire.Item, error) {
	if ctx == a.ctx { // Ending the attempt ends that context, perhaps before the answer is here.
		ctx = context.WithoutCancel(ctx)
	}
	a.storeOutput(ctx)
	a.concluding.RLock()
	defer a.concluding.RUnlock()
	reply, err := write[wire.ItemReply](ctx, a, endpoint, request)
	if err == nil && reply.Item.State != wire.ItemRunning {
		a.finish(ErrClosed)
	}
	return reply.Item, err
}

// Note records progress, evidence and the next step, for whoever comes next.
func (a *Attempt) Note(ctx context.Context, note wire.Note) (wire.Handoff, error) {
	reply, err := write[wire.NoteReply](ctx, a, wire.WorkNote,
		&wire.NoteRequest{AttemptRequest: a.request(), Note: note})
	return reply.Handoff, err
}

// Wait ends the attempt, and has the item wait with no worker. If what it would
// wait for is already so, the item that it returns is still running, and the attempt goes on.
func (a *Attempt) Wait(ctx context.Context, wait wire.Wait) (wire.Item, error) {
	return a.conclude(ctx, wire.WorkWait, &wire.WaitRequest{AttemptRequest: a.request(), Wait: wait})
}

// Complete makes the item done, or puts its result up for review. While an effect
// is open or unknown it fails with [ErrConflict], and the attempt goes on.
// While a child is unfinished, the item waits for its children instead.
func (a *Attempt) Complete(ctx context.Context, result string) (wire.Item, error) {
	return a.conclude(ctx, wire.WorkComplete, &wire.CompleteRequest{AttemptRequest: a.request(), Result: result})
}

// Fail ends the attempt as a failure. The item is tried again after its backoff, up to its limit.
func (a *Attempt) Fail(ctx context.Context, note string) (wire.Item, error) {
	return a.conclude(ctx, wire.WorkFail, &wire.FailRequest{ReleaseItemRequest: a.leaves(note)})
}

// Exit is [Attempt.Fail] for a command that failed. If the item then fails too, its alarm has the code.
func (a *Attempt) Exit(ctx context.Context, code int, note string) (wire.Item, error) {
	item, err := a.conclude(ctx, wire.WorkFail, &wire.FailRequest{ReleaseItemRequest: a.leaves(note), ExitCode: &code})
	if errors.Is(err, ErrInvalid) { // An older mesh takes no code.
		return a.Fail(ctx, note)
	}
	return item, err
}

// GiveUp fails the item at once, since trying again cannot help.
func (a *Attempt) GiveUp(ctx context.Context, note string) (wire.Item, error) {
	return a.conclude(ctx, wire.WorkFail, &wire.FailRequest{ReleaseItemRequest: a.leaves(note), Final: true})
}

func (a *Attempt) leaves(note string) wire.ReleaseItemRequest {
	return wire.ReleaseItemRequest{AttemptRequest: a.request(), Note: wire.CutText(note, wire.MaxNoteBytes)}
}

// Release gives the item back as no failure, once the work on it has stopped. It
// does nothing if the attempt is over. One that has run out of time is left for the
// mesh to end as timed out. If ctx ends first, the release goes on in the background.
//
// If it was deferred and runs because of a panic, it fails the attempt instead.
func (a *Attempt) Release(ctx context.Context, note string) error {
	a.end(ErrClosed)
	a.unstall()
	if a.over.Load() || a.leaving.Swap(true) {
		return nil
	}
	to, request := a.actor.to(wire.WorkRelease), wire.Request(new(a.leaves(note)))
	switch {
	case errors.Is(context.Cause(a.ctx), ErrTimedOut):
		to.endpoint, to.wait = wire.WorkWatch, waitRound
		request = &wire.WatchRequest{AttemptRequest: a.request(), Wait: wire.ToMillis(waitRound)}
	case a.crashed.Load() || panicking():
		to.endpoint, request = wire.WorkFail, &wire.FailRequest{ReleaseItemRequest: a.leaves(crashNote)}
	}
	lasting, done := a.actor.client.ctx, make(chan struct{})
	if a.session != nil {
		lasting = a.session.ctx
	}
	a.actor.client.spawn(func() {
		defer close(done)
		a.storeOutput(lasting)
		for !a.over.Load() {
			_, err := call[struct{}](lasting, a.actor.client, to, request)
			if waiting := err == nil && to.wait > 0 || errors.Is(err, ErrUnavailable); !waiting ||
				lasting.Err() != nil {
				a.finish(cmp.Or(err, ErrClosed))
			}
		}
	})
	select {
	case <-done:
	case <-lasting.Done():
	case <-ctx.Done():
		return unanswered{what: "the release is not yet confirmed", cause: ctx.Err()}
	}
	return nil
}
