package snapshot

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

const (
	// maxOpen bounds the queries that are unanswered, most of them long polls,
	// and maxWorking those whose replies are being built.
	maxOpen      = 1 << 14
	maxOpenBytes = 64 << 20
	maxWorking   = 16
	// staleWait is the longest that a long poll keeps quiet about being stale.
	staleWait = time.Second
)

// Service is one copy of snapshot.
type Service struct {
	role.Env
	// Warnings returns what the host knows to be wrong with NATS.
	Warnings func(context.Context) []string
}

// Run stands by or serves until ctx ends.
func (s Service) Run(ctx context.Context) error { return role.Hold(ctx, s.Env, s.serve) }

// snapshot is one term. The follower's lock guards the view.
type snapshot struct {
	term     *role.Term
	warnings func(context.Context) []string
	follower *silence.Follower
	*view
	open    *rpc.Share
	working chan struct{}
	queries sync.WaitGroup
}

// query is one request, after its barrier.
type query struct {
	// confirmed is set if the view has every commit acknowledged before the request.
	confirmed bool
	stale     bool
}

func (s Service) serve(ctx context.Context, term *role.Term) error {
	state, feed := term.Mirror.Subscribe()
	defer feed.Close()
	q := &snapshot{
		term: term, warnings: s.Warnings, view: newView(state), open: rpc.NewShare(maxOpen, maxOpenBytes),
		working: make(chan struct{}, maxWorking),
	}
	q.follower = silence.NewFollower(term.Env, state, feed, q.apply)
	defer q.queries.Wait()
	ctx, server, err := rpc.Start(ctx, term.Env)
	defer server.Close()
	if err != nil {
		return err
	}
	d := dispatch{ctx: ctx, server: server, snapshot: q}
	handle(d, wire.QuerySnapshot, q.roster, func(r *wire.SnapshotRequest) (wire.Cursor, wire.Millis) {
		return r.Cursor, r.Wait
	})
	handle(d, wire.QueryChanges, q.changes, q.changesAwait)
	handle(d, wire.QueryHistory, q.history, nil)
	handle(d, wire.QuerySession, q.session, nil)
	handle(d, wire.QueryHolder, q.holder, nil)
	handle(d, wire.QueryFence, q.fence, nil)
	handle(d, wire.QueryRecord, q.record, nil)
	handle(d, wire.QueryAlarms, q.alarms, nil)
	handle(d, wire.QueryStatus, q.status, nil)
	server.Listen()
	return q.follower.Run(ctx, func() {})
}

type dispatch struct {
	ctx    context.Context
	server *rpc.Server
	*snapshot
}

// handle serves one query. For a long poll, await says what to wait on and for how long.
func handle[R, Reply any, P interface {
	*R
	wire.Request
}](
	d dispatch, endpoint wire.Endpoint, read func(context.Context, query, P) (Reply, error),
	await func(P) (wire.Cursor, wire.Millis),
) {
	rpc.Handle(d.server, endpoint, func(a rpc.Asker, r P) {
		if !a.Listening() {
			return
		}
		if !d.open.Take(a) {
			a.Refuse(wire.Errorf(wire.CodeOverloaded, "too many queries are waiting; try again shortly"))
			return
		}
		d.queries.Go(func() {
			defer d.open.Give(a)
			arrived := time.Now()
			q := d.confirm(d.ctx)
			if await != nil {
				cursor, wait := await(r)
				q = d.await(d.ctx, q, cursor, arrived, wait.Duration())
			}
			d.working <- struct{}{}
			defer func() { <-d.working }()
			if d.ctx.Err() == nil {
				ctx, cancel := context.WithTimeout(d.ctx, 10*time.Second)
				defer cancel()
				reply, err := read(ctx, q, r)
				rpc.Answer(a, reply, err)
			}
		})
	})
}

func (s *snapshot) confirm(ctx context.Context) query {
	_, err := s.term.Barrier(ctx)
	s.follower.Lock()
	defer s.follower.Unlock()
	confirmed := s.follower.CatchUp() == nil && err == nil
	return query{confirmed: confirmed, stale: !confirmed || !s.follower.Listening()}
}

// await returns once the view has left cursor, the wait is over, or there is staleness to report.
func (s *snapshot) await(
	ctx context.Context, q query, cursor wire.Cursor, arrived time.Time, wait time.Duration,
) query {
	for {
		s.follower.RLock()
		moved, current := s.moved, s.cursor() == cursor
		q.stale = q.stale || !s.follower.Listening() || !s.term.InTouch()
		s.follower.RUnlock()
		if q.stale {
			wait = min(wait, staleWait)
		}
		left := wait - time.Since(arrived)
		if !current || left <= 0 {
			return q
		}
		select {
		case <-ctx.Done():
			return q
		case <-moved:
		case <-time.After(min(left, staleWait/2)):
		}
	}
}

// unconfirmed is the refusal for an answer that must not be stale.
func unconfirmed() error {
	return wire.Errorf(wire.CodeUnavailable,
		"the ledger's head cannot be confirmed, so the answer might be out of date; try again")
}

// absent is not_found, unless the thing may only be newer than the view.
func (q query) absent(refusal *wire.Error) error {
	if !q.confirmed {
		return unconfirmed()
	}
	return refusal
}

func (s *snapshot) pageBytes() int { return s.term.Mirror.Store.PageBytes() }
