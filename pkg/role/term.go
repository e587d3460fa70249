package role

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// MaxCommitBytes is how large a commit's changes may be, leaving room for the rest of the request.
const MaxCommitBytes = wire.MaxBodyBytes * 3 / 4

// AlarmBytes is the most that leases writes for an alarm: its fact, perhaps an identity, and the names held back.
const AlarmBytes = 5500

// Term is one spell of holding a role.
type Term struct {
	Env
	Fence wire.Fence

	end     context.CancelCauseFunc
	touch   touch
	commits sync.Mutex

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
func (t *Term) InTouch() bool { return t.touch.lately(time.Now()) }

// Listening returns for how long the term has been in touch.
func (t *Term) Listening() Listening { return t.touch.listening(time.Now()) }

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
	for failed := false; ; {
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
		r.head, r.err = t.askLeases(wait, nil, !failed)
		if r.err == nil {
			r.err = t.Mirror.Reach(wait, r.head.Seq)
		}
		cancel()
		failed = r.err != nil
		if !failed {
			t.touch.confirm(time.Now())
		}
		close(r.done)
	}
}

// askLeases sends a commit, or with nil a barrier. It takes the short cut only if told to, since a leases in
// this process that has not answered may be deposed.
func (t *Term) askLeases(ctx context.Context, request *CommitRequest, short bool) (Head, error) {
	if short {
		if head, taken, err := t.Local.ask(ctx, request); taken {
			return head, err
		}
	}
	if request == nil {
		return Ask[Head](ctx, t.Env, Barrier, struct{}{})
	}
	return Ask[Head](ctx, t.Env, Commit, request)
}

// Commit changes the role's own keys, provided that the given sessions are live.
// When it returns nil or a refusal, the mirror shows the outcome. It keeps none of the states.
func (t *Term) Commit(ctx context.Context, live []wire.SessionID, changes []ledger.Change) error {
	request := &CommitRequest{Live: live, Changes: changes}
	return t.commit(ctx, &request.Fenced, func() (Head, error) { return Ask[Head](ctx, t.Env, Commit, request) })
}

// CommitShared is [Term.Commit] for states that will never be changed, which a leases in this process
// may therefore take as they are. It fills in the request's fence.
func (t *Term) CommitShared(ctx context.Context, request *CommitRequest) error {
	tries := 0
	return t.commit(ctx, &request.Fenced, func() (Head, error) {
		tries++
		return t.askLeases(ctx, request, tries == 1)
	})
}

// CommitStatuses is [Term.Commit] for what beats said.
func (t *Term) CommitStatuses(ctx context.Context, statuses []Status) error {
	request := &StatusesRequest{Statuses: statuses}
	return t.commit(ctx, &request.Fenced, func() (Head, error) { return Ask[Head](ctx, t.Env, Statuses, request) })
}

// applied reports whether the mirror shows a commit. While frames are slow, it does so before any reply is in time.
func (t *Term) applied(fenced *Fenced) (shown bool) {
	t.Mirror.Read(func(s *ledger.State) {
		shown = s.Role(t.Service).Fence == t.Fence && s.LastByRole[t.Service] != fenced.After
	})
	return shown
}

// commit resends one request unchanged until its outcome is known.
func (t *Term) commit(ctx context.Context, fenced *Fenced, send func() (Head, error)) error {
	t.commits.Lock()
	defer t.commits.Unlock()
	*fenced = Fenced{Service: t.Service, Fence: t.Fence}
	t.Mirror.Read(func(s *ledger.State) { fenced.After = s.LastByRole[t.Service] })
	for delays := link.Backoff(renewEvery); ; {
		head, err := send()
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
