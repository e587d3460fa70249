package role

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// MaxCommitBytes is how large a commit's changes may be, leaving room for the rest of the request.
const MaxCommitBytes = wire.MaxBodyBytes * 3 / 4

// Term is one spell of holding a role.
type Term struct {
	Env
	Fence wire.Fence

	end       context.CancelCauseFunc
	confirmed atomic.Pointer[time.Time]
	commits   sync.Mutex

	mu     sync.Mutex
	next   *barrier
	wanted chan struct{}
}

// barrier is one barrier, shared by all who asked before it was sent.
type barrier struct {
	done chan struct{}
	head Head
	err  error
}

// InTouch reports whether leases has answered a renewal lately.
func (t *Term) InTouch() bool { return time.Since(*t.confirmed.Load()) < Lapse }

// Barrier returns once the mirror has every commit that was acknowledged before
// the call. It fails within about two seconds if that cannot be confirmed.
func (t *Term) Barrier(ctx context.Context) (Head, error) {
	t.mu.Lock()
	if t.next == nil {
		t.next = &barrier{done: make(chan struct{})}
		t.wanted <- struct{}{}
	}
	r := t.next
	t.mu.Unlock()
	select {
	case <-r.done:
		return r.head, r.err
	case <-ctx.Done():
		return Head{}, context.Cause(ctx)
	}
}

func (t *Term) passBarriers(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.wanted:
		}
		t.mu.Lock()
		r := t.next
		t.next = nil
		t.mu.Unlock()
		wait, cancel := context.WithTimeout(ctx, patience)
		r.head, r.err = Ask[Head](wait, t.Env, Barrier, struct{}{})
		if r.err == nil {
			r.err = t.Mirror.Reach(wait, r.head.Seq)
		}
		cancel()
		if r.err == nil {
			t.confirmed.Store(new(time.Now()))
		}
		close(r.done)
	}
}

// Commit changes the role's own keys, provided that the given sessions are live.
// When it returns nil or a refusal, the mirror shows the outcome.
func (t *Term) Commit(ctx context.Context, live []wire.SessionID, changes []ledger.Change) error {
	request := CommitRequest{Live: live, Changes: changes}
	return commit(ctx, t, Commit, &request.Fenced, &request)
}

// CommitEncoded is [Term.Commit], with alarms.
func (t *Term) CommitEncoded(ctx context.Context, content Encoded) error {
	request := struct {
		Fenced
		Encoded
	}{Encoded: content}
	return commit(ctx, t, Commit, &request.Fenced, &request)
}

// CommitStatuses is [Term.Commit] for what beats said.
func (t *Term) CommitStatuses(ctx context.Context, statuses []Status) error {
	request := StatusesRequest{Statuses: statuses}
	return commit(ctx, t, Statuses, &request.Fenced, &request)
}

// applied reports whether the mirror shows a commit. While frames are slow, it does so before any reply is in time.
func (t *Term) applied(fenced *Fenced) (shown bool) {
	t.Mirror.Read(func(s *ledger.State) {
		shown = s.Role(t.Service).Fence == t.Fence && s.LastByRole[t.Service] != fenced.After
	})
	return shown
}

// commit resends one request unchanged until its outcome is known.
func commit[Request any](ctx context.Context, t *Term, endpoint wire.Endpoint, fenced *Fenced, request *Request) error {
	t.commits.Lock()
	defer t.commits.Unlock()
	*fenced = Fenced{Service: t.Service, Fence: t.Fence}
	t.Mirror.Read(func(s *ledger.State) { fenced.After = s.LastByRole[t.Service] })
	for delays := link.Backoff(renewEvery); ; {
		head, err := Ask[Head](ctx, t.Env, endpoint, request)
		switch {
		case err == nil:
			return t.Mirror.Reach(ctx, head.Seq)
		case errors.Is(err, wire.CodeStaleFence):
			t.end(ErrDeposed)
			return ErrDeposed
		case t.applied(fenced):
			return nil
		case link.Final(err):
			if _, behind := t.Barrier(ctx); behind != nil {
				break
			}
			if errors.Is(err, wire.CodeConflict) {
				return nil // Only this commit can have moved the role's last fact.
			}
			return err
		}
		if !link.Sleep(ctx, delays.NextBackOff()) {
			return context.Cause(ctx)
		}
	}
}
