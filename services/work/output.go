package work

import (
	"context"
	"slices"
	"sync"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/output"
)

// serveTerm serves the rules, and beside them the attempts' output, which is no part of the ledger.
func serveTerm(ctx context.Context, term *role.Term) error {
	store := output.New(term.Env)
	asker := make(placeAsker, 1)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	tasks.Go(func() { store.Sweep(ctx) })
	tasks.Go(func() { asker.run(ctx, term) })

	return txn.ServeTerm(ctx, term, func(c *txn.Core, state *ledger.State) txn.Rules {
		b := Open(c, state).(*backlog)
		b.askLeases = asker.ask
		read := func(tx *txn.Tx, r *wire.OutputRequest) (txn.Job[wire.Output], error) {
			return b.readOutput(tx, store, *r)
		}
		txn.HandleOutside(c, wire.OutputAppend, store.Append)
		txn.HandleAside(c, wire.AdminOutputRead, read)
		txn.HandleAside(c, wire.OutputRead, func(tx *txn.Tx, r *wire.AgentOutputRequest) (txn.Job[wire.Output], error) {
			return read(tx, &r.OutputRequest)
		})
		x := explainer{term: term, turn: make(chan struct{}, 1)}
		txn.HandleAside(c, wire.QueryWhy, func(tx *txn.Tx, r *wire.WhyRequest) (txn.Job[wire.Why], error) {
			return x.prepare(b, tx, *r)
		})
		return b
	})
}

// readOutput finds the attempt and checks the asker's authority. The job does the reading.
func (b *backlog) readOutput(tx *txn.Tx, store *output.Store, r wire.OutputRequest) (txn.Job[wire.Output], error) {
	e, err := b.find(r.Item)
	if err != nil {
		return nil, err
	}
	id, attempt := e.item.ID, numbered(e.item.Attempts, r.Attempt)
	if err := b.mayReadOutput(tx, e, attempt); err != nil {
		return nil, err
	}
	switch {
	case attempt.Number > 0:
		source := output.Source{Item: id, Fence: attempt.Fence}
		return func(ctx context.Context) (wire.Output, error) { return store.Read(ctx, source, r) }, nil
	case r.Attempt == 0:
		return func(ctx context.Context) (wire.Output, error) { return store.AwaitAttempt(ctx, id, r.Wait), nil }, nil
	}
	return nil, wire.Errorf(wire.CodeNotFound,
		"item %s has no attempt %d: it has had %d, and the last %d are kept; see: muster work show %[1]s",
		id.Short(), r.Attempt, numbered(e.item.Attempts, 0).Number, wire.KeptAttempts)
}

// numbered returns the attempt with that number, or with 0 the latest, or else a zero one.
func numbered(attempts []wire.Attempt, number int) wire.Attempt {
	for _, attempt := range slices.Backward(attempts) {
		if number == 0 || attempt.Number == number {
			return attempt
		}
	}
	return wire.Attempt{}
}
