package snapshot

import (
	"context"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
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
	feed.Heed(func(*ledger.Entry) bool { return true }) // Whoever waits for a barrier catches up itself.
	q := &snapshot{term: term, warnings: s.Warnings, view: newView(state)}
	q.follower = silence.NewFollower(term.Env, state, feed, q.apply)
	d := newDispatch(q)
	defer d.tasks.Wait()
	ctx, server, err := rpc.Start(ctx, term.Env)
	defer server.Close()
	if err != nil {
		return err
	}
	d.start(ctx, server)
	handle(d, wire.QuerySnapshot, q.roster, func(r *wire.SnapshotRequest) (wire.Cursor, wire.Millis) {
		return r.Cursor, r.Wait
	})
	rpc.Handle(server, wire.QueryChanges, d.askChanges)
	handle(d, wire.QueryHistory, q.history, nil)
	handle(d, wire.QuerySession, q.session, nil)
	handle(d, wire.QueryHolder, q.holder, nil)
	handle(d, wire.QueryFence, q.fence, nil)
	handle(d, wire.QueryRecord, q.record, nil)
	handle(d, wire.QueryRecords, q.records, nil)
	handle(d, wire.QueryAgents, q.knownAgents, nil)
	handle(d, wire.QueryAlarms, q.alarms, nil)
	handle(d, wire.QueryStatus, q.status, nil)
	server.Listen()
	return q.follower.Run(ctx, func() {})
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
