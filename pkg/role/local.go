package role

import (
	"context"
	"slices"
	"sync/atomic"
	"time"
)

// Local lets the services in one process reach a leases that is active in it, with no message to encode
// or route. It is only a short cut: leases checks the same fences, and answers after the same frame.
// Its zero value has no leases.
type Local struct {
	// Embedded is set if NATS is in the process too. Otherwise a renewal must show that NATS can be reached.
	Embedded bool
	// HasKeys is set if that NATS has authentication. Its tokens are then kept with its keys, and not in the ledger.
	HasKeys bool
	active  atomic.Pointer[Leases]
}

// Leases is what an active copy offers to its own process.
type Leases struct {
	Commit Committer
	Renew  func(*Claimant) (Head, error)
}

// Committer queues a commit, or with nil a barrier, and never waits. It returns false if it has not, and
// otherwise calls done at most once.
type Committer func(request *CommitRequest, done func(Head, error)) bool

// Offer sends requests to leases until withdraw is called.
func (l *Local) Offer(leases Leases) (withdraw func()) {
	l.active.Store(&leases)
	return func() { l.active.CompareAndSwap(&leases, nil) }
}

// renew reports false if the renewal must go by NATS.
func (l *Local) renew(claimant Claimant) (head Head, taken bool, err error) {
	leases := l.active.Load()
	if leases == nil || !l.Embedded {
		return head, false, nil
	}
	head, err = leases.Renew(&claimant)
	return head, true, err
}

// ask reports false if there is no leases here to take the request.
func (l *Local) ask(ctx context.Context, request *CommitRequest) (head Head, taken bool, err error) {
	leases := l.active.Load()
	if leases == nil {
		return head, false, nil
	}
	if request != nil { // Leases changes it, perhaps while it is being sent again.
		own := *request
		own.Changes = slices.Clone(own.Changes)
		request = &own
	}
	type result struct {
		head Head
		err  error
	}
	done := make(chan result, 1)
	if !leases.Commit(request, func(head Head, err error) { done <- result{head, err} }) {
		return head, false, nil
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case r := <-done:
		return r.head, true, r.err
	case <-timer.C:
		return head, true, context.DeadlineExceeded
	case <-ctx.Done():
		return head, true, context.Cause(ctx)
	}
}
