package work

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/why"
)

const (
	// maxAwaited bounds the items that one session is known to await.
	maxAwaited = 64
	// awaitLapse is how long after a request's wait its session may take to ask again.
	awaitLapse = 2 * time.Second
)

// awaiting has, for each live session, until when in the term it awaits each item. It is in no ledger: whoever still
// waits asks a new holder again.
type awaiting map[wire.SessionID]map[wire.ItemID]time.Duration

// noteAwait takes a request that is about to wait.
func (b *backlog) noteAwait(r *wire.AwaitRequest, item wire.ItemID) {
	if live, _ := b.session(r.Session); !live {
		return
	}
	now, awaited := b.core.Elapsed(), b.awaiting[r.Session]
	maps.DeleteFunc(awaited, func(id wire.ItemID, until time.Duration) bool { return until < now || id == item })
	if len(awaited) < maxAwaited {
		nest(b.awaiting, r.Session, item, now+r.Wait.Duration()+awaitLapse, true)
	}
}

// explainer answers [wire.QueryWhy] for one term.
type explainer struct {
	term *role.Term
	// turn is full while an account is being made, since one may take a pass over the fleet.
	turn chan struct{}
}

// prepare takes what only the loop knows. The job adds the rest of the ledger, and who waits in leases' line.
func (x explainer) prepare(b *backlog, tx *txn.Tx, r wire.WhyRequest) (txn.Job[wire.Why], error) {
	if r.Item != "" {
		e, err := b.find(r.Item)
		if err != nil {
			return nil, err
		}
		r.Item = wire.ItemRef(e.item.ID)
	}
	world := b.world(tx, r.Agent)
	return func(ctx context.Context) (_ wire.Why, err error) {
		select {
		case x.turn <- struct{}{}:
			defer func() { <-x.turn }()
		case <-ctx.Done():
			return wire.Why{}, wire.Errorf(wire.CodeUnavailable, "work is moving to another copy; try again")
		}
		world.Line, err = role.Ask[role.LineReply](ctx, x.term.Env, role.Line, role.LineRequest{Agent: r.Agent})
		if _, refused := errors.AsType[*wire.Error](err); err != nil && !refused {
			err = wire.Errorf(wire.CodeUnavailable, "leases did not say who waits in line; try again")
		}
		if err != nil {
			return wire.Why{}, err
		}
		world.State = x.term.Mirror.Part(why.Kinds...)
		return why.Explain(world, &r)
	}, nil
}

func (b *backlog) world(tx *txn.Tx, agent wire.Agent) why.World {
	world := why.World{
		Now: tx.Now, Items: storedItems{b.viewer(tx).snapshot()},
		Workers: map[wire.Queue][]wire.SessionID{}, Awaits: map[wire.SessionID][]wire.ItemID{},
	}
	for name, q := range b.queues {
		b.dismissWorkers(q, tx.Now)
		world.Workers[name] = slices.Sorted(maps.Keys(q.workers))
	}
	for session, awaited := range b.awaiting {
		for _, id := range slices.Sorted(maps.Keys(awaited)) {
			if awaited[id] >= b.core.Elapsed() {
				world.Awaits[session] = append(world.Awaits[session], id)
			}
		}
	}
	if x, expected := b.expected.Get(agent); expected {
		world.Absence = b.judgeExpected(x).Why
	}
	return world
}

// storedItems implements [why.Items].
type storedItems struct{ viewer viewer }

func (s storedItems) Get(id wire.ItemID) *wire.Item {
	if id == "" {
		return nil
	}
	return s.viewer.byID.Get(id)
}

func (s storedItems) All() iter.Seq[*wire.Item] {
	return func(yield func(*wire.Item) bool) {
		s.viewer.byID.Ascend(0, func(_ uint64, item *wire.Item) bool { return yield(item) })
	}
}

func (s storedItems) Circumstances(item *wire.Item) items.Circumstances {
	return s.viewer.circumstances(item)
}

func (s storedItems) Ahead(item *wire.Item) wire.ItemID {
	return wire.ItemID(idOf(s.viewer.contention.itemAhead(item)))
}

func (s storedItems) Spent(item *wire.Item) int64 { return s.viewer.annexOf(item).spent }
